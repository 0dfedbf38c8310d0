/** What the host lends a session: its hook callbacks, and the MCP servers that run in its process. */
import { Context, Effect, FiberSet } from "effect"
import * as Schema from "effect/Schema"
import { type Callback, ClientHooks } from "../../../layers/claude/client-hooks.ts"
import { type Channel, ClientServers, type Receiver, type ServerSpec } from "../../../layers/mcp/spec.ts"
import { decodeIn } from "../../../layers/settings/setting.ts"
import { type JsonObject, objectAt } from "../../../layers/text/json.ts"
import { report } from "../../stdio.ts"
import type { Initialize } from "./initialize.ts"
import { isHostGone, type Link } from "./link.ts"

const INTERNAL_ERROR = -32603

const oneOf = (...words: ReadonlyArray<string>) => Schema.optional(Schema.NullOr(Schema.Literal(...words)))

/** Only what decides is checked: a guard whose verdict is misspelt has failed. */
const Verdicts = Schema.NullishOr(
  Schema.Struct({
    decision: oneOf("approve", "block"),
    hookSpecificOutput: Schema.optional(
      Schema.NullOr(Schema.Struct({ permissionDecision: oneOf("allow", "ask", "deny", "defer") })),
    ),
  }),
)

const callBack = (link: Link, callback_id: string, text: string) =>
  Effect.gen(function* () {
    const input = objectAt(JSON.parse(text))
    const output = yield* link.request({ subtype: "hook_callback", callback_id, input, tool_use_id: input.tool_use_id })
    yield* decodeIn("Its answer", [], Verdicts, output)
    return JSON.stringify(output ?? {})
  })

/** A host may ask to go on when its callback fails. That does not cover one which never answered. */
const callBackLeniently = (link: Link, id: string, text: string) =>
  Effect.catchIf(
    callBack(link, id, text),
    (failure) => !isHostGone(failure),
    ({ message }) => Effect.as(report(`peri: The hook ${id} failed: ${message}`), "{}"),
  )

const callbacksOf = (link: Link, { hooks = {} }: Initialize): ReadonlyArray<Callback> =>
  Object.entries(hooks).flatMap(([event, groups]) =>
    (groups ?? []).flatMap(({ matcher = "", hookCallbackIds, timeout, onFailure }) =>
      hookCallbackIds.map((name) => ({
        name,
        event,
        matcher,
        timeout,
        call: (input: string) => (onFailure === "continue" ? callBackLeniently : callBack)(link, name, input),
      })),
    ),
  )

const channelTo =
  (link: Link, server_name: string, receivers: Map<string, Receiver>): Channel =>
  (receiver) =>
    Effect.map(FiberSet.makeRuntime(), (fork) => {
      receivers.set(server_name, receiver)
      const exchange = (message: JsonObject) =>
        link.request({ subtype: "mcp_message", server_name, message }).pipe(
          Effect.match({
            onSuccess: (answer) => objectAt(answer).mcp_response,
            onFailure: (error) => ({
              jsonrpc: "2.0",
              id: message.id,
              error: { code: INTERNAL_ERROR, message: error.message },
            }),
          }),
          // The host answers notifications too, with a reply that is no server's.
          Effect.map((reply) => "method" in message && "id" in message && receiver.receive(reply)),
        )
      return (message) => void fork(exchange(message))
    })

export interface Lending {
  readonly services: Context.Context<never>
  /** Whether there are callbacks that the session has not taken. */
  readonly hasUnusedHooks: () => boolean
  /** Hands on what a server sent of its own accord. Says whether there is such a server. */
  readonly deliver: (server: string, message: unknown) => boolean
}

export const lend = (link: Link, given: Initialize, servers: ReadonlyArray<string>): Lending => {
  const callbacks = callbacksOf(link, given)
  const receivers = new Map<string, Receiver>()
  let areTaken = false
  const take = Effect.sync(() => {
    areTaken = true
    return callbacks
  })
  const specs = servers.map(
    (name): ServerSpec => ({
      name,
      source: "sdk",
      path: "the host",
      transport: { type: "sdk", channel: channelTo(link, name, receivers) },
      timeoutMs: given.sdkMcpServerConfigs?.[name]?.timeout,
      // A program's own tools are what it runs the agent for.
      alwaysLoad: true,
    }),
  )
  return {
    services: Context.make(ClientHooks, { take }).pipe(Context.add(ClientServers, specs)),
    hasUnusedHooks: () => callbacks.length > 0 && !areTaken,
    deliver: (server, message) => {
      receivers.get(server)?.receive(message)
      return servers.includes(server)
    },
  }
}
