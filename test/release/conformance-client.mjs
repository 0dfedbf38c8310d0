// The client under test for the MCP conformance suite: the built Peri, driven as an editor and a user would drive it.
import { execFile, spawn } from "node:child_process"
import { once } from "node:events"
import { mkdtempSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { dirname, join } from "node:path"
import { fileURLToPath } from "node:url"
import { connect } from "../support/acp-client.mjs"
import { startModel } from "../support/model/index.mjs"

const bin = fileURLToPath(new URL("../../dist/peri.cjs", import.meta.url))
const given = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? "{}")
const oauth = {
  clientId: given.client_id,
  clientSecret: given.client_secret,
  privateKey: given.private_key_pem,
  clientMetadataUrl: "https://conformance-test.local/client-metadata.json",
  ...(process.env.MCP_CONFORMANCE_SCENARIO.includes("client-credentials") && { grant: "client_credentials" }),
}
const flags = [
  "--mcp-config",
  JSON.stringify({ mcpServers: { s: { type: "http", url: process.argv.at(-1), oauth } } }),
  "--dangerously-skip-permissions",
]

const cwd = mkdtempSync(join(tmpdir(), "peri-conformance-"))
writeFileSync(join(cwd, "browser"), '#!/bin/sh\nexec node -e "fetch(process.argv[1])" "$1"', { mode: 0o755 })
let heard = ""
const model = await startModel(({ results: [result] }) => {
  if (!result) return { calls: [{ name: "SearchExtraTools", input: { query: "+mcp__s", max_results: 1 } }] }
  heard += result.text
  const [tool] = result.text.startsWith('{"results"') ? JSON.parse(result.text).results : []
  return tool?.name.startsWith("mcp__")
    ? { calls: [{ name: tool.name, input: tool.parameters.properties.a ? { a: 2, b: 3 } : {} }] }
    : { text: "Done." }
})
const env = {
  HOME: cwd,
  PATH: `${dirname(process.execPath)}:/usr/bin:/bin`,
  BROWSER: join(cwd, "browser"),
  ...model.env(),
}

const isAskedToLogIn = async () => {
  const agent = spawn(process.execPath, [bin, "acp", ...flags], { cwd, env })
  const client = connect(agent.stdin, agent.stdout, { "elicitation/create": () => ({ action: "accept", content: {} }) })
  await client.request("initialize", { protocolVersion: 1, clientCapabilities: { elicitation: { form: {} } } })
  heard = ""
  await client.say((await client.request("session/new", { cwd, mcpServers: [] })).sessionId, "Use the server.")
  agent.stdin.end()
  await once(agent, "exit")
  return /needs a login/.test(heard + JSON.stringify(client.frames))
}

for (let logins = 0; (await isAskedToLogIn()) && logins < 2; logins++)
  await once(execFile(process.execPath, [bin, "mcp", "login", ...flags, "s"], { cwd, env }), "exit")
await model.close()
rmSync(cwd, { recursive: true, force: true })
