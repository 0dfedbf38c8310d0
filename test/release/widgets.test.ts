/** The examples of `peri/widgets`, in a real terminal. */
import { fileURLToPath } from "node:url"
import { expect, it, onTestFinished } from "vitest"
import { scratch } from "../support/scratch.ts"
import { openTerminal } from "../support/tmux.mjs"

const example = (name) => `clear; node '${fileURLToPath(new URL(`../../examples/${name}`, import.meta.url))}'`

it("draws each widget, and takes a person's keys", async () => {
  const terminal = openTerminal(scratch(), { columns: 80, rows: 50 })
  onTestFinished(terminal.close)
  terminal.enter(example("widgets.mjs"))
  await terminal.sees(/Release[^]*1 \+ const limit = 25[^]*│ 12 passed[^]*Publishing[^]*answers:.*\n\$/)
  expect(terminal.screen("-e")).toContain("\x1b[7m")

  terminal.enter(example("controls.mjs"))
  await terminal.sees(/Which kind[^]*esc to cancel\n─+\n+$/)
  terminal.press("Down")
  await terminal.sees("❯ 2. minor")
  terminal.press("Enter")
  await terminal.sees("What is new?")
  terminal.type("好 there")
  terminal.press("Home")
  terminal.type("你")
  await terminal.sees("❯ 你好 there")
  terminal.press("Enter")
  await terminal.sees(/kind: \[ 1 \], details: { note: '你好 there' } }\n\$/)
})
