/** The session's plugins. With none enabled, the code that reads them is not loaded. */
import { Context, Effect, Layer } from "effect"
import { SessionOptions } from "../settings/session-options.ts"
import * as Setting from "../settings/setting.ts"
import { merged, Settings } from "../settings/settings.ts"
import { isOfProject } from "../settings/sources.ts"
import type { Environment } from "../system/environment.ts"
import type { LoadedPlugins } from "./plugin.ts"

export class Plugins extends Context.Tag("peri/Plugins")<Plugins, LoadedPlugins>() {}

export const EnabledPlugins = Setting.make({
  key: "enabledPlugins",
  description: 'Which installed plugins load, as in {"name@marketplace": true}.',
  schema: Setting.AnyObject,
})

export const ExtraMarketplaces = Setting.make({
  key: "extraKnownMarketplaces",
  description: "Marketplaces by name. The plugins of one that is a local folder need no installing.",
  schema: Setting.AnyObject,
})

export const PluginConfigs = Setting.make({
  key: "pluginConfigs",
  description: "The options of each plugin. Never read from a project's settings.",
  schema: Setting.AnyObject,
})

export const make: Effect.Effect<LoadedPlugins, Setting.SettingsError, SessionOptions | Settings | Environment> =
  Effect.gen(function* () {
    const { bare, pluginDirs = [], inspecting } = yield* SessionOptions
    const settings = yield* Settings
    const switches = bare ? {} : merged(yield* settings.all(EnabledPlugins))
    const enabled = Object.keys(switches).filter((id) => switches[id])
    if (enabled.length + pluginDirs.length === 0 && !inspecting) return { all: [], findings: [] }
    const configs = (yield* settings.all(PluginConfigs)).filter(({ source }) => !isOfProject(source))
    const { loadPlugins } = yield* Effect.promise(() => import("./load.ts"))
    return yield* loadPlugins(enabled, merged(yield* settings.all(ExtraMarketplaces)), merged(configs))
  })

export const layer = Layer.effect(Plugins, make)
