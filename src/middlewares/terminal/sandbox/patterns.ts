/** Linux can guard only whole paths, so a pattern stands for those that match it when a command starts. */
import { basename } from "node:path"
import { Effect } from "effect"
import type { Failure } from "../../../core/protocol/sessions.ts"
import { ToolError } from "../../../core/tool/tool.ts"
import { pathMatcher, reaches } from "../../../layers/permissions/paths.ts"
import type { Rule } from "../../../layers/permissions/rule.ts"
import * as Disk from "../../../layers/system/disk.ts"
import { spellingsOf } from "../../../layers/system/files/glob-spellings.ts"
import { ripgrep } from "../../../layers/system/files/ripgrep.ts"
import type { Processes } from "../../../layers/system/processes/processes.ts"

/** Each path is a mount, and this many hold every command up for seconds. */
const MAX_PATHS = 1000

/** On Linux the runtime passes over a path in `denyWrite` that holds one of these. */
const WILDCARD = /[*?[\]]/

export const isPattern = (path: string): boolean => WILDCARD.test(path) || spellingsOf(path).length > 1

/** The patterns are absolute, so nothing is relative to these. */
const TOP = { cwd: "/", home: "/" }

const asRule = (pattern: string): Rule => ({
  text: pattern,
  tool: "Edit",
  specifier: `/${pattern}`,
  base: "/",
  from: "",
})

/**
 * Globs for ripgrep that let through all that the pattern can match, and little else. They go by its last name,
 * up to the first character that ripgrep might read in another way.
 */
const sieveFor = (pattern: string) =>
  spellingsOf(pattern)
    .map((spelling) => basename(spelling).replace(/\**[[\\{}].*/s, "*"))
    .flatMap((name) => [`--glob=**/${name}`, `--glob=**/${name}/**`])

/** The outermost path that matches, or the folder above it if the runtime would take its name for a pattern. */
const placeOf = (file: string, matches: (path: string) => boolean) => {
  const outermost = Disk.ancestors(file).findLast(matches)
  return outermost && Disk.ancestors(outermost).find((path) => !WILDCARD.test(path))
}

const placesIn = (folder: string, patterns: ReadonlyArray<string>) =>
  Effect.gen(function* () {
    const matchers = patterns.map((pattern) => pathMatcher(asRule(pattern), "deny", TOP))
    const matches = (path: string) => matchers.some((matcher) => matcher(path))
    const sieve = patterns.flatMap(sieveFor)
    // A rule such as `dist/**` would match in most installed packages, and so stop every install.
    const args = ["--files", "--no-ignore", "--glob-case-insensitive", ...sieve, "--glob=!node_modules"]
    const places = new Set<string>()
    yield* ripgrep({ args, path: folder, cwd: folder, env: {}, separator: "\0" }, (file) => {
      const isCovered = Disk.ancestors(file).some((path) => places.has(path))
      const place = isCovered ? undefined : placeOf(file, matches)
      if (place) places.add(place)
      return places.size <= MAX_PATHS
    })
    return [...places]
  })

/** The existing paths in these folders that match one of the absolute patterns. */
export const pathsMatching = (
  patterns: ReadonlyArray<string>,
  folders: ReadonlyArray<string>,
): Effect.Effect<ReadonlyArray<string>, Failure, Processes> =>
  Effect.gen(function* () {
    const found: Array<string> = []
    for (const folder of new Set(folders.map((folder) => Disk.realTarget(folder)))) {
      const reaching = patterns.filter((pattern) => reaches(asRule(pattern), folder, TOP))
      if (reaching.length === 0 || !Disk.stat(folder)?.isDirectory()) continue
      found.push(...(yield* placesIn(folder, reaching)))
    }
    if (found.length <= MAX_PATHS) return found
    const names = patterns.join(", ")
    return yield* new ToolError({
      message: `The sandbox can guard at most ${MAX_PATHS} paths, and more match ${names}. Deny their folders instead. Nothing was run.`,
    })
  })
