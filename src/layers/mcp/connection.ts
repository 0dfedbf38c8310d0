/** One connection to one server, from its opening until it is lost. The SDK's client is behind this. */

import { basename } from "node:path"
import { pathToFileURL } from "node:url"
import {
  Client,
  type RequestOptions,
  SseError,
  type SubscriptionFilter,
  specTypeSchemas,
  type Transport,
  type VersionNegotiationOptions,
} from "@modelcontextprotocol/client"
import { Deferred, Effect, Exit, Fiber, type Scope } from "effect"
import * as Schema from "effect/Schema"
import type { Failure } from "../../core/protocol/sessions.ts"
import { VERSION } from "../system/environment.ts"
import type { Processes } from "../system/processes/processes.ts"
import { type JsonObject, objectAt } from "../text/json.ts"
import { channelLink, type Link } from "./link.ts"
import { negotiate } from "./negotiate.ts"
import { remoteLink } from "./remote.ts"
import { errorOf, SILENT } from "./sdk-errors.ts"
import { McpError, type ServerSpec } from "./spec.ts"
import { stdioChannel } from "./stdio.ts"
import type { Surroundings } from "./surroundings.ts"
import type { Spawner } from "./task-owner.ts"

export interface CallOptions {
  /** Progress starts it anew. */
  readonly timeoutMs: number
  readonly onProgress?: ((line: string) => void) | undefined
  /** Of the tool that is called. It may name arguments that must also be sent as HTTP headers. */
  readonly inputSchema?: JsonObject | undefined
}

export interface Connection {
  readonly offers: { readonly tools?: unknown; readonly prompts?: unknown; readonly resources?: unknown }
  readonly identity: { readonly name: string; readonly version: string } | undefined
  readonly instructions: string | undefined
  /** The revision of MCP that it speaks. */
  readonly revision: string | undefined
  /** Interruption cancels the request at the server. */
  readonly request: (method: string, params: JsonObject, options: CallOptions) => Effect.Effect<JsonObject, McpError>
  /** Asks to be told when the resource changes, for as long as the connection lasts. */
  readonly subscribe: (uri: string) => Effect.Effect<void, McpError>
  /** Fails when the connection is lost. */
  readonly lost: Effect.Effect<never, McpError>
  readonly lose: (error: McpError) => void
}

/** What a server says unasked. */
export interface News {
  readonly listChanged: () => void
  readonly resourceUpdated: (uri: string) => void
}

const FormContent = Schema.Record({
  key: Schema.String,
  value: Schema.Union(Schema.String, Schema.Number, Schema.Boolean, Schema.mutable(Schema.Array(Schema.String))),
})

const LISTEN_AGAIN_AFTER = "1 second"
const ACKNOWLEDGEMENT_WAIT = "1 second"

const linkTo = (
  { name, transport }: ServerSpec,
  around: Surroundings,
  owner: Spawner,
  lose: (error: McpError) => void,
): Effect.Effect<Link, Failure, Scope.Scope | Processes> => {
  if ("channel" in transport) return channelLink(transport.channel, lose)
  if (transport.type === "stdio") return channelLink(stdioChannel(transport, around.cwd, around.variables), lose)
  return remoteLink(name, transport, around, owner, lose)
}

/** A client that answers the server's questions: for the workspace's folders, and for the user's input. */
const answeringClient = (
  server: string,
  around: Surroundings,
  owner: Spawner,
  versionNegotiation: VersionNegotiationOptions,
): Client => {
  const capabilities = { roots: {}, elicitation: { form: { applyDefaults: true }, url: {} } }
  const client = new Client({ name: "peri", version: VERSION }, { capabilities, versionNegotiation, logger: SILENT })
  client.setRequestHandler("roots/list", () => ({
    roots: around.roots.map((root) => ({ uri: pathToFileURL(root).href, name: basename(root) })),
  }))
  client.setRequestHandler("elicitation/create", async ({ params }, { mcpReq: { signal } }) => {
    const wanted = params.mode === "url" ? { url: params.url } : { schema: params.requestedSchema }
    const content = await owner.promise(around.elicit({ server, message: params.message, ...wanted }), signal)
    if (!content) return { action: "decline" }
    if (params.mode === "url") return { action: "accept" }
    return { action: "accept", content: Schema.decodeUnknownSync(FormContent)(content) }
  })
  return client
}

const send = (
  client: Client,
  method: string,
  params: JsonObject,
  { timeoutMs, onProgress, inputSchema }: CallOptions,
  signal: AbortSignal,
): Promise<JsonObject> => {
  const options: RequestOptions = { signal, timeout: timeoutMs, resetTimeoutOnProgress: true }
  if (onProgress)
    options.onprogress = ({ progress, total, message = "Progress" }) =>
      onProgress(total ? `${message} ${progress}/${total}\n` : `${message} ${progress}\n`)
  if (!inputSchema || client.getProtocolEra() !== "modern")
    return client.request({ method, params }, specTypeSchemas.Result, options)
  const name = String(params.name)
  const toolDefinition = { name, inputSchema: { ...inputSchema, type: "object" as const } }
  return client.callTool({ name, arguments: objectAt(params.arguments) }, { ...options, toolDefinition })
}

export const connect = (
  spec: ServerSpec,
  around: Surroundings,
  owner: Spawner,
  timeoutMs: number,
  news: News,
): Effect.Effect<Connection, McpError, Scope.Scope | Processes> =>
  Effect.gen(function* () {
    const scope = yield* Effect.scope
    const lost = yield* Deferred.make<never, McpError>()
    const lose = (error: McpError) => Deferred.unsafeDone(lost, Exit.fail(error))
    const attempt = <A>(step: (signal: AbortSignal) => Promise<A>) =>
      Effect.raceFirst(lost, Effect.tryPromise({ try: step, catch: errorOf }))

    const link = yield* Effect.mapError(linkTo(spec, around, owner, lose), ({ message }) => new McpError({ message }))
    let transport: Transport | undefined
    const newTransport = () => {
      transport = link.newTransport()
      return transport
    }
    yield* Effect.addFinalizer(() =>
      Effect.suspend(() => {
        lose(new McpError({ message: "the connection was closed" }))
        return Effect.zipRight(link.goodbye, Effect.ignore(Effect.tryPromise(async () => transport?.close())))
      }),
    )

    const newClient = (opening: VersionNegotiationOptions) => {
      const client = answeringClient(spec.name, around, owner, opening)
      client.fallbackNotificationHandler = async ({ method, params }) => {
        if (/(?:tools|prompts)\/list_changed$/.test(method)) news.listChanged()
        if (method.endsWith("resources/updated") && typeof params?.uri === "string") news.resourceUpdated(params.uri)
      }
      client.onerror = (cause) => {
        if (cause instanceof SseError || /Maximum reconnection attempts/.test(cause.message)) lose(errorOf(cause))
      }
      return client
    }
    const prefersDiscovery = spec.transport.type === "http"
    const client = yield* Effect.raceFirst(
      lost,
      negotiate({ link: { ...link, newTransport }, newClient, prefersDiscovery, timeoutMs }),
    )
    const offers = client.getServerCapabilities() ?? {}
    const request: Connection["request"] = (method, params, options) =>
      attempt((signal) => send(client, method, params, options, signal))

    /** From 2026-07-28 news comes only on a stream that the client opens. Proxies end idle ones, so it is kept open. */
    const listen = (filter: SubscriptionFilter, onGap: () => void) =>
      Effect.gen(function* () {
        const open = attempt(() => client.listen(filter, { timeout: timeoutMs }))
        let stream = yield* open
        const reopen = Effect.gen(function* () {
          yield* Effect.promise(() => stream.closed)
          yield* Effect.sleep(LISTEN_AGAIN_AFTER)
          stream = yield* open
          onGap()
        })
        yield* Effect.forever(reopen).pipe(Effect.mapError(lose), Effect.interruptible, Effect.forkIn(scope))
        return stream.honoredFilter
      })

    const isStateless = client.getProtocolEra() === "modern"
    if (isStateless && (offers.tools?.listChanged || offers.prompts?.listChanged)) {
      const lists = { toolsListChanged: true, promptsListChanged: true }
      const listening = yield* Effect.forkIn(Effect.interruptible(listen(lists, news.listChanged)), scope)
      // Before the lists are read, so that no change falls between. A server that cannot tell of changes still serves.
      yield* Effect.timeoutOption(Fiber.await(listening), ACKNOWLEDGEMENT_WAIT)
    }
    const subscribe = (uri: string) =>
      Effect.gen(function* () {
        if (!isStateless) return yield* Effect.asVoid(request("resources/subscribe", { uri }, { timeoutMs }))
        const { resourceSubscriptions = [] } = yield* listen({ resourceSubscriptions: [uri] }, () => {})
        if (resourceSubscriptions.length === 0)
          return yield* new McpError({ message: "it does not tell of changes to that resource" })
      })

    const revision = client.getNegotiatedProtocolVersion()
    const server = client.getServerVersion()
    const identity = server && { name: server.name, version: server.version }
    return { offers, instructions: client.getInstructions(), identity, revision, request, subscribe, lost, lose }
  })
