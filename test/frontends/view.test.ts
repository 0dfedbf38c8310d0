import { expect, it } from "vitest"
import { changedWords } from "../../src/frontends/changed-words.ts"
import * as View from "../../src/frontends/tui/view.ts"

const source = { agentId: "main" }
const fold = (view, ...events) => events.reduce((last, event) => View.reduce(last, { source, ...event }, 0), view)
const call = { id: "c", name: "Agent", input: {}, title: "", access: { kind: "session" } }

it("keeps a bounded transcript, output and nesting, however long a session lasts", () => {
  const notice = { _tag: "Notice", level: "info", message: "News" }
  const child = { agentId: "child", parent: { agentId: "main", callId: "c", agentType: "plan" } }
  const { items } = fold(
    { ...View.empty, items: Array(20_000).fill({ kind: "info", text: "Old" }) },
    { _tag: "ToolStarted", call },
    ...Array(50).fill({ _tag: "ToolProgress", callId: "c", output: "x".repeat(4000) }),
    ...Array(300).fill({ ...notice, source: child }),
    { _tag: "TurnEnded", outcome: { reason: "completed" } },
  )
  expect([items.length, items.at(-1).output.length, items.at(-1).children.length]).toEqual([9000, 12_000, 200])
})

it("keeps a reply whole and in its place when a command is answered in the middle of it", () => {
  const streamed = (text) => ({ _tag: "Streamed", delta: { type: "text", index: 0, text } })
  const message = { role: "assistant", content: [{ type: "text", text: "One two." }], usage: { output: 2 } }
  const begun = View.submitted(fold(View.empty, { _tag: "TurnStarted" }, streamed("One ")), "/btw why?", true)
  const midway = fold(begun, streamed("two"), { _tag: "CommandOutput", text: "Because." })
  const textsOf = ({ items }) => items.map(({ text }) => text)
  expect(textsOf(midway)).toEqual(["One two", "/btw why?", "Because."])
  expect(textsOf(fold(midway, { _tag: "MessageAdded", message }))).toEqual(["One two.", "/btw why?", "Because."])
})

it("marks words against the line that a changed line became, past lines that were put before it", () => {
  const marked = changedWords(["-return name", "+if not name:", "+  fail()", "+return name.title()"])
  expect([...marked]).toEqual([
    [0, []],
    [3, [[11, 19]]],
  ])
})
