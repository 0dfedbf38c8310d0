/** A person who resumes a thread finds the model, effort and plan mode as they left them. A script names its own. */
import { Effect } from "effect"
import * as Schema from "effect/Schema"
import { Controls } from "../../core/agent/controls.ts"
import { Role } from "../../core/agent/role.ts"
import { Models } from "../../core/model/model.ts"
import { Effort } from "../../core/protocol/choices.ts"
import { Broker } from "../../core/session/broker.ts"
import * as Thread from "../../core/thread/thread.ts"
import { SessionOptions } from "../../layers/settings/session-options.ts"

/** A mode that approves in the user's place is never brought back. */
const Choices = () =>
  Schema.Struct({
    model: Schema.optional(Schema.String),
    effort: Schema.optional(Effort),
    mode: Schema.optional(Schema.Literal("plan")),
  })

/** Restores them, and gives the hook that stores them. */
export const keepChoices = Effect.gen(function* () {
  if (!(yield* Broker).attended || (yield* Role).depth > 0) return () => Effect.void
  const controls = yield* Controls
  const given = yield* SessionOptions
  const thread = yield* Thread.Thread
  const stored = yield* Thread.state("context.choices", Choices)
  const { model, effort, mode } = (yield* stored.get) ?? {}
  const change = {
    ...(model && !given.model && { model }),
    ...(effort && !given.effort && { effort }),
    ...(mode && (given.permissionMode ?? "default") === "default" && { mode }),
  }
  const { setMain } = yield* Models
  if (change.model && setMain) yield* setMain(change.model)
  if (Object.keys(change).length > 0) yield* controls.set(change)

  return () =>
    Effect.gen(function* () {
      const { model, effort, mode } = yield* controls.lasting
      const now: ReturnType<typeof Choices>["Type"] = { model, effort, mode: mode === "plan" ? mode : undefined }
      const isNews = JSON.stringify(now) !== JSON.stringify((yield* stored.get) ?? {})
      if (isNews && (yield* thread.transcript).messages.length > 0) yield* stored.set(now)
    }).pipe(Effect.ignore)
})
