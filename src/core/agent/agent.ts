/** An agent: a role, a thread and a chain. The main agent and every sub-agent are made here, in the same way. */

import { Array, Context, Deferred, Effect, type Scope } from "effect"
import { Chain, compose } from "../chain/chain.ts"
import type { Hooks, PromptSection } from "../chain/middleware.ts"
import type { UserMessage } from "../conversation/message.ts"
import * as Inference from "../model/inference.ts"
import type { Ledger } from "../model/ledger.ts"
import type { Models } from "../model/model.ts"
import type { Outcome } from "../protocol/outcome.ts"
import type { Failure } from "../protocol/sessions.ts"
import type { ControlValues } from "../protocol/views.ts"
import * as Broker from "../session/broker.ts"
import type { Journal } from "../session/journal.ts"
import * as Stack from "../session/stack.ts"
import * as Thread from "../thread/thread.ts"
import type { StoreError, ThreadStore } from "../thread/thread-store.ts"
import type { OutputLimiter } from "../tool/output-limiter.ts"
import * as Toolbox from "../tool/toolbox.ts"
import * as Controls from "./controls.ts"
import * as Events from "./events.ts"
import * as Inbox from "./inbox.ts"
import type { LoopServices } from "./loop.ts"
import { Role } from "./role.ts"
import { runTurn } from "./turn.ts"

export interface AgentSpec {
  readonly role: Role["Type"]
  readonly thread: Thread.ThreadSource
  readonly controls: Effect.Effect<ControlValues>
}

export interface Agent {
  readonly role: Role["Type"]
  readonly chain: Hooks
  readonly thread: Thread.Thread["Type"]
  readonly inbox: Inbox.Inbox["Type"]
  readonly controls: Controls.Controls["Type"]
  readonly events: Events.SessionEvents["Type"]
  readonly toolbox: Toolbox.Toolbox["Type"]
  /** Runs one turn. The caller sees to it that there is only one at a time. `settle` gives its receipts. */
  readonly runTurn: (
    inputs: ReadonlyArray<UserMessage>,
    settle?: Effect.Effect<ReadonlyArray<string>>,
  ) => Effect.Effect<Outcome>
}

/** Makes more agents in the current session, from the same blueprint. Each lives as long as its scope. */
export class Agents extends Context.Tag("peri/Agents")<
  Agents,
  { readonly spawn: (spec: AgentSpec) => Effect.Effect<Agent, Failure, Scope.Scope> }
>() {}

/** The services that each agent has its own copy of. */
export type AgentServices =
  | Role
  | Thread.Thread
  | Inbox.Inbox
  | Events.SessionEvents
  | Broker.Broker
  | Toolbox.Toolbox
  | Inference.Inference
  | Controls.Controls

/** What they are made from, which all the agents of a session share. */
export type SharedServices = Journal | Broker.Questions | Models | Ledger | OutputLimiter | ThreadStore

export const services = ({
  role,
  thread,
  controls,
}: AgentSpec): Effect.Effect<
  Context.Context<AgentServices | Toolbox.PendingChain>,
  StoreError,
  SharedServices | Scope.Scope
> =>
  Stack.start.pipe(
    Stack.add(Role, Effect.succeed(role)),
    Stack.add(Events.SessionEvents, Events.make({ agentId: role.agentId, parent: role.parent })),
    Stack.add(Inbox.Inbox, Inbox.make),
    Stack.add(Toolbox.PendingChain, Deferred.make<Hooks>()),
    Stack.add(Toolbox.Toolbox, Toolbox.make),
    Stack.add(Broker.Broker, Broker.make),
    Stack.add(Inference.Inference, Inference.make),
    Stack.add(Controls.Controls, Controls.make(controls)),
    Stack.add(Thread.Thread, Thread.make(thread)),
  )

const zone = (sections: ReadonlyArray<PromptSection>, name: PromptSection["zone"]) =>
  sections.flatMap(({ zone, text }) => (zone === name && text.trim() ? [text.trim()] : [])).join("\n\n")

/** Sections that replace others lead their zone. */
const withoutReplaced = (sections: ReadonlyArray<PromptSection>) => {
  const [others, replacing] = Array.partition(sections, ({ replaces }) => replaces !== undefined)
  return [...replacing, ...others].filter(({ name }) => !replacing.some(({ replaces }) => replaces === name))
}

/** Completes an agent, given its services and its built chain. A new thread's system prompt is frozen here. */
export const make = (
  hooks: Hooks,
): Effect.Effect<Agent, Failure, AgentServices | Toolbox.PendingChain | Exclude<LoopServices, Chain>> =>
  Effect.gen(function* () {
    const role = yield* Role
    const thread = yield* Thread.Thread
    const chain = role.hidesTool ? compose([hooks, { hidesTool: role.hidesTool }]) : hooks
    yield* Deferred.succeed(yield* Toolbox.PendingChain, chain)

    if ((yield* thread.transcript).system === undefined) {
      const sections = withoutReplaced(yield* chain.promptContribution)
      const system = { static: zone(sections, "static"), session: zone(sections, "session") }
      yield* thread.stage([{ type: "system", system }])
    }

    const services = yield* Effect.context<Exclude<LoopServices, Chain>>()
    const context = Context.add(services, Chain, chain)
    return {
      role,
      chain,
      thread,
      inbox: yield* Inbox.Inbox,
      controls: yield* Controls.Controls,
      events: yield* Events.SessionEvents,
      toolbox: yield* Toolbox.Toolbox,
      runTurn: (inputs, settle = Effect.succeed([])) => Effect.provide(runTurn(inputs, settle), context),
    } satisfies Agent
  })
