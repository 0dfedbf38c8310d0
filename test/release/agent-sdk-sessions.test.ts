/** The real Agent SDK and `claude-agent-acp` reopen and fork sessions, which they know only by their transcripts. */
import { spawn } from "node:child_process"
import { existsSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, it, onTestFinished } from "vitest"
import { connect } from "../support/acp-client.mjs"
import { installSdk, perisOf, sdkProject } from "../support/agent-sdk.ts"
import { BIN, call, end, isRunning, until } from "../support/peri.ts"

const peers = installSdk()
const DONE = { text: "Done." }

/** An editor on a new adapter. It answers each question with the option that `choose` picks. */
const openEditor = async ({ cwd, env }, { capabilities = {}, choose = ({ kind }) => kind === "reject_once" } = {}) => {
  const adapter = spawn(process.env.NODE24, [join(peers.folder, "node_modules/.bin/claude-agent-acp")], {
    cwd,
    env: { ...env, CLAUDE_CODE_EXECUTABLE: BIN },
    stdio: ["pipe", "pipe", "ignore"],
  })
  const quit = async () => {
    const peris = perisOf(adapter.pid)
    await end(adapter)
    await until(() => !peris.some(isRunning))
  }
  onTestFinished(quit)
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
  return { ...client, pid: adapter.pid, quit, session, setMode, begin, shown }
}

const modeOnLoading = async (place, id) => (await (await openEditor(place)).session("load", id)).modes.currentModeId

describe("the mode of a reopened session", () => {
  it("is that of its last prompt, so plan mode still stops a write", async () => {
    const place = await sdkProject(peers, [DONE, call("Write", { file_path: "new.txt", content: "x" }), DONE])
    const first = await openEditor(place)
    const id = await first.begin("plan")
    await first.say(id, "Think.")
    await first.quit()
    const second = await openEditor(place)
    expect((await second.session("load", id)).modes.currentModeId).toBe("plan")
    await second.say(id, "Write.")
    expect([place.model.requests.length, existsSync(place.path("new.txt"))]).toEqual([3, false])
  })

  it("is one that was chosen after the last prompt, which adds nothing to what is shown", async () => {
    const place = await sdkProject(peers, [DONE])
    const first = await openEditor(place)
    const id = await first.begin("acceptEdits")
    await first.say(id, "Work.")
    await first.setMode(id, "default")
    await first.quit()
    const second = await openEditor(place)
    expect((await second.session("load", id)).modes.currentModeId).toBe("default")
    expect([second.shown("user_message_chunk"), second.shown("agent_message_chunk")]).toEqual([["Work."], ["Done."]])
  })

  it("is the one in which a plan was accepted", async () => {
    const place = await sdkProject(peers, [call("ExitPlanMode", { plan: "Dig." }), DONE])
    const editor = await openEditor(place, { choose: ({ kind }) => kind === "allow_once" })
    const id = await editor.begin("plan")
    await editor.say(id, "Plan.")
    await editor.quit()
    expect(await modeOnLoading(place, id)).toBe("default")
  })

  it("is the one that the model entered in a turn that never ended", async () => {
    const place = await sdkProject(peers, ({ results }) =>
      results.length === 0 ? call("EnterPlanMode") : new Promise(() => {}),
    )
    const editor = await openEditor(place, { choose: ({ kind }) => kind === "allow_once" })
    const id = await editor.begin("acceptEdits")
    editor.say(id, "Plan.").catch(() => {})
    await until(() => place.model.requests.length === 2)
    for (const pid of perisOf(editor.pid)) process.kill(Number(pid), "SIGKILL")
    await editor.quit()
    expect(await modeOnLoading(place, id)).toBe("plan")
  })

  it("asks, if it was one that the adapter does not offer", async () => {
    const place = await sdkProject(peers, [DONE])
    const { result } = await place.ask("Go.", { permissionMode: "dontAsk" })
    expect(await modeOnLoading(place, result.session_id)).toBe("default")
  })
})
