/** Adds a worktree to a repository and fills it, in such a way that one that was cut short is known for that. */
import { rmSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { Effect } from "effect"
import * as Disk from "../system/disk.ts"
import type { Variables } from "../system/environment.ts"
import { git } from "../system/processes/git.ts"
import { ProcessError, type Processes } from "../system/processes/processes.ts"
import { projectOf } from "../system/project.ts"
import { quote } from "../system/shell-setup.ts"
import { copyIncluded } from "./included.ts"

export interface Site {
  /** The root of the checkout that it is made from. */
  readonly origin: string
  readonly path: string
  readonly branch: string
  readonly env: Variables
}

/** This file exists while ignored files are being copied. */
const COPYING = "peri-copying"

/** A file among git's records of the worktree, which go when the worktree does. */
const recordOf = ({ path }: Site, name: string) => join(projectOf(path).repository?.gitFolder ?? path, name)

/** An unfinished one is not removed, since the user may have worked in it since. */
export const checkFinished = (site: Site): Effect.Effect<void, ProcessError> => {
  const has = (name: string) => Disk.stat(recordOf(site, name)) !== undefined
  // Git locks a worktree while it checks the files out, and writes the index last.
  const isCheckingOut = has("locked") && !has("index")
  if (!isCheckingOut && !has(COPYING)) return Effect.void
  const commands = `git worktree remove -ff ${quote(site.path)} && git branch -d ${quote(site.branch)}`
  const advice = `Unless you have worked in it, remove it and try again: ${commands}`
  return new ProcessError({ message: `The making of ${site.path} was cut short, so it may lack files. ${advice}` })
}

const checkOut = ({ origin, path, branch, env }: Site, base: string) =>
  Effect.gen(function* () {
    const inOrigin = (...args: ReadonlyArray<string>) => git(args, { cwd: origin, env })
    if (yield* Effect.isSuccess(inOrigin("show-ref", "--verify", "--quiet", `refs/heads/${branch}`)))
      return yield* new ProcessError({
        message: `The branch ${branch} exists already. Delete it, or choose another name.`,
      })
    // Git takes away a checkout that it could not finish, but not its branch, which would then block the name.
    const deleteBranch = Effect.ignore(inOrigin("branch", "-d", branch))
    yield* Effect.onError(inOrigin("worktree", "add", "-b", branch, path, base), () => deleteBranch)
  })

/** Its new branch starts at `base`. Gives a sentence for each thing that could not be copied into it. */
export const addWorktree = (site: Site, base: string): Effect.Effect<ReadonlyArray<string>, ProcessError, Processes> =>
  Effect.gen(function* () {
    yield* checkOut(site, base)
    const marker = recordOf(site, COPYING)
    yield* Disk.attempt(marker, () => writeFileSync(marker, ""))
    const problems = yield* copyIncluded(site.origin, site.path, site.env)
    yield* Disk.attempt(marker, () => rmSync(marker))
    return problems
  }).pipe(Effect.catchTag("FileError", ({ message }) => new ProcessError({ message })))
