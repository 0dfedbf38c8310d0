/** Linux can guard only whole paths, so a pattern stands for those that match it when a command starts. */
import { basename } from "node:path"
import { Array as Arr, Effect, Order } from "effect"
import type { Failure } from "../../../core/protocol/sessions.ts"
import { ToolError } from "../../../core/tool/tool.ts"
import { pathMatcher, reaches } from "../../../layers/permissions/paths.ts"
import type { Rule } from "../../../layers/permissions/rule.ts"
import * as Disk from "../../../layers/system/disk.ts"
import { spellingsOf } from "../../../layers/system/files/glob-spellings.ts"
import { SYSTEM_PATH } from "../../../layers/system/processes/find-program.ts"
import { type Processes, run } from "../../../layers/system/processes/processes.ts"

/** Each path is a mount, and this many hold every command up for seconds. */
const MAX_PATHS = 1000

/** A rule such as `dist/**` would match in most installed packages, and so stop every install. */
const NOT_SEARCHED = [".git", "node_modules", "site-packages"]

/** The runtime takes a path that holds one of these for a pattern. */
const WILDCARDS = /[*?[\]]/g

const hasWildcard = (path: string) => path.search(WILDCARDS) >= 0

export const isPattern = (path: string): boolean => hasWildcard(path) || spellingsOf(path).length > 1

/** The runtime knows no choices, such as `{a,b}`. */
export const spelledOut = (paths: ReadonlyArray<string>): ReadonlyArray<string> =>
  paths.flatMap((path) => spellingsOf(path).filter((spelling) => spelling === path || !spelling.includes("\\[")))

/** On Linux the runtime passes over a pattern in `denyWrite`, so the folder above such a name is guarded. */
export const forDenyWrite = (path: string): string => Disk.ancestors(path).find((one) => !hasWildcard(one)) ?? "/"

/** In `denyRead` it follows patterns, and has no escapes. */
export const forDenyRead = (path: string): string => path.replace(WILDCARDS, "?")

/** The patterns are absolute, so nothing is relative to these. */
const TOP = { cwd: "/", home: "/" }

const asRule = (pattern: string): Rule => ({ text: pattern, tool: "", specifier: `/${pattern}`, base: "/", from: "" })

const matcherOf = (pattern: string) => pathMatcher(asRule(pattern), "deny", TOP)

/** Lets through all that the pattern can match: its last name, up to what `find` might read in another way. */
const sieveFor = (pattern: string) =>
  spellingsOf(pattern).map((spelling) => basename(spelling).replace(/[[\\].*/s, "*"))

const anyOf = (test: string, names: ReadonlyArray<string>) => [
  "(",
  ...names.flatMap((name) => ["-o", test, name]).slice(1),
  ")",
]

/** Files, folders and links, the outermost only. It stops once it has more than the limit. */
const matchesIn = (folder: string, patterns: ReadonlyArray<string>) =>
  Effect.gen(function* () {
    const matchers = patterns.map(matcherOf)
    const sieve = anyOf("-iname", patterns.flatMap(sieveFor))
    const args = [folder, ...anyOf("-name", NOT_SEARCHED), "-prune", "-o", ...sieve, "-print0"]
    // It ends with 1 if a folder cannot be listed, as a command then cannot list it either.
    const { stdout } = yield* run({ command: "find", args, cwd: "/", env: { PATH: SYSTEM_PATH }, timeout: "1 minute" })
    const found = new Set<string>()
    for (const path of [folder, ...stdout.split("\0").filter(Boolean)]) {
      if (found.size > MAX_PATHS) break
      if (Disk.ancestors(path).some((above) => found.has(above))) continue
      if (matchers.some((matches) => matches(path))) found.add(path)
    }
    return [...found]
  })

/** A link may lead nowhere, or to a device such as `/dev/null`, which every command needs. */
const isFileOrFolder = (path: string) => {
  const stats = Disk.stat(path)
  return stats !== undefined && (stats.isFile() || stats.isDirectory())
}

const tooMany = (patterns: ReadonlyArray<string>, found: ReadonlyArray<string>) => {
  const countOf = (pattern: string) => found.filter(matcherOf(pattern)).length
  const widest = Arr.sortWith(patterns, countOf, Order.number).at(-1)
  return new ToolError({
    message: `The sandbox can guard at most ${MAX_PATHS} paths, and more are denied, most of them by ${widest}. Nothing was run. Deny whole folders by their own paths, as in Edit(/db/migrations).`,
  })
}

/** The real paths of what exists in these folders, and matches one of the absolute paths that is a pattern. */
export const pathsMatching = (
  denied: ReadonlyArray<string>,
  folders: ReadonlyArray<string>,
): Effect.Effect<ReadonlyArray<string>, Failure, Processes> =>
  Effect.gen(function* () {
    const patterns = denied.filter(isPattern)
    const found: Array<string> = []
    for (const folder of new Set(folders.map((folder) => Disk.realTarget(folder)))) {
      const reaching = patterns.filter((pattern) => reaches(asRule(pattern), folder, TOP))
      if (reaching.length > 0) found.push(...(yield* matchesIn(folder, reaching)))
    }
    if (found.length > MAX_PATHS) return yield* tooMany(patterns, found)
    return found.map((path) => Disk.realTarget(path)).filter(isFileOrFolder)
  })
