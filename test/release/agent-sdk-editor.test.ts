/** What an editor on `claude-agent-acp` relies on, seen through that adapter or through the SDK beneath it. */
import { existsSync, readFileSync, writeFileSync } from "node:fs"
import { describe, expect, it } from "vitest"
import { editorProject, installSdk, sdkProject } from "../support/agent-sdk.ts"
import { refusal } from "../support/model/index.mjs"
import { call, isRunning, until } from "../support/peri.ts"

const peers = installSdk()
const DONE = { text: "Done." }
const BYPASS = { permissionMode: "bypassPermissions", allowDangerouslySkipPermissions: true }
const bash = (command, more = {}) => call("Bash", { command, ...more })
const agent = (more = {}) => call("Agent", { description: "Chore", prompt: "Do the chore.", ...more })
const isOfSubagent = ({ raw }) => raw.includes("You are a sub-agent")
const ofSubtype = (messages, wanted) => messages.filter(({ subtype }) => subtype === wanted)

/** Plays one list of replies to the main agent and another to its sub-agents. Each ends in `DONE`. */
const scripts = (main, child) => (request) => {
  const reply = (isOfSubagent(request) ? child : main).shift() ?? DONE
  return typeof reply === "function" ? reply(request) : reply
}

describe("an interrupt", () => {
  const waiting = (name, more = {}) => bash(`echo $$ > ${name}; until [ -e go ]; do sleep 0.05; done`, more)
  const pidIn = (file) => until(() => existsSync(file) && Number(readFileSync(file, "utf8")))
  const IN_BACKGROUND = { run_in_background: true }

  it("from the editor's Stop ends a background agent", async () => {
    const script = scripts([agent(IN_BACKGROUND)], [waiting("child")])
    const { editor, sessionId, path, say, said } = await editorProject(peers, script)
    const turn = say("Go.")
    const child = await pidIn(path("child"))
    await until(() => said() === "Done.")
    editor.notify("session/cancel", { sessionId })
    expect(await turn).toMatchObject({ stopReason: "cancelled" })
    await until(() => !isRunning(child))
  })

  it("reports the agent as stopped before the result, tells the model, and spares a background command", async () => {
    const main = [waiting("server", IN_BACKGROUND), agent(IN_BACKGROUND), waiting("main")]
    const { open, path, model } = await sdkProject(peers, scripts(main, [waiting("child")]))
    const { query, messages, say } = open(BYPASS)
    const turn = say("Go.")
    const [server, child] = await Promise.all(["server", "child", "main"].map((name) => pidIn(path(name))))
    await query.interrupt()
    expect(await turn).toMatchObject({ subtype: "error_during_execution" })
    expect(ofSubtype(messages, "task_notification")).toMatchObject([{ task_type: "local_agent", status: "stopped" }])
    expect([isRunning(server), isRunning(child)]).toEqual([true, false])
    await say("And now?")
    expect(model.requests.at(-1).raw).toContain("also stopped the background agent")
  })

  it("spares the agents of a host that can stop them one by one", async () => {
    const script = scripts([agent(IN_BACKGROUND), waiting("main")], [waiting("child")])
    const { open, path, log } = await sdkProject(peers, script)
    const { query, say, next } = open({ ...BYPASS, perTaskStopAffordance: true })
    const turn = say("Go.")
    await Promise.all([pidIn(path("child")), pidIn(path("main"))])
    await query.interrupt()
    await turn
    writeFileSync(path("go"), "")
    expect(await next(({ subtype }) => subtype === "task_notification")).toMatchObject({ status: "completed" })
    expect(log.stderr).not.toContain("perTaskStopAffordance")
  })

  it("still gives its result where tasks cannot be stopped", async () => {
    const script = scripts([agent(IN_BACKGROUND), waiting("main")], [waiting("child")])
    const { open, path, log } = await sdkProject(peers, script)
    const { query, say } = open({ ...BYPASS, settings: { middlewares: { tasks: false } } })
    const turn = say("Go.")
    await Promise.all([pidIn(path("child")), pidIn(path("main"))])
    await query.interrupt()
    expect(await turn).toMatchObject({ subtype: "error_during_execution" })
    await until(() => log.stderr.includes("could not be stopped"))
  })
})

describe("a refusal that ends the turn", () => {
  const propose = call("ExitPlanMode", { plan: "Paint the shed." })
  const planning = (pattern) => ({ mode: "plan", choose: ({ optionId }) => pattern.test(optionId) })

  it("lets the editor's user keep planning", async () => {
    const { say, model } = await editorProject(peers, [propose, DONE], planning(/reject/))
    expect(await say("Plan it.")).toMatchObject({ stopReason: "cancelled" })
    expect(model.requests).toHaveLength(1)
    expect(await say("Think again.")).toMatchObject({ stopReason: "end_turn" })
    expect(model.requests[1].raw).not.toContain("effects are unknown")
  })

  it("lets the editor's user carry out a plan in a fresh context", async () => {
    const { say, model } = await editorProject(peers, [propose, DONE], planning(/clear/))
    expect(await say("Plan it.")).toMatchObject({ stopReason: "end_turn" })
    expect(model.requests[1].userText).toContain("Paint the shed.")
    expect(model.requests[1].raw).not.toContain("Plan it.")
  })

  const options = ["Red", "Blue"].map((label) => ({ label, description: label }))
  const question = { question: "Which?", header: "Paint", multiSelect: false, options }

  it.each([
    ["Bash", { command: "touch shed" }, "default"],
    ["ExitPlanMode", { plan: "Paint the shed." }, "plan"],
    ["AskUserQuestion", { questions: [question] }, "default"],
  ])("is the whole result of %s, and is marked as the user's", async (name, input, permissionMode) => {
    const { open, model } = await sdkProject(peers, [{ calls: [{ id: "refused", name, input }] }])
    const canUseTool = async () => ({ behavior: "deny", message: "Not now.", interrupt: true })
    const { say, messages } = open({ permissionMode, canUseTool })
    expect(await say("Go.")).toMatchObject({
      subtype: "error_during_execution",
      terminal_reason: "aborted_tools",
      permission_denials: [{ tool_name: name }],
    })
    expect(messages.find(({ type }) => type === "user")).toMatchObject({
      message: { content: [{ content: "Not now.", is_error: true }] },
      tool_result_meta: [{ id: "refused", non_execution_kind: "user-rejected" }],
    })
    expect(model.requests).toHaveLength(1)
  })
})

it("shows the editor the exit code of a command that failed, and no 0 for a search that found nothing", async () => {
  const capabilities = { _meta: { terminal_output: true } }
  const { editor, say } = await editorProject(
    peers,
    [bash("echo bad; exit 3"), bash("echo good"), bash("echo hay | grep needle"), DONE],
    {
      capabilities,
    },
  )
  await say("Go.")
  const exits = editor.updates("tool_call_update").flatMap(({ _meta }) => _meta?.terminal_exit ?? [])
  expect(exits).toMatchObject([{ exit_code: 3 }, { exit_code: 0 }, { exit_code: null }])
})

describe("a sub-agent", () => {
  const REPORT = { text: "A report.", usage: { input: 700, output: 20 } }
  const look = call("Glob", { pattern: "*.md" })
  const responsesIn = (messages) =>
    messages.filter((line) => line.type === "user" && !line.parent_tool_use_id).map((line) => line.tool_use_result)

  it("gives its report and its totals to the call that waited for it", async () => {
    const { ask } = await sdkProject(peers, scripts([agent()], [look, REPORT]))
    const { messages } = await ask("Go.")
    const [ended] = ofSubtype(messages, "task_notification")
    expect(ended.summary).toBe("A report.")
    expect(responsesIn(messages)).toMatchObject([
      {
        status: "completed",
        agentId: ended.task_id,
        agentType: "general-purpose",
        text: "A report.",
        content: [{ type: "text", text: "A report." }],
        prompt: "Do the chore.",
        usage: { input_tokens: 700, output_tokens: 20 },
        totalTokens: 720,
        totalToolUseCount: 1,
        totalDurationMs: expect.any(Number),
      },
    ])
  })

  it("is launched in the background, and ends with its report", async () => {
    const { ask } = await sdkProject(peers, scripts([agent({ run_in_background: true })], [REPORT]))
    const { messages } = await ask("Go.")
    const [ended] = ofSubtype(messages, "task_notification")
    expect(responsesIn(messages)).toMatchObject([
      {
        status: "async_launched",
        agentId: ended.task_id,
        description: "Chore",
        prompt: "Do the chore.",
        outputFile: ended.output_file,
      },
    ])
    expect([ended.summary, readFileSync(ended.output_file, "utf8")]).toEqual(["A report.", "A report."])
  })

  it.each([false, true])("ends with its error (in the background: %s)", async (run_in_background) => {
    const { ask } = await sdkProject(peers, scripts([agent({ run_in_background })], [refusal(400, "Out of paint")]))
    const { messages } = await ask("Go.")
    const error = expect.stringContaining("Out of paint")
    expect(ofSubtype(messages, "task_updated")).toMatchObject([{ patch: { status: "failed", error } }])
    expect(ofSubtype(messages, "task_notification")).toMatchObject([{ status: "failed", summary: error }])
  })

  it("shows its error in an editor that has a session for each sub-agent", async () => {
    const script = scripts([agent()], [refusal(400, "Out of paint")])
    const { editor, say } = await editorProject(peers, script, { capabilities: { subagents: {} } })
    await say("Go.")
    expect(editor.updates("subagent_update").at(-1).state.error.message).toContain("Out of paint")
  })

  it("keeps its type when SendMessage resumes it, and runs under that call", async () => {
    const resume = ({ results }) => {
      const input = { to: results[0].text.split("thread_id: ")[1], message: "Once more." }
      return { calls: [{ id: "resuming", name: "SendMessage", input }] }
    }
    const script = scripts([agent({ subagent_type: "explorer" }), resume], [REPORT, look, REPORT])
    const { ask } = await sdkProject(peers, script)
    const { messages } = await ask("Go.")
    const [first, second] = ofSubtype(messages, "task_started")
    const under = { task_id: first.task_id, tool_use_id: "resuming" }
    expect(second).toMatchObject({ ...under, subagent_type: "explorer", description: "Chore", prompt: "Once more." })
    expect(ofSubtype(messages, "task_progress")).toMatchObject([under])
    expect(ofSubtype(messages, "task_notification")[1]).toMatchObject(under)
    expect(responsesIn(messages)[1]).toMatchObject({ success: true, resumedAgentId: first.task_id })
    const ofChild = messages.filter(({ source_agent_id }) => source_agent_id === first.task_id)
    expect(ofChild.map(({ parent_tool_use_id }) => parent_tool_use_id)).toEqual(["resuming", "resuming"])
  })
})

describe("the editor's context meter", () => {
  const look = { text: "Looking.", ...call("Glob", { pattern: "*.md" }) }
  const readings = async (wire) => {
    const script = [
      { ...look, usage: { input: 3000, cacheRead: 2000 } },
      { ...DONE, usage: { input: 6000 } },
    ]
    const { editor, say } = await editorProject(peers, script, { wire })
    const before = editor.updates("usage_update").length
    await say("Go.")
    return editor
      .updates("usage_update")
      .slice(before)
      .map(({ used }) => used)
  }

  it("shows the provider's count from the start of each reply", async () => {
    const used = await readings("anthropic")
    expect(used).toEqual(expect.arrayContaining([5000, 6000]))
    expect(used).not.toContain(0)
  })

  it("shows an estimate until a provider that counts at the end has done so", async () => {
    const used = await readings("responses")
    expect(used.at(-1)).toBe(6010)
    expect(used).not.toContain(0)
  })
})

it("counts the main agent alone in a result's usage, and all agents in modelUsage", async () => {
  const costing = (input, reply = DONE) => ({ ...reply, usage: { input } })
  const { open } = await sdkProject(peers, [costing(100, agent()), costing(2000), costing(300), costing(50)])
  const { say } = open()
  const { usage, modelUsage } = await say("Go.")
  expect(usage).toMatchObject({ input_tokens: 400, output_tokens: 20 })
  expect(Object.values(modelUsage)).toMatchObject([{ inputTokens: 2400 }])
  expect((await say("Again.")).usage).toMatchObject({ input_tokens: 50, output_tokens: 10 })
})
