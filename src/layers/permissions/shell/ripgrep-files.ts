/** The files that `rg` would search. Ripgrep itself is asked, since it passes over hidden and ignored ones. */
import { basename, dirname, isAbsolute, join } from "node:path"
import { Effect } from "effect"
import type { Failure } from "../../../core/protocol/sessions.ts"
import type { Output } from "../../system/processes/processes.ts"
import type { Tree } from "./tree.ts"
import { valuesOf, type Words } from "./word.ts"

export type RunRipgrep = (args: ReadonlyArray<string>, cwd: string) => Effect.Effect<Output, Failure>

export interface Search {
  /** All of its arguments but the operands, in their order. */
  readonly options: Words
  readonly places: Words
}

/** Last, so that they win over the script's own and over a configuration file. */
const NAMES_ONLY = ["--color=never", "--path-separator=/", "--null", "--files"]

const NO_FILES = 1

/** Real paths, and for a link both its own and its target's. Absent if that cannot be told. */
export const filesSearchedBy = (
  { options, places }: Search,
  folder: string,
  tree: Tree,
  ripgrep: RunRipgrep,
): Effect.Effect<ReadonlyArray<string> | undefined> =>
  Effect.gen(function* () {
    const paths = places.map((word) => tree.matchesOf(word, folder))
    if (!paths.every((matches) => matches !== undefined)) return undefined
    const { code, stdout } = yield* ripgrep([...valuesOf(options), ...NAMES_ONLY, "--", ...paths.flat()], folder)
    if (code === NO_FILES) return []
    // With --quiet it names nothing, and a name that is not UTF-8 cannot be looked up again.
    if (code !== 0 || !stdout.endsWith("\0") || stdout.includes("\uFFFD")) return undefined
    return stdout
      .slice(0, -1)
      .split("\0")
      .flatMap((name) => {
        const parents = tree.targetsOf(dirname(isAbsolute(name) ? name : `${folder}/${name}`))
        const files = parents.map((parent) => join(parent, basename(name)))
        // A configuration file may have it follow links.
        return [...new Set([...files, ...files.flatMap(tree.targetsOf)])]
      })
  }).pipe(Effect.orElseSucceed(() => undefined))
