/** From declarations to the servers that start. A later entry replaces the whole of an earlier one. */

import { Effect, Predicate } from "effect"
import type { Failure } from "../../core/protocol/sessions.ts"
import type { Finding } from "../../core/protocol/views.ts"
import type { Plugin } from "../plugins/plugin.ts"
import { SessionOptions } from "../settings/session-options.ts"
import * as Setting from "../settings/setting.ts"
import { Settings } from "../settings/settings.ts"
import { Environment } from "../system/environment.ts"
import { objectAt } from "../text/json.ts"
import { isSystemServer, nameOf, type ParsedServer, parseServer } from "./declaration.ts"
import { restrictions } from "./restrictions.ts"
import type { Declarations } from "./sources.ts"
import { type Declared, McpError, type ServerSpec } from "./spec.ts"

const MAX_SERVERS = 200

export interface ResolvedServers {
  readonly servers: ReadonlyArray<ServerSpec>
  /** What became of the others, and of fields that have no effect. */
  readonly findings: ReadonlyArray<Finding>
  readonly warnings: ReadonlyArray<string>
}

type Candidate = ParsedServer & { readonly plugin?: Plugin | undefined }
type Note = (status: Finding["status"], about: Pick<ServerSpec, "name" | "path">, detail: string) => void
type Needs = Settings | SessionOptions | Environment

/** Whatever the order of its keys. */
const contentOf = ({ transport }: ServerSpec) =>
  JSON.stringify(transport, (_, value: unknown) =>
    Predicate.isRecord(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value,
  )

/** A mistake in a plugin's, a flag's or a system server's entry fails the load. Any other costs only that entry. */
const candidatesIn = (declared: Declared, note: Note): Effect.Effect<ReadonlyArray<Candidate>, Failure, Needs> =>
  Effect.gen(function* () {
    const { source, path, plugin, approves } = declared
    const { cwd, inspecting } = yield* SessionOptions
    const context = { cwd, home: (yield* Environment).home, variables: (yield* Settings).variables }
    const tolerating = <A>(key: string, isVital: boolean, step: Effect.Effect<A, Failure>) =>
      Effect.catchAll(step, (error) => {
        if ((isVital || plugin || source === "flag") && !inspecting) return Effect.fail(error)
        note("error", { name: nameOf(declared, key), path }, error.message)
        return Effect.succeed(undefined)
      })
    const read = Effect.flatMap(declared.read, (json = {}) =>
      Setting.decodeIn(path, [], Setting.AnyObject, objectAt(json).mcpServers ?? json),
    )

    const candidates: Array<Candidate> = []
    for (const [key, raw] of Object.entries((yield* tolerating("mcpServers", false, read)) ?? {})) {
      if (approves && !approves(key)) {
        note("skipped", { name: key, path }, "It is not in enabledMcpjsonServers.")
        continue
      }
      const server = yield* tolerating(key, isSystemServer(raw), parseServer(declared, key, raw, context))
      if (server) candidates.push({ ...server, plugin })
    }
    return candidates
  })

const withoutShadowed = (candidates: ReadonlyArray<Candidate>, note: Note): ReadonlyArray<Candidate> => {
  const byName = new Map<string, Candidate>()
  for (const candidate of candidates) {
    const earlier = byName.get(candidate.spec.name)
    if (earlier) note("shadowed", earlier.spec, `by ${candidate.spec.path}`)
    byName.set(candidate.spec.name, candidate)
  }
  return [...byName.values()]
}

/** A plugin's server is dropped if another is the same but for its name. */
const withoutTwins = (candidates: ReadonlyArray<Candidate>, note: Note): ReadonlyArray<Candidate> => {
  const names = new Map(candidates.filter(({ plugin }) => !plugin).map(({ spec }) => [contentOf(spec), spec.name]))
  return candidates.filter(({ spec, plugin }) => {
    const twin = plugin && !spec.system && names.get(contentOf(spec))
    if (twin) note("shadowed", spec, `It is the same server as ${twin}.`)
    else names.set(contentOf(spec), spec.name)
    return !twin
  })
}

const withPluginVariables = ({ spec, plugin }: Candidate): ServerSpec => {
  const { transport } = spec
  if (transport.type !== "stdio") return spec
  return { ...spec, transport: { ...transport, env: { ...plugin?.variables, ...transport.env } } }
}

/** Every server passes through here, so that restrictions hold for all. `ofClient` are those of a front end. */
export const resolveServers = (
  { all, disabled }: Declarations,
  ofClient: ReadonlyArray<ServerSpec> = [],
): Effect.Effect<ResolvedServers, Failure, Needs> =>
  Effect.gen(function* () {
    const { inspecting } = yield* SessionOptions
    const refusalOf = yield* restrictions
    const findings: Array<Finding> = []
    const warnings: Array<string> = []
    const note: Note = (status, { name, path }, detail) => findings.push({ area: "mcp", status, name, path, detail })

    const declared = (yield* Effect.forEach(all, (one) => candidatesIn(one, note))).flat()
    const enabled = withoutShadowed(declared, note).filter(({ spec, isDisabled }) => {
      const isOff = isDisabled || disabled.includes(spec.name)
      if (isOff) note("skipped", spec, "It is disabled.")
      return !isOff
    })
    const given = ofClient.map((spec): Candidate => ({ spec, isDisabled: false, unset: [], ignored: [] }))

    const permitted: Array<Candidate> = []
    for (const candidate of [...enabled, ...given]) {
      const { spec } = candidate
      const refusal = refusalOf(spec)
      if (refusal === undefined) {
        permitted.push(candidate)
        continue
      }
      const message = `The MCP server ${spec.name} is not started. ${refusal}`
      // No turn may start without a system server.
      if (spec.system && !inspecting) return yield* new McpError({ message })
      note("skipped", spec, refusal)
      warnings.push(message)
    }

    const starting = withoutTwins(withoutShadowed(permitted, note), note)
    if (starting.length > MAX_SERVERS)
      return yield* new McpError({ message: `There are more than ${MAX_SERVERS} MCP servers, which is the limit.` })
    for (const { spec, unset, ignored } of starting) {
      if (unset.length > 0) warnings.push(`The MCP server ${spec.name} names ${unset.join(", ")}, which is not set.`)
      if (ignored.length > 0) note("unsupported", spec, `These fields have no effect: ${ignored.join(", ")}.`)
    }
    return { servers: starting.map(withPluginVariables), findings, warnings }
  })
