/** Servers' tools and resources, as Peri's tools. */
import { Effect, Runtime } from "effect"
import * as Schema from "effect/Schema"
import { shorten } from "../../core/conversation/unicode.ts"
import * as Tool from "../../core/tool/tool.ts"
import { listAll, NOTHING, RemoteResource, type RemoteTool } from "../../layers/mcp/listing.ts"
import type { Server } from "../../layers/mcp/server.ts"
import * as Setting from "../../layers/settings/setting.ts"
import { MAX_RESULT_CHARACTERS } from "../../layers/system/output/limiter.ts"
import { objectAt } from "../../layers/text/json.ts"
import { listIn, ofResource, ofResult } from "./content.ts"
import { flattened, nameAll } from "./names.ts"

const MAX_DESCRIPTION = 4000
const MAX_RESULT_LIMIT = 500_000

/** A tool whose result is of use only whole can ask for more room. */
const resultLimitOf = ({ _meta }: RemoteTool): number | undefined => {
  const wanted = Number(objectAt(_meta)["anthropic/maxResultSizeChars"])
  return wanted > MAX_RESULT_CHARACTERS ? Math.min(wanted, MAX_RESULT_LIMIT) : undefined
}

export const serverTools = (servers: ReadonlyArray<Server>, owner: Runtime.Runtime<never>): ReadonlyArray<Tool.Tool> =>
  nameAll(
    servers.flatMap((from) =>
      from.state().tools.map((tool) => ({ from, tool, server: from.spec.name, raw: tool.name })),
    ),
  ).map(({ from, tool, name, raw }) => {
    const readOnly = tool.annotations?.readOnlyHint === true
    return Tool.make({
      name,
      description: shorten(tool.description ?? "", MAX_DESCRIPTION),
      input: Setting.AnyObject,
      parameters: flattened(tool.inputSchema),
      visibility: from.spec.alwaysLoad || from.spec.system?.tools.includes(raw) ? "direct" : "deferred",
      concurrent: readOnly,
      resultLimit: resultLimitOf(tool),
      alwaysOffered: "session",
      access: () => ({ kind: "external", readOnly }),
      title: (input) => shorten(JSON.stringify(input), 200),
      run: (input, { progress }) =>
        Effect.flatMap(
          from.request("tools/call", { name: raw, arguments: input }, (line) =>
            Runtime.runCallback(owner)(progress(line)),
          ),
          ofResult,
        ),
    })
  })

export const findServer = (servers: ReadonlyArray<Server>, name: string): Effect.Effect<Server, Tool.ToolError> =>
  Effect.mapError(
    Effect.fromNullable(servers.find(({ spec }) => spec.name === name)),
    () =>
      new Tool.ToolError({
        message: `There is no MCP server "${name}". Servers: ${servers.map(({ spec }) => spec.name).join(", ")}.`,
      }),
  )

export const resourceTools = (servers: ReadonlyArray<Server>): ReadonlyArray<Tool.Tool> => {
  const common = { visibility: "deferred", concurrent: true } as const
  const resourcesOf = (server: Server) =>
    Effect.gen(function* () {
      yield* server.settled
      const { items } = server.state().hasResources
        ? yield* listAll(server.request, "resources", RemoteResource)
        : NOTHING
      return items.map(({ uri, name, description }) =>
        JSON.stringify({ server: server.spec.name, uri, name, description }),
      )
    }).pipe(Effect.catchAll(({ message }) => Effect.succeed([message])))

  return [
    Tool.make({
      ...common,
      name: "ListMcpResourcesTool",
      description: "List the resources of one MCP server, or of all.",
      input: Schema.Struct({ server: Schema.optional(Schema.String) }),
      access: ({ server }) => ({ kind: "session", subjects: server ? [server] : servers.map(({ spec }) => spec.name) }),
      run: ({ server }) =>
        Effect.gen(function* () {
          const lists = yield* Effect.forEach(server ? [yield* findServer(servers, server)] : servers, resourcesOf, {
            concurrency: "unbounded",
          })
          return lists.flat().join("\n") || "There are no resources."
        }),
    }),
    Tool.make({
      ...common,
      name: "ReadMcpResourceTool",
      description: "Read a resource of an MCP server. With subscribe, you are told when it changes.",
      input: Schema.Struct({ server: Schema.String, uri: Schema.String, subscribe: Schema.optional(Schema.Boolean) }),
      access: ({ server, uri }) => ({ kind: "session", subjects: [server, `${server}:${uri}`] }),
      title: ({ server, uri }) => `${server}:${uri}`,
      run: ({ server: name, uri, subscribe }) =>
        Effect.gen(function* () {
          const server = yield* findServer(servers, name)
          const { contents } = yield* server.request("resources/read", { uri })
          if (subscribe) yield* server.subscribe(uri)
          return { content: yield* Effect.forEach(listIn(contents), ofResource), isError: false }
        }),
    }),
  ]
}
