/** Finds, brings back and stops the detached sessions on this machine. None of it needs a connection. */
import { Effect, Either, Schedule } from "effect"
import type { Failure } from "../../core/protocol/sessions.ts"
import * as Disk from "../system/disk.ts"
import { Environment } from "../system/environment.ts"
import type { Entry, Listing } from "./entry.ts"
import { DetachedError } from "./launch-messages.ts"
import { launch } from "./launcher.ts"
import { type Definition, isRunning, records, type Status } from "./records.ts"
import { withStorePassword } from "./store-password.ts"
import { restore } from "./variables.ts"

const entryOf = (id: string, status: Status): Entry => {
  const { version: _, address, ...facts } = status
  if (isRunning(status)) return { id, ...facts, pid: address.owner.pid }
  return { id, ...facts, state: "offline", question: undefined }
}

export const list: Effect.Effect<Listing, Failure, Environment> = Effect.gen(function* () {
  const { ids, readStatus } = yield* records
  const [errors, found] = yield* Effect.partition(yield* ids, (id) =>
    Effect.map(readStatus(id), (status) => (status ? [entryOf(id, status)] : [])),
  )
  return {
    entries: found.flat(),
    problems: errors.map(({ message }) => message),
  }
})

export const unknown = (id: string): DetachedError =>
  new DetachedError({ message: `There is no detached session ${id}. See peri agents.` })

export const definitionOf = (id: string): Effect.Effect<Definition, Failure, Environment> =>
  Effect.gen(function* () {
    const definition = yield* (yield* records).readDefinition(id)
    return yield* definition ? withStorePassword(id, definition) : unknown(id)
  })

export const entry = (id: string): Effect.Effect<Entry, Failure, Environment> =>
  Effect.gen(function* () {
    const status = yield* (yield* records).readStatus(id)
    return status ? entryOf(id, status) : yield* unknown(id)
  })

/** Absent unless its process runs. */
export const liveStatus = (id: string): Effect.Effect<Status | undefined, Failure, Environment> =>
  Effect.gen(function* () {
    const status = yield* (yield* records).readStatus(id)
    return status && isRunning(status) ? status : undefined
  })

const relaunch = (id: string) =>
  Effect.gen(function* () {
    yield* (yield* records).lock(id)
    const { options, store, worktree, variables: kept } = yield* definitionOf(id)
    if (!Disk.stat(options.cwd)?.isDirectory()) {
      return yield* new DetachedError({ message: `${options.cwd}, the folder of the session ${id}, no longer exists.` })
    }
    const { variables, lacking } = restore(kept, (yield* Environment).variables)
    const hint = `It was started with ${lacking.join(", ")}, which Peri does not store. Bring it back from a shell that has the same keys and base URLs.`
    yield* Effect.mapError(launch({ options, store, worktree, revives: id }, variables), (error) =>
      error.reason === "unconfigured" && lacking.length > 0
        ? new DetachedError({ message: `The session ${id} has no model. ${hint}` })
        : error,
    )
  }).pipe(Effect.scoped)

/** How long another client that is bringing the session back at the same moment is given to finish. */
const RIVAL_WAIT = Schedule.intersect(Schedule.spaced(50), Schedule.recurs(100))

const untilEnded = (status: Status) =>
  Effect.repeat(
    Effect.sync(() => isRunning(status)),
    { schedule: Schedule.spaced(10), while: Boolean },
  )

/** A process that has begun to close has no socket. Its `SessionEnd` hooks may keep it for a while yet. */
export const isClosing = ({ address }: Status): boolean => !Disk.stat(address.socket)

const CLOSING_WAIT = "90 seconds"

/** Brings the session back if it is offline, or is just going offline. Of several that try at once, the thread's lease lets one succeed. */
export const ensureRunning = (id: string): Effect.Effect<Status, Failure, Environment> =>
  Effect.gen(function* () {
    // The thread's lease keeps a second process out, so a status that cannot be read does no harm.
    const live = yield* Effect.orElseSucceed(liveStatus(id), () => undefined)
    if (live && !isClosing(live)) return live
    if (live) {
      yield* Effect.timeoutFail(untilEnded(live), {
        duration: CLOSING_WAIT,
        onTimeout: () => new DetachedError({ message: `The session ${id} takes no clients. Run peri stop on it.` }),
      })
    }
    const attempt = yield* Effect.either(relaunch(id))
    const error = Either.isLeft(attempt)
      ? attempt.left
      : new DetachedError({ message: `The session ${id} ended at once.` })
    const isBusy = error instanceof DetachedError && error.reason === "busy"
    const running = Effect.flatMap(liveStatus(id), (status) => (status ? Effect.succeed(status) : Effect.fail(error)))
    return yield* isBusy ? Effect.retry(running, RIVAL_WAIT) : running
  })

const STOP_GRACE = "15 seconds"

/** Ends the session's process, and returns once it has gone. By signal, so that it works on one of any version. */
export const stop = (id: string): Effect.Effect<void, Failure, Environment> =>
  Effect.gen(function* () {
    const status = yield* liveStatus(id)
    if (!status) return
    const signal = (name: NodeJS.Signals) =>
      Effect.ignore(Effect.try(() => isRunning(status) && process.kill(status.address.owner.pid, name)))
    const ended = untilEnded(status)
    // A second SIGTERM would make it leave without cleaning up.
    if (!isClosing(status)) yield* signal("SIGTERM")
    // One that was suspended must run to hear it.
    yield* signal("SIGCONT")
    yield* Effect.race(ended, Effect.zipRight(Effect.delay(signal("SIGKILL"), STOP_GRACE), ended))
  })
