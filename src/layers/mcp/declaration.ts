/** One server's entry, as users write it, turned into what the pool needs. */

import { isAbsolute, join } from "node:path"
import { Effect, Predicate, Record } from "effect"
import * as Schema from "effect/Schema"
import { Boolean as Flag, optional, String as Text } from "effect/Schema"
import type { Failure } from "../../core/protocol/sessions.ts"
import { placeholdersOf, substitute } from "../plugins/plugin.ts"
import * as Setting from "../settings/setting.ts"
import * as Disk from "../system/disk.ts"
import type { Variables } from "../system/environment.ts"
import { objectAt } from "../text/json.ts"
import { type Declared, McpError, type Remote, type ServerSpec, type Stdio } from "./spec.ts"

const SYSTEM_TIMEOUT_MS = 30_000

const Texts = Schema.Record({ key: Text, value: Schema.Union(Text, Schema.Number, Flag) })

const OAuth = Schema.Struct({
  clientId: optional(Text),
  clientSecret: optional(Text),
  clientMetadataUrl: optional(Text),
  callbackPort: optional(Schema.Int.pipe(Schema.between(1, 65_535))),
  scopes: optional(Schema.Union(Text, Schema.Array(Text))),
  grant: optional(Schema.Literal("authorization_code", "client_credentials")),
  privateKey: optional(Text),
  algorithm: optional(Text),
})

const OF_PROGRAMS = {
  command: optional(Schema.NonEmptyString),
  args: optional(Schema.Array(Schema.Union(Text, Schema.Number))),
  env: optional(Texts),
  cwd: optional(Text),
}

const OF_REMOTES = {
  url: optional(Text),
  headers: optional(Texts),
  headersHelper: optional(Text),
  oauth: optional(OAuth),
}

const OF_BOTH = {
  type: optional(Schema.Literal("stdio", "http", "streamable-http", "sse")),
  disabled: optional(Flag),
  timeout: optional(Schema.Positive),
  alwaysLoad: optional(Flag),
  subscriptions: optional(Schema.Struct({ resources: optional(Schema.Array(Text)) })),
  system_mcp: optional(Flag),
  system_mcp_tools: optional(Schema.Array(Text)),
  system_mcp_timeout: optional(Schema.Int.pipe(Schema.between(1, 600_000))),
}

const Entry = Schema.Struct({ ...OF_BOTH, ...OF_PROGRAMS, ...OF_REMOTES })
type Entry = typeof Entry.Type

/** What an entry's relative paths and variables are read against. */
export interface Context {
  readonly cwd: string
  readonly home: string
  readonly variables: Variables
}

export interface ParsedServer {
  readonly spec: ServerSpec
  readonly isDisabled: boolean
  /** The variables that it names, and that are not set. */
  readonly unset: ReadonlyArray<string>
  /** Its fields that have no effect. */
  readonly ignored: ReadonlyArray<string>
}

type Expand = (value: string | number | boolean) => string

const withAliases = (raw: unknown) => {
  if (!Predicate.isRecord(raw)) return raw
  const { systemMcp, systemMcpTools, systemMcpTimeout, ...others } = raw
  return { system_mcp: systemMcp, system_mcp_tools: systemMcpTools, system_mcp_timeout: systemMcpTimeout, ...others }
}

export const isSystemServer = (raw: unknown): boolean => Boolean(objectAt(withAliases(raw)).system_mcp)

/** `${VAR}` and `${VAR:-fallback}`. An unset one stays as it is, and is added to `unset`. */
export const expander =
  (variables: Variables, unset: Set<string>): Expand =>
  (value) =>
    String(value).replace(/\$\{([\w.-]+?)(?::-([^}]*))?\}/g, (whole, name: string, fallback?: string) => {
      const found = Object.hasOwn(variables, name) ? variables[name] : undefined
      if (found === undefined && fallback === undefined) unset.add(name)
      return found || (fallback ?? found ?? whole)
    })

const ignoredFields = (raw: unknown, isProgram: boolean): ReadonlyArray<string> => {
  const notAmong = (value: unknown, fields: object) =>
    Object.keys(objectAt(value)).filter((key) => !Object.hasOwn(fields, key))
  const { oauth, subscriptions } = objectAt(raw)
  return [
    ...notAmong(withAliases(raw), { ...OF_BOTH, ...(isProgram ? OF_PROGRAMS : OF_REMOTES) }),
    ...notAmong(oauth, OAuth.fields).map((key) => `oauth.${key}`),
    ...notAmong(subscriptions, { resources: true }).map((key) => `subscriptions.${key}`),
  ]
}

/** Whether a command line names a file that is found from one folder, and not from the other. */
const runsOnlyFrom = (folder: string, other: string, words: ReadonlyArray<string>) =>
  words.some((word) => !isAbsolute(word) && Disk.stat(join(folder, word)) && !Disk.stat(join(other, word)))

const programOf = (entry: Entry, { source, folder }: Declared, context: Context, expand: Expand): Stdio => {
  const command = expand(entry.command ?? "")
  const args = (entry.args ?? []).map(expand)
  const program: Stdio = { type: "stdio", command, args, env: Record.map(entry.env ?? {}, expand) }
  if (entry.cwd) return { ...program, cwd: Disk.absolute(expand(entry.cwd), folder ?? context.cwd, context.home) }
  // A `.mcp.json` further up was written for sessions that start beside it.
  if (source === "project" && folder && runsOnlyFrom(folder, context.cwd, [command, ...args]))
    return { ...program, cwd: folder }
  return program
}

const remoteOf = (entry: Entry, { plugin }: Declared, expand: Expand): Remote => {
  const { scopes, callbackPort, grant, ...secrets } = entry.oauth ?? {}
  const expanded = Object.fromEntries(Object.entries(secrets).map(([key, value]) => [key, value && expand(value)]))
  return {
    type: entry.type === "sse" ? "sse" : "http",
    url: expand(entry.url ?? ""),
    headers: Record.map(entry.headers ?? {}, expand),
    headersHelper: entry.headersHelper && substitute(entry.headersHelper, plugin?.variables ?? {}),
    oauth: { ...expanded, callbackPort, grant, scopes: scopes && [scopes].flat().join(" ") },
  }
}

export const nameOf = ({ plugin }: Declared, key: string): string => (plugin ? `plugin:${plugin.name}:${key}` : key)

export const parseServer = (
  declared: Declared,
  key: string,
  raw: unknown,
  context: Context,
): Effect.Effect<ParsedServer, Failure> =>
  Effect.gen(function* () {
    const { source, path, plugin } = declared
    const entry = yield* Setting.decodeIn(path, ["mcpServers", key], Entry, withAliases(raw))
    const invalid = (why: string) => new McpError({ message: `${path}: the MCP server "${key}" ${why}.` })
    if (!entry.system_mcp && (entry.system_mcp_tools ?? entry.system_mcp_timeout) !== undefined)
      return yield* invalid("needs system_mcp: true for its other system_mcp keys")
    const isProgram = entry.type === undefined ? entry.url === undefined : entry.type === "stdio"
    if (isProgram && entry.command === undefined) return yield* invalid("needs a command, or a url")
    if (!isProgram && entry.url === undefined) return yield* invalid("needs a url")

    const unset = new Set<string>()
    const expand = expander({ ...context.variables, ...placeholdersOf(plugin) }, unset)
    if (!isProgram && !/^https?:$/.test(URL.parse(expand(entry.url ?? ""))?.protocol ?? "")) {
      if (unset.size > 0) return yield* invalid(`needs ${[...unset].join(", ")} to be set`)
      return yield* invalid("needs a url that starts with http:// or https://")
    }

    const spec: ServerSpec = {
      name: nameOf(declared, key),
      source,
      path,
      transport: isProgram ? programOf(entry, declared, context, expand) : remoteOf(entry, declared, expand),
      timeoutMs: entry.timeout,
      alwaysLoad: entry.alwaysLoad,
      subscriptions: entry.subscriptions?.resources,
      system: entry.system_mcp
        ? { tools: entry.system_mcp_tools ?? [], timeoutMs: entry.system_mcp_timeout ?? SYSTEM_TIMEOUT_MS }
        : undefined,
    }
    return { spec, isDisabled: entry.disabled === true, unset: [...unset], ignored: ignoredFields(raw, isProgram) }
  })
