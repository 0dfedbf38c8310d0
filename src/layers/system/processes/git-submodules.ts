import { readdirSync } from "node:fs"
import { join } from "node:path"
import { Effect } from "effect"
import * as Disk from "../disk.ts"
import type { Variables } from "../environment.ts"
import { git } from "./git.ts"
import { ProcessError, type Processes } from "./processes.ts"

export const SUBMODULE_MODE = "160000"

/**
 * Whether the folder of any submodule holds something. A new checkout has them empty, and `git status` tells neither of
 * a file that was put there nor of a branch or stash in one that was filled in.
 */
export const hasFilledSubmodule = (root: string, env: Variables): Effect.Effect<boolean, ProcessError, Processes> =>
  Effect.gen(function* () {
    const entries = (yield* git(["ls-files", "-z", "--stage"], { cwd: root, env })).split("\0")
    const folders = entries
      .filter((entry) => entry.startsWith(SUBMODULE_MODE))
      .map((entry) => join(root, entry.slice(entry.indexOf("\t") + 1)))
    return yield* Effect.mapError(
      Disk.attempt(root, () => folders.some((folder) => Disk.isEntry(folder) && readdirSync(folder).length > 0)),
      ({ message }) => new ProcessError({ message }),
    )
  })
