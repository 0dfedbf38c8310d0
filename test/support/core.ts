/** A session made of the core alone: given slots, a model that is a function, and a store in memory. */

import { Context, Effect, Layer, Queue } from "effect"
import * as Agent from "../../src/core/agent/agent.ts"
import * as Chain from "../../src/core/chain/chain.ts"
import { Middleware } from "../../src/core/chain/middleware.ts"
import { text } from "../../src/core/conversation/message.ts"
import * as Ledger from "../../src/core/model/ledger.ts"
import { Models } from "../../src/core/model/model.ts"
import { Command, eventQueue, send } from "../../src/core/protocol/client.ts"
import * as Actor from "../../src/core/session/actor.ts"
import * as Broker from "../../src/core/session/broker.ts"
import * as Journal from "../../src/core/session/journal.ts"
import { ThreadSource } from "../../src/core/thread/thread.ts"
import { ThreadStore } from "../../src/core/thread/thread-store.ts"
import { OutputLimiter } from "../../src/core/tool/output-limiter.ts"
import { switchedOn } from "../../src/layers/host/slots.ts"
import { Settings } from "../../src/layers/settings/settings.ts"
import * as Ephemeral from "../../src/layers/stores/ephemeral.ts"

export const slot = (name, hooks) => ({ name, layer: Layer.succeed(Middleware, hooks) })

/**
 * `script(request, onDelta)` gives `{ text?, calls?, stop? }`, or an Effect of it. An array is played in order,
 * and then the model says "Done.".
 */
export const fakeModels = (script, requests) => ({
  names: Effect.succeed([]),
  get: (name = "fake") =>
    Effect.succeed({
      origin: { provider: "test", model: name },
      contextWindow: 200_000,
      maxOutputTokens: 1000,
      prices: { input: 1e4, output: 0, cacheRead: 0, cacheWrite: 0 },
      reply: (request, onDelta) =>
        Effect.gen(function* () {
          const n = requests.push({ ...request, model: name })
          const planned = Array.isArray(script)
            ? (script[n - 1] ?? { text: "Done." })
            : script(requests[n - 1], onDelta)
          const { text: said, calls = [], stop } = Effect.isEffect(planned) ? yield* planned : planned
          return {
            role: "assistant",
            id: `reply${n}`,
            origin: { provider: "test", model: name },
            content: [
              ...(said ? [text(said)] : []),
              ...calls.map((call, i) => ({ type: "tool_call", id: `c${n}_${i}`, input: {}, ...call })),
            ],
            stop: stop ?? (calls.length > 0 ? "tool_use" : "end_turn"),
            usage: { input: 100, output: 10, cacheRead: 0, cacheWrite: 0 },
          }
        }),
    }),
})

export const openSession = ({
  slots = [],
  disabled = [],
  script = [],
  store = Ephemeral.make(),
  id = "main",
  resume = false,
  role = {},
  budgetUsd = undefined,
}) =>
  Effect.gen(function* () {
    const requests = []
    const header = { id, cwd: "/project", createdAt: 0 }
    const spec = {
      role: { agentId: id, cwd: "/project", depth: 0, maxTurns: 50, ...role },
      thread: resume ? ThreadSource.Stored({ id }) : ThreadSource.New({ header, entries: [] }),
      controls: Effect.succeed({ mode: "default", model: undefined, effort: undefined }),
    }
    const shared = Layer.mergeAll(
      Layer.succeed(ThreadStore, store),
      Layer.succeed(Models, fakeModels(script, requests)),
      Layer.succeed(OutputLimiter, { limit: Effect.succeed }),
      Layer.effect(Ledger.Ledger, Ledger.make(budgetUsd)),
      Layer.effect(Broker.Questions, Broker.makeQuestions(true)),
      Layer.scoped(Journal.Journal, Journal.make(id)),
    )
    const below = yield* Layer.build(shared)
    const services = Context.merge(below, yield* Effect.provide(Agent.services(spec), below))
    const switches = Object.fromEntries(disabled.map((name) => [name, false]))
    const settings = { sources: [], all: () => Effect.succeed([{ value: switches, source: { path: "settings" } }]) }
    const enabled = yield* Effect.provideService(switchedOn(slots), Settings, settings)
    const handle = yield* Chain.build(enabled.map(({ layer }) => Chain.hooksOf(layer))).pipe(
      Effect.flatMap(Agent.make),
      Effect.flatMap((agent) => Actor.make(agent, Effect.succeed({ withheld: [], statusLine: undefined, grants: [] }))),
      Effect.provide(services),
    )

    const session = { ...handle, events: yield* eventQueue(handle, 0), send: (command) => send(handle, command) }
    const seen = []
    /** Takes events up to the next one with this tag. */
    const next = (tag) =>
      Queue.take(session.events).pipe(
        Effect.tap((event) => seen.push(event)),
        Effect.repeat({ until: (event) => event._tag === tag }),
      )
    const say = (words) => session.send(Command.Prompt({ content: [text(words)] }))
    const ended = Effect.map(next("TurnEnded"), ({ outcome }) => outcome)
    return { ...session, requests, store, seen, next, say, ended, turn: (words) => Effect.zipRight(say(words), ended) }
  })
