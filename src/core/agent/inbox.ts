/** Input waiting for the model. The loop takes it between steps, and never in the middle of one. */
import { Context, Effect, Queue, type Scope } from "effect"
import type { UserMessage } from "../conversation/message.ts"

export class Inbox extends Context.Tag("peri/Inbox")<
  Inbox,
  {
    readonly offer: (message: UserMessage) => Effect.Effect<void>
    readonly takeAll: Effect.Effect<ReadonlyArray<UserMessage>>
    /** What `takeAll` would give, left where it is. */
    readonly waiting: Effect.Effect<ReadonlyArray<UserMessage>>
    /** Takes out the messages that are meant, and leaves all else. */
    readonly withdraw: (isMeant: (message: UserMessage) => boolean) => Effect.Effect<ReadonlyArray<UserMessage>>
    /** Whether a prompt or a wake is waiting. Info alone does not count. */
    readonly isDue: Effect.Effect<boolean>
    /** While it is paused, the loop still stores its input, but takes no further step. */
    readonly setPaused: (isPaused: boolean) => Effect.Effect<void>
    readonly isPaused: Effect.Effect<boolean>
    /** Says, until the scope closes, that background work will bring a wake. A script waits for it. */
    readonly expect: Effect.Effect<void, never, Scope.Scope>
    readonly expected: Effect.Effect<number>
    /** Waits until `isDue` or `expected` may have changed. For the one fiber that runs the agent. */
    readonly changed: Effect.Effect<void>
  }
>() {}

export const make: Effect.Effect<Inbox["Type"]> = Effect.gen(function* () {
  const changes = yield* Queue.dropping<void>(1)
  let waiting: Array<UserMessage> = []
  let expected = 0
  let isPaused = false
  const signal = Effect.asVoid(changes.offer())
  const count = (change: number) =>
    Effect.sync(() => {
      expected += change
    })
  return {
    offer: (message) =>
      Effect.suspend(() => {
        waiting.push(message)
        return message.kind === "info" ? Effect.void : signal
      }),
    takeAll: Effect.sync(() => waiting.splice(0)),
    waiting: Effect.sync(() => [...waiting]),
    withdraw: (isMeant) =>
      Effect.sync(() => {
        const meant = waiting.filter(isMeant)
        waiting = waiting.filter((message) => !isMeant(message))
        return meant
      }),
    isDue: Effect.sync(() => waiting.some(({ kind }) => kind !== "info")),
    setPaused: (value) =>
      Effect.sync(() => {
        isPaused = value
      }),
    isPaused: Effect.sync(() => isPaused),
    expect: Effect.acquireRelease(count(1), () => Effect.zipRight(count(-1), signal)),
    expected: Effect.sync(() => expected),
    changed: changes.take,
  }
})
