/** The real Agent SDK, installed apart from the project and without its own binaries, pointed at the built `peri`. */
import { execFile, spawn, spawnSync } from "node:child_process"
import { mkdtempSync, rmSync } from "node:fs"
import { createRequire } from "node:module"
import { tmpdir } from "node:os"
import { basename, join } from "node:path"
import { PassThrough } from "node:stream"
import { promisify } from "node:util"
import { afterAll, beforeAll, onTestFinished, vi } from "vitest"
import { connect } from "./acp-client.mjs"
import { BIN, end, isRunning, project, until } from "./peri.ts"
import { AS_TESTED } from "./registry.ts"

const PACKAGES = ["@anthropic-ai/claude-agent-sdk@0.3.358", "@agentclientprotocol/claude-agent-acp@0.101.0"]

/** Filled in before the file's first test. `AGENT_SDK_FOLDER` names a folder that has the packages already. */
export const installSdk = () => {
  const given = process.env.AGENT_SDK_FOLDER
  const peers = { folder: given ?? mkdtempSync(join(tmpdir(), "peri-sdk-")), sdk: undefined, z: undefined }
  beforeAll(async () => {
    const flags = ["--prefix", peers.folder, "--ignore-scripts", "--omit=optional", "--no-audit", AS_TESTED]
    if (!given) await promisify(execFile)("npm", ["install", ...flags, ...PACKAGES])
    const require = createRequire(join(peers.folder, "index.js"))
    peers.sdk = await import(require.resolve("@anthropic-ai/claude-agent-sdk"))
    peers.z = require("zod").z
  })
  afterAll(() => given ?? rmSync(peers.folder, { recursive: true, force: true }))
  return peers
}

/** The ids of the `peri` processes that a process has started. The SDK does not give them out. */
export const perisOf = (parent) =>
  spawnSync("pgrep", ["-P", String(parent), "-f", basename(BIN)], { encoding: "utf8" }).stdout.match(/\d+/g) ?? []

/** A scratch project, with `ask` for one prompt and `open` for a conversation. */
export const sdkProject = async ({ sdk }, script, setup = {}) => {
  const place = await project(script, setup)
  vi.stubEnv("HOME", place.home)
  onTestFinished(() => vi.unstubAllEnvs())
  // `query.close()` returns while `peri` is still storing its last state.
  onTestFinished(() => until(() => perisOf(process.pid).length === 0))
  const log = { stderr: "" }

  const start = (prompt, options) => {
    const query = sdk.query({
      prompt,
      options: {
        pathToClaudeCodeExecutable: BIN,
        cwd: place.cwd,
        stderr: (text) => (log.stderr += text),
        ...options,
        env: { ...place.env, ...options?.env },
      },
    })
    onTestFinished(() => query.close())
    return query
  }

  const ask = async (prompt, options = {}) => {
    const messages = []
    for await (const message of start(prompt, options)) messages.push(message)
    return { messages, result: messages.findLast(({ type }) => type === "result") }
  }

  const open = (options = {}) => {
    const prompts = new PassThrough({ objectMode: true })
    const query = start(prompts, options)
    const messages = []
    const send = (content, more = {}) =>
      prompts.write({ type: "user", message: { role: "user", content }, parent_tool_use_id: null, ...more })
    const next = async (isWanted = ({ type }) => type === "result") => {
      for (;;) {
        const { value, done } = await query.next()
        if (done) throw new Error(`The stream ended. ${log.stderr}`)
        messages.push(value)
        if (isWanted(value)) return value
      }
    }
    const say = (content, more = {}) => {
      send(content, more)
      return next()
    }
    return { query, messages, send, next, say }
  }

  return { ...place, log, ask, open }
}

/** An editor on a new `claude-agent-acp`. `choose` picks among the options of each request for permission. */
export const startEditor = async ({ folder }, { cwd, env }, { capabilities = {}, choose }) => {
  const adapter = spawn(process.env.NODE24, [join(folder, "node_modules/.bin/claude-agent-acp")], {
    cwd,
    env: { ...env, CLAUDE_CODE_EXECUTABLE: BIN },
  })
  const quit = async () => {
    const peris = perisOf(adapter.pid)
    await end(adapter)
    await until(() => !peris.some(isRunning))
  }
  onTestFinished(quit)
  const log = { stderr: "" }
  adapter.stderr.on("data", (data) => (log.stderr += data))
  const client = connect(adapter.stdin, adapter.stdout, {
    "session/request_permission": ({ options }) => ({
      outcome: { outcome: "selected", optionId: options.find(choose).optionId },
    }),
  })
  await client.request("initialize", { protocolVersion: 1, clientCapabilities: capabilities })
  const session = (verb, sessionId) => client.request(`session/${verb}`, { sessionId, cwd, mcpServers: [] })
  const setMode = (sessionId, modeId) => client.request("session/set_mode", { sessionId, modeId })
  const begin = async (mode) => {
    const { sessionId } = await session("new")
    await setMode(sessionId, mode)
    return sessionId
  }
  const shown = (kind) => client.updates(kind).map(({ content }) => content.text)
  return { ...client, pid: adapter.pid, log, quit, session, setMode, begin, shown }
}

/** A scratch project, and an editor that has a session there. */
export const editorProject = async (peers, script, setup = {}) => {
  const { capabilities, mode = "default", choose = ({ kind }) => kind === "allow_once", ...rest } = setup
  const place = await project(script, rest)
  const editor = await startEditor(peers, place, { capabilities, choose })
  const sessionId = await editor.begin(mode)
  const say = (text) => editor.say(sessionId, text)
  const said = () => editor.shown("agent_message_chunk").join("")
  return { ...place, log: editor.log, editor, sessionId, say, said }
}
