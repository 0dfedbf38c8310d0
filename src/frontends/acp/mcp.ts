/** The MCP servers that an editor declares, among them those that it serves itself over this connection. */

import * as Acp from "@agentclientprotocol/sdk/unstable"
import { Effect, Option } from "effect"
import * as Schema from "effect/Schema"
import { type Channel, METHOD_NOT_FOUND, type ServerSpec } from "../../layers/mcp/spec.ts"
import { objectAt } from "../../layers/text/json.ts"
import type { Client } from "./client.ts"
import { ConnectedMessage, makeConnectedTunnels } from "./connected-tunnel.ts"
import { makeStatelessTunnels, StatelessNotification } from "./stateless-tunnel.ts"

const Notification = Schema.Union(ConnectedMessage, StatelessNotification)
type Notification = typeof Notification.Type

export interface EditorServers {
  readonly specOf: (client: Client, sessionId: string, server: Acp.McpServer) => ServerSpec
  readonly onNotification: (notification: Notification) => void
  readonly onRequest: (message: ConnectedMessage) => Effect.Effect<unknown, Acp.RequestError>
}

export const parseMcpRequest = (params: unknown): ConnectedMessage =>
  Option.getOrThrowWith(Schema.decodeUnknownOption(ConnectedMessage)(params), () =>
    Acp.RequestError.invalidParams(undefined, "mcp/message takes connectionId and method"),
  )

export const parseMcpNotification = (params: unknown): Notification =>
  Option.getOrThrowWith(Schema.decodeUnknownOption(Notification)(params), () =>
    Acp.RequestError.invalidParams(undefined, "mcp/message takes serverId, requestId and method"),
  )

const byName = (pairs: ReadonlyArray<{ readonly name: string; readonly value: string }>) =>
  Object.fromEntries(pairs.map(({ name, value }) => [name, value]))

export const makeEditorServers = (): EditorServers => {
  const connected = makeConnectedTunnels()
  const stateless = makeStatelessTunnels()
  let knowsConnect = true

  /** No capability tells the two forms apart. An editor of the present one does not know `mcp/connect`. */
  const tunnelTo =
    (client: Client, serverId: string, sessionId: string): Channel =>
    (receiver) =>
      Effect.gen(function* () {
        const connect = Effect.catchIf(
          client.requestCustom("mcp/connect", { serverId }),
          ({ code }) => code === METHOD_NOT_FOUND,
          () => Effect.void,
        )
        const { connectionId } = objectAt(knowsConnect ? yield* connect : undefined)
        if (typeof connectionId === "string") return yield* connected.channel(client, connectionId)(receiver)
        knowsConnect = false
        return yield* stateless.channel(client, serverId, sessionId)(receiver)
      })

  const transportOf = (client: Client, sessionId: string, server: Acp.McpServer): ServerSpec["transport"] => {
    if ("command" in server)
      return { type: "stdio", command: server.command, args: server.args, env: byName(server.env) }
    if (server.type === "acp") return { type: "acp", channel: tunnelTo(client, server.serverId, sessionId) }
    return { type: server.type, url: server.url, headers: byName(server.headers), oauth: {} }
  }

  return {
    specOf: (client, sessionId, server) => ({
      name: server.name,
      source: "acp",
      path: "the editor",
      transport: transportOf(client, sessionId, server),
    }),
    onNotification: (notification) =>
      "connectionId" in notification ? connected.onNotification(notification) : stateless.onNotification(notification),
    onRequest: connected.onRequest,
  }
}
