/**
 * The present form of MCP over ACP. There is no connection: each MCP request is one `mcp/message` request to the
 * editor, and what the server says while it works on one comes back as `mcp/message` notifications.
 */
import { Effect, FiberMap } from "effect"
import * as Schema from "effect/Schema"
import { type Channel, STATELESS_REVISION, UNSUPPORTED_REVISION } from "../../layers/mcp/spec.ts"
import * as Setting from "../../layers/settings/setting.ts"
import { type JsonObject, objectAt } from "../../layers/text/json.ts"
import type { Client } from "./client.ts"

const SUBSCRIPTION_ID = "io.modelcontextprotocol/subscriptionId"

/** This form carries no revision that has a handshake, so the editor is not troubled with one. */
const NO_HANDSHAKE = {
  code: UNSUPPORTED_REVISION,
  message: "Unsupported protocol version",
  data: { supported: [STATELESS_REVISION] },
}

export const StatelessNotification = Schema.Struct({
  serverId: Schema.String,
  requestId: Schema.String,
  method: Schema.String,
  params: Schema.optional(Schema.NullOr(Setting.AnyObject)),
})
export type StatelessNotification = typeof StatelessNotification.Type

export interface StatelessTunnels {
  readonly channel: (client: Client, serverId: string, sessionId: string) => Channel
  readonly onNotification: (notification: StatelessNotification) => void
}

/** The server knows a request by its `requestId`, and the MCP client by the id that it gave it. */
const withOwnId = (params: JsonObject, requestId: string, id: unknown): JsonObject => {
  const meta = objectAt(params._meta)
  return {
    ...params,
    ...(params.requestId === requestId && { requestId: id }),
    ...(meta[SUBSCRIPTION_ID] === requestId && { _meta: { ...meta, [SUBSCRIPTION_ID]: id } }),
  }
}

export const makeStatelessTunnels = (): StatelessTunnels => {
  /** By `requestId`, which is unique across sessions, since several may share a server. */
  const active = new Map<string, (notification: StatelessNotification) => void>()
  let count = 0

  return {
    channel:
      (client, serverId, sessionId) =>
      ({ receive }) =>
        Effect.gen(function* () {
          const fork = yield* FiberMap.makeRuntime<never, unknown>()

          const ask = (id: unknown, method: string, params: unknown) =>
            Effect.gen(function* () {
              const requestId = `mcp-${++count}`
              active.set(requestId, (notification) => {
                if (notification.serverId !== serverId) return
                const params = withOwnId(notification.params ?? {}, requestId, id)
                receive({ jsonrpc: "2.0", method: notification.method, params })
              })
              yield* Effect.addFinalizer(() => Effect.sync(() => active.delete(requestId)))
              const { result, error } = yield* client
                .requestCustom("mcp/message", { serverId, requestId, method, params, sessionId })
                .pipe(
                  Effect.catchAll(({ code, message, data }) => Effect.succeed({ error: { code, message, data } })),
                  Effect.map(objectAt),
                )
              receive(error ? { jsonrpc: "2.0", id, error } : { jsonrpc: "2.0", id, result: result ?? {} })
            }).pipe(Effect.scoped)

          return ({ id, method, params }) => {
            if (method === "initialize") receive({ jsonrpc: "2.0", id, error: NO_HANDSHAKE })
            // Taking the request's place interrupts it, which cancels the outer request.
            else if (method === "notifications/cancelled") fork(objectAt(params).requestId, Effect.void)
            else if (id !== undefined && typeof method === "string") fork(id, ask(id, method, params))
          }
        }),

    onNotification: (notification) => active.get(notification.requestId)?.(notification),
  }
}
