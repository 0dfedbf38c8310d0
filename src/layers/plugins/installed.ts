/** Where each installed plugin is, whether Peri or Claude Code installed it. */
import { join, resolve } from "node:path"
import { Array, Effect, Predicate } from "effect"
import type { Finding } from "../../core/protocol/views.ts"
import { asText } from "../claude/front-matter.ts"
import { isWithin, realTarget } from "../system/disk.ts"
import { Environment } from "../system/environment.ts"
import { type JsonObject, objectAt } from "../text/json.ts"
import { originOfAddress, originOfSource } from "./allowed.ts"
import { type Installation, readObject } from "./manifest.ts"
import * as Registry from "./registry.ts"

export const marketplaceFile = (location: string): string =>
  location.endsWith(".json") ? location : join(location, ".claude-plugin", "marketplace.json")

export const entriesOf = (marketplace: JsonObject | undefined): ReadonlyArray<JsonObject> =>
  Array.ensure(marketplace?.plugins).filter(Predicate.isRecord)

/** The folder of an entry whose source lies in its marketplace. */
export const localSource = (
  location: string,
  marketplace: JsonObject | undefined,
  source: unknown,
): string | undefined => {
  if (!Predicate.isString(source)) return undefined
  const folder = resolve(
    location,
    source.startsWith(".") ? "" : (asText(objectAt(marketplace?.metadata).pluginRoot) ?? ""),
    source,
  )
  return isWithin(realTarget(location), realTarget(folder)) ? folder : undefined
}

/** By id. `wanted` may name more: a plugin that lies in a marketplace on this disk needs no installing. */
export const installedPlugins = (
  cwd: string,
  wanted: ReadonlyArray<string>,
  extraMarketplaces: JsonObject,
  findings: Array<Finding>,
): Effect.Effect<Map<string, Installation>, never, Environment> =>
  Effect.gen(function* () {
    const claudePlugins = join((yield* Environment).claudeHome, "plugins")
    const report = ({ message }: { message: string }) =>
      Effect.sync(
        () => void findings.push({ area: "plugins", status: "error", name: "installed plugins", detail: message }),
      )
    const read = yield* Effect.cachedFunction((path: string) => Effect.catchAll(readObject(path), report))
    const records = objectAt((yield* read(join(claudePlugins, "installed_plugins.json")))?.plugins)
    const known = (yield* read(join(claudePlugins, "known_marketplaces.json"))) ?? {}
    const found = new Map<string, Installation>()

    for (const id of new Set([...Object.keys(records), ...wanted])) {
      const [name, market = ""] = id.split("@")
      const declared = asText(objectAt(objectAt(extraMarketplaces[market]).source).path)
      const location = asText(objectAt(known[market]).installLocation) ?? (declared && resolve(cwd, declared))
      const marketplace = location ? yield* read(marketplaceFile(location)) : undefined
      const entry = entriesOf(marketplace).find((candidate) => candidate.name === name)
      const all = Array.ensure(records[id] ?? []).map(objectAt)
      const record =
        all.find(({ projectPath }) => Predicate.isString(projectPath) && isWithin(projectPath, cwd)) ??
        all.find(({ projectPath }) => !projectPath) ??
        all[0]
      const root = asText(record?.installPath) ?? (location && localSource(location, marketplace, entry?.source))
      const origin = originOfSource(objectAt(known[market] ?? extraMarketplaces[market]).source, cwd)
      const version = asText(record?.version)
      if (root) found.set(id, { id, root, entry, version, origin, dataHome: join(claudePlugins, "data") })
    }
    const dataHome = join(yield* Registry.pluginsHome, "data")
    const own = yield* Effect.catchAll(Registry.read, report)
    for (const [id, plugin] of Object.entries(own?.plugins ?? {})) {
      const marketplace = own?.marketplaces[id.slice(id.indexOf("@") + 1)]
      const origin = marketplace && originOfAddress(marketplace.source, marketplace.ref)
      found.set(id, { ...plugin, id, origin, dataHome })
    }
    return found
  })
