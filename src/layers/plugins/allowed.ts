/** Which marketplaces an administrator allows. Peri neither fetches any other, nor loads plugins that came from one. */
import { dirname, resolve } from "node:path"
import { Effect, Either } from "effect"
import { asText } from "../claude/front-matter.ts"
import type { Setting, SettingsError } from "../settings/setting.ts"
import { administratorSources } from "../settings/sources.ts"
import { realTarget } from "../system/disk.ts"
import type { Environment } from "../system/environment.ts"
import { type JsonObject, objectAt } from "../text/json.ts"
import { BlockedMarketplaces, StrictMarketplaces } from "./settings.ts"

/** Where a marketplace comes from, in a form in which two spellings of one place are equal. */
export type Origin =
  | { readonly kind: "folder"; readonly path: string }
  | {
      readonly kind: "remote"
      readonly host: string
      readonly place: string
      readonly ref: string
      readonly path: string
    }
  | { readonly kind: "package"; readonly name: string }
  | { readonly kind: "unknown" }

const SHORT_NAME = /^[\w.-]+\/[\w.-]+$/

/** `owner/repo` is on GitHub. */
export const gitUrl = (source: string): string =>
  SHORT_NAME.test(source) ? `https://github.com/${source}.git` : source

const folder = (path: string): Origin => ({
  kind: "folder",
  path: realTarget(path.endsWith("/.claude-plugin/marketplace.json") ? dirname(dirname(path)) : path),
})

const remote = (address: string, ref = "", path = ""): Origin => {
  // Git also takes `user@host:path` for a URL.
  const url = URL.parse(gitUrl(address).replace(/^([\w.-]+@[\w.-]+):\/?/, "ssh://$1/"))
  if (!url) return { kind: "unknown" }
  const host = url.hostname.toLowerCase()
  const repository = url.pathname.replace(/(?:\.git)?\/*$/, "")
  const place = `${url.host.toLowerCase()}${host === "github.com" ? repository.toLowerCase() : repository}`
  return { kind: "remote", host, place, ref, path }
}

/** Of a source as Peri records it: an absolute path, `owner/repo` or a git URL. */
export const originOfAddress = (source: string, ref: string | undefined): Origin =>
  source.startsWith("/") ? folder(source) : remote(source, ref)

/** Of a source in the form of Claude Code's settings. A relative path starts at `base`. */
export const originOfSource = (source: unknown, base: string): Origin => {
  const { repo, url, ref, path, package: name } = objectAt(source)
  const [address, place, packageName] = [repo ?? url, path, name].map(asText)
  if (address !== undefined) return remote(address, asText(ref), place)
  if (packageName !== undefined) return { kind: "package", name: packageName }
  return place === undefined ? { kind: "unknown" } : folder(resolve(base, place))
}

const fitsPattern = (pattern: unknown, text: string) =>
  Either.getOrElse(
    Either.try(() => typeof pattern === "string" && new RegExp(pattern).test(text)),
    () => false,
  )

/** An entry that gives no `ref` or `path` covers them all. */
const covers = (entry: JsonObject, origin: Origin): boolean => {
  if (entry.source === "hostPattern") return origin.kind === "remote" && fitsPattern(entry.hostPattern, origin.host)
  if (entry.source === "pathPattern") return origin.kind === "folder" && fitsPattern(entry.pathPattern, origin.path)
  const listed = originOfSource(entry, "/")
  if (listed.kind === "folder") return origin.kind === "folder" && origin.path === listed.path
  if (listed.kind === "package") return origin.kind === "package" && origin.name === listed.name
  if (listed.kind === "unknown" || origin.kind !== "remote") return false
  const isSamePlace = listed.place.endsWith("/*")
    ? dirname(origin.place) === dirname(listed.place)
    : origin.place === listed.place
  return isSamePlace && ["", origin.ref].includes(listed.ref) && ["", origin.path].includes(listed.path)
}

/** Gives why a marketplace may not be used, and nothing if it may. */
export type MarketplaceCheck = (origin: Origin) => string | undefined

export const marketplaceCheck: Effect.Effect<MarketplaceCheck, SettingsError, Environment> = Effect.gen(function* () {
  const sources = yield* administratorSources
  const listsOf = (setting: Setting<ReadonlyArray<JsonObject>>) =>
    Effect.all(
      sources.flatMap(({ path, values }) => (setting.key in values ? [setting.decode(values[setting.key], path)] : [])),
    )
  const allowed = yield* listsOf(StrictMarketplaces)
  const blocked = (yield* listsOf(BlockedMarketplaces)).flat()
  return (origin) => {
    const isIn = (entries: ReadonlyArray<JsonObject>) => entries.some((entry) => covers(entry, origin))
    if (isIn(blocked)) return "An administrator has blocked that marketplace, in blockedMarketplaces."
    if (allowed.length === 0 || isIn(allowed.flat())) return undefined
    return "An administrator allows only the marketplaces in strictKnownMarketplaces, and that is not one of them."
  }
})
