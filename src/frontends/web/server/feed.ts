/**
 * Follows one session for all the pages that show it. It connects whenever the session has a process, and brings an
 * offline one back only when it is asked to.
 */
import { Deferred, Effect, Fiber, Queue, type Scope, Stream, SubscriptionRef } from "effect"
import type { Published } from "../../../core/protocol/event.ts"
import { type Failure, SessionGone, type SessionHandle } from "../../../core/protocol/sessions.ts"
import { type Attach, attach, attachIfRunning } from "../../../layers/detached/attach.ts"
import * as Directory from "../../../layers/detached/directory.ts"
import { Environment } from "../../../layers/system/environment.ts"
import { makesInfoStale } from "../../stale-info.ts"
import { storedHistory } from "./stored.ts"
import { makeView, type View } from "./view.ts"

export interface Feed {
  readonly view: View
  /** Has a value at once, and another whenever the view may have changed. */
  readonly changes: Stream.Stream<unknown>
  /** Makes a change to the view, and tells its readers. */
  readonly change: (step: () => void) => Effect.Effect<void>
  /** Keeps an interruption from passing a prompt that has no receipt yet. */
  readonly inOrder: <A, E, R>(step: Effect.Effect<A, E, R>) => Effect.Effect<A, E, R>
  /** The session, if it is running. */
  readonly running: Effect.Effect<SessionHandle, Failure>
  /** The session, which is brought back if it is offline. */
  readonly revived: Effect.Effect<SessionHandle, Failure>
}

const LOOK_AGAIN = "500 millis"
/** How long a page waits for a running session, before it is shown what the store has. */
const PATIENCE = "100 millis"

/** One that is closing does not count, since it takes no clients. */
const isReachable = (id: string) =>
  Effect.gen(function* () {
    const status = yield* Directory.liveStatus(id)
    if (status) return !Directory.isClosing(status)
    return (yield* Directory.entry(id)).state !== "offline"
  }).pipe(Effect.orElseSucceed(() => false))

export const makeFeed = (id: string): Effect.Effect<Feed, never, Environment | Scope.Scope> =>
  Effect.gen(function* () {
    const scope = yield* Effect.scope
    const inEnvironment = Effect.provideService(Environment, yield* Environment)
    const view = makeView(id)
    const changeCount = yield* SubscriptionRef.make(0)
    const oneAtATime = (yield* Effect.makeSemaphore(1)).withPermits(1)
    let current: SessionHandle | undefined

    const change = (step: () => void) =>
      Effect.zipRight(
        Effect.sync(step),
        SubscriptionRef.update(changeCount, (count) => count + 1),
      )

    /** Shows the session's events until it closes. `onShown` runs once its history is on show. */
    const follow = (open: Attach, onShown: (session: SessionHandle) => Effect.Effect<unknown>) =>
      Effect.gen(function* () {
        const session = yield* inEnvironment(open(id))
        const readHistory = (rewound?: string) =>
          Effect.tap(session.replay, (replay) => change(() => view.showReplay(replay, rewound)))
        const readInfo = Effect.flatMap(session.describe, (info) => change(() => view.showInfo(info)))
        const staleInfo = yield* Queue.dropping<void>(1)
        const show = (event: Published) =>
          Effect.gen(function* () {
            if (event._tag === "Snapshot") yield* readHistory()
            else if (event._tag === "Rewound") yield* readHistory(event.draft)
            else yield* change(() => view.see(event))
            if (makesInfoStale(event)) yield* staleInfo.offer()
          })

        const { snapshot } = yield* readHistory()
        // The history does not wait for it.
        yield* staleInfo.offer()
        yield* Effect.forkScoped(Effect.forever(Effect.zipRight(staleInfo.take, readInfo)))
        current = session
        yield* onShown(session)
        yield* Stream.runForEach(session.subscribe(snapshot.seq), show)
      }).pipe(Effect.scoped)

    const goOffline = (problem?: string) =>
      change(() => {
        current = undefined
        view.showOffline(problem)
      })

    const connect = (open: Attach) =>
      Effect.gen(function* () {
        const shown = yield* Deferred.make<SessionHandle, Failure>()
        yield* follow(open, (session) => Deferred.succeed(shown, session)).pipe(
          Effect.matchEffect({
            onSuccess: () => goOffline(),
            // That a session has ended is no problem. That it cannot be opened is one.
            onFailure: (error) =>
              Effect.zipRight(goOffline(current ? undefined : error.message), Deferred.fail(shown, error)),
          }),
          Effect.interruptible,
          Effect.forkIn(scope),
        )
        return yield* shown
      })

    const running = Effect.gen(function* () {
      if (current) return current
      if (yield* inEnvironment(isReachable(id))) return yield* connect(attachIfRunning)
      return yield* new SessionGone({ message: "The session is offline. A prompt brings it back." })
    }).pipe(oneAtATime)

    const showStored = Effect.matchEffect(storedHistory(id), {
      onSuccess: (history) => change(() => view.showStored(history)),
      onFailure: ({ message }) => goOffline(message),
    })

    const showMeanwhile = storedHistory(id).pipe(
      Effect.flatMap((history) => change(() => view.showMeanwhile(history))),
      Effect.delay(PATIENCE),
      // The session may yet answer.
      Effect.orElse(() => Effect.never),
    )

    // A session takes twice as long to send a long history as the store does, and one that is suspended sends none.
    const connectOrShowStored = Effect.orElse(running, () => showStored).pipe(Effect.interruptible, Effect.forkScoped)
    if (yield* isReachable(id)) {
      yield* Effect.race(Fiber.join(yield* connectOrShowStored), showMeanwhile)
    } else yield* showStored
    yield* Effect.ignore(running).pipe(
      Effect.delay(LOOK_AGAIN),
      Effect.forever,
      Effect.interruptible,
      Effect.forkScoped,
    )

    return {
      view,
      changes: changeCount.changes,
      change,
      inOrder: (yield* Effect.makeSemaphore(1)).withPermits(1),
      running,
      revived: oneAtATime(Effect.suspend(() => (current ? Effect.succeed(current) : connect(attach)))),
    }
  })
