/**
 * A guarded name may be a link to an ordinary one, or share its file with one. A file cannot be asked for its other
 * names, so the places where guarded names usually are get looked through.
 */
import { basename, join } from "node:path"
import { realTarget, stat } from "../system/disk.ts"
import { entriesOf } from "../system/files/look-alikes.ts"
import { holds, routeFrom } from "./paths.ts"

export interface Search {
  readonly folders: ReadonlyArray<string>
  readonly isGuarded: (path: string) => boolean
  readonly enters: (folder: string) => boolean
  /** The most folders to look into. */
  readonly limit: number
}

/** Absent unless the file has more than one name. */
export const sharedIdentityOf = (path: string): string | undefined => {
  const stats = stat(path)
  return stats?.isFile() && stats.nlink > 1 ? `${stats.dev}:${stats.ino}` : undefined
}

/** Looks once, and gives the guarded names that lead to a real path. A link to all of `cwd` guards nothing. */
export const findOtherNames = (search: Search, cwd: string): ((real: string) => ReadonlyArray<string>) => {
  const links: Array<{ readonly name: string; readonly target: string }> = []
  const shared: Array<{ readonly name: string; readonly identity: string }> = []
  const folders = new Set(search.folders)
  for (const folder of folders) {
    for (const entry of entriesOf(folder)) {
      const name = join(folder, entry.name)
      const isEntered = !entry.isFile() && folders.size < search.limit && basename(name) !== "node_modules"
      if (isEntered && search.enters(name)) folders.add(name)
      if (entry.isDirectory() || !search.isGuarded(name)) continue
      if (entry.isSymbolicLink()) links.push({ name, target: realTarget(name) })
      const identity = sharedIdentityOf(name)
      if (identity) shared.push({ name, identity })
    }
  }
  const leading = links.filter(({ target }) => !holds(target, cwd))
  return (real) => {
    const identity = shared.length > 0 ? sharedIdentityOf(real) : undefined
    const throughLinks = leading.flatMap(({ name, target }) => {
      const route = routeFrom(target, real)
      return route === undefined ? [] : [join(name, route)]
    })
    return [...throughLinks, ...shared.filter((file) => file.identity === identity).map(({ name }) => name)]
  }
}
