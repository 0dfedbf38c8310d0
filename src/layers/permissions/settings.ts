/** The `permissions` key of the settings. */
import { Effect } from "effect"
import * as Schema from "effect/Schema"
import { PermissionMode } from "../../core/protocol/choices.ts"
import { SessionOptions } from "../settings/session-options.ts"
import * as Setting from "../settings/setting.ts"
import { Settings } from "../settings/settings.ts"

const List = () => Schema.optional(Schema.Array(Schema.Unknown))
const Disable = () => Schema.optional(Schema.Literal("disable"))

const PermissionFields = () =>
  Schema.Struct({
    allow: List(),
    ask: List(),
    deny: List(),
    additionalDirectories: Schema.optional(Schema.Array(Schema.String)),
    defaultMode: Schema.optional(Schema.Literal(...PermissionMode.literals, "manual")),
    disableBypassPermissionsMode: Disable(),
    disableAutoMode: Disable(),
  })

export const Permissions = Setting.make({
  key: "permissions",
  description: "Rules that allow, ask about or deny calls, the mode to start in, and further folders.",
  schema: PermissionFields,
})

export const ManagedRulesOnly = Setting.make({
  key: "allowManagedPermissionRulesOnly",
  description: "In managed settings: no rule from anywhere else can allow a call.",
  schema: Schema.Boolean,
})

/** The modes that settings have ruled out. */
export const disabledModes = Effect.gen(function* () {
  const all = (yield* (yield* Settings).all(Permissions)).map(({ value }) => value)
  const disabled = new Set<PermissionMode>()
  if (all.some((value) => value.disableBypassPermissionsMode)) disabled.add("bypassPermissions")
  if (all.some((value) => value.disableAutoMode)) disabled.add("auto")
  return disabled
})

export const approvesForUser = (mode: unknown): boolean => mode === "auto" || mode === "bypassPermissions"

/** A folder's own files cannot choose a mode that approves in the user's place. */
export const startingMode = Effect.gen(function* () {
  const chosen = (yield* (yield* Settings).all(Permissions)).flatMap(
    ({ value: { defaultMode: mode }, source: { scope } }) => {
      const overreaches = (scope === "project" || scope === "local") && approvesForUser(mode)
      return mode === undefined || overreaches ? [] : [mode === "manual" ? "default" : mode]
    },
  )
  const mode: PermissionMode = (yield* SessionOptions).permissionMode ?? chosen.at(-1) ?? "default"
  if (!(yield* disabledModes).has(mode)) return mode
  return yield* new Setting.SettingsError({
    message: `The permission mode ${mode} is disabled in the settings. Choose another.`,
  })
})
