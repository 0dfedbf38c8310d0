/** `--input-format stream-json` from a script, which sends no `initialize`: prompts, and three control requests. */

import { Effect } from "effect"
import * as Schema from "effect/Schema"
import type { Content } from "../../core/conversation/message.ts"
import { PermissionMode } from "../../core/protocol/choices.ts"
import { Command } from "../../core/protocol/client.ts"
import type { Failure, SessionHandle } from "../../core/protocol/sessions.ts"
import { decodeIn } from "../../layers/settings/setting.ts"
import { objectAt } from "../../layers/text/json.ts"
import { printJson, usageError } from "../stdio.ts"
import { contentOf, UserMessage } from "./content.ts"
import { ControlLine, type InputLine, isInitialize, type NextLine } from "./input.ts"

const UserLine = Schema.Struct({ message: UserMessage })

const Control = Schema.Union(
  Schema.Struct({ subtype: Schema.Literal("interrupt") }),
  Schema.Struct({ subtype: Schema.Literal("set_permission_mode"), mode: PermissionMode }),
  Schema.Struct({ subtype: Schema.Literal("set_model"), model: Schema.optional(Schema.String) }),
)

const commandFor = (control: typeof Control.Type): Command => {
  switch (control.subtype) {
    case "interrupt":
      return Command.Cancel()
    case "set_permission_mode":
      return Command.Configure({ change: { mode: control.mode } })
    case "set_model":
      return Command.Configure({ change: { model: control.model } })
  }
}

const control = (session: SessionHandle, { place, json }: InputLine) =>
  Effect.gen(function* () {
    const { request_id, request } = yield* decodeIn(place, [], ControlLine, json)
    const outcome = yield* decodeIn(place, ["request"], Control, request).pipe(
      Effect.flatMap((control) => session.submit(commandFor(control))),
      Effect.match({
        onSuccess: () => ({ subtype: "success" }),
        onFailure: ({ message }) => ({ subtype: "error", error: message }),
      }),
    )
    yield* printJson({ type: "control_response", response: { ...outcome, request_id } })
  })

/** Its sender would go on in the belief that its hooks guard the session. */
const comesTooLate = (line: InputLine) =>
  isInitialize(line) && Object.values(objectAt(line.json.request)).filter(Boolean).length > 1

const TOO_LATE =
  "initialize must be the first line, with --output-format stream-json and no prompt among the arguments."

/**
 * Control requests take effect at once. Prompts go to `enqueue`. Lines of other types are skipped. `abort` ends the
 * run without waiting for the prompts that came before.
 */
export const readLines = (
  session: SessionHandle,
  next: NextLine,
  enqueue: (content: ReadonlyArray<Content>) => Effect.Effect<void>,
  abort: (failure: Failure) => Effect.Effect<void>,
): Effect.Effect<void, Failure> =>
  Effect.gen(function* () {
    for (let line = yield* next; line; line = yield* next) {
      if (comesTooLate(line)) return yield* abort(usageError(`${line.place}: ${TOO_LATE}`))
      if (line.type === "control_request") yield* control(session, line)
      if (line.type !== "user") continue
      const { message } = yield* decodeIn(line.place, [], UserLine, line.json)
      yield* enqueue(yield* contentOf(message))
    }
  })
