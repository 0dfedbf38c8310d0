/** Follows an open session's events, and keeps its row up to date with what it does. */
import { Deferred, Effect, Exit, Queue, Schedule, type Scope } from "effect"
import { eventQueue, isPausedAfter } from "../../../core/protocol/client.ts"
import type { Receipt } from "../../../core/protocol/command.ts"
import type { Published } from "../../../core/protocol/event.ts"
import type { Failure, SessionHandle } from "../../../core/protocol/sessions.ts"
import type { Activity } from "../../detached/activity.ts"
import { keepStatus, RECORDED, whenChanged } from "../../detached/status-keeper.ts"
import { moved } from "../error.ts"
import type { Placement } from "../tables/placement.ts"
import type { Changes } from "../tables/placements.ts"
import { ThisRunner } from "./this-runner.ts"

export interface Progress {
  readonly activity: () => Activity
  /** The number of the last event that it has seen. */
  readonly seq: () => number
  /** Counts the session as working from now on. */
  readonly accepted: (receipt: Receipt, text: string) => void
  /** Returns once the condition holds. It is tried after each event, and on `recheck`. */
  readonly until: (condition: () => boolean) => Effect.Effect<void>
  readonly recheck: () => void
  /** Writes the row, if it is out of date. */
  readonly save: Effect.Effect<void, Failure>
  /** From now on, does so whenever that is due. */
  readonly keepSaving: Effect.Effect<void>
}

/** `onEvent` sees each event first. */
export const followProgress = (
  placement: Placement,
  session: SessionHandle,
  onEvent: (event: Published) => Effect.Effect<void>,
): Effect.Effect<Progress, never, ThisRunner | Scope.Scope> =>
  Effect.gen(function* () {
    const { placements } = yield* ThisRunner
    const scope = yield* Effect.scope
    const events = yield* eventQueue(session, 0)
    const changes = yield* Queue.dropping<void>(1)
    const waiting = new Map<Deferred.Deferred<void>, () => boolean>()
    let seq = 0
    let isPaused = false

    const saveRow = whenChanged((row: Changes) =>
      Effect.flatMap(placements.update(placement, row), (isHeld) => (isHeld ? Effect.void : moved(session.id))),
    )
    const { tracker, save } = yield* keepStatus(session, placement, ({ options, status }) => {
      // A turn that is paused for a move or a restart is still under way.
      const shown = isPaused ? { ...status, state: "working" as const, problem: undefined } : status
      return saveRow({ options, status: shown, unfinished: shown.state !== "idle" })
    })

    const recheck = () => {
      for (const [done, condition] of waiting) if (condition()) Deferred.unsafeDone(done, Exit.void)
    }
    const see = (event: Published) =>
      Effect.map(onEvent(event), () => {
        seq = event.seq
        tracker.see(event)
        if (event._tag === "TurnEnded" && !event.source.parent) isPaused = isPausedAfter(isPaused, event.outcome)
        if (RECORDED.has(event._tag)) changes.unsafeOffer()
        recheck()
      })
    yield* Effect.forkScoped(Effect.interruptible(Effect.forever(Effect.flatMap(events.take, see))))

    const saveWhenDue = Effect.zipRight(changes.take, Effect.retry(save, Schedule.spaced("1 second")))

    return {
      activity: tracker.now,
      seq: () => seq,
      accepted: (receipt, text) => {
        tracker.accepted(receipt, text)
        changes.unsafeOffer()
      },
      until: (condition) =>
        Effect.flatMap(Deferred.make<void>(), (done) => {
          if (condition()) return Effect.void
          waiting.set(done, condition)
          return Effect.ensuring(
            done,
            Effect.sync(() => waiting.delete(done)),
          )
        }),
      recheck,
      save,
      keepSaving: Effect.forever(saveWhenDue).pipe(
        Effect.ignore,
        Effect.interruptible,
        Effect.forkIn(scope),
        Effect.asVoid,
      ),
    }
  })
