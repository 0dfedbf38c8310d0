/** Where MCP servers are declared. This much runs in every session; the rest loads only if it finds any. */

import { join } from "node:path"
import { Array, Effect } from "effect"
import type { Failure } from "../../core/protocol/sessions.ts"
import type { Plugin } from "../plugins/plugin.ts"
import { Plugins } from "../plugins/plugins.ts"
import { readsSource, SessionOptions } from "../settings/session-options.ts"
import { Settings } from "../settings/settings.ts"
import * as Disk from "../system/disk.ts"
import { Environment } from "../system/environment.ts"
import { objectAt } from "../text/json.ts"
import { projectFiles } from "./project-files.ts"
import { DisabledMcpServers, McpServers } from "./settings.ts"
import { type Declared, McpError } from "./spec.ts"

export interface Declarations {
  /** Weakest first. */
  readonly all: ReadonlyArray<Declared>
  /** The names to leave out. */
  readonly disabled: ReadonlyArray<unknown>
}

/** An administrator's `managed-mcp.json`, if there is one. Its servers are then the only ones. */
export const exclusiveFile: Effect.Effect<string | undefined, never, Environment> = Effect.map(
  Environment,
  ({ managedDirectory }) => {
    const path = join(managedDirectory, "managed-mcp.json")
    return Disk.stat(path) ? path : undefined
  },
)

const inline = (source: Declared["source"], path: string, servers: unknown): ReadonlyArray<Declared> =>
  Object.keys(objectAt(servers)).length > 0 ? [{ source, path, read: Effect.succeed({ mcpServers: servers }) }] : []

const ofPlugin = (plugin: Plugin): ReadonlyArray<Declared> => {
  const common = { source: "plugin", plugin, folder: plugin.root } as const
  if (plugin.mcpProblem !== undefined)
    return [{ ...common, path: plugin.root, read: new McpError({ message: plugin.mcpProblem }) }]
  return plugin.mcpServers.map(({ path, value }) => ({ ...common, path, read: Effect.succeed(value) }))
}

const ofFlag = (value: string, cwd: string, home: string): Declared => {
  if (value.trimStart().startsWith("{"))
    return { source: "flag", path: "--mcp-config", read: Disk.parseJson("--mcp-config", value) }
  const path = Disk.absolute(value, cwd, home)
  const read = Disk.stat(path)
    ? Disk.readJson(path)
    : new McpError({ message: `--mcp-config: there is no file ${path}.` })
  return { source: "flag", path, read }
}

/** The project's entry in `~/.claude.json`. */
const projectRecord = ({ claudeRecord, project }: Settings["Type"]) => {
  const records = objectAt(claudeRecord.projects)
  return objectAt(records[project.start] ?? records[project.root] ?? records[project.mainCheckout])
}

export const disabledServers: Effect.Effect<Declarations["disabled"], Failure, Settings> = Effect.gen(function* () {
  const settings = yield* Settings
  const record = projectRecord(settings)
  return [
    ...Array.ensure(record.disabledMcpServers),
    ...Array.ensure(record.disabledMcpjsonServers),
    ...(yield* settings.all(DisabledMcpServers)).flatMap(({ value }) => value),
  ]
})

export const declarations: Effect.Effect<Declarations, Failure, Settings | SessionOptions | Environment | Plugins> =
  Effect.gen(function* () {
    const settings = yield* Settings
    const options = yield* SessionOptions
    const { cwd, bare, mcpConfig = [], strictMcpConfig, pluginDirsWithoutServers = [] } = options
    const { home, claudeRecord } = yield* Environment
    const { project } = settings
    const record = projectRecord(settings)
    const configured = yield* settings.all(McpServers)
    const inSettings = (source: Declared["source"], ...scopes: ReadonlyArray<string>) =>
      configured
        .filter((found) => scopes.includes(found.source.scope))
        .flatMap((found) => inline(source, found.source.path, found.value))

    const readsDisk = !bare && !strictMcpConfig
    const all: Array<Declared> = []
    if (readsDisk && readsSource(options, "user"))
      all.push(...inline("user", claudeRecord, settings.claudeRecord.mcpServers), ...inSettings("user", "user"))
    const plugins = (yield* Plugins).all.filter(
      ({ root }) => !pluginDirsWithoutServers.some((folder) => Disk.isWithin(folder, root)),
    )
    if (!strictMcpConfig) all.push(...plugins.flatMap(ofPlugin))
    if (readsDisk) {
      if (readsSource(options, "project")) all.push(...(yield* projectFiles(project, record)))
      all.push(...inSettings("project", "project", "local"))
      if (readsSource(options, "local")) all.push(...inline("local", claudeRecord, record.mcpServers))
    }
    if (!strictMcpConfig) all.push(...inSettings("flag", "flag", "managed"))
    all.push(...mcpConfig.map((value) => ofFlag(value, cwd, home)))
    const exclusive = yield* exclusiveFile
    if (exclusive) all.push({ source: "managed", path: exclusive, read: Disk.readJson(exclusive) })

    return { all, disabled: yield* disabledServers }
  })
