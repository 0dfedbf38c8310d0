/** Lets the model put multiple-choice questions to the user. */

import { Effect, Layer } from "effect"
import * as Schema from "effect/Schema"
import { Middleware } from "../../core/chain/middleware.ts"
import { Broker } from "../../core/session/broker.ts"
import * as Tool from "../../core/tool/tool.ts"
import * as Slot from "../../layers/host/slot.ts"

const Label = () => Schema.optionalWith(Schema.String, { default: () => "" })

const Question = () =>
  Schema.Struct({
    question: Schema.String,
    header: Label(),
    multiSelect: Schema.optionalWith(Schema.Boolean, { default: () => false }),
    options: Schema.Array(Schema.Struct({ label: Schema.String, description: Label() })).pipe(Schema.maxItems(12)),
  })

const layer = Layer.effect(
  Middleware,
  Effect.gen(function* () {
    const broker = yield* Broker
    const tool = Tool.make({
      name: "AskUserQuestion",
      description: "Ask the user to settle a choice that is theirs to make. They can also answer in their own words.",
      keepsResult: true,
      visibility: broker.attended ? "direct" : "deferred",
      input: () => Schema.Struct({ questions: Schema.Array(Question()).pipe(Schema.minItems(1), Schema.maxItems(4)) }),
      access: () => ({ kind: "session" }),
      title: ({ questions }) => questions[0]?.question ?? "",
      run: ({ questions }) =>
        Effect.match(broker.ask({ kind: "questions", questions }), {
          onSuccess: ({ answers }) =>
            questions
              .map(({ question }, at) => `${question}\n→ ${answers[at]?.join(", ") || "(no answer)"}`)
              .join("\n\n"),
          onFailure: ({ by, message }) =>
            Tool.failure(
              by === "user" ? `The user did not answer. ${message}` : `${message} Decide, and say what you assumed.`,
            ),
        }),
    })
    return { collectTools: Effect.succeed([tool]) }
  }),
)

export const AskUser: Slot.Slot = Slot.make({ name: "ask-user", mainOnly: true, layer })
