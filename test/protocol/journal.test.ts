import { expect, it } from "@effect/vitest"
import { Effect, Exit, Fiber, Scope, Stream } from "effect"
import { follow } from "../../src/core/protocol/client.ts"
import * as Journal from "../../src/core/session/journal.ts"

const main = { agentId: "main" }
const open = Journal.make("main")
const notice = (number) => ({ _tag: "Notice", level: "info", message: `News ${number}` })
const publishAll = (journal, events, source = main) =>
  Effect.forEach(events, (event) => journal.publish(event, source), { discard: true })
const notices = (count) => Array.from({ length: count }, (_, number) => notice(number))
const first = (stream, count = 1) => Effect.map(Stream.runCollect(Stream.take(stream, count)), Array.from)
const tags = (events) => events.map(({ _tag }) => _tag)

const asked = { _tag: "Asked", id: "question", request: { kind: "plan", plan: "Do it." } }
const call = (id) => ({ id, name: "Bash", input: {}, title: "", access: { kind: "session" }, caller: "model" })
const text = (text) => ({ _tag: "Streamed", delta: { type: "text", index: 0, text } })

it.scoped("holds only the latest of 100,000 events that nobody reads, and still knows the open question", () =>
  Effect.gen(function* () {
    const journal = yield* open
    yield* publishAll(journal, [asked])
    for (let number = 0; number < 25_000; number++) {
      const [id, result] = [`call ${number}`, { content: [], isError: false }]
      yield* publishAll(journal, [
        { _tag: "ToolStarted", call: call(id) },
        { _tag: "ToolRunning", callId: id },
        { _tag: "ToolFinished", call: call(id), result },
        notice(number),
      ])
    }
    const oldestHeld = 100_001 - Journal.KEPT_EVENTS
    expect(yield* first(journal.subscribe(oldestHeld))).toMatchObject([{ seq: oldestHeld + 1 }])
    expect(yield* first(journal.subscribe(oldestHeld - 1))).toEqual([
      { _tag: "Snapshot", seq: 100_001, source: main, events: [{ ...asked, seq: 1, source: main }] },
    ])
    expect(Journal.KEPT_EVENTS).toBeLessThan(10_000)
  }),
)

it.scoped("gives a reader that fell too far behind a snapshot, and then goes on without a gap", () =>
  Effect.gen(function* () {
    const journal = yield* open
    const pull = yield* Stream.toPull(journal.subscribe(0))
    const next = Effect.map(pull, Array.from)
    yield* publishAll(journal, [notice(0)])
    expect(yield* next).toMatchObject([{ seq: 1 }])

    yield* publishAll(journal, notices(Journal.MAX_BACKLOG))
    expect((yield* next).length).toBe(Journal.MAX_BACKLOG)

    yield* publishAll(journal, [asked, ...notices(Journal.MAX_BACKLOG)])
    const [snapshot, ...others] = yield* next
    expect([snapshot._tag, tags(snapshot.events), others]).toEqual(["Snapshot", ["Asked"], []])
    yield* publishAll(journal, [notice(1)])
    expect(yield* next).toMatchObject([{ _tag: "Notice", seq: snapshot.seq + 1 }])
  }),
)

it.scoped("starts a new reader with what is in force: the turn, the reply so far, running calls and tasks", () =>
  Effect.gen(function* () {
    const journal = yield* open
    const task = (id, status) => ({ _tag: "TaskChanged", task: { id, status } })
    yield* publishAll(journal, [
      { _tag: "TurnStarted" },
      text("Dropped"),
      { _tag: "Streamed", delta: { type: "start", id: "retry", model: "m" } },
      task("done", "running"),
      task("done", "completed"),
      task("going", "running"),
      asked,
      { _tag: "Settled", id: asked.id },
      text("Hel"),
      text("lo"),
    ])
    const child = { agentId: "child", parent: { agentId: "main", callId: "c", agentType: "plan" } }
    yield* publishAll(journal, [text("Hidden"), { _tag: "ToolStarted", call: call("c1") }], child)
    const [{ events }] = yield* first(journal.subscribe())
    expect(events).toMatchObject([
      { _tag: "TurnStarted" },
      task("going", "running"),
      text("Hello"),
      { _tag: "ToolStarted", source: child },
    ])
  }),
)

it.effect("ends every subscription when it closes, and refuses new ones", () =>
  Effect.gen(function* () {
    const scope = yield* Scope.make()
    const journal = yield* Scope.extend(open, scope)
    const readers = yield* Effect.forEach([0, undefined], (after) =>
      Effect.fork(Stream.runCollect(journal.subscribe(after))),
    )
    yield* Effect.repeatN(Effect.yieldNow(), 20)
    yield* publishAll(journal, [notice(0)])
    yield* Scope.close(scope, Exit.void)
    const seen = yield* Effect.forEach(readers, Fiber.join)
    expect(seen.map((events) => tags([...events]))).toEqual([
      ["Notice", "Closed"],
      ["Snapshot", "Notice", "Closed"],
    ])
    expect((yield* Effect.flip(Stream.runDrain(journal.subscribe())))._tag).toBe("SessionGone")
  }),
)

it.scoped("lets a follower that missed the end of its prompt learn it from the snapshot", () =>
  Effect.gen(function* () {
    const journal = yield* open
    const outcome = { reason: "completed", text: "Mine", steps: 1 }
    yield* publishAll(journal, [
      { _tag: "TurnEnded", outcome, receipts: ["mine"] },
      { _tag: "Idle", awaiting: 0, prompts: 1, receipts: ["mine"] },
      ...notices(Journal.KEPT_EVENTS),
    ])
    const snapshot = Effect.map(first(journal.subscribe(0)), ([event]) => event)
    expect(yield* follow(snapshot, { id: "mine", seq: 0 }, { until: "done" })).toEqual(outcome)
  }),
)
