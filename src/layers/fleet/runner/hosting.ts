/** The sessions of a runner. The table says which of them should be open, and this makes it so. */
import { type Duration, Effect, Fiber, FiberMap, FiberSet, RcMap, type Scope } from "effect"
import type { Failure } from "../../../core/protocol/sessions.ts"
import * as Travel from "../../travel/travel.ts"
import { FleetError, moved } from "../error.ts"
import type { Leftover } from "../tables/leftovers.ts"
import type { Standing } from "../tables/placement.ts"
import { clearAway, folderOf, recordFolder } from "./folder.ts"
import { type Hosted, host } from "./hosted.ts"
import { type RunnerServices, ThisRunner } from "./this-runner.ts"

const OPENING_AT_ONCE = 8
/** How long a session that could not be opened is left alone, unless a client asks for it. */
const RETRY_AFTER = "10 seconds"

export interface Hosting {
  /** Absent unless it is open. */
  readonly current: (id: string) => Hosted | undefined
  readonly whenOpen: (id: string) => Effect.Effect<void>
  readonly open: (id: string) => Effect.Effect<Hosted, Failure>
  readonly stop: (id: string) => Effect.Effect<void, Failure>
  readonly move: (id: string, epoch: number, to: string) => Effect.Effect<void, Failure>
  readonly recordTree: (id: string) => Effect.Effect<void, Failure>
  /** Gives the folder, if it stays. */
  readonly remove: (id: string) => Effect.Effect<string | null, Failure>
  /** Reads the table. Once it returns, sessions that have moved away are silent. Opening and closing go on behind it. */
  readonly reconcile: Effect.Effect<void, Failure>
  /** Begins to clear away the folders of sessions that have moved or been removed. */
  readonly tidy: Effect.Effect<void, Failure>
  /** For a process whose name another has taken. */
  readonly loseAll: () => void
  /** Opens no more, and closes each session at the end of its step, or else when the time is up. */
  readonly drain: (deadline: Duration.Duration) => Effect.Effect<void>
}

export const makeHosting = (idleTime: Duration.Duration): Effect.Effect<Hosting, never, RunnerServices | Scope.Scope> =>
  Effect.gen(function* () {
    const runner = yield* ThisRunner
    const { name, placements, log } = runner
    const services = yield* Effect.context<RunnerServices>()
    const sessions = new Map<string, Hosted>()
    const locks = yield* RcMap.make({ lookup: (_: string) => Effect.makeSemaphore(1) })
    const opening = yield* Effect.makeSemaphore(OPENING_AT_ONCE)
    const changes = yield* FiberSet.make()
    const chores = yield* FiberMap.make<string>()
    const anyOpened = yield* Effect.makeLatch()
    let isDraining = false

    const current = (id: string) => {
      const hosted = sessions.get(id)
      return hosted?.isOpen() ? hosted : undefined
    }

    const whenOpen = (id: string): Effect.Effect<void> =>
      Effect.suspend(() => (current(id) ? Effect.void : Effect.zipRight(anyOpened.await, whenOpen(id))))

    /** One change of a session at a time. It runs to its end even if whoever asked for it goes away. */
    const change = <A>(id: string, steps: Effect.Effect<A, Failure, RunnerServices>): Effect.Effect<A, Failure> =>
      Effect.flatMap(RcMap.get(locks, id), (lock) => lock.withPermits(1)(steps)).pipe(
        Effect.scoped,
        Effect.provide(services),
        Effect.interruptible,
        (locked) => FiberSet.run(changes, locked),
        Effect.flatMap(Fiber.join),
      )

    const ownPlacement = (id: string) =>
      Effect.flatMap(placements.find(id), (found) => (found?.runner === name ? Effect.succeed(found) : moved(id)))

    const close = (id: string) =>
      Effect.gen(function* () {
        const hosted = sessions.get(id)
        if (!hosted) return
        yield* hosted.close
        sessions.delete(id)
        if (hosted.isLost()) return yield* log(`${id} was taken from this runner.`)
        yield* Effect.catchAll(Effect.flatMap(ownPlacement(id), recordFolder), ({ message }) =>
          log(`${id}: Its last working tree was not recorded. ${message}`),
        )
        yield* placements.release(hosted.placement, null)
        yield* log(`${id} closed.`)
      })

    const openWanted = (id: string) =>
      Effect.gen(function* () {
        const already = current(id)
        if (already) return already
        yield* close(id)
        if (isDraining) return yield* new FleetError({ reason: "down", message: `The runner ${name} is stopping.` })
        const claimed = yield* placements.claim(id, runner)
        if (!claimed) return yield* moved(id)
        const hosted = yield* Effect.tapError(opening.withPermits(1)(host(claimed)), ({ message }) =>
          Effect.zipRight(log(`${id} could not open. ${message}`), Effect.ignore(placements.release(claimed, message))),
        )
        sessions.set(id, hosted)
        yield* anyOpened.release
        yield* log(`${id} opened in ${hosted.opened.cwd}.`)
        return hosted
      })

    const want = (id: string, isWanted: boolean) =>
      Effect.flatMap(placements.want(id, name, isWanted), (isHere) => (isHere ? Effect.void : moved(id)))

    /** It ends the session first, since a move that waits for a step's end holds the lock. */
    const stop = (id: string) =>
      Effect.gen(function* () {
        yield* want(id, false)
        yield* sessions.get(id)?.close ?? Effect.void
        yield* change(id, Effect.zipRight(want(id, false), close(id)))
      })

    const move = (id: string, epoch: number, to: string) =>
      Effect.gen(function* () {
        if ((yield* ownPlacement(id)).epoch !== epoch) return yield* moved(id)
        yield* log(`${id} moves to ${to} at its step's end.`)
        yield* current(id)?.comeToRest ?? Effect.void
        yield* close(id)
        // If its files cannot be recorded, it stays, and opens here again.
        const placement = yield* recordFolder(yield* ownPlacement(id))
        if (placement.epoch !== epoch || !(yield* placements.reassign(placement, to))) return yield* moved(id)
        yield* log(`${id} has left.`)
        const folder = folderOf(placement)
        if (folder) yield* Effect.ignore(Travel.discard(folder.root, placement.tree.sent))
      })

    const removeFolder = (id: string) =>
      Effect.gen(function* () {
        const placement = yield* ownPlacement(id)
        const folder = folderOf(placement)
        return !folder || (yield* Travel.discard(folder.root, placement.homeTree)) ? null : folder.root
      })

    const chore = (key: string, steps: Effect.Effect<unknown, Failure>) => {
      const patiently = Effect.catchAll(steps, () => Effect.sleep(RETRY_AFTER))
      return FiberMap.run(chores, key, Effect.interruptible(patiently), { onlyIfMissing: true })
    }

    /** The table is read again under the lock, since a client may have brought the session back meanwhile. */
    const closeUnwanted = (id: string) =>
      Effect.gen(function* () {
        const standing = yield* placements.standing(id)
        if (standing?.runner !== name || standing.wanted) return
        yield* sessions.has(id) ? close(id) : placements.release(standing, null)
      })

    /** A prompt may come at any moment, so the last look and the end are one step. */
    const closeUnused = ({ session, placement, touch, endIfUnusedFor }: Hosted) =>
      Effect.gen(function* () {
        const { inventory } = yield* session.describe
        if (inventory.some(({ kind }) => kind === "scheduled_job")) return touch()
        const ends = Effect.sync(() => endIfUnusedFor(idleTime))
        if (yield* placements.retire(placement, ends)) yield* close(session.id)
      })

    const tend = ({ id, wanted }: Standing) =>
      Effect.gen(function* () {
        const hosted = current(id)
        if (!wanted) return yield* chore(id, change(id, closeUnwanted(id)))
        if (!hosted) return yield* chore(id, change(id, openWanted(id)))
        if (hosted.isUnusedFor(idleTime)) yield* chore(id, change(id, closeUnused(hosted)))
      })

    /** A session that was taken away may still have commands at work in its folder. */
    const clearUnlessInUse = (leftover: Leftover) => {
      const { root, tree } = leftover
      const isInUse = () => sessions.get(tree.session)?.placement.folder?.root === root
      return chore(root, change(tree.session, Effect.unless(clearAway(leftover), isInUse)))
    }

    const letGo = (id: string, hosted: Hosted) =>
      Effect.gen(function* () {
        hosted.lose()
        const forget = Effect.when(close(id), () => sessions.get(id) === hosted)
        yield* FiberSet.run(changes, Effect.zipRight(hosted.close, Effect.ignore(change(id, forget))))
      })

    const reconcile = Effect.gen(function* () {
      // One that opens while the table is being read is not in the answer.
      const held = [...sessions]
      const standings = yield* placements.activeOn(name)
      const byId = new Map(standings.map((standing) => [standing.id, standing]))
      for (const [id, hosted] of held) {
        const standing = byId.get(id)
        const isOwn = standing?.epoch === hosted.placement.epoch && standing.holder === runner.process
        if (hosted.isLost() || (hosted.isOpen() && !isOwn)) yield* letGo(id, hosted)
      }
      if (!isDraining) yield* Effect.forEach(standings, tend, { discard: true })
    })

    const drain = (deadline: Duration.Duration) =>
      Effect.gen(function* () {
        isDraining = true
        const closeAtRest = (hosted: Hosted) =>
          Effect.timeoutOption(hosted.comeToRest, deadline).pipe(
            Effect.zipRight(hosted.close),
            Effect.zipRight(change(hosted.session.id, close(hosted.session.id))),
            Effect.ignore,
          )
        const closeAll = Effect.suspend(() =>
          Effect.forEach([...sessions.values()], closeAtRest, { concurrency: "unbounded" }),
        )
        yield* closeAll
        // Some may have been opening.
        yield* Effect.timeoutOption(FiberSet.awaitEmpty(changes), deadline)
        yield* closeAll
      }).pipe(Effect.interruptible, Effect.forkDaemon, Effect.flatMap(Fiber.join))

    const open = (id: string) =>
      Effect.gen(function* () {
        current(id)?.touch()
        yield* want(id, true)
        return current(id) ?? (yield* change(id, Effect.zipRight(want(id, true), openWanted(id))))
      })

    return {
      current,
      whenOpen,
      open,
      stop,
      move: (id, epoch, to) => change(id, move(id, epoch, to)),
      recordTree: (id) =>
        Effect.suspend(
          () => current(id)?.recordTree ?? change(id, Effect.asVoid(Effect.flatMap(ownPlacement(id), recordFolder))),
        ),
      remove: (id) => Effect.zipRight(stop(id), change(id, removeFolder(id))),
      reconcile: Effect.provide(reconcile, services),
      tidy: Effect.flatMap(runner.leftovers.on(name), Effect.forEach(clearUnlessInUse)),
      loseAll: () => sessions.forEach((hosted) => hosted.lose()),
      drain,
    }
  })
