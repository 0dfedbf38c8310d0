/**
 * A session's events, numbered, for any number of subscribers. It is bounded and in memory: publishing never waits
 * for a reader, and a reader that is new or has fallen too far behind gets a snapshot in place of what it missed.
 */
import { Chunk, Context, Effect, Option, type Scope, Stream } from "effect"
import type { Numbered, Published, SessionEvent, Snapshot, Source } from "../protocol/event.ts"
import { makeInForce } from "../protocol/in-force.ts"
import { type SessionGone, sessionGone } from "../protocol/sessions.ts"

/** How many of the latest events a subscriber can ask to begin with. */
export const KEPT_EVENTS = 512
/** How many events a subscriber may leave unread. */
export const MAX_BACKLOG = 50_000

export class Journal extends Context.Tag("peri/Journal")<
  Journal,
  {
    readonly publish: (event: SessionEvent, source: Source) => Effect.Effect<void>
    /** The number of the latest event. */
    readonly seq: Effect.Effect<number>
    readonly snapshot: Effect.Effect<Snapshot>
    /** See `SessionHandle.subscribe`. */
    readonly subscribe: (after?: number) => Stream.Stream<Published, SessionGone>
  }
>() {}

interface Subscriber {
  /** Absent when it needs a snapshot. */
  backlog: Array<Published> | undefined
  readonly hasNews: Effect.Latch
}

/** The journal publishes `Closed` when it is released, so build it before all that publishes to it. */
export const make = (sessionId: string): Effect.Effect<Journal["Type"], never, Scope.Scope> =>
  Effect.gen(function* () {
    const main: Source = { agentId: sessionId }
    const subscribers = new Set<Subscriber>()
    const inForce = makeInForce()
    const latest: Array<Numbered> = []
    let seq = 0
    let closing: Numbered | undefined

    const add = (event: SessionEvent, source: Source): void => {
      if (closing) return
      const numbered = { ...event, source, seq: ++seq }
      if (numbered._tag === "Closed") closing = numbered
      inForce.add(numbered)
      latest.push(numbered)
      if (latest.length > KEPT_EVENTS) latest.shift()
      for (const subscriber of subscribers) {
        if (subscriber.backlog?.length === MAX_BACKLOG) subscriber.backlog = undefined
        subscriber.backlog?.push(numbered)
        subscriber.hasNews.unsafeOpen()
      }
    }

    const snapshot = (): Snapshot => ({ _tag: "Snapshot", events: inForce.events(), seq, source: main })

    const catchUp = (): Array<Published> => (closing ? [{ ...snapshot(), seq: seq - 1 }, closing] : [snapshot()])

    const heldAfter = (after: number | undefined): Array<Published> | undefined => {
      if (after === undefined || after > seq || after < seq - latest.length) return undefined
      return latest.slice(latest.length - (seq - after))
    }

    const join = (after: number | undefined) =>
      Effect.suspend(() => {
        if (closing) return sessionGone(sessionId)
        const subscriber: Subscriber = { backlog: heldAfter(after), hasNews: Effect.unsafeMakeLatch(true) }
        subscribers.add(subscriber)
        return Effect.succeed(subscriber)
      })

    const takeAll = (subscriber: Subscriber) =>
      Effect.map(subscriber.hasNews.await, () => {
        const events = subscriber.backlog ?? catchUp()
        subscriber.backlog = []
        subscriber.hasNews.unsafeClose()
        return [Chunk.unsafeFromArray(events), closing ? Option.none() : Option.some(subscriber)] as const
      })

    yield* Effect.addFinalizer(() => Effect.sync(() => add({ _tag: "Closed" }, main)))

    return {
      publish: (event, source) => Effect.sync(() => add(event, source)),
      seq: Effect.sync(() => seq),
      snapshot: Effect.sync(snapshot),
      subscribe: (after) =>
        Effect.acquireRelease(join(after), (subscriber) => Effect.sync(() => subscribers.delete(subscriber))).pipe(
          Effect.map((subscriber) => Stream.paginateChunkEffect(subscriber, takeAll)),
          Stream.unwrapScoped,
        ),
    }
  })
