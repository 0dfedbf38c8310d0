/** The parts of a project's configuration that can run code or widen permissions, each small enough to show. */
import { Array, Predicate, Record } from "effect"
import { shorten } from "../../../core/conversation/unicode.ts"
import { asList, asText, type Document } from "../../claude/front-matter.ts"
import { INJECTION } from "../../skills/skill.ts"
import { type JsonObject, objectAt } from "../../text/json.ts"
import { HARMLESS_KEYS, NARROWING_PERMISSIONS } from "../untrusted.ts"

export interface Power {
  /** The file that holds it. */
  readonly path: string
  /** For the user, without values that may be secrets. It goes into the stored digest, so new wording asks anew. */
  readonly what: string
  /** All of it. When this differs, it is another power. */
  readonly value: unknown
  /** The command line that it runs, if any. */
  readonly runs?: string | undefined
}

/** These wait for trust, since they choose what a session costs or how it looks, but they run and allow nothing. */
const PREFERENCES = [
  "model",
  "fallbackModel",
  "effortLevel",
  "alwaysThinkingEnabled",
  "language",
  "theme",
  "inline",
  "compact",
  "autoCompactEnabled",
  "respectGitignore",
  "maxRetries",
  "modelTimeouts",
  "cleanupPeriodDays",
]

const ALLOW_RULE = "the allow rule"
const MAX_SHOWN_CHARACTERS = 200

const withoutPassword = (text: string) => text.replace(/\/\/[^/@\s]+@/g, "//")
const shown = (text: string) => `\`${shorten(withoutPassword(text).replace(/\s+/g, " "), MAX_SHOWN_CHARACTERS)}\``

const commandLineOf = (holder: unknown): string | undefined => {
  const { command, args } = objectAt(holder)
  if (!Predicate.isString(command)) return undefined
  return [command, ...Array.ensure(args ?? []).map(asText)].join(" ")
}

/** A hook's handler, a server or a status line, with what it starts or calls. */
const program = (path: string, name: string, holder: unknown, value = holder): Power => {
  const runs = commandLineOf(holder)
  if (runs !== undefined) return { path, what: `${name} that runs ${shown(runs)}`, value, runs }
  const host = URL.parse(asText(objectAt(holder).url) ?? "")?.host
  return { path, what: host ? `${name} that calls ${host}` : name, value }
}

const ofHooks = (path: string, hooks: unknown): ReadonlyArray<Power> =>
  Object.entries(objectAt(hooks)).flatMap(([event, groups]) =>
    Array.ensure(groups).flatMap((group) => {
      const { matcher, hooks: handlers = [] } = objectAt(group)
      return Array.ensure(handlers).map((handler) => program(path, `a ${event} hook`, handler, [matcher, handler]))
    }),
  )

export const ofServers = (path: string, servers: unknown, kind = "MCP server"): ReadonlyArray<Power> =>
  Object.entries(objectAt(servers)).map(([name, server]) => program(path, `the ${kind} ${shown(name)}`, server))

const eachOf = (path: string, name: string, values: unknown): ReadonlyArray<Power> =>
  Array.ensure(values).map((value) => ({ path, what: `${name} ${shown(asText(value) ?? "")}`, value }))

const eachKeyOf = (path: string, name: string, values: unknown): ReadonlyArray<Power> =>
  Object.entries(objectAt(values)).map(([key, value]) => ({ path, what: `${name} ${shown(key)}`, value }))

const ofPermissions = (path: string, permissions: unknown): ReadonlyArray<Power> =>
  Object.entries(objectAt(permissions)).flatMap(([key, value]) => {
    if (NARROWING_PERMISSIONS.includes(key)) return []
    return eachOf(path, key === "allow" ? ALLOW_RULE : `permissions.${key}`, value)
  })

const ofKey = (path: string, key: string, value: unknown): ReadonlyArray<Power> => {
  switch (key) {
    case "hooks":
      return ofHooks(path, value)
    case "permissions":
      return ofPermissions(path, value)
    case "mcpServers":
      return ofServers(path, value)
    case "lspServers":
      return ofServers(path, value, "language server")
    case "env":
      return eachKeyOf(path, "the variable", value)
    case "enabledPlugins":
      return eachKeyOf(path, "the plugin", Record.filter(objectAt(value), Boolean))
    default: {
      const power = program(path, `the setting ${shown(key)}`, value)
      // A setting that is text may be a command too, as a helper that prints a key is.
      return [Predicate.isString(value) ? { ...power, runs: value } : power]
    }
  }
}

export const isAllowRule = ({ what, value }: Power, rule: string): boolean =>
  what.startsWith(ALLOW_RULE) && value === rule

/** A key that is not known to be harmless counts as a power. */
export const ofSettings = (path: string, values: JsonObject): ReadonlyArray<Power> =>
  Object.entries(values)
    .filter(([key]) => !HARMLESS_KEYS.includes(key) && !PREFERENCES.includes(key))
    .flatMap(([key, value]) => ofKey(path, key, value))

/** The limits that a settings file sets. Taking one away widens permissions as surely as a new allow rule does. */
export const limitsOf = (values: JsonObject): ReadonlyArray<string> => {
  const permissions = objectAt(values.permissions)
  const rules = NARROWING_PERMISSIONS.flatMap((key) =>
    Array.ensure(permissions[key] ?? []).map((rule) => `permissions.${key} ${shown(asText(rule) ?? "")}`),
  )
  return objectAt(values.sandbox).enabled === true ? [...rules, "the sandbox"] : rules
}

/** Of a skill, a command or an agent. */
export const ofDocument = (path: string, { fields, body }: Document): ReadonlyArray<Power> => {
  const commands = Array.fromIterable(body.matchAll(INJECTION)).map(([, fenced, inline]) => fenced ?? inline ?? "")
  return [
    ...eachOf(path, "the allowed tool", asList(fields["allowed-tools"]) ?? []),
    ...eachOf(path, "the permission mode", fields.permissionMode ?? []),
    ...ofHooks(path, fields.hooks),
    ...Array.ensure(fields.mcpServers ?? []).flatMap((servers) => ofServers(path, servers)),
    ...eachOf(path, "the memory", fields.memory ?? []),
    ...eachOf(path, "the first prompt", fields.initialPrompt ?? []),
    ...commands.map((command) => program(path, "a line", { command })),
  ]
}
