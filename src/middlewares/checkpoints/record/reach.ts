/** Where to look before and after a call. */
import { dirname } from "node:path"
import * as Disk from "../../../layers/system/disk.ts"
import type { Writes } from "../writes.ts"
import type { Surroundings } from "./surroundings.ts"

export interface Reach {
  /** The paths that the call names. */
  readonly named: ReadonlyArray<string>
  /** Whether it may write anywhere in the workspace. */
  readonly isEverywhere: boolean
  /** What to look at apart from that. */
  readonly roots: ReadonlyArray<string>
  readonly endangersObjects: boolean
}

/** A write may make the folders that lead to its file. */
const firstMissing = (path: string): string => (Disk.isSurelyAbsent(dirname(path)) ? firstMissing(dirname(path)) : path)

const outermost = (paths: ReadonlyArray<string>) => {
  const all = new Set(paths)
  return [...all].filter((path) => !Disk.ancestors(dirname(path)).some((folder) => all.has(folder)))
}

/** Absent if the call writes nothing that could be put back. `cwd` is the calling agent's. */
export const reachOf = (
  { paths, isComplete, endangersObjects }: Writes,
  cwd: string,
  { workspace, isExcluded }: Surroundings,
): Reach | undefined => {
  const holdsWorkspace = (path: string) => Disk.isWithin(path, workspace)
  const named = paths.filter((path) => !isExcluded(path) && !holdsWorkspace(path))
  // An isolated agent has a worktree among Peri's own files, and leaves the workspace alone.
  const isEverywhere = paths.some(holdsWorkspace) || (!isComplete && !isExcluded(cwd))
  const roots = outermost(named.map(firstMissing)).filter((root) => !isEverywhere || !Disk.isWithin(workspace, root))
  return isEverywhere || roots.length > 0 ? { named, isEverywhere, roots, endangersObjects } : undefined
}
