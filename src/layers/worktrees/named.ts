/** The worktrees of `--worktree`: `.claude/worktrees/<name>`, on the branch `worktree-<name>`, as in Claude Code. */
import { join } from "node:path"
import { Effect } from "effect"
import type { Failure } from "../../core/protocol/sessions.ts"
import * as Disk from "../system/disk.ts"
import { Environment } from "../system/environment.ts"
import { lock, lockPathFor } from "../system/lock.ts"
import { ProcessError, type Processes } from "../system/processes/processes.ts"
import { projectOf } from "../system/project.ts"
import { openWorktree, type Worktree } from "./worktree.ts"

const NAME = /^[\p{L}\p{N}_][\p{L}\p{N}_.-]{0,63}$/u

/** Without a name, it gives a random one. */
export const checkedName = (given: string): Effect.Effect<string, ProcessError> => {
  const name = given || crypto.randomUUID().slice(0, 8)
  if (NAME.test(name) && !name.includes("..")) return Effect.succeed(name)
  const message = `A worktree's name takes up to 64 letters, digits, dots, dashes and underscores, unlike "${name}".`
  return new ProcessError({ message })
}

/** One of that name that exists already is used as it is. */
export const openNamedWorktree = (
  from: string,
  given: string,
): Effect.Effect<Worktree, Failure, Environment | Processes> =>
  Effect.gen(function* () {
    const name = yield* checkedName(given)
    const folder = join(projectOf(from).mainCheckout, ".claude", "worktrees")
    const path = join(folder, name)
    const { variables, periHome } = yield* Environment
    // Another Peri may be making it, and it exists long before it is filled.
    yield* lock(lockPathFor(periHome, path))
    // Any other folder there would leave the session working in the main checkout.
    if (Disk.stat(path) && !Disk.stat(join(path, ".git"))) {
      return yield* new ProcessError({ message: `${path} exists, and is not a worktree. Choose another name.` })
    }
    const worktree = yield* openWorktree({ from, path, branch: `worktree-${name}`, variables })
    // So that `git add -A` in the main checkout does not take the worktrees in.
    const ignoreFile = join(folder, ".gitignore")
    if (!Disk.stat(ignoreFile)) yield* Disk.writeAtomically(ignoreFile, "*\n", 0o644)
    return worktree
  }).pipe(Effect.scoped)
