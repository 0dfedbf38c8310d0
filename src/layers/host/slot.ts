/** A slot is a feature's place in the chain: its name, and what it builds for each of its lifetimes. */
import { Context, Effect, Layer, type Scope } from "effect"
import type { AgentServices, Agents } from "../../core/agent/agent.ts"
import { hooksOf } from "../../core/chain/chain.ts"
import type { Hooks, Middleware } from "../../core/chain/middleware.ts"
import type { Failure } from "../../core/protocol/sessions.ts"
import type { Setting } from "../settings/setting.ts"
import type { HostServices, SessionServices } from "./services.ts"

interface Declaration {
  /** Settings switch the slot off by this name. */
  readonly name: string
  /** The keys that it reads. `peri schema` lists them, and `peri doctor` reports keys that nobody declares. */
  readonly settings?: ReadonlyArray<Setting<unknown>> | undefined
  /** While managed settings give this key, only they can switch the slot off. */
  readonly enforces?: Setting<unknown> | undefined
  /** Sub-agents do without it. */
  readonly mainOnly?: boolean | undefined
  /** The tools of other slots that it calls. `peri doctor` reports those that are absent. */
  readonly calls?: ReadonlyArray<string> | undefined
}

/** What a session's features have declared, for the one that reports on them. */
export class Declarations extends Context.Tag("peri/Declarations")<
  Declarations,
  {
    /** Those that are switched on. */
    readonly slots: ReadonlyArray<Declaration>
    /** Every key that Peri knows, those of slots that are switched off too. */
    readonly settings: ReadonlyArray<Setting<unknown>>
  }
>() {}

/** What a slot's `layer` may use. */
export type MiddlewareServices = HostServices | SessionServices | AgentServices | Agents | Declarations

export type MiddlewareLayer<Own = never> = Layer.Layer<Middleware, Failure, MiddlewareServices | Own>

/** `layer` is built once for each agent. */
export interface PlainDefinition extends Declaration {
  readonly session?: undefined
  readonly layer: MiddlewareLayer
}

/** `Own` is the service that the slot's `session` layer gives to its `layer`, and to nobody else. */
export interface SessionDefinition<Own> extends Declaration {
  /** Built once for each session, in blueprint order, before any agent exists. */
  readonly session: Layer.Layer<Own, Failure, HostServices | SessionServices>
  readonly layer: MiddlewareLayer<NoInfer<Own>>
}

export type Definition<Own = never> = PlainDefinition | SessionDefinition<Own>

type BuildMiddleware = Effect.Effect<Partial<Hooks>, Failure, MiddlewareServices | Scope.Scope>

/** A definition with its `Own` out of sight, so that slots of all kinds fit in one list. */
export interface Slot extends Declaration {
  /** Builds what lasts as long as the session, and gives what to build for each agent. */
  readonly open: Effect.Effect<BuildMiddleware, Failure, HostServices | SessionServices | Scope.Scope>
}

export const make = <Own = never>(definition: Definition<Own>): Slot => {
  const { name, settings, enforces, mainOnly, calls } = definition
  const declaration = { name, settings, enforces, mainOnly, calls }
  if (definition.session === undefined) return { ...declaration, open: Effect.succeed(hooksOf(definition.layer)) }
  const { session, layer } = definition
  // Fresh, since another slot may build the same layer on a service of its own.
  const forAgents = (own: Context.Context<Own>): BuildMiddleware => Effect.provide(hooksOf(Layer.fresh(layer)), own)
  return { ...declaration, open: Effect.map(Layer.build(session), forAgents) }
}
