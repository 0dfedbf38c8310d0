/** While a goal is active, an attempt to stop continues the work, until a second model agrees that it is reached. */

import { crc32 } from "node:zlib"
import { Effect, Layer } from "effect"
import * as Schema from "effect/Schema"
import { SessionEvent, SessionEvents } from "../../core/agent/events.ts"
import { Inbox } from "../../core/agent/inbox.ts"
import { Stopped } from "../../core/agent/stopped.ts"
import { asText } from "../../core/agent/summarise.ts"
import { type Ending, Middleware } from "../../core/chain/middleware.ts"
import type { SlashCommand } from "../../core/chain/slash-command.ts"
import { info, prompt, text, textOf } from "../../core/conversation/message.ts"
import { abridge } from "../../core/conversation/unicode.ts"
import { Inference } from "../../core/model/inference.ts"
import { onDemand } from "../../core/schema/lazy.ts"
import { Broker } from "../../core/session/broker.ts"
import * as Thread from "../../core/thread/thread.ts"
import * as Tool from "../../core/tool/tool.ts"
import * as Slot from "../../layers/host/slot.ts"
import instructions from "./judge.md"

const State = () =>
  Schema.Struct({
    objective: Schema.String,
    status: Schema.Literal("active", "achieved", "blocked", "cleared", "stalled", "out of budget"),
  })
const Verdict = onDemand(() =>
  Schema.parseJson(Schema.Struct({ achieved: Schema.Boolean, missing: Schema.optional(Schema.NullOr(Schema.String)) })),
)

/** Attempts to stop in a row, with no new call between them. */
const MAX_IDLE_STOPS = 3
const JUDGED_MESSAGES = 30

/** What is still missing; nothing if the goal is reached. A verdict that cannot be read is a no. */
const judge = (objective: string) =>
  Effect.gen(function* () {
    const { messages } = yield* (yield* Thread.Thread).transcript
    const recent = messages.slice(-JUDGED_MESSAGES).map((message) => abridge(asText(message), 3000))
    const question = prompt(`<goal>\n${objective}\n</goal>\n<transcript>\n${recent.join("\n\n")}\n</transcript>`)
    const answer = textOf(
      yield* (yield* Inference).ask({
        model: "haiku",
        system: { static: instructions, session: "" },
        tools: [],
        messages: [question],
      }),
    )
    const { achieved, missing } = yield* Schema.decode(Verdict())(
      answer.slice(answer.indexOf("{"), answer.lastIndexOf("}") + 1),
    )
    return achieved ? undefined : missing || "The evidence does not show it."
  }).pipe(Effect.orElseSucceed(() => "It could not be checked."))

const layer = Layer.effect(
  Middleware,
  Effect.gen(function* () {
    const events = yield* SessionEvents
    const inbox = yield* Inbox
    const services = yield* Effect.context<Thread.Thread | Inference>()
    const goal = yield* Thread.state("goal", State)
    const active = Effect.map(goal.get, (state) => (state?.status === "active" ? state.objective : undefined))
    const tried = new Set<number>()
    const { attended } = yield* Broker
    let idleStops = 0
    let isGivenUp = false

    const show = Effect.map(goal.get, (state) =>
      state ? `Goal (${state.status}): ${state.objective}` : "There is no goal.",
    )
    const set = (objective: string | undefined, status: ReturnType<typeof State>["Type"]["status"]) =>
      Effect.gen(function* () {
        if (objective === undefined) return
        idleStops = 0
        tried.clear()
        yield* goal.set({ objective, status })
        isGivenUp = status === "stalled" || status === "blocked"
        yield* events.publish(SessionEvent.Notice({ level: isGivenUp ? "warning" : "info", message: yield* show }))
      })
    /** A script must be able to tell a goal that was given up from one that was reached. */
    const finish = (ending: Ending) =>
      Effect.suspend(() =>
        isGivenUp && !attended && ending.feedback.length === 0
          ? new Stopped({ reason: "halted", message: `The goal was not reached. ${textOf(ending.reply)}` })
          : Effect.succeed(ending),
      )
    const check = (objective: string) =>
      Effect.tap(Effect.provide(judge(objective), services), (missing) =>
        missing ? Effect.void : set(objective, "achieved"),
      )
    const reminder = (objective: string) =>
      `Your goal: ${objective}\nWork until it is reached. If only the user can unblock it, call the Goal tool with action "block" and a reason.`

    const tool = Tool.make({
      name: "Goal",
      description:
        "Set a goal that keeps you working until it is reached (only if the user asks for one), or complete, block, clear or get it.",
      visibility: "deferred",
      input: () =>
        Schema.Struct({
          action: Schema.Literal("create", "complete", "block", "clear", "get"),
          objective: Schema.optional(Schema.String),
          reason: Schema.optional(Schema.String),
        }),
      access: () => ({ kind: "session" }),
      title: ({ action, objective, reason }) => `${action} ${objective ?? reason ?? ""}`,
      run: ({ action, objective }) =>
        Effect.gen(function* () {
          const current = yield* active
          if (action === "create" && !objective?.trim()) return Tool.failure("Give an objective.")
          if (action === "create" && current) return Tool.failure(`A goal is active already: ${current}`)
          if (action === "create") yield* set(objective, "active")
          if (action === "block" || action === "clear") yield* set(current, action === "block" ? "blocked" : "cleared")
          const missing = action === "complete" && current ? yield* check(current) : undefined
          return missing ? Tool.failure(`The goal is not reached. ${missing}`) : yield* show
        }),
    })

    const command: SlashCommand = {
      name: "goal",
      description: "Keep working until an objective is reached",
      argumentHint: "[objective | clear]",
      run: (args) =>
        Effect.gen(function* () {
          if (args === "clear") yield* set(yield* active, "cleared")
          if (args === "" || args === "clear") return { output: yield* show }
          yield* set(args, "active")
          return { prompt: [text(reminder(args))] }
        }),
    }

    return {
      collectTools: Effect.succeed([tool]),
      commands: Effect.succeed([command]),
      carryOver: Effect.map(active, (objective) => (objective ? [info(reminder(objective))] : [])),
      // Repeating a call, with the same result, is no progress.
      afterTool: (call, result) =>
        Effect.map(active, (objective) => {
          if (!objective || call.tool === tool) return result
          const fingerprint = crc32(JSON.stringify([call.input, result.content]))
          if (!tried.has(fingerprint)) idleStops = 0
          tried.add(fingerprint)
          return result
        }),
      afterAgent: (ending) =>
        Effect.gen(function* () {
          const objective = yield* active
          if (!objective || ending.feedback.length > 0 || (yield* inbox.expected) > 0) return ending
          const missing = yield* check(objective)
          if (!missing) return ending
          idleStops++
          if (idleStops >= MAX_IDLE_STOPS) return yield* Effect.as(set(objective, "stalled"), ending)
          return { ...ending, feedback: [`Not reached yet: ${missing}\n${reminder(objective)}`] }
        }).pipe(Effect.flatMap(finish)),
      afterTurn: ({ reason }) =>
        Effect.gen(function* () {
          isGivenUp = false
          if (reason === "max_budget") yield* Effect.ignore(set(yield* active, "out of budget"))
        }),
    }
  }),
)

export const Goal: Slot.Slot = Slot.make({ name: "goal", mainOnly: true, layer })
