/**
 * The earlier form of MCP over ACP. `mcp/connect` opens a connection, `mcp/message` carries requests and notifications
 * on it both ways, and `mcp/disconnect` ends it.
 */
import * as Acp from "@agentclientprotocol/sdk/unstable"
import { Deferred, Effect, Exit, FiberMap } from "effect"
import * as Schema from "effect/Schema"
import type { Channel, Receiver } from "../../layers/mcp/spec.ts"
import * as Setting from "../../layers/settings/setting.ts"
import { objectAt } from "../../layers/text/json.ts"
import type { Client } from "./client.ts"

const DISCONNECT_DEADLINE = "1 second"
const UNKNOWN_CONNECTION = -32001
const UNAVAILABLE = -32002

export const ConnectedMessage = Schema.Struct({
  connectionId: Schema.String,
  method: Schema.String,
  params: Schema.optional(Schema.NullOr(Setting.AnyObject)),
})
export type ConnectedMessage = typeof ConnectedMessage.Type

export interface ConnectedTunnels {
  readonly channel: (client: Client, connectionId: string) => Channel
  readonly onNotification: (message: ConnectedMessage) => void
  readonly onRequest: (message: ConnectedMessage) => Effect.Effect<unknown, Acp.RequestError>
}

type Answer = Deferred.Deferred<unknown, Acp.RequestError>

interface Tunnel {
  readonly receiver: Receiver
  /** The server's requests that Peri has yet to answer, by id. */
  readonly asked: Map<unknown, Answer>
}

const inner = ({ method, params }: ConnectedMessage) => ({ jsonrpc: "2.0", method, ...(params && { params }) })

const settle = (answer: Answer, result: unknown, error: unknown) => {
  const { code, message, data } = objectAt(error)
  const exit = error ? Exit.fail(new Acp.RequestError(Number(code), String(message), data)) : Exit.succeed(result)
  Deferred.unsafeDone(answer, exit)
}

export const makeConnectedTunnels = (): ConnectedTunnels => {
  const open = new Map<string, Tunnel>()
  let count = 0

  const disconnect = (client: Client, connectionId: string, { asked }: Tunnel) =>
    Effect.gen(function* () {
      open.delete(connectionId)
      for (const answer of asked.values())
        settle(answer, undefined, { code: UNAVAILABLE, message: "The connection was closed." })
      yield* client
        .requestCustom("mcp/disconnect", { connectionId })
        .pipe(Effect.interruptible, Effect.timeout(DISCONNECT_DEADLINE), Effect.ignore)
    })

  return {
    channel: (client, connectionId) => (receiver) =>
      Effect.gen(function* () {
        const tunnel: Tunnel = { receiver, asked: new Map() }
        yield* Effect.acquireRelease(
          Effect.sync(() => open.set(connectionId, tunnel)),
          () => disconnect(client, connectionId, tunnel),
        )
        const fork = yield* FiberMap.makeRuntime<never, unknown>()
        return ({ id, method, params, result, error }) => {
          if (typeof method !== "string") {
            const answer = tunnel.asked.get(id)
            return answer && settle(answer, result, error)
          }
          const message = { connectionId, method, params }
          // Inner ids do not cross the tunnel, so a cancellation is that of the outer request.
          if (method === "notifications/cancelled") return void fork(objectAt(params).requestId, Effect.void)
          if (id === undefined) return void fork(`notice ${++count}`, client.notify("mcp/message", message))
          fork(
            id,
            Effect.match(client.requestCustom("mcp/message", message), {
              onSuccess: (result) => receiver.receive({ jsonrpc: "2.0", id, result: result ?? {} }),
              onFailure: ({ code, message, data }) =>
                receiver.receive({ jsonrpc: "2.0", id, error: { code, message, data } }),
            }),
          )
        }
      }),

    onNotification: (message) => open.get(message.connectionId)?.receiver.receive(inner(message)),

    onRequest: (message) =>
      Effect.gen(function* () {
        const tunnel = open.get(message.connectionId)
        if (!tunnel)
          return yield* Effect.fail(
            new Acp.RequestError(UNKNOWN_CONNECTION, `There is no connection ${message.connectionId}.`),
          )
        const id = `acp-${++count}`
        const answer: Answer = yield* Deferred.make<unknown, Acp.RequestError>()
        tunnel.asked.set(id, answer)
        tunnel.receiver.receive({ ...inner(message), id })
        return yield* Effect.ensuring(
          answer,
          Effect.sync(() => tunnel.asked.delete(id)),
        )
      }),
  }
}
