/** An MCP server's form, filled in at the terminal. */
import { fileURLToPath } from "node:url"
import { expect, it } from "vitest"
import { call, lacks } from "../support/peri.ts"
import { openUi } from "../support/tui.ts"

const EVERYTHING = fileURLToPath(
  new URL("../../node_modules/@modelcontextprotocol/server-everything/dist/index.js", import.meta.url),
)
const mcpServers = { all: { command: process.execPath, args: [EVERYTHING, "stdio"] } }

it.skipIf(lacks("tmux"))("asks again for what the server would refuse, so that no answer is lost", async () => {
  const ui = await openUi(
    [call("mcp__all__trigger-elicitation-request"), { text: "Filled in." }],
    "--mcp-config servers.json --dangerously-skip-permissions",
    { files: { "servers.json": JSON.stringify({ mcpServers }) } },
  )
  const fillIn = async (title, text) => {
    await ui.sees(title)
    ui.enter(text)
  }
  ui.enter("Go")
  await ui.answer("The MCP server all asks", "1")
  await fillIn("String:", "")
  await fillIn("It needs an answer.", "小明")
  await ui.choose("Boolean:", "1")
  for (const title of ["with default", "email format", "uri format", "date format"]) await fillIn(title, "")
  await fillIn("Integer:", "1.5")
  await fillIn("It must be a whole number.", "101")
  await fillIn("It must be at most 100.", "0")
  await fillIn("It must be at least 1.", "7")
  await fillIn("Number in range", "Infinity")
  await fillIn("It must be a number.", "")
  for (const first of ["1. Monica", "Guitar", "1. Superman", "Tuna", "Legacy Titled"]) await ui.choose(first, "Enter")
  await ui.sees("Filled in.")
  expect(ui.model.requests[1].results[0].text).toMatch(/Name: 小明[^]*Integer: 7[^]*Number: 3\.14/)
})
