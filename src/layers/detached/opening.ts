/** Opens a session that outlives its clients, in a process of its own or on a runner. */
import { Effect, Layer, type Scope, Stream } from "effect"
import { Role } from "../../core/agent/role.ts"
import { Middleware } from "../../core/chain/middleware.ts"
import type { Options } from "../../core/protocol/options.ts"
import { type Failure, type SessionGone, type SessionHandle, Sessions } from "../../core/protocol/sessions.ts"
import { Thread } from "../../core/thread/thread.ts"
import { isStoreError } from "../../core/thread/thread-store.ts"
import { type AddedSlot, Additions } from "../host/slots.ts"

type Opening = Effect.Effect<SessionHandle, Failure, Sessions | Scope.Scope>

/** A fork is otherwise stored with its first prompt, and the process may have ended by then. */
const storesFork: AddedSlot = {
  name: "detached-fork",
  after: "permissions",
  layer: Layer.effect(
    Middleware,
    Effect.gen(function* () {
      if ((yield* Role).depth === 0) yield* (yield* Thread).append([])
      return {}
    }),
  ),
}

/** `slots` join the session's chain. */
export const begin = (options: Options, slots: ReadonlyArray<AddedSlot> = []): Opening =>
  Effect.provideService(
    Effect.flatMap(Sessions, ({ open }) => open({ ...options, attended: true })),
    Additions,
    { slots: options.fork ? [...slots, storesFork] : slots },
  )

/** Goes on with the thread of that id. A session that never had a prompt has none, and begins as it did before. */
export const reopen = (id: string, options: Options, slots: ReadonlyArray<AddedSlot> = []): Opening =>
  Effect.catchIf(
    begin({ ...options, resume: { id }, fork: false, sessionId: undefined }, slots),
    (error) => isStoreError(error) && error.reason === "missing",
    () => begin({ ...options, sessionId: id }, slots),
  )

/** The warnings that the session gave as it opened, which no client was there to see. */
export const openingWarnings = (session: SessionHandle): Effect.Effect<ReadonlyArray<string>, SessionGone> =>
  Effect.gen(function* () {
    const { seq } = yield* Effect.orDie(Effect.flatten(Stream.runHead(session.subscribe())))
    const events = yield* Stream.runCollect(Stream.take(session.subscribe(0), seq))
    return [...events].flatMap((event) => (event._tag === "Notice" && event.level === "warning" ? [event.message] : []))
  })
