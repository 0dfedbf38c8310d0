/** What a client can read of a session, besides its events. */

import { Effect } from "effect"
import type { Agent } from "../agent/agent.ts"
import { callsOf } from "../conversation/message.ts"
import * as Tokens from "../conversation/tokens.ts"
import { Ledger } from "../model/ledger.ts"
import { Models } from "../model/model.ts"
import type { Replay } from "../protocol/replay.ts"
import type { SessionInfo } from "../protocol/views.ts"
import type { StoreError } from "../thread/thread-store.ts"
import { viewOf } from "../tool/gate.ts"
import { Journal } from "./journal.ts"

/** The part of a session's description that comes from its settings, of which the core knows nothing. */
export type SettingsInfo = Pick<SessionInfo, "withheld" | "changedSinceTrust" | "statusLine" | "grants">

export const describe = (agent: Agent, settings: SettingsInfo): Effect.Effect<SessionInfo, never, Models | Ledger> =>
  Effect.gen(function* () {
    const models = yield* Models
    const ledger = yield* Ledger
    const controls = yield* agent.controls.get
    const commands = yield* agent.chain.commands
    const tools = yield* agent.toolbox.catalog
    const modelOrProblem = yield* Effect.match(models.get(controls.model), {
      onFailure: ({ message }) => ({ model: undefined, modelProblem: message }),
      onSuccess: ({ reply: _, ...model }) => ({ model, modelProblem: undefined }),
    })
    return {
      ...settings,
      ...modelOrProblem,
      controls,
      modelNames: yield* models.names,
      tools: tools.map(({ name }) => name),
      commands: commands.map(({ name, description, argumentHint, immediate }) => ({
        name,
        description,
        argumentHint,
        immediate,
      })),
      inventory: yield* agent.chain.inventory,
      spend: yield* ledger.spend,
      contextTokens: Tokens.inContext(yield* agent.thread.transcript),
    }
  })

export const replay = (agent: Agent): Effect.Effect<Replay, StoreError, Journal> =>
  Effect.gen(function* () {
    const [messages, snapshot] = yield* agent.thread.conversationWith((yield* Journal).snapshot)
    const tools = yield* agent.toolbox.catalog
    const calls = messages.flatMap((message) => (message.role === "assistant" ? callsOf(message) : []))
    return { messages, calls: calls.map((call) => viewOf(tools, call)), snapshot }
  })
