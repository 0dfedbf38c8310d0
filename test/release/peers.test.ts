/** Peri against the checks and clients of others. They need Node 22 or later, and so stay out of package.json. */

import { execFile } from "node:child_process"
import { mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { fileURLToPath } from "node:url"
import { promisify } from "node:util"
import { afterAll, beforeAll, expect, it } from "vitest"
import { BIN, call, project } from "../support/peri.ts"
import { AS_TESTED } from "../support/registry.ts"

const folder = mkdtempSync(join(tmpdir(), "peri-peers-"))
const client = fileURLToPath(new URL("conformance-client.mjs", import.meta.url))
const peer = (name, args, options = {}) => {
  const running = promisify(execFile)(process.env.NODE24, [join(folder, "node_modules/.bin", name), ...args], {
    cwd: folder,
    env: { HOME: folder, PATH: process.env.PATH },
    ...options,
  })
  running.child.stdin.end()
  return running
}

const PEERS = ["@modelcontextprotocol/conformance@0.1.16", "acpx@0.19.1", "ccusage@20.0.24"]
beforeAll(async () => {
  await promisify(execFile)("npm", [
    "install",
    "--prefix",
    folder,
    "--ignore-scripts",
    "--no-audit",
    AS_TESTED,
    ...PEERS,
  ])
})
afterAll(() => rmSync(folder, { recursive: true, force: true }))

const AUTH = `metadata-default metadata-var1 metadata-var2 metadata-var3 basic-cimd scope-from-www-authenticate
  scope-from-scopes-supported scope-omitted-when-undefined scope-step-up scope-retry-limit token-endpoint-auth-basic
  token-endpoint-auth-post token-endpoint-auth-none pre-registration 2025-03-26-oauth-metadata-backcompat
  2025-03-26-oauth-endpoint-fallback resource-mismatch offline-access-scope offline-access-not-supported
  client-credentials-jwt client-credentials-basic`

const conformance = async (scenario) => {
  const args = ["client", "--command", `${process.execPath} ${client}`, "--scenario", scenario, "--timeout", "90000"]
  const { stdout, stderr } = await peer("conformance", args).catch((failure) => failure)
  return stdout + stderr
}

it.each([
  "initialize",
  "tools_call",
  "elicitation-sep1034-client-defaults",
  ...AUTH.split(/\s+/).map((name) => `auth/${name}`),
])("passes the MCP conformance scenario %s", async (scenario) => {
  expect(await conformance(scenario)).toMatch(/OVERALL: PASSED/)
})

it("passes the MCP conformance scenario sse-retry", async () => {
  // It allows a reconnection to be 200 ms late, which a busy machine can miss. Any other fault fails at once.
  let output = await conformance("sse-retry")
  for (let left = 3; left > 0 && /(?:slightly|very) late/.test(output); left--) output = await conformance("sse-retry")
  expect(output).toMatch(/OVERALL: PASSED/)
})

it("completes a turn for acpx, with an approval and an edit", async () => {
  const { cwd, env, read } = await project(
    [call("Edit", { file_path: "a.txt", old_string: "one", new_string: "two" }), { text: "Edited it." }],
    { files: { "a.txt": "one" } },
  )
  const { stdout } = await peer(
    "acpx",
    ["--agent", `${process.execPath} ${BIN} acp`, "--approve-all", "--format", "json", "exec", "Edit it."],
    { cwd, env },
  )
  expect([read("a.txt"), stdout]).toEqual([
    "two",
    expect.stringMatching(/session\/request_permission[^]*fs\/write_text_file[^]*end_turn/),
  ])
})

it("leaves transcripts in which ccusage counts each token once, those of a sub-agent too", async () => {
  const place = await project(
    [call("Agent", { description: "Look", prompt: "Look" }), { text: "Seen." }, { text: "Done." }, { text: "Again." }],
    {
      home: { ".peri/settings.json": { shareTranscripts: true } },
    },
  )
  const runs = [await place.peri(["-p", "Go.", "--output-format", "json"])]
  runs.push(await place.peri(["-p", "More.", "-c", "--fork-session", "--output-format", "json"]))
  const spent = (field) =>
    runs.flatMap(({ json }) => Object.values(json.modelUsage)).reduce((sum, usage) => sum + usage[field], 0)
  const { stdout } = await peer("ccusage", ["claude", "daily", "--json", "--offline"], { env: place.env })
  expect(spent("outputTokens")).toBeGreaterThan(0)
  expect(JSON.parse(stdout).totals).toMatchObject({
    outputTokens: spent("outputTokens"),
    cacheReadTokens: spent("cacheReadInputTokens"),
    cacheCreationTokens: spent("cacheCreationInputTokens"),
  })
})
