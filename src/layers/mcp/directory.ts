/** A session's MCP servers, as the features other than their own see them. */
import { Context, Effect, type Scope } from "effect"
import type { Server } from "./server.ts"
import type { Declared } from "./spec.ts"

export class ServerDirectory extends Context.Tag("peri/ServerDirectory")<
  ServerDirectory,
  {
    /** Among those that all the agents share. */
    readonly find: (name: string) => Server | undefined
    /** For the feature that connects to servers: it is the source of `find`. */
    readonly provide: (servers: ReadonlyArray<Server>) => Effect.Effect<void>
    /** Gives one agent servers of its own, if it is made before the scope closes. */
    readonly declareFor: (agentId: string, declared: Declared) => Effect.Effect<void, never, Scope.Scope>
    readonly declaredFor: (agentId: string) => Declared | undefined
  }
>() {}

export const make: Effect.Effect<ServerDirectory["Type"]> = Effect.sync(() => {
  const ofAgents = new Map<string, Declared>()
  let shared: ReadonlyArray<Server> = []
  return {
    find: (name) => shared.find(({ spec }) => spec.name === name),
    provide: (servers) =>
      Effect.sync(() => {
        shared = servers
      }),
    declareFor: (agentId, declared) =>
      Effect.acquireRelease(
        Effect.sync(() => void ofAgents.set(agentId, declared)),
        () => Effect.sync(() => ofAgents.delete(agentId)),
      ),
    declaredFor: (agentId) => ofAgents.get(agentId),
  }
})
