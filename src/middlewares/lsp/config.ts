/** Language servers, from settings and plugins. An extension goes to the first that claims it. */
import { Effect, Either, Record } from "effect"
import * as Schema from "effect/Schema"
import { optional, String as Text } from "effect/Schema"
import type { Finding } from "../../core/protocol/views.ts"
import { type Located, type Plugin, placeholdersOf, substitute } from "../../layers/plugins/plugin.ts"
import { Plugins } from "../../layers/plugins/plugins.ts"
import { SessionOptions } from "../../layers/settings/session-options.ts"
import * as Setting from "../../layers/settings/setting.ts"
import { Settings } from "../../layers/settings/settings.ts"
import { objectAt } from "../../layers/text/json.ts"

const Declaration = () =>
  Schema.Struct({
    command: Text,
    args: optional(Schema.Array(Text)),
    env: optional(Schema.Record({ key: Text, value: Text })),
    extensionToLanguage: Schema.Record({ key: Text, value: Text }),
    initializationOptions: optional(Schema.Unknown),
    settings: optional(Schema.Unknown),
    disabled: optional(Schema.Boolean),
    diagnostics: optional(Schema.Boolean),
    maxRestarts: optional(Schema.NonNegativeInt),
    startupTimeout: optional(Schema.Positive),
    requestTimeout: optional(Schema.Positive),
    indexingTimeout: optional(Schema.Positive),
    diagnosticsTimeout: optional(Schema.Positive),
  })

export type LspConfig = ReturnType<typeof Declaration>["Type"] & { readonly name: string }

export const LspServers = Setting.make({
  key: "lspServers",
  description: "Language servers by name, each with a command and extensionToLanguage.",
  schema: Setting.AnyObject,
})

export const lspConfigs = Effect.gen(function* () {
  const { bare } = yield* SessionOptions
  const own = (yield* (yield* Settings).all(LspServers))
    .filter(({ source }) => source.scope === "flag" || !bare)
    .toReversed()
  const sources: ReadonlyArray<Located & { readonly plugin?: Plugin }> = [
    ...own.map(({ value, source: { path } }) => ({ path, value })),
    ...(yield* Plugins).all.flatMap((plugin) => plugin.lspServers.map((located) => ({ ...located, plugin }))),
  ]
  const configs: Array<LspConfig> = []
  const seen = new Set<string>()
  const findings = sources.flatMap(({ path, value, plugin }) =>
    Object.entries(value).map(([key, raw]): Finding => {
      const about = { area: "lsp", name: plugin ? `plugin:${plugin.name}:${key}` : key, path }
      if (seen.has(about.name)) return { ...about, status: "shadowed" }
      seen.add(about.name)
      const schema = Declaration()
      const decoded = Setting.decodeIn(path, ["lspServers", key], schema, raw)
      if (Either.isLeft(decoded)) return { ...about, status: "error", detail: decoded.left.message }
      const { command, args = [], env = {}, disabled, extensionToLanguage } = decoded.right
      if (disabled) return { ...about, status: "skipped", detail: "It is disabled." }
      const fill = (text: string) => substitute(text, placeholdersOf(plugin))
      configs.push({
        ...decoded.right,
        name: about.name,
        command: fill(command),
        args: args.map(fill),
        env: { ...plugin?.variables, ...Record.map(env, fill) },
      })
      const ignored = Object.keys(objectAt(raw)).filter((field) => !Object.hasOwn(schema.fields, field))
      const extensions = Object.keys(extensionToLanguage).join(" ")
      const remark = ignored.length > 0 ? `. These fields have no effect: ${ignored.join(", ")}.` : ""
      return { ...about, status: "loaded", detail: extensions + remark }
    }),
  )
  return { configs, findings }
})
