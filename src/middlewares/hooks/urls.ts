/** Where `http` hooks may send events, and which variables they may send along. */
import { Effect } from "effect"
import * as Schema from "effect/Schema"
import { wildcard } from "../../layers/permissions/rule.ts"
import * as Setting from "../../layers/settings/setting.ts"
import { ofAdministrator, Settings } from "../../layers/settings/settings.ts"

export const AllowedHttpHookUrls = Setting.make({
  key: "allowedHttpHookUrls",
  description: "The only URLs that http hooks may call, with * for any text. A managed list cannot be added to.",
  schema: () => Schema.Array(Schema.String),
})

export const HttpHookAllowedEnvVars = Setting.make({
  key: "httpHookAllowedEnvVars",
  description: "The only variables that http hooks may put in their headers. A managed list cannot be added to.",
  schema: () => Schema.Array(Schema.String),
})

/** The lists of all files together, unless an administrator gave one. Absent when there is no limit. */
export const allowedBy = (
  setting: Setting.Setting<ReadonlyArray<string>>,
): Effect.Effect<ReadonlyArray<string> | undefined, Setting.SettingsError, Settings> =>
  Effect.gen(function* () {
    const all = yield* (yield* Settings).all(setting)
    const managed = ofAdministrator(all)
    if (all.length === 0) return undefined
    return (managed.length > 0 ? managed : all).flatMap(({ value }) => value)
  })

/** The origin and the path are matched apart, so that a star in the host cannot be met by a path or a user name. */
const fits = (pattern: string, url: URL): boolean => {
  const [, origin = "", path] = /^((?:[^/]*\/\/)?[^/]*)(\/.*)?$/s.exec(pattern.trim()) ?? []
  const port = url.port || (url.protocol === "https:" ? "443" : "80")
  const spellings = [url.origin, `${url.protocol}//${url.hostname}:${port}`]
  const usualPath = origin.endsWith("*") ? "*" : "/"
  return (
    spellings.some((spelling) => wildcard(origin.toLowerCase(), spelling)) &&
    wildcard(path ?? usualPath, url.pathname + url.search)
  )
}

/** Why a hook may not call the URL. Absent if it may. */
export const refusalOf = (address: string): Effect.Effect<string | undefined, Setting.SettingsError, Settings> =>
  Effect.map(allowedBy(AllowedHttpHookUrls), (patterns) => {
    const url = URL.parse(address)
    const isAllowed = patterns === undefined || (url !== null && patterns.some((pattern) => fits(pattern, url)))
    return isAllowed ? undefined : "The setting allowedHttpHookUrls does not allow its URL."
  })
