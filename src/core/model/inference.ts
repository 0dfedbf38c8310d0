/** Every question to a model goes through here: it is made sendable, retried in view, traced and charged. */

import { Clock, Context, Effect, Random } from "effect"
import { SessionEvent, SessionEvents } from "../agent/events.ts"
import { annotate, traced } from "../agent/span.ts"
import type { AssistantMessage } from "../conversation/message.ts"
import { makeSendable } from "../conversation/sendable.ts"
import type { Delta } from "../protocol/views.ts"
import { Ledger } from "./ledger.ts"
import { costOf, type Model, ModelError, type ModelRequest, Models } from "./model.ts"

export interface Question extends ModelRequest {
  /** An id or alias; the configured default when absent. */
  readonly model?: string | undefined
  /** A lower number of retries than the session's. */
  readonly maxRetries?: number | undefined
  readonly onDelta?: (delta: Delta) => Effect.Effect<void>
}

export class Inference extends Context.Tag("peri/Inference")<
  Inference,
  { readonly ask: (question: Question) => Effect.Effect<AssistantMessage, ModelError> }
>() {}

export class RetryPolicy extends Context.Reference<RetryPolicy>()("peri/RetryPolicy", {
  defaultValue: () => ({ maxRetries: 6, firstDelayMs: 500 }),
}) {}

const LONGEST_BACKOFF_MS = 30_000
/** A server that asks for a longer pause than this is treated as out of quota. */
const LONGEST_PAUSE_MS = 600_000

const withLongPauseAsQuota = (error: ModelError) => {
  const { reason, message, status, retryAfterMs = 0 } = error
  if (reason !== "transient" || retryAfterMs <= LONGEST_PAUSE_MS) return error
  const wait = `The server asks for a pause of ${Math.round(retryAfterMs / 60_000)} minutes; try again then.`
  return new ModelError({ reason: "quota", status, message: `${message} ${wait}` })
}

export const make: Effect.Effect<Inference["Type"], never, Models | Ledger | SessionEvents> = Effect.gen(function* () {
  const models = yield* Models
  const ledger = yield* Ledger
  const events = yield* SessionEvents
  const policy = yield* RetryPolicy
  const sendable = makeSendable()
  const unpriced = new Set<string>()

  const attempt = (model: Model, question: Question) =>
    Effect.gen(function* () {
      const request = { ...question, messages: sendable(question.messages, model.origin) }
      const startedAt = yield* Clock.currentTimeMillis
      let firstTokenAt: number | undefined
      const reply = yield* model.reply(request, (delta) =>
        Effect.clockWith((clock) => {
          if (delta.type !== "start") firstTokenAt ??= clock.unsafeCurrentTimeMillis()
          return question.onDelta?.(delta) ?? Effect.void
        }),
      )
      const spend = yield* ledger.charge(model, reply.usage, (yield* Clock.currentTimeMillis) - startedAt)
      yield* events.publish(SessionEvent.Spent({ spend }))
      const costUsd = model.prices && costOf(reply.usage, model.prices)
      yield* annotate({ request, reply, firstTokenAt, costUsd })
      return reply
    }).pipe(traced("generation", model.origin))

  const warnIfUnpriced = ({ origin, prices }: Model) => {
    if (prices || ledger.budgetUsd === undefined || unpriced.has(origin.model)) return Effect.void
    unpriced.add(origin.model)
    const example = JSON.stringify({ models: { [origin.model]: { prices: { input: 1, output: 5 } } } })
    const advice = `Give its prices in the setting models, in dollars for a million tokens: ${example}`
    return events.warn(`The budget cannot count ${origin.model}. ${advice}`)
  }

  const pause = ({ retryAfterMs, status, message }: ModelError, retriesMade: number, maxRetries: number) =>
    Effect.gen(function* () {
      const backoff = Math.min(policy.firstDelayMs * 2 ** retriesMade, LONGEST_BACKOFF_MS)
      const delayMs = Math.round((retryAfterMs ?? backoff) + backoff * (yield* Random.nextRange(0, 0.25)))
      yield* events.publish(SessionEvent.Retrying({ attempt: retriesMade + 1, maxRetries, delayMs, status, message }))
      yield* Effect.sleep(delayMs)
    })

  // The model is found anew for each attempt, since a server that was starting can now say more of it.
  // A `Schedule` would do for the retries, but every request would pay for its driver, and few fail.
  const ask = (question: Question, retriesMade: number): Effect.Effect<AssistantMessage, ModelError> => {
    const maxRetries = Math.min(policy.maxRetries, question.maxRetries ?? Infinity)
    return models.get(question.model).pipe(
      Effect.tap(warnIfUnpriced),
      Effect.flatMap((model) => attempt(model, question)),
      Effect.mapError(withLongPauseAsQuota),
      Effect.catchIf(
        ({ reason }) => reason === "transient" && retriesMade < maxRetries,
        (error) => Effect.zipRight(pause(error, retriesMade, maxRetries), ask(question, retriesMade + 1)),
      ),
    )
  }

  return { ask: (question) => ask(question, 0) }
})
