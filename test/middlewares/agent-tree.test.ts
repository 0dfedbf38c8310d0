import { it } from "@effect/vitest"
import { Effect, FastCheck as fc, Supervisor } from "effect"
import { expect } from "vitest"
import { callsOf, textOf } from "../../src/core/conversation/message.ts"
import { Command } from "../../src/core/protocol/client.ts"
import { ThreadStore } from "../../src/core/thread/thread-store.ts"
import { familyOf } from "../../src/layers/stores/family.ts"
import { inProcess } from "../support/host.ts"
import { isRunning } from "../support/peri.ts"
import { scratch } from "../support/scratch.ts"

const leaf = fc.record({ does: fc.constantFrom("sleep", "stall", "finish"), background: fc.boolean() })
const node = (depth) =>
  depth === 0
    ? leaf
    : fc.oneof(
        leaf,
        fc.record({ children: fc.array(node(depth - 1), { minLength: 1, maxLength: 3 }), background: fc.boolean() }),
      )

/** Each agent's prompt is its own part of the tree. */
const model = ({ messages }) => {
  if (messages.some(({ role }) => role === "assistant")) return { text: "Done." }
  const { does, children, background } = JSON.parse(textOf(messages.find(({ kind }) => kind === "prompt")))
  if (children)
    return {
      calls: children.map((child) => ({
        name: "Agent",
        input: { prompt: JSON.stringify(child), run_in_background: child.background },
      })),
    }
  if (does === "sleep")
    return {
      calls: [{ name: "Bash", input: { command: "echo $$ >>pids; exec sleep 100", run_in_background: background } }],
    }
  return does === "stall" ? Effect.never : { text: "Done." }
}

it.live.prop(
  "a tree of agents, cancelled at any point, leaves no fiber, no process and no open call",
  [fc.array(node(2), { minLength: 1, maxLength: 3 }), fc.integer({ min: 1, max: 60 }), fc.boolean()],
  ([children, events, cancelsFirst]) =>
    Effect.gen(function* () {
      const supervisor = yield* Supervisor.track
      const place = scratch({ pids: "" })
      const run = ({ open }) =>
        Effect.gen(function* () {
          const id = yield* Effect.gen(function* () {
            const session = yield* open({ settings: '{"middlewares":{"checkpoints":false}}' })
            yield* Effect.zipRight(
              session.say(JSON.stringify({ children })),
              session.next(({ _tag }) => _tag === "MessageAdded"),
            )
            yield* Effect.timeoutOption(
              session.next(() => session.seen.length >= events),
              150,
            )
            if (cancelsFirst)
              yield* Effect.zipRight(session.send(Command.Cancel()), Effect.timeoutOption(session.idle, 150))
            return session.id
          }).pipe(Effect.scoped)

          expect(
            place
              .read("pids")
              .split("\n")
              .filter((pid) => pid && isRunning(pid)),
          ).toEqual([])
          for (const { header, entries } of yield* familyOf(id)) {
            const messages = entries.flatMap(({ message }) => message ?? [])
            expect(messages.flatMap(({ callId }) => callId ?? []).sort()).toEqual(
              messages
                .flatMap(callsOf)
                .map((call) => call.id)
                .sort(),
            )
            yield* (yield* ThreadStore).lease(header.id)
          }
        })
      yield* Effect.supervised(inProcess(model, run, place), supervisor)
      yield* Effect.yieldNow()
      expect(yield* supervisor.value).toHaveLength(0)
    }),
  { fastCheck: { seed: 5, numRuns: 25 } },
)
