/** Reads the plugins that a session has. One that is broken costs the others nothing. */
import { mkdirSync, readdirSync } from "node:fs"
import { join } from "node:path"
import { Effect, Order } from "effect"
import type { Finding } from "../../core/protocol/views.ts"
import { SessionOptions } from "../settings/session-options.ts"
import type { SettingsError } from "../settings/setting.ts"
import { attempt, stat } from "../system/disk.ts"
import type { Environment } from "../system/environment.ts"
import { type JsonObject } from "../text/json.ts"
import { marketplaceCheck } from "./allowed.ts"
import { installedPlugins } from "./installed.ts"
import { type Installation, readPlugin } from "./manifest.ts"
import type { LoadedPlugins, Plugin } from "./plugin.ts"
import { pluginsHome } from "./registry.ts"

const hasManifest = (root: string) => stat(join(root, ".claude-plugin", "plugin.json")) !== undefined

/** `--plugin-dir` names a plugin, or a folder whose subfolders are plugins. */
const rootsIn = (folder: string) =>
  Effect.gen(function* () {
    if (hasManifest(folder)) return [folder]
    // A folder that cannot be listed is for the reader of plugins to report.
    const names = yield* Effect.orElseSucceed(
      attempt(folder, () => readdirSync(folder)),
      () => [],
    )
    const roots = names
      .toSorted(Order.string)
      .map((name) => join(folder, name))
      .filter(hasManifest)
    return roots.length > 0 ? roots : [folder]
  })

export const loadPlugins = (
  enabled: ReadonlyArray<string>,
  marketplaces: JsonObject,
  configs: JsonObject,
): Effect.Effect<LoadedPlugins, SettingsError, SessionOptions | Environment> =>
  Effect.gen(function* () {
    const { cwd, pluginDirs = [], bare, inspecting } = yield* SessionOptions
    const findings: Array<Finding> = []
    const note = (name: string, status: Finding["status"], path?: string, detail?: string) =>
      void findings.push({ area: "plugins", name, status, path, detail })
    const installed = bare
      ? new Map<string, Installation>()
      : yield* installedPlugins(cwd, enabled, marketplaces, findings)
    for (const [id, { root }] of installed) if (!enabled.includes(id)) note(id, "skipped", root, "It is not enabled.")
    for (const id of enabled)
      if (!installed.has(id))
        note(id, "skipped", undefined, `It is enabled, but not installed. Run peri plugin install ${id}.`)

    const dataHome = join(yield* pluginsHome, "data")
    const refusalOf = yield* marketplaceCheck
    const allowed = enabled.flatMap((id) => {
      const installation = installed.get(id)
      if (!installation) return []
      const refusal = refusalOf(installation.origin ?? { kind: "unknown" })
      if (refusal) note(id, "error", installation.root, refusal)
      return refusal ? [] : [installation]
    })
    const given = (yield* Effect.forEach(pluginDirs, rootsIn)).flat()
    const all: Array<Plugin> = []
    for (const installation of [...given.map((root): Installation => ({ root, dataHome })), ...allowed]) {
      const { root, id = root } = installation
      const plugin = yield* Effect.catchAll(readPlugin(installation, configs, findings), ({ message }) =>
        Effect.succeed(note(id, "error", root, message)),
      )
      if (!plugin) continue
      const winner = all.find(({ name }) => name === plugin.name)
      note(plugin.id, winner ? "shadowed" : "loaded", root, winner ? `by ${winner.id}` : plugin.version)
      if (winner) continue
      all.push(plugin)
      const data = plugin.variables.CLAUDE_PLUGIN_DATA
      if (data && !inspecting && plugin.hooks.length + plugin.mcpServers.length > 0)
        yield* Effect.ignore(attempt(data, () => mkdirSync(data, { recursive: true, mode: 0o700 })))
    }
    return { all, findings }
  })
