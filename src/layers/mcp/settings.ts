/** The settings that declare, approve and restrict MCP servers. */
import * as Schema from "effect/Schema"
import * as Setting from "../settings/setting.ts"

export const McpServers = Setting.make({
  key: "mcpServers",
  description: "MCP servers by name, in the format of .mcp.json.",
  schema: Setting.AnyObject,
})

export const DisabledMcpServers = Setting.make({
  key: "disabledMcpjsonServers",
  description: "The names of MCP servers to leave out.",
  schema: () => Schema.Array(Schema.String),
})

export const EnabledMcpServers = Setting.make({
  key: "enabledMcpjsonServers",
  description: "The names of servers in .mcp.json that may start in a trusted folder.",
  schema: () => Schema.Array(Schema.String),
})

export const EnableAllMcpServers = Setting.make({
  key: "enableAllProjectMcpServers",
  description: "Whether every server in a trusted folder's .mcp.json may start. By default they may.",
  schema: Schema.Boolean,
})

const ServerPattern = () =>
  Schema.Struct({
    serverName: Schema.optional(Schema.String),
    serverCommand: Schema.optional(Schema.Array(Schema.String)),
    serverUrl: Schema.optional(Schema.String),
  })
export type ServerPattern = ReturnType<typeof ServerPattern>["Type"]

export const DeniedMcpServers = Setting.make({
  key: "deniedMcpServers",
  description: "MCP servers that never start, each by serverName, serverCommand or serverUrl.",
  schema: () => Schema.Array(ServerPattern()),
})

export const AllowedMcpServers = Setting.make({
  key: "allowedMcpServers",
  description: "The only MCP servers that may start, each by serverName, serverCommand or serverUrl.",
  schema: () => Schema.Array(ServerPattern()),
})

export const ManagedMcpServersOnly = Setting.make({
  key: "allowManagedMcpServersOnly",
  description: "In managed settings: only the MCP servers that those settings allow or declare may start.",
  schema: Schema.Boolean,
})

export const MCP_SETTINGS: ReadonlyArray<Setting.Setting<unknown>> = [
  McpServers,
  DisabledMcpServers,
  EnabledMcpServers,
  EnableAllMcpServers,
  DeniedMcpServers,
  AllowedMcpServers,
  ManagedMcpServersOnly,
]
