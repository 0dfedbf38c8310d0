/** Keeps what is stored of a session up to date with what it does: its files on this machine, or its row in a fleet. */
import { Effect } from "effect"
import { resumedOptions } from "../../core/protocol/client.ts"
import type { Published } from "../../core/protocol/event.ts"
import type { Options } from "../../core/protocol/options.ts"
import type { Failure, SessionHandle } from "../../core/protocol/sessions.ts"
import { type ActivityTracker, trackActivity } from "./activity.ts"
import type { Status } from "./records.ts"

/** The events after which the records may be out of date. */
export const RECORDED: ReadonlySet<Published["_tag"]> = new Set([
  "TurnStarted",
  "Idle",
  "Asked",
  "Settled",
  "Spent",
  "ControlsChanged",
  "ToolRunning",
  "TaskChanged",
  "Snapshot",
] as const)

export interface Kept {
  /** With the mode, model and grants as they last were. */
  readonly options: Options
  readonly status: Omit<Status, "version" | "address">
}

export interface StatusKeeper {
  /** To be shown each event. */
  readonly tracker: ActivityTracker
  readonly save: Effect.Effect<void, Failure>
}

/** `earlier` is what the session opened with. No `write` begins before the last has ended. */
export const keepStatus = (
  session: SessionHandle,
  earlier: Kept,
  write: (kept: Kept) => Effect.Effect<void, Failure>,
): Effect.Effect<StatusKeeper> =>
  Effect.map(Effect.makeSemaphore(1), (writing) => {
    const tracker = trackActivity(earlier.status)
    const { cwd, createdAt } = earlier.status
    const save = Effect.gen(function* () {
      const options = resumedOptions(earlier.options, yield* session.describe)
      const { hasTasks: _, ...activity } = tracker.now()
      yield* write({ options, status: { ...activity, cwd, createdAt } })
    })
    return { tracker, save: writing.withPermits(1)(save) }
  })

/** Leaves out a write of what was written last. */
export const whenChanged = <A>(
  write: (value: A) => Effect.Effect<void, Failure>,
): ((value: A) => Effect.Effect<void, Failure>) => {
  let written = ""
  return (value) =>
    Effect.gen(function* () {
      const json = JSON.stringify(value)
      if (json !== written) yield* write(value)
      written = json
    })
}
