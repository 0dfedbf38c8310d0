/** One server over time: it connects, is lost, and connects again. */
import { setImmediate } from "node:timers/promises"
import { Clock, Effect, ExecutionStrategy, Exit, Queue, Scope } from "effect"
import type { Failure } from "../../core/protocol/sessions.ts"
import type { Processes } from "../system/processes/processes.ts"
import { type JsonObject } from "../text/json.ts"
import type { Connection, News } from "./connection.ts"
import { fetchOn } from "./fetch.ts"
import { listAll, listTools, NOTHING, RemotePrompt, type RemoteTool } from "./listing.ts"
import { McpError, type ServerSpec } from "./spec.ts"
import { type Surroundings } from "./surroundings.ts"
import type { Spawner } from "./task-owner.ts"

export interface ServerState {
  readonly status: "pending" | "connected" | "failed" | "needs-auth"
  readonly problem?: string | undefined
  /** They outlive a lost connection, so that a call can wait for the next. */
  readonly tools: ReadonlyArray<RemoteTool>
  readonly prompts: ReadonlyArray<RemotePrompt>
  readonly hasResources: boolean
  readonly instructions?: string | undefined
  readonly identity?: Connection["identity"]
  /** The revision of MCP that it speaks. */
  readonly revision?: string | undefined
}

export interface Listener {
  readonly changed: (name: string, state: ServerState) => Effect.Effect<void>
  readonly resourceUpdated: (name: string, uri: string) => Effect.Effect<void>
}

export interface Server {
  readonly spec: ServerSpec
  readonly state: () => ServerState
  /** Waits while it is connecting, or its lists are being read again after a change. */
  readonly settled: Effect.Effect<void>
  /** Waits for a connection. A server that has failed gets one more try. */
  readonly ready: Effect.Effect<unknown, McpError>
  readonly request: (
    method: string,
    params: JsonObject,
    onProgress?: (line: string) => void,
  ) => Effect.Effect<JsonObject, McpError>
  readonly subscribe: (uri: string) => Effect.Effect<void, McpError>
  readonly reconnect: Effect.Effect<void, McpError>
  readonly login: (show: (url: string) => Effect.Effect<void, Failure>) => Effect.Effect<void, Failure>
}

const BACK_OFF_MS = [250, 1000, 2000, 4000, 8000]
/** A connection that lasted this long earns a fresh round of retries. */
const STABLE_MS = 30_000
/** However often a server announces changes, they cost only so much work, and so much of the model's attention. */
const BETWEEN_LISTINGS = "100 millis"
const BETWEEN_UPDATES = "1 second"
const MAX_UPDATES_AT_ONCE = 20

export interface SupervisedServer {
  readonly server: Server
  /** Connects, and connects again, for ever. It is for the task owner to run. */
  readonly supervise: Effect.Effect<void, never, Processes>
  /** Refuses all further calls. */
  readonly end: Effect.Effect<void>
}

/** Loading the SDK takes a third as long as a whole start, so whatever is ready goes first, such as the first request. */
const loadClient = Effect.promise(() => setImmediate().then(() => import("./connection.ts")))

/** Connections live in `scope`, and so outlast `supervise` until that closes. */
export const makeServer = (
  spec: ServerSpec,
  around: Surroundings,
  listener: Listener,
  owner: Spawner,
  scope: Scope.Scope,
): Effect.Effect<SupervisedServer> =>
  Effect.gen(function* () {
    const startupMs = spec.system?.timeoutMs ?? (Number(around.variables.MCP_TIMEOUT) || 30_000)
    const timeoutMs = spec.timeoutMs ?? (Number(around.variables.MCP_TOOL_TIMEOUT) || 600_000)
    const settled = yield* Effect.makeLatch()
    const listed = yield* Effect.makeLatch(true)
    const retry = yield* Queue.dropping<void>(1)
    const stale = yield* Queue.dropping<void>(1)
    const hasUpdates = yield* Queue.dropping<void>(1)
    const subscriptions = new Set(spec.subscriptions)
    let state: ServerState = { status: "pending", tools: [], prompts: [], hasResources: false }
    let live: Connection | undefined
    let isOver = false

    const named = ({ message, reason }: McpError) =>
      new McpError({ reason, message: `The MCP server ${spec.name}: ${message.replace(/\.$/, "")}.` })
    const become = (change: Partial<ServerState>) =>
      Effect.suspend(() => {
        state = { ...state, ...change }
        return Effect.zipRight(
          listener.changed(spec.name, state),
          state.status === "pending" ? settled.close : settled.open,
        )
      })

    const discover = ({ offers, request }: Connection) =>
      Effect.gen(function* () {
        const ask = (method: string, params: JsonObject) => request(method, params, { timeoutMs: startupMs })
        const tools = offers.tools || spec.system ? yield* listTools(ask) : NOTHING
        const prompts = offers.prompts
          ? yield* Effect.orElseSucceed(listAll(ask, "prompts", RemotePrompt), () => NOTHING)
          : NOTHING
        const problem =
          tools.malformed > 0 ? `${tools.malformed} of its tools are malformed, and were left out` : undefined
        return { tools: tools.items, prompts: prompts.items, hasResources: Boolean(offers.resources), problem }
      })

    const updated = new Set<string>()
    const news: News = {
      listChanged: () => {
        if (live) listed.unsafeClose()
        stale.unsafeOffer()
      },
      resourceUpdated: (uri) => {
        if (updated.size < MAX_UPDATES_AT_ONCE) updated.add(uri)
        hasUpdates.unsafeOffer()
      },
    }
    const tellOfUpdates = Effect.gen(function* () {
      yield* hasUpdates.take
      const uris = [...updated]
      updated.clear()
      for (const uri of uris) yield* listener.resourceUpdated(spec.name, uri)
      yield* Effect.sleep(BETWEEN_UPDATES)
    })
    const refreshLists = (connection: Connection) =>
      Effect.gen(function* () {
        yield* stale.take
        yield* Effect.ignore(Effect.flatMap(discover(connection), become))
        yield* listed.open
        yield* Effect.sleep(BETWEEN_LISTINGS)
      })

    /** Ends only by failing. */
    const serve = (own: Scope.Scope) =>
      Effect.gen(function* () {
        const { connect } = yield* loadClient
        const [connection, offered] = yield* connect(spec, around, owner, startupMs, news).pipe(
          Scope.extend(own),
          Effect.flatMap((connection) => Effect.zip(Effect.succeed(connection), discover(connection))),
          Effect.timeoutFail({
            duration: startupMs,
            onTimeout: () => new McpError({ reason: "timeout", message: `it was not ready within ${startupMs} ms` }),
          }),
        )
        for (const uri of subscriptions) owner.fork(Effect.ignore(connection.subscribe(uri)))
        live = connection
        const { instructions, identity, revision } = connection
        yield* become({ ...offered, status: "connected", instructions, identity, revision })
        const followNews = Effect.raceFirst(Effect.forever(refreshLists(connection)), Effect.forever(tellOfUpdates))
        return yield* Effect.raceFirst(connection.lost, followNews)
      })

    const supervise = Effect.gen(function* () {
      for (let failures = 0; ; failures++) {
        const own = yield* Scope.fork(scope, ExecutionStrategy.sequential)
        const began = yield* Clock.currentTimeMillis
        const { message: problem, reason } = yield* Effect.flip(serve(own))
        const wasLive = live !== undefined
        live = undefined
        yield* listed.open
        if (wasLive && (reason === "expired" || (yield* Clock.currentTimeMillis) - began > STABLE_MS)) failures = 0
        // A program that does not even start would fail the same way again.
        const isWorthIt =
          reason !== "auth" &&
          (wasLive || failures > 0 || spec.transport.type === "http" || spec.transport.type === "sse")
        const pause = isWorthIt ? BACK_OFF_MS[failures] : undefined
        yield* Queue.poll(retry)
        const isComingBack = wasLive && pause !== undefined
        const status = isComingBack ? "pending" : "failed"
        yield* become({ problem, status: reason === "auth" ? "needs-auth" : status })
        yield* Effect.uninterruptible(Scope.close(own, Exit.void))
        yield* pause === undefined ? retry.take : Effect.race(retry.take, Effect.sleep(pause))
        if (pause === undefined) failures = -1
        if (state.status !== "pending") yield* become({ status: "pending" })
      }
    })

    const end = Effect.suspend(() => {
      isOver = true
      live = undefined
      state = { ...state, status: "failed", problem: "it is shutting down" }
      return Effect.zipRight(listed.open, settled.open)
    })

    const again = Effect.suspend(() =>
      isOver ? Effect.void : Effect.zipRight(become({ status: "pending" }), retry.offer()),
    )
    const current = Effect.zipRight(
      settled.await,
      Effect.suspend(() =>
        live
          ? Effect.succeed(live)
          : new McpError({
              message: state.problem ?? "it is not connected",
              reason: state.status === "needs-auth" ? "auth" : undefined,
            }),
      ),
    )
    const connected = Effect.suspend(() =>
      live || state.status === "pending" ? current : Effect.zipRight(again, current),
    )
    const renew = (connection: Connection | undefined) =>
      Effect.suspend(() => {
        if (live !== connection) return Effect.void
        return Effect.map(again, () =>
          connection?.lose(new McpError({ reason: "expired", message: "it is connecting again" })),
        )
      })

    const whenConnected = <A>(send: (connection: Connection) => Effect.Effect<A, McpError>) => {
      const once = Effect.flatMap(
        Effect.timeoutFail(connected, {
          duration: timeoutMs,
          onTimeout: () => new McpError({ message: "it is still connecting" }),
        }),
        (connection) =>
          Effect.tapError(send(connection), ({ reason }) => (reason === "expired" ? renew(connection) : Effect.void)),
      )
      // A server that has forgotten the session has not run the request, so sending it again is safe.
      return Effect.mapError(Effect.retry(once, { times: 1, while: ({ reason }) => reason === "expired" }), named)
    }
    const request: Server["request"] = (method, params, onProgress) =>
      whenConnected((connection) => {
        const tool = method === "tools/call" ? state.tools.find(({ name }) => name === params.name) : undefined
        return connection.request(method, params, { timeoutMs, onProgress, inputSchema: tool?.inputSchema })
      })
    const subscribe = (uri: string) =>
      whenConnected((connection) =>
        Effect.gen(function* () {
          if (subscriptions.has(uri)) return
          yield* connection.subscribe(uri)
          subscriptions.add(uri)
        }),
      )
    const reconnect = Effect.suspend(() =>
      Effect.zipRight(
        Effect.zipRight(
          settled.await,
          Effect.suspend(() => renew(live)),
        ),
        current,
      ),
    ).pipe(Effect.asVoid, Effect.mapError(named))

    const server: Server = {
      spec,
      state: () => state,
      settled: Effect.zipRight(settled.await, listed.await),
      ready: Effect.mapError(connected, named),
      request,
      subscribe,
      reconnect,
      login: (show) =>
        Effect.gen(function* () {
          const { transport } = spec
          if (transport.type !== "http" && transport.type !== "sse")
            return yield* named(new McpError({ message: "it is not remote, and has no login" }))
          // The attempt to connect records what the server asks for.
          yield* settled.await
          const { makeOAuth } = yield* Effect.promise(() => import("./oauth.ts"))
          yield* owner
            .run(makeOAuth(spec.name, transport, around, fetchOn(around.http)).login(show))
            .pipe(Effect.mapError(({ message }) => named(new McpError({ message }))))
          yield* reconnect
        }),
    }
    return { server, supervise, end }
  })
