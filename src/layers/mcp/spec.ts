/** An MCP server, as the pool needs to know it. */
import { Context, Data, type Effect, type Scope } from "effect"
import type { Failure } from "../../core/protocol/sessions.ts"
import type { Plugin } from "../plugins/plugin.ts"

export class McpError extends Data.TaggedError("McpError")<{
  readonly message: string
  /** `expired`: the server no longer knows the session. `auth`: it wants a login. `unknown`: it has no such method. */
  readonly reason?: "expired" | "auth" | "timeout" | "unknown" | undefined
}> {}

/** The far end of a channel. `drop` says that it has gone, and why. */
export interface Receiver {
  readonly receive: (message: unknown) => void
  readonly drop: (why: string) => void
}

/** Any way to carry JSON-RPC messages. It gives the function that sends one, and closes with the scope. */
export type Channel<R = never> = (
  receiver: Receiver,
) => Effect.Effect<(message: Readonly<Record<string, unknown>>) => void, Failure, R | Scope.Scope>

export interface OAuthOptions {
  readonly clientId?: string | undefined
  readonly clientSecret?: string | undefined
  readonly clientMetadataUrl?: string | undefined
  readonly callbackPort?: number | undefined
  readonly scopes?: string | undefined
  readonly grant?: "authorization_code" | "client_credentials" | undefined
  readonly privateKey?: string | undefined
  readonly algorithm?: string | undefined
}

export interface Remote {
  readonly type: "http" | "sse"
  readonly url: string
  readonly headers: Readonly<Record<string, string>>
  readonly headersHelper?: string | undefined
  readonly oauth: OAuthOptions
}

export interface Stdio {
  readonly type: "stdio"
  readonly command: string
  readonly args: ReadonlyArray<string>
  readonly env: Readonly<Record<string, string>>
  /** An absolute path. The session's folder when absent. */
  readonly cwd?: string | undefined
}

export interface ServerSpec {
  readonly name: string
  readonly source: "user" | "plugin" | "project" | "local" | "flag" | "managed" | "agent" | "acp" | "sdk"
  /** The file or flag that declares it. */
  readonly path: string
  readonly transport: Stdio | Remote | { readonly type: "acp" | "sdk"; readonly channel: Channel }
  readonly timeoutMs?: number | undefined
  readonly alwaysLoad?: boolean | undefined
  /** Set if the first model call must wait for it. `tools` are the raw names to promote. */
  readonly system?: { readonly tools: ReadonlyArray<string>; readonly timeoutMs: number } | undefined
  /** The resources to subscribe to. */
  readonly subscriptions?: ReadonlyArray<string> | undefined
}

/** A file, setting or flag that declares servers. */
export interface Declared {
  readonly source: ServerSpec["source"]
  readonly path: string
  /** Gives the servers by name, with or without the `mcpServers` wrapper. */
  readonly read: Effect.Effect<unknown, Failure>
  /** Where its relative paths start, if not in the session's folder. */
  readonly folder?: string
  /** Absent if its servers need no approval. */
  readonly approves?: (name: string) => boolean
  readonly plugin?: Plugin
}

/** Servers that a front end adds to one session. Optional: ask with `Effect.serviceOption`. */
export class ClientServers extends Context.Tag("peri/ClientServers")<ClientServers, ReadonlyArray<ServerSpec>>() {}

/** The first revision of MCP without a handshake. */
export const STATELESS_REVISION = "2026-07-28"
/** JSON-RPC's error code for a method that the other side does not have. */
export const METHOD_NOT_FOUND = -32601
/** The error code with which a server refuses a revision. */
export const UNSUPPORTED_REVISION = -32022

export const MAX_MESSAGE_BYTES = 32 * 1024 * 1024
export const TOO_LARGE = "it sent a message larger than the limit of 32 MiB"
