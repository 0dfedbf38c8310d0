import { setTimeout } from "node:timers/promises"
import { expect, it, onTestFinished } from "vitest"
import { makeServer } from "../support/mcp-server.mjs"
import { call, play, project, until } from "../support/peri.ts"
import { startRelay } from "../support/relay.mjs"
import { scratch } from "../support/scratch.ts"
import { serve } from "../support/servers.ts"

const WAIT = "until [ -e go ]; do sleep 0.05; done"
const TASK = ["-p", "Go.", "--dangerously-skip-permissions"]

const behindRelay = async (script, options = {}) => {
  const place = await project(script, options)
  const relay = await startRelay(place.model.url)
  onTestFinished(relay.close)
  return { ...place, relay, through: { env: { ANTHROPIC_BASE_URL: relay.url } } }
}

const waitsAtStart = {
  home: { ".claude/settings.json": { hooks: { SessionStart: [{ hooks: [{ type: "command", command: WAIT }] }] } } },
}

it("opens the connection while it starts, and makes every request on that one", async () => {
  const script = [call("Bash", { command: "true" }), call("Bash", { command: "pwd" }), { text: "Done." }]
  const { peri, relay, through, write } = await behindRelay(script, waitsAtStart)
  const run = peri(TASK, through)
  await until(() => relay.connections.length === 1)
  expect(relay.connections).toEqual([0])
  write({ go: "" })
  expect((await run).stdout).toBe("Done.\n")
  expect(relay.connections).toHaveLength(1)
})

it("sends the request on a new connection if the early one is closed at once", async () => {
  const { peri, relay, through, write } = await behindRelay([{ text: "Done." }], waitsAtStart)
  const run = peri(TASK, through)
  await until(() => relay.connections.length === 1)
  relay.closeConnections()
  write({ go: "" })
  expect(await run).toMatchObject({ stdout: "Done.\n", stderr: "" })
})

it("replaces a connection that the server closes during a long command", async () => {
  const script = [call("Bash", { command: WAIT }), { text: "Done." }]
  const { peri, relay, through, write, model } = await behindRelay(script)
  const run = peri(TASK, through)
  await until(() => model.requests[0]?.answeredAt)
  // One that is closed within its first second is not replaced.
  await setTimeout(1500)
  relay.closeConnections()
  await until(() => relay.connections.length === 2)
  write({ go: "" })
  expect((await run).stdout).toBe("Done.\n")
  expect(relay.connections).toHaveLength(2)
})

it("gives up an idle connection before the time that the server announces, and waits longer for an answer", async () => {
  const place = scratch()
  const answer = makeServer({})
  const { url } = await serve(async ({ method, body }, { socket }) => {
    if (method !== "POST") return { status: 405 }
    const message = JSON.parse(body)
    if (message.method === "tools/call") {
      await setTimeout(1500)
      socket.once("close", () => place.write({ go: "" }))
    }
    const headers = { "keep-alive": "timeout=2" }
    if (message.id === undefined) return { status: 202, headers }
    return { headers, body: { jsonrpc: "2.0", id: message.id, ...answer(message) } }
  })
  const steps = [
    ["mcp__s__echo", {}],
    ["Bash", { command: `${WAIT}; echo Closed`, timeout: 20_000 }],
  ]
  const flags = ["--mcp-config", JSON.stringify({ mcpServers: { s: { url } } }), "--dangerously-skip-permissions"]
  expect((await play(place, steps, flags)).texts).toEqual(["echo {}", "Closed"])
})

it("opens none for a command that only looks at the set-up", async () => {
  const { peri, relay, through } = await behindRelay([])
  expect((await peri(["doctor"], through)).stdout).toContain("claude")
  expect(relay.connections).toEqual([])
})
