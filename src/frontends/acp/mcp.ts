/** The MCP servers that a client declares, among them those that it serves itself over this connection. */

import * as Acp from "@agentclientprotocol/sdk/unstable"
import { Deferred, Effect, Exit, FiberMap, Option } from "effect"
import * as Schema from "effect/Schema"
import { type Channel, McpError, type Receiver, type ServerSpec } from "../../layers/mcp/spec.ts"
import { objectAt } from "../../layers/settings/edit.ts"
import * as Setting from "../../layers/settings/setting.ts"
import type { Client } from "./client.ts"

const DISCONNECT_DEADLINE = "1 second"
const UNKNOWN_CONNECTION = -32001
const UNAVAILABLE = -32002

const Envelope = Schema.Struct({
  connectionId: Schema.String,
  method: Schema.String,
  params: Schema.optional(Schema.NullOr(Setting.AnyObject)),
})
type Envelope = typeof Envelope.Type

export const parseEnvelope = (params: unknown): Envelope =>
  Option.getOrThrowWith(Schema.decodeUnknownOption(Envelope)(params), () =>
    Acp.RequestError.invalidParams(undefined, "mcp/message takes connectionId and method"),
  )

export const makeTunnels = () => {
  const open = new Map<
    string,
    { readonly receiver: Receiver; readonly asked: Map<unknown, Deferred.Deferred<unknown, Acp.RequestError>> }
  >()
  let count = 0

  const channelTo =
    (client: Client, serverId: string): Channel =>
    (receiver) =>
      Effect.gen(function* () {
        const { connectionId } = objectAt(yield* client.requestCustom("mcp/connect", { serverId }))
        if (typeof connectionId !== "string")
          return yield* new McpError({ message: "mcp/connect gave no connectionId" })
        const asked = new Map<unknown, Deferred.Deferred<unknown, Acp.RequestError>>()
        yield* Effect.acquireRelease(
          Effect.sync(() => open.set(connectionId, { receiver, asked })),
          () =>
            Effect.suspend(() => {
              open.delete(connectionId)
              for (const answer of asked.values())
                Deferred.unsafeDone(answer, Exit.fail(new Acp.RequestError(UNAVAILABLE, "The connection was closed.")))
              return Effect.ignore(
                Effect.timeout(
                  Effect.interruptible(client.requestCustom("mcp/disconnect", { connectionId })),
                  DISCONNECT_DEADLINE,
                ),
              )
            }),
        )

        const requests = yield* FiberMap.make<unknown>()
        const fork = yield* FiberMap.runtime(requests)()
        return ({ id, method, params, result, error }) => {
          if (typeof method !== "string") {
            const { code, message, data } = objectAt(error)
            const answer = asked.get(id)
            return (
              answer &&
              Deferred.unsafeDone(
                answer,
                error ? Exit.fail(new Acp.RequestError(Number(code), String(message), data)) : Exit.succeed(result),
              )
            )
          }
          const envelope = { connectionId, method, params }
          // Inner ids do not cross the tunnel, so a cancellation is that of the outer request.
          if (method === "notifications/cancelled") return void fork(objectAt(params).requestId, Effect.void)
          if (id === undefined) return void fork(`notice ${++count}`, client.notify("mcp/message", envelope))
          fork(
            id,
            Effect.match(client.requestCustom("mcp/message", envelope), {
              onSuccess: (result) => receiver.receive({ jsonrpc: "2.0", id, result: result ?? {} }),
              onFailure: ({ code, message, data }) =>
                receiver.receive({ jsonrpc: "2.0", id, error: { code, message, data } }),
            }),
          )
        }
      })

  const inner = ({ method, params }: Envelope) => ({ jsonrpc: "2.0", method, ...(params && { params }) })
  const byName = (pairs: ReadonlyArray<{ readonly name: string; readonly value: string }>) =>
    Object.fromEntries(pairs.map(({ name, value }) => [name, value]))

  return {
    specOf: (client: Client, server: Acp.McpServer): ServerSpec => ({
      name: server.name,
      source: "acp",
      path: "the editor",
      transport:
        "command" in server
          ? { type: "stdio", command: server.command, args: server.args, env: byName(server.env) }
          : server.type === "acp"
            ? { type: "acp", channel: channelTo(client, server.serverId) }
            : { type: server.type, url: server.url, headers: byName(server.headers), oauth: {} },
    }),
    onNotification: (envelope: Envelope) => open.get(envelope.connectionId)?.receiver.receive(inner(envelope)),
    onRequest: (envelope: Envelope): Effect.Effect<unknown, Acp.RequestError> =>
      Effect.flatMap(Deferred.make<unknown, Acp.RequestError>(), (answer) => {
        const tunnel = open.get(envelope.connectionId)
        if (!tunnel)
          return Effect.fail(
            new Acp.RequestError(UNKNOWN_CONNECTION, `There is no connection ${envelope.connectionId}.`),
          )
        const id = `acp-${++count}`
        tunnel.asked.set(id, answer)
        tunnel.receiver.receive({ ...inner(envelope), id })
        return Effect.ensuring(
          answer,
          Effect.sync(() => tunnel.asked.delete(id)),
        )
      }),
  }
}
