/** `peri rm`. */
import { Effect } from "effect"
import type { Failure } from "../../core/protocol/sessions.ts"
import * as Directory from "../../layers/detached/directory.ts"
import type { OwnWorktree } from "../../layers/detached/launch-messages.ts"
import { records } from "../../layers/detached/records.ts"
import { isWithin, stat } from "../../layers/system/disk.ts"
import { Environment } from "../../layers/system/environment.ts"
import * as Processes from "../../layers/system/processes/processes.ts"
import { openWorktree } from "../../layers/worktrees/worktree.ts"
import { report } from "../stdio.ts"

/** Gives the reason for which it stays, if it does. */
const removeWorktree = ({ path, branch, origin }: OwnWorktree) =>
  Effect.gen(function* () {
    if (!stat(path)) return undefined
    const { entries } = yield* Directory.list
    const other = entries.find(({ cwd }) => isWithin(path, cwd))
    if (other) return `the session ${other.id} works in it.`
    const { variables } = yield* Environment
    const { removeIfUnchanged } = yield* openWorktree({ from: origin, path, branch, variables })
    return (yield* removeIfUnchanged) ? undefined : `it holds changes, or commits on ${branch} that are not merged.`
  }).pipe(
    Effect.catchAll(({ message }) => Effect.succeed(message)),
    Effect.provide(Processes.layer),
  )

/** Gives what the user should know of what is left. A record that cannot be read can still be removed. */
export const removeSession = (id: string): Effect.Effect<ReadonlyArray<string>, Failure, Environment> =>
  Effect.gen(function* () {
    const fleet = yield* Directory.fleetOf(id)
    if (fleet) return yield* fleet.remove(id)
    const { lock, readDefinition, remove } = yield* records
    yield* lock(id)
    const notStopped = yield* Effect.match(Directory.stop(id), {
      onSuccess: () => [],
      onFailure: ({ message }) => [`If the session is running, it was not stopped. ${message}`],
    })
    const definition = yield* Effect.orElseSucceed(readDefinition(id), () => undefined)
    yield* remove(id)
    const worktree = definition?.worktree
    const reasonToKeep = worktree && (yield* removeWorktree(worktree))
    return reasonToKeep ? [...notStopped, `The worktree ${worktree.path} stays: ${reasonToKeep}`] : notStopped
  }).pipe(Effect.scoped)

export const forget = (id: string): Effect.Effect<void, Failure, Environment> =>
  Effect.flatMap(
    removeSession(id),
    Effect.forEach((remark) => report(`peri: ${remark}`)),
  )
