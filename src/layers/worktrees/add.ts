/** Adds a worktree to a repository and fills it, in such a way that one that was cut short is known for that. */
import { rmSync, writeFileSync } from "node:fs"
import { basename, join } from "node:path"
import { Effect } from "effect"
import * as Disk from "../system/disk.ts"
import type { Variables } from "../system/environment.ts"
import { git } from "../system/processes/git.ts"
import { ProcessError, type Processes } from "../system/processes/processes.ts"
import type { Repository } from "../system/project.ts"
import { quote } from "../system/shell-setup.ts"
import { copyIncluded } from "./included.ts"

export interface Site {
  /** The root of the checkout that it is made from. */
  readonly origin: string
  readonly repository: Repository
  readonly path: string
  readonly branch: string
  readonly env: Variables
}

/** This file exists while the worktree is being made. */
const markerOf = ({ repository, path }: Site) => join(repository.commonFolder, `peri-unfinished-${basename(path)}`)

/** An unfinished one is not removed, since the user may have worked in it since. */
export const checkFinished = (site: Site): Effect.Effect<void, ProcessError> => {
  if (!Disk.stat(markerOf(site))) return Effect.void
  const advice = `Remove it with git worktree remove -ff ${quote(site.path)}, and try again.`
  return new ProcessError({ message: `The making of ${site.path} was cut short, so it may lack files. ${advice}` })
}

/** A new branch starts at `base`. Gives what the user should know, in sentences. */
export const addWorktree = (site: Site, base: string): Effect.Effect<ReadonlyArray<string>, ProcessError, Processes> =>
  Effect.gen(function* () {
    const { origin, path, branch, env } = site
    const inOrigin = (...args: ReadonlyArray<string>) => git(args, { cwd: origin, env })
    const marker = markerOf(site)
    const onMarker = (change: () => void) =>
      Effect.mapError(Disk.attempt(marker, change), ({ message }) => new ProcessError({ message }))
    const unmark = onMarker(() => rmSync(marker, { force: true }))

    const hasBranch = yield* Effect.isSuccess(inOrigin("show-ref", "--verify", "--quiet", `refs/heads/${branch}`))
    yield* onMarker(() => writeFileSync(marker, ""))
    yield* inOrigin("worktree", "add", ...(hasBranch ? [path, branch] : ["-b", branch, path, base])).pipe(
      // Git takes away a checkout that it could not finish.
      Effect.onError(() => (Disk.stat(path) ? Effect.void : Effect.ignore(unmark))),
    )
    const problems = yield* copyIncluded(origin, path, env)
    yield* unmark
    return hasBranch
      ? [`The branch ${branch} exists already, so the worktree goes on from there.`, ...problems]
      : problems
  })
