/** The real Agent SDK drives the built `peri`, on an Anthropic and an OpenAI model. */
import { randomUUID } from "node:crypto"
import { existsSync, readFileSync } from "node:fs"
import { describe, expect, it } from "vitest"
import { editorProject, installSdk, sdkProject } from "../support/agent-sdk.ts"
import { stdioServer } from "../support/mcp-server.mjs"
import { call, until } from "../support/peri.ts"

const peers = installSdk()
const DONE = { text: "Done." }
const BYPASS = { permissionMode: "bypassPermissions", allowDangerouslySkipPermissions: true }
const bash = (command, more = {}) => call("Bash", { command, ...more })
const allow = async (_, input) => ({ behavior: "allow", updatedInput: input })
const resultsOf = ({ requests }) => requests.flatMap(({ results }) => results.map(({ text }) => text))
const kindOf = ({ type, subtype, event }) => event?.type ?? subtype ?? type

describe.each(["anthropic", "responses"])("on the %s wire", (wire) => {
  const setUp = (script, setup = {}) => sdkProject(peers, script, { wire, ...setup })

  it("takes the system prompt, agents, in-process tools, hooks and schema from initialize", async () => {
    const { sdk, z } = peers
    const { ask, model, path } = await setUp([
      call("mcp__calc__add", { a: 2, b: 3 }),
      bash("touch forbidden"),
      call("Agent", { subagent_type: "poet", description: "Rhyme", prompt: "Rhyme." }),
      { text: "A rhyme." },
      call("StructuredOutput", { sum: 5 }),
      DONE,
    ])
    const add = sdk.tool("add", "Adds.", { a: z.number(), b: z.number() }, async ({ a, b }) => ({
      content: [{ type: "text", text: `It is ${a + b}.` }],
    }))
    const seen = []
    const note = { hooks: [async (input) => seen.push(input) && {}] }
    const hookSpecificOutput = {
      hookEventName: "PreToolUse",
      permissionDecision: "deny",
      permissionDecisionReason: "No shell.",
    }
    const { messages, result } = await ask("Add.", {
      ...BYPASS,
      systemPrompt: "You are an abacus.",
      agents: { poet: { description: "Writes verse.", prompt: "You are a poet." } },
      mcpServers: { calc: sdk.createSdkMcpServer({ name: "calc", tools: [add] }) },
      outputFormat: { type: "json_schema", schema: { type: "object", required: ["sum"] } },
      includeHookEvents: true,
      hooks: {
        UserPromptSubmit: [note],
        PreToolUse: [{ matcher: "Bash", hooks: [async () => ({ hookSpecificOutput })] }],
        PostToolUse: [{ matcher: "mcp__.*", ...note }],
        SubagentStop: [note],
      },
    })
    expect(messages.find(({ subtype }) => subtype === "init")).toMatchObject({
      mcp_servers: [{ name: "calc", status: "connected" }],
      tools: expect.arrayContaining(["mcp__calc__add"]),
    })
    expect(model.requests[0].system).toMatch(/^You are an abacus\./)
    expect(model.requests[0].tools).toContain("mcp__calc__add")
    expect(model.requests[3].system + model.requests[3].text).toContain("You are a poet.")
    expect(resultsOf(model).slice(0, 2)).toEqual(["It is 5.", "No shell."])
    expect(existsSync(path("forbidden"))).toBe(false)
    expect(seen.map((input) => input.hook_event_name)).toEqual(["UserPromptSubmit", "PostToolUse", "SubagentStop"])
    expect(messages).toContainEqual(expect.objectContaining({ subtype: "hook_response", hook_name: "PreToolUse:Bash" }))
    expect(messages.filter(({ type, parent_tool_use_id }) => type === "assistant" && parent_tool_use_id)).toEqual([])
    expect(result).toMatchObject({ structured_output: { sum: 5 }, permission_denials: [{ tool_name: "Bash" }] })
  })

  it("asks canUseTool, runs its rewrite, and keeps its rules", async () => {
    const commands = ["touch a", "touch b", "mkdir c", "mkdir c", "rmdir c"]
    const { ask, model, path, read } = await setUp([...commands.map((command) => bash(command)), DONE])
    const asked = []
    const canUseTool = async (_, input, { suggestions }) => {
      asked.push(input.command)
      if (input.command === "touch a") return { behavior: "allow", updatedInput: { command: "touch rewritten" } }
      if (input.command === "touch b") return { behavior: "deny", message: "Not b." }
      const deny = { type: "addRules", behavior: "deny", rules: [{ toolName: "Bash", ruleContent: "rmdir *" }] }
      const updatedPermissions = [...suggestions, { ...deny, destination: "session" }]
      return { behavior: "allow", updatedInput: input, updatedPermissions }
    }
    const { result } = await ask("Go.", { canUseTool })
    expect(asked).toEqual(["touch a", "touch b", "mkdir c"])
    expect(["a", "rewritten", "b", "c"].filter((name) => existsSync(path(name)))).toEqual(["rewritten", "c"])
    expect(resultsOf(model)[1]).toBe("Not b.")
    expect(JSON.parse(read(".claude/settings.local.json")).permissions).toEqual({
      allow: [expect.stringMatching(/^Bash\(mkdir/)],
    })
    expect(result.permission_denials.map(({ tool_input }) => tool_input.command)).toEqual(["touch b", "rmdir c"])
  })

  it("puts questions and plans to canUseTool", async () => {
    const options = [{ label: "Red" }, { label: "Blue" }]
    const { ask, model, read } = await setUp([
      call("AskUserQuestion", { questions: [{ question: "Which?", options }] }),
      call("ExecuteExtraTool", { tool_name: "ExitPlanMode", params: { plan: "Paint it." } }),
      call("Write", { file_path: "wall.txt", content: "blue" }),
      DONE,
    ])
    const asked = []
    const canUseTool = async (name, input, { toolUseID }) => {
      asked.push([name, input.plan, toolUseID])
      if (name === "AskUserQuestion")
        return { behavior: "allow", updatedInput: { ...input, answers: { "Which?": "Blue" } } }
      const updatedPermissions = [{ type: "setMode", mode: "acceptEdits", destination: "session" }]
      return { behavior: "allow", updatedInput: input, updatedPermissions }
    }
    const { messages } = await ask("Go.", { canUseTool, permissionMode: "plan", includePartialMessages: true })
    const names = ["AskUserQuestion", "ExitPlanMode", "Write"]
    expect(messages.flatMap(({ message }) => message?.content[0].name ?? [])).toEqual(names)
    expect(messages.flatMap(({ event }) => event?.content_block?.name ?? [])).toEqual(names)
    expect(asked).toEqual([
      ["AskUserQuestion", undefined, "call_reply1_0"],
      ["ExitPlanMode", "Paint it.", "call_reply2_0"],
    ])
    expect([resultsOf(model)[0], read("wall.txt")]).toEqual(["Which?\n→ Blue", "blue"])
  })

  it("joins a prompt to the running turn, is interrupted, and goes on", async () => {
    const { open, model, path } = await setUp([bash("touch a"), DONE, bash("touch b"), { text: "Still here." }])
    let pending: unknown
    const session = open({
      extraArgs: { "replay-user-messages": "" },
      canUseTool: (_, input, { signal }) => new Promise((resolve) => (pending = { input, signal, resolve })),
    })
    const uuids = [randomUUID(), randomUUID()]
    session.send("First.", { uuid: uuids[0] })
    await until(() => pending)
    session.send("And this.", { uuid: uuids[1] })
    await session.query.mcpServerStatus()
    await session.query.mcpServerStatus()
    pending.resolve({ behavior: "allow" })
    expect(await session.next()).toMatchObject({ result: "Done.", user_message_uuids: uuids })
    expect(model.requests[1].userText).toContain("And this.")
    expect(session.messages.filter(({ isReplay }) => isReplay).map(({ uuid }) => uuid)).toEqual(uuids)

    session.send("Again.")
    await until(() => pending.input.command === "touch b")
    expect(await session.query.interrupt()).toEqual({ still_queued: [] })
    expect(await session.next()).toMatchObject({ subtype: "error_during_execution", errors: [expect.any(String)] })
    expect([pending.signal.aborted, existsSync(path("b"))]).toEqual([true, false])
    expect(await session.say("There?")).toMatchObject({ result: "Still here." })
    expect(session.messages.filter(({ subtype }) => subtype === "init")).toHaveLength(3)
  })

  it("answers status queries before any prompt, and changes model, mode and servers", async () => {
    const { open, model } = await setUp([DONE])
    const { query, say } = open({ mcpServers: { files: stdioServer() } })
    expect(await query.supportedCommands()).toContainEqual(expect.objectContaining({ name: "compact" }))
    expect(await query.supportedModels()).toContainEqual(expect.objectContaining({ value: "default" }))
    expect(await query.supportedAgents()).toContainEqual({ name: "general-purpose", description: expect.any(String) })
    expect((await query.initializationResult()).available_output_styles).toContain("Concise")
    await until(async () => (await query.mcpServerStatus())[0].status === "connected")
    await query.reconnectMcpServer("files")
    expect(await query.mcpServerStatus()).toMatchObject([{ status: "connected", serverInfo: { name: "test" } }])
    await query.toggleMcpServer("files", false)
    expect(await query.mcpServerStatus()).toMatchObject([{ status: "disabled", tools: [] }])
    await expect(query.setPermissionMode("bypassPermissions")).rejects.toThrow(/allowDangerouslySkipPermissions/)
    await expect(query.applyFlagSettings({ permissions: { deny: ["Bash"] } })).rejects.toThrow(/permissions/)
    await expect(query.reloadPlugins()).rejects.toThrow(/reload_plugins/)
    expect(model.requests).toEqual([])

    const name = wire === "anthropic" ? "claude-haiku-4-5" : "gpt-5-mini"
    await query.setModel(name)
    await query.setPermissionMode("plan")
    await query.applyFlagSettings({ effortLevel: "low" })
    await say("Hello.")
    expect(model.requests[0]).toMatchObject({ body: { model: name }, text: expect.stringContaining("Plan mode is on") })
    expect((await query.getContextUsage()).totalTokens).toBeGreaterThan(100)
  })

  it("streams each block before its stop, and resumes or forks at a streamed message", async () => {
    const { ask, model } = await setUp([
      { text: "Looking.", ...bash("echo one") },
      { text: "Seen it." },
      DONE,
      DONE,
      DONE,
    ])
    const { messages, result } = await ask("Look.", { includePartialMessages: true })
    const kinds = messages.map(kindOf).filter((kind) => /^(assistant|content_block_st)/.test(kind))
    const block = ["content_block_start", "assistant", "content_block_stop"]
    expect(kinds).toEqual([...block, ...block, ...block])
    expect(new Set(messages.map(({ uuid }) => uuid)).size).toBe(messages.length)

    const resume = result.session_id
    const [first] = messages.filter(({ type }) => type === "assistant")
    const fork = await ask("Fork.", { resume, forkSession: true, resumeSessionAt: first.uuid })
    expect(fork.result.session_id).not.toBe(resume)
    expect(model.requests[2].text).toMatch(/Looking\./)
    expect(model.requests[2].text).not.toMatch(/Seen it\./)
    await ask("Whole.", { resume })
    expect(model.requests[3].text).toMatch(/Seen it\.[^]*Whole\./)
    await ask("Cut.", { resume, resumeSessionAt: messages.find(({ type }) => type === "user").uuid })
    expect(model.requests[4].text).not.toMatch(/Seen it|Whole|Fork/)
    await expect(ask("No.", { resume, resumeSessionAt: randomUUID() })).rejects.toThrow(/has no message/)
  })

  it("rewinds files to before a prompt, after a dry run", async () => {
    const { open, path, read } = await setUp(
      [
        call("Edit", { file_path: "a.txt", old_string: "one", new_string: "two" }),
        call("Write", { file_path: "new.txt", content: "x\ny\n" }),
        DONE,
      ],
      { files: { "a.txt": "one\n" } },
    )
    const { query, say } = open({ permissionMode: "acceptEdits", enableFileCheckpointing: true })
    const uuid = randomUUID()
    await say("Edit.", { uuid })
    expect(await query.rewindFiles(uuid, { dryRun: true })).toEqual({
      canRewind: true,
      filesChanged: [path("new.txt"), path("a.txt")],
      insertions: 1,
      deletions: 3,
    })
    expect(await query.rewindFiles(randomUUID(), { dryRun: true })).toMatchObject({ canRewind: false })
    expect(read("a.txt")).toBe("two\n")
    await query.rewindFiles(uuid)
    expect([read("a.txt"), existsSync(path("new.txt"))]).toEqual(["one\n", false])
  })

  it("serves an editor through claude-agent-acp", async () => {
    const { editor, log, path, say, said } = await editorProject(
      peers,
      [bash("touch made"), { text: "Made it." }, call("Agent", { prompt: "More." }), bash("touch more"), DONE, DONE],
      { wire },
    )
    expect(await say("Make it.")).toMatchObject({ stopReason: "end_turn" })
    expect([existsSync(path("made")), said()]).toEqual([true, "Made it."])
    expect(editor.sent("session/request_permission")).toHaveLength(1)
    await say("/cost")
    expect(said().match(/This run/g)).toHaveLength(1)

    await say("Have it made.")
    const [, ofAgent, ofChild] = editor.updates("tool_call")
    expect(ofChild._meta.claudeCode.parentToolUseId).toBe(ofAgent.toolCallId)
    expect([existsSync(path("more")), log.stderr]).toEqual([true, expect.not.stringContaining("unattributed")])
  })
})

describe("on any model", () => {
  const setUp = (script, setup = {}) => sdkProject(peers, script, setup)

  it("runs no call whose guard throws, hangs or misspells its verdict", async () => {
    const names = ["throws", "hangs", "misspells"]
    const script = [...names.map((name) => bash(`touch ${name}`)), DONE]
    const { ask, path } = await setUp([...script, ...script])
    const guard = async ({ tool_input: { command } }) => {
      if (command.endsWith("throws")) throw new Error("Broken.")
      if (command.endsWith("hangs")) await new Promise(() => {})
      return { hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision: "Deny" } }
    }
    const { result } = await ask("Go.", { ...BYPASS, hooks: { PreToolUse: [{ timeout: 1, hooks: [guard] }] } })
    expect(names.filter((name) => existsSync(path(name)))).toEqual([])
    expect(result.permission_denials).toHaveLength(3)
    await ask("Go.", { ...BYPASS, hooks: { PreToolUse: [{ timeout: 3, onFailure: "continue", hooks: [guard] }] } })
    expect(names.filter((name) => existsSync(path(name)))).toEqual(["throws", "misspells"])
  })

  it("ends the run on a restriction that it cannot honour, and notes what has no effect", async () => {
    const { ask, log } = await setUp([DONE])
    const hooks = { PreToolUse: [{ hooks: [async () => ({})] }] }
    await expect(ask("Go.", { toolAliases: { Bash: "mcp__remote__bash" } })).rejects.toThrow(/toolAliases/)
    await expect(ask("Go.", { managedSettings: { disableAllHooks: true } })).rejects.toThrow(/managed-settings/)
    await expect(ask("Go.", { hooks, settings: { middlewares: { hooks: false } } })).rejects.toThrow(
      /hooks would not run/,
    )
    await ask("Go.", { promptSuggestions: true, taskBudget: { total: 1000 } })
    expect(log.stderr).toMatch(/--task-budget[^]*promptSuggestions/)
  })

  it("passes thinking and betas on, or says that the model has no use for them", async () => {
    const { ask, model } = await setUp([DONE, DONE, DONE])
    const budget = { thinking: { type: "enabled", budgetTokens: 2000 }, betas: ["context-1m-2025-08-07"] }
    await ask("Go.", { model: "claude-haiku-4-5", ...budget })
    await ask("Go.", { thinking: { type: "adaptive", display: "omitted" } })
    await ask("Go.", { thinking: { type: "disabled" } })
    expect(model.requests.map(({ body }) => body.thinking)).toEqual([
      { type: "enabled", budget_tokens: 2000 },
      { type: "adaptive", display: "omitted" },
      undefined,
    ])
    expect(model.requests[0].headers["anthropic-beta"]).toBe("context-1m-2025-08-07")

    const other = await setUp([DONE], { wire: "chat" })
    await other.ask("Go.", budget)
    expect(other.log.stderr).toMatch(/thinking flags and --betas have no effect/)
  })

  it("ends the turn on a denial that interrupts", async () => {
    const { open, model } = await setUp([bash("touch a")])
    const { say } = open({ canUseTool: async () => ({ behavior: "deny", message: "Stop.", interrupt: true }) })
    expect(await say("Go.")).toMatchObject({ subtype: "error_during_execution" })
    expect(model.requests).toHaveLength(1)
  })

  it("keeps its hooks for a background agent, and stops a background command", async () => {
    let agentCalls = 0
    const { ask, open, path } = await setUp(({ userText, text, results }) => {
      if (userText.includes("Delegate."))
        return call("Agent", { description: "Work", prompt: "Do the chore.", run_in_background: true })
      if (userText.includes("Serve.")) return bash("echo started; sleep 600", { run_in_background: true })
      if (!text.includes("Delegate.") && text.includes("Do the chore.") && agentCalls++ === 0)
        return bash("sleep 1; touch chore")
      return { text: results.length > 0 ? "Waiting." : "All done." }
    })
    const { messages, result } = await ask("Delegate.", { canUseTool: allow })
    expect([existsSync(path("chore")), result.result]).toEqual([true, "All done."])
    expect(messages.filter(({ type }) => type === "result")).toHaveLength(1)

    const session = open(BYPASS)
    await session.say("Serve.")
    await session.query.stopTask(session.messages.find(({ subtype }) => subtype === "task_started").task_id)
    const { status, output_file } = await session.next(({ subtype }) => subtype === "task_notification")
    expect([status, readFileSync(output_file, "utf8")]).toEqual(["stopped", expect.stringMatching(/^(started\s*)?$/)])
  })

  it("tells of a sub-agent as a task, in the foreground and in the background", async () => {
    const agent = (prompt, more = {}) => call("Agent", { prompt, description: "Look around", ...more })
    const { ask } = await setUp(({ raw, results }) => {
      if (raw.includes("You are a sub-agent"))
        return results.length > 0 ? { text: "A report." } : call("Glob", { pattern: "*.md" })
      if (raw.includes("Started in the background")) return DONE
      return results.length > 0
        ? agent("Second", { subagent_type: "explorer", run_in_background: true })
        : agent("First")
    })
    const { messages } = await ask("Go.", BYPASS)
    const tasks = messages.filter(({ subtype }) => subtype?.startsWith("task_"))
    const started = { subtype: "task_started", description: "Look around", task_type: "local_agent", spawn_depth: 1 }
    const progress = { subtype: "task_progress", description: "Glob *.md", usage: { tool_uses: 1 } }
    const ended = { subtype: "task_notification", status: "completed", usage: { tool_uses: 1 } }
    expect(tasks).toMatchObject([
      { ...started, prompt: "First", subagent_type: "general-purpose", is_backgrounded: false },
      progress,
      ended,
      { ...started, prompt: "Second", subagent_type: "explorer", is_backgrounded: true },
      progress,
      ended,
    ])
    const firstCall = messages.find(({ type }) => type === "assistant").message.content[0]
    expect(tasks.slice(0, 3).map(({ tool_use_id }) => tool_use_id)).toEqual(Array(3).fill(firstCall.id))
    expect(readFileSync(tasks[2].output_file, "utf8")).toContain("A report.")
    expect(tasks[2].usage.total_tokens).toBeGreaterThan(0)
  })

  it("tells of a sub-agent that was interrupted as stopped", async () => {
    const { open } = await setUp([call("Agent", { prompt: "Wait." }), bash("sleep 100")])
    const session = open(BYPASS)
    const turn = session.say("Go.")
    await until(() => session.messages.some(({ subtype }) => subtype === "task_progress"))
    await session.query.interrupt()
    await turn
    expect(session.messages.filter(({ subtype }) => subtype === "task_notification")).toMatchObject([
      { status: "stopped" },
    ])
  })

  it("loads only the setting sources and skills that it is given", async () => {
    const skill = (name) => `---\nname: ${name}\ndescription: About ${name}.\n---\nBody.`
    const { ask, model } = await setUp([DONE, DONE, DONE], {
      files: {
        "CLAUDE.md": "Project notes.",
        "CLAUDE.local.md": "Local notes.",
        ".claude/skills/knit/SKILL.md": skill("knit"),
        ".claude/skills/purl/SKILL.md": skill("purl"),
      },
      home: { ".claude/CLAUDE.md": "User notes.", ".claude/settings.json": { language: "Welsh" } },
    })
    const systemPrompt = { type: "preset", preset: "claude_code", append: "Appended." }
    await ask("Go.", { systemPrompt, settingSources: [] })
    await ask("Go.", { systemPrompt, settingSources: ["project"], skills: ["knit"] })
    await ask("Go.", { systemPrompt })
    const marks = ["Appended.", "Project notes.", "About knit", "About purl", "Local notes.", "User notes.", "Welsh"]
    expect(model.requests.map(({ raw }) => marks.filter((mark) => raw.includes(mark)))).toEqual([
      marks.slice(0, 1),
      marks.slice(0, 3),
      marks,
    ])
  })
})
