/** Control requests between Peri and the host. Either side sends them, and several may be open at once. */
import { Data, Deferred, Effect, Exit, type Scope } from "effect"
import type { Failure } from "../../../core/protocol/sessions.ts"
import { type JsonObject, objectAt } from "../../../layers/text/json.ts"
import { Problem } from "../../problem.ts"
import { printJson } from "../../stdio.ts"

export interface Link {
  /** Gives the host's answer. Interruption tells the host that it is no longer wanted. */
  readonly request: (request: JsonObject) => Effect.Effect<unknown, Failure>
  /** Until the scope closes, each request waits for this, so that the host knows of a call before it is asked about it. */
  readonly sendAfter: (eventsArePrinted: Effect.Effect<void>) => Effect.Effect<void, never, Scope.Scope>
  /** Takes a `control_response` line. One that answers nothing that is open is dropped. */
  readonly receive: (line: JsonObject) => Effect.Effect<void>
  /** Fails all requests, open or later, since no answer can come any more. */
  readonly close: Effect.Effect<void>
}

class HostGone extends Data.TaggedError("HostGone")<{ readonly message: string }> {}

export const isHostGone = (failure: Failure): boolean => failure instanceof HostGone

const closed = () => new HostGone({ message: "The host closed stdin before it answered." })

export const makeLink = (): Link => {
  const open = new Map<unknown, Deferred.Deferred<unknown, Failure>>()
  let isClosed = false
  let caughtUp = Effect.void

  const exchange = (request: JsonObject) =>
    Effect.gen(function* () {
      if (isClosed) return yield* closed()
      const request_id = crypto.randomUUID()
      const answer = yield* Deferred.make<unknown, Failure>()
      open.set(request_id, answer)
      return yield* printJson({ type: "control_request", request_id, request }).pipe(
        Effect.zipRight(answer),
        Effect.onInterrupt(() => Effect.ignore(printJson({ type: "control_cancel_request", request_id }))),
        Effect.ensuring(Effect.sync(() => open.delete(request_id))),
      )
    })

  return {
    request: (request) => Effect.suspend(() => (isClosed ? closed() : Effect.zipRight(caughtUp, exchange(request)))),
    sendAfter: (eventsArePrinted) =>
      Effect.acquireRelease(
        Effect.sync(() => {
          caughtUp = eventsArePrinted
        }),
        () =>
          Effect.sync(() => {
            caughtUp = Effect.void
          }),
      ),
    receive: (line) =>
      Effect.sync(() => {
        const { request_id, subtype, response, error } = objectAt(line.response)
        const answer = open.get(request_id)
        const message = typeof error === "string" ? error : "The host answered with an error."
        if (answer)
          Deferred.unsafeDone(
            answer,
            subtype === "success" ? Exit.succeed(response) : Exit.fail(new Problem({ message })),
          )
      }),
    close: Effect.sync(() => {
      isClosed = true
      for (const answer of open.values()) Deferred.unsafeDone(answer, Exit.fail(closed()))
    }),
  }
}

/** Answers one of the host's requests with what the effect gives, or with its failure. */
export const respond = (request_id: string, answer: Effect.Effect<object, Failure>): Effect.Effect<void, Failure> =>
  Effect.match(answer, {
    onSuccess: (response) => ({ subtype: "success", request_id, response }),
    onFailure: ({ message }) => ({ subtype: "error", request_id, error: message }),
  }).pipe(Effect.flatMap((response) => printJson({ type: "control_response", response })))
