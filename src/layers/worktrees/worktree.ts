/** Makes a git worktree to work in apart from the user's checkout, and removes it if nothing in it changed. */
import { join, relative } from "node:path"
import { Effect } from "effect"
import * as Disk from "../system/disk.ts"
import type { Variables } from "../system/environment.ts"
import { git, withoutRepository } from "../system/processes/git.ts"
import { hasFilledSubmodule } from "../system/processes/git-submodules.ts"
import { ProcessError, type Processes } from "../system/processes/processes.ts"
import { projectOf } from "../system/project.ts"
import { addWorktree, checkFinished } from "./add.ts"
import { isSameFile, untrackedIn } from "./included.ts"

export interface WorktreeSpec {
  /** A folder of the checkout to branch from. */
  readonly from: string
  readonly path: string
  readonly branch: string
  readonly variables: Variables
}

export interface Worktree {
  /** Real and absolute. */
  readonly path: string
  readonly branch: string
  /** The root of the checkout that it was made from. */
  readonly origin: string
  /** The folder in it that corresponds to `from`. */
  readonly cwd: string
  /** False if an earlier run left it there. */
  readonly isNew: boolean
  /** What could not be copied into it, in sentences for the user. */
  readonly problems: ReadonlyArray<string>
  /** Removes it and its branch, unless that would lose a file or a commit. Says whether it did. */
  readonly removeIfUnchanged: Effect.Effect<boolean, ProcessError, Processes>
  /** Removes it with all its files. Its branch stays if it has commits of its own. Says whether the branch went. */
  readonly discard: Effect.Effect<boolean, ProcessError, Processes>
}

/** A worktree that an earlier run left at the path is taken as it is. */
export const openWorktree = ({
  from,
  branch,
  ...spec
}: WorktreeSpec): Effect.Effect<Worktree, ProcessError, Processes> =>
  Effect.gen(function* () {
    const { root: origin, repository } = projectOf(from)
    if (!repository)
      return yield* new ProcessError({ message: `A worktree needs a git repository, and ${from} is not in one.` })
    const env = withoutRepository(spec.variables)
    const path = Disk.realTarget(spec.path)
    const inFolder = (cwd: string, ...args: ReadonlyArray<string>) => git(args, { cwd, env })
    const base = yield* inFolder(origin, "rev-parse", "--verify", "--quiet", "HEAD").pipe(
      Effect.map((commit) => commit.trim()),
      Effect.mapError((error) =>
        error.code === "1"
          ? new ProcessError({ message: `A worktree needs a commit, and ${origin} has none yet.` })
          : error,
      ),
    )

    const site = { origin, path, branch, env }
    const isNew = Disk.stat(path) === undefined
    if (!isNew) yield* checkFinished(site)
    const problems = isNew ? yield* addWorktree(site, base) : []

    const holdsWork = Effect.gen(function* () {
      if (yield* inFolder(path, "status", "--porcelain", "--untracked-files=no")) return true
      if (yield* inFolder(path, "rev-list", `${base}..HEAD`)) return true
      if (yield* hasFilledSubmodule(path, env)) return true
      const untracked = yield* untrackedIn(path, env)
      return untracked.some((name) => !isSameFile(join(origin, name), join(path, name)))
    })

    const removeIfUnchanged = Effect.gen(function* () {
      if (yield* holdsWork) return false
      // Git would refuse because of the copies, where the rule that ignores them is itself not checked in.
      yield* inFolder(origin, "worktree", "remove", "--force", path)
      yield* inFolder(origin, "branch", "-d", branch)
      return true
    })

    const discard = Effect.gen(function* () {
      const holder = yield* inFolder(path, "for-each-ref", "--count=1", "--contains", "HEAD", "refs/heads")
      if (!holder)
        return yield* new ProcessError({ message: `The commit in ${path} is on no branch. Give it one first.` })
      yield* inFolder(origin, "worktree", "remove", "--force", path)
      return yield* Effect.isSuccess(inFolder(origin, "branch", "-d", branch))
    })

    const inside = join(path, relative(origin, from))
    return { path, branch, origin, cwd: Disk.stat(inside) ? inside : path, isNew, problems, removeIfUnchanged, discard }
  })
