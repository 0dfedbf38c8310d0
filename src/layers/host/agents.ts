/** Makes a session's agents, the main one and every sub-agent, from the same slots. */
import { Context, Effect, type Scope } from "effect"
import * as Agent from "../../core/agent/agent.ts"
import * as Chain from "../../core/chain/chain.ts"
import type { Failure } from "../../core/protocol/sessions.ts"
import { declaredSettings } from "./declared-settings.ts"
import type { HostServices, SessionServices } from "./services.ts"
import { Declarations } from "./slot.ts"
import { type Blueprint, switchedOn, withAdded } from "./slots.ts"

/** Builds each slot's `session` layer into the current scope, so that all of them outlive every agent. */
export const makeAgents = (
  blueprint: Blueprint,
): Effect.Effect<Agent.Agents["Type"], Failure, HostServices | SessionServices | Scope.Scope> =>
  Effect.gen(function* () {
    const all = yield* withAdded(blueprint)
    const slots = yield* switchedOn(all)
    const opened = yield* Effect.forEach(slots, ({ open, mainOnly }) =>
      Effect.map(open, (build) => ({ build, mainOnly })),
    )

    const makeAgent = (spec: Agent.AgentSpec) =>
      Effect.gen(function* () {
        const services = yield* Agent.services(spec)
        const own = opened.filter(({ mainOnly }) => spec.role.depth === 0 || !mainOnly)
        const chain = Chain.build(own.map(({ build }) => build))
        return yield* Effect.provide(Effect.flatMap(chain, Agent.make), services)
      })

    const agents: Agent.Agents["Type"] = {
      // The caller's own context lies on top, so that the new agent lives in the caller's scope and span.
      spawn: (spec) =>
        Effect.mapInputContext(makeAgent(spec), (caller: Context.Context<Scope.Scope>) =>
          Context.merge(shared, caller),
        ),
    }
    const shared = (yield* Effect.context<HostServices | SessionServices>()).pipe(
      Context.add(Declarations, { slots, settings: declaredSettings(all) }),
      Context.add(Agent.Agents, agents),
    )
    return agents
  })
