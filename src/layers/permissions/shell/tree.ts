/** The files as a script will find them: those on disk, and those that its own commands make on the way. */
import { readlinkSync } from "node:fs"
import { basename, dirname, join } from "node:path"
import { isSurelyAbsent, realTarget, stat } from "../../system/disk.ts"
import { entriesOf as listFolder } from "../../system/files/look-alikes.ts"
import { hasWildcards, regExpOf, type Word } from "./word.ts"

export interface Entry {
  readonly path: string
  readonly kind: "file" | "folder" | "link"
}

/** Not all of them, if there were too many or one cannot be looked into. */
export interface Listing {
  readonly entries: ReadonlyArray<Entry>
  readonly isComplete: boolean
}

export interface Tree {
  /** Where a path really leads. There are several places if the script changes a link on the way. */
  readonly targetsOf: (path: string) => ReadonlyArray<string>
  readonly exists: (path: string) => boolean
  readonly isFolder: (path: string) => boolean
  /** What a link holds. */
  readonly linkTexts: (path: string) => ReadonlyArray<string>
  /** The arguments that a word becomes. Absent if a pattern matches too many. */
  readonly matchesOf: (word: Word, folder: string) => ReadonlyArray<string> | undefined
  /** The absolute paths that an argument means. */
  readonly locate: (argument: string, folder: string) => ReadonlyArray<string>
  /** All that lies below a real folder, nearest first. Links are not followed. */
  readonly below: (folder: string, enters: (folder: string) => boolean) => Listing
  /** Notes that the script writes a real path. */
  readonly make: (entry: Entry, linkText?: string) => void
  readonly isMade: (path: string) => boolean
  readonly linksMade: () => number
  /** The script makes a loop of links, or copies without end. From then on, the tree's answers prove nothing. */
  readonly hasGivenUp: () => boolean
  /** After `shopt`, a pattern may match hidden names, either case, and with `**` any depth. */
  readonly widenPatterns: () => void
}

const MAX_MATCHES = 5000
export const MAX_ENTRIES = 50_000
const MAX_LINK_HOPS = 100
/** Enough to copy the largest folder, in a script that is walked twice. */
const MAX_WRITES = 2 * MAX_ENTRIES
/** A script that copies its own copies can double the tree each time. */
const MAX_MADE_LISTED = 10_000

const linkOnDisk = (path: string) => {
  try {
    return [readlinkSync(path)]
  } catch {
    return []
  }
}

/** The disk does not change while a script is judged, and most of its paths begin with the same names. */
const remembering = <A>(lookUp: (path: string) => A) => {
  const known = new Map<string, A>()
  return (path: string): A => {
    const found = known.get(path) ?? lookUp(path)
    known.set(path, found)
    return found
  }
}

const kindOf = (entry: { isDirectory(): boolean; isSymbolicLink(): boolean }): Entry["kind"] => {
  if (entry.isSymbolicLink()) return "link"
  return entry.isDirectory() ? "folder" : "file"
}

/** A name that is not UTF-8 cannot be looked up again. */
const isGarbled = (name: string) => name.includes("\uFFFD")

const child = (folder: string, name: string) => (folder === "/" ? `/${name}` : `${folder}/${name}`)

const entriesOnDisk = (folder: string): ReadonlyArray<Entry> =>
  listFolder(folder).map((entry) => ({ path: child(folder, entry.name), kind: kindOf(entry) }))

export const makeTree = (): Tree => {
  /** By the folder that holds them. */
  const made = new Map<string, Map<string, Entry>>()
  const links = new Map<string, Set<string>>()
  let linksMade = 0
  let writes = 0
  let madeListed = 0
  let hasGivenUp = false
  let isWide = false

  const madeAt = (path: string) => made.get(dirname(path))?.get(path)
  const entriesOf = (folder: string) => [...entriesOnDisk(folder), ...(made.get(folder)?.values() ?? [])]

  const knownLinkAt = remembering((path) => (isSurelyAbsent(path) ? [] : linkOnDisk(path)))
  const targetOnDisk: (path: string) => string = remembering((path) =>
    isSurelyAbsent(path) && dirname(path) !== path
      ? join(targetOnDisk(dirname(path)), basename(path))
      : realTarget(path),
  )

  const throughMadeLinks = (path: string) => {
    let hops = 0
    const follow = (start: string, route: string): ReadonlyArray<string> =>
      route
        .split("/")
        .reduce<ReadonlyArray<string>>(
          (folders, name) => [...new Set(folders.flatMap((folder) => enter(folder, name)))],
          [route.startsWith("/") ? "/" : start],
        )
    const enter = (folder: string, name: string) => {
      const here = join(folder, name)
      const onDisk = knownLinkAt(here)
      const texts = [...onDisk, ...(links.get(here) ?? [])]
      hops += texts.length
      if (hops > MAX_LINK_HOPS) hasGivenUp = true
      if (hasGivenUp) return []
      return [...(onDisk.length > 0 ? [] : [here]), ...texts.flatMap((text) => follow(folder, text))]
    }
    return follow("/", path)
  }

  const targetsOf = (path: string) => {
    const targets = links.size > 0 && !hasGivenUp ? throughMadeLinks(path) : []
    return targets.length > 0 ? targets : [targetOnDisk(path)]
  }
  const madeThere = (path: string) => (made.size > 0 ? targetsOf(path) : [])
  const exists = (path: string) =>
    stat(path) !== undefined || madeThere(path).some((real) => madeAt(real) ?? stat(real))
  const isFolder = (path: string) =>
    [path, ...madeThere(path)].some((each) => madeAt(each)?.kind === "folder" || stat(each)?.isDirectory())

  /** As the kernel does it: `link/..` is the parent of the link's target. */
  const locate = (argument: string, folder: string) => {
    const ofShell = argument.replace(/^\/+proc\/(?:self|thread-self)\/cwd(?=\/|$)/, ".")
    const step = (paths: ReadonlyArray<string>, name: string) =>
      name === ".." ? [...new Set(paths.flatMap(targetsOf).map(dirname))] : paths.map((path) => join(path, name))
    return ofShell.split("/").reduce(step, [ofShell.startsWith("/") ? "/" : folder])
  }

  const below: Tree["below"] = (folder, enters) => {
    const entries: Array<Entry> = []
    const pending = new Set(hasGivenUp ? [] : [folder])
    for (const current of pending) {
      madeListed += made.get(current)?.size ?? 0
      if (madeListed > MAX_MADE_LISTED) hasGivenUp = true
      for (const entry of entriesOf(current)) {
        if (entries.length === MAX_ENTRIES) return { entries, isComplete: false }
        entries.push(entry)
        if (entry.kind === "folder" && enters(entry.path)) pending.add(entry.path)
      }
    }
    return { entries, isComplete: !entries.some(({ path, kind }) => kind !== "file" && isGarbled(path)) }
  }

  const namesMatching = (pattern: string, folder: string, isLast: boolean): ReadonlyArray<string> => {
    if (isWide && pattern === "**") {
      const { entries } = below(folder, () => true)
      return [".", ...entries.map(({ path }) => path.slice(folder.length + 1))]
    }
    const { regExp } = regExpOf(pattern, isWide ? "i" : "")
    // Before bash 5.2, `.*` matches `..` too.
    const all = [...entriesOf(folder).map(({ path }) => basename(path)), ...(isLast ? [] : [".."])]
    const seesHidden = (name: string) => pattern.startsWith(".") || (isWide && name !== "..")
    return all.filter((name) => (!name.startsWith(".") || seesHidden(name)) && regExp.test(name))
  }

  const matchesOf: Tree["matchesOf"] = ({ value, pattern }, folder) => {
    if (pattern === undefined) return [value]
    const segments = pattern.split("/")
    let routes: ReadonlyArray<string> = [""]
    for (const [at, segment] of segments.entries()) {
      const isLast = segments.slice(at + 1).every((later) => later === "")
      const slash = at < segments.length - 1 ? "/" : ""
      routes = routes.flatMap((route) => {
        if (!hasWildcards(segment)) return route + segment.replace(/\\(.)/gs, "$1") + slash
        const places = locate(route, folder).flatMap(targetsOf)
        return places.flatMap((place) => namesMatching(segment, place, isLast)).map((name) => route + name + slash)
      })
      if (routes.length > MAX_MATCHES || routes.some(isGarbled)) return undefined
    }
    const endsInPattern = hasWildcards(segments.at(-1) ?? "")
    const found = routes.filter((route) => endsInPattern || locate(route, folder).some(isThere))
    // A pattern that matches nothing stands for itself, and an earlier command may remove all that it matches now.
    const isOwnName = found.length === 0 || locate(value, folder).some(exists)
    return [...new Set([...found.sort(), ...(isOwnName ? [value] : [])])]
  }
  const isThere = (path: string) => exists(path) || linkOnDisk(path).length > 0

  const make: Tree["make"] = (entry, linkText) => {
    if (++writes > MAX_WRITES) hasGivenUp = true
    if (hasGivenUp) return
    const folder = dirname(entry.path)
    if (linkText !== undefined && !links.get(entry.path)?.has(linkText)) {
      links.set(entry.path, new Set(links.get(entry.path)).add(linkText))
      linksMade++
    }
    if (!made.has(folder) && !stat(folder)) make({ path: folder, kind: "folder" })
    const isSettled = madeAt(entry.path)?.kind === "folder"
    if (!isSettled) made.set(folder, (made.get(folder) ?? new Map<string, Entry>()).set(entry.path, entry))
  }

  return {
    targetsOf,
    exists,
    isFolder,
    locate,
    below,
    matchesOf,
    make,
    linkTexts: (path) => {
      const places = targetsOf(dirname(path)).map((folder) => join(folder, basename(path)))
      return places.flatMap((place) => [...linkOnDisk(place), ...(links.get(place) ?? [])])
    },
    isMade: (path) => madeThere(path).some(madeAt),
    linksMade: () => linksMade,
    hasGivenUp: () => hasGivenUp,
    widenPatterns: () => {
      isWide = true
    },
  }
}
