/** The Agent SDKs' protocol, spoken by hand. `test/release/agent-sdk.test.ts` has the real TypeScript SDK. */
import { existsSync, readFileSync } from "node:fs"
import { createInterface } from "node:readline"
import { expect, it } from "vitest"
import { makeServer, stdioServer } from "../support/mcp-server.mjs"
import { refusal } from "../support/model/index.mjs"
import { call, project, until } from "../support/peri.ts"

const LAUNCH = ["--output-format", "stream-json", "--verbose", "--input-format", "stream-json"]
const BYPASS = "--dangerously-skip-permissions"
const DONE = { text: "Done." }
const GUARD = { PreToolUse: [{ matcher: null, hookCallbackIds: ["hook_0"] }] }
const touch = (name) => call("Bash", { command: `touch ${name}` })
const user = (content) => ({
  type: "user",
  session_id: "",
  message: { role: "user", content },
  parent_tool_use_id: null,
})
const initialize = (fields) => ({
  type: "control_request",
  request_id: "1",
  request: { subtype: "initialize", ...fields },
})
const jsonLines = (...lines) => lines.map((line) => `${JSON.stringify(line)}\n`).join("")

/** `answer` gives the response to each of Peri's requests. */
const host = ({ start }, args, answer) => {
  const { child, done } = start([...LAUNCH, ...args], { keepStdin: true })
  const lines = []
  const send = (line) => child.stdin.write(jsonLines(line))
  createInterface(child.stdout).on("line", (text) => {
    const { type, request_id, request } = lines[lines.push(JSON.parse(text)) - 1]
    if (type === "control_request")
      send({ type: "control_response", response: { subtype: "success", request_id, response: answer(request) } })
  })
  const seen = (type, count = 1) => until(() => lines.filter((line) => line.type === type).length >= count)
  return { lines, send, seen, end: () => child.stdin.end() && done }
}

it("serves a host that launches, lends tools and reads lines as the Python SDK does", async () => {
  const place = await project(
    [
      call("mcp__own__echo", { n: 1 }),
      call("Edit", { file_path: "big.txt", old_string: "one", new_string: "two" }),
      DONE,
    ],
    { files: { "big.txt": `one\n${"a line\n".repeat(200_000)}` } },
  )
  const server = makeServer({})
  const config = JSON.stringify({ mcpServers: { own: { type: "sdk", name: "own" } } })
  const args = [
    "--system-prompt",
    "",
    "--setting-sources",
    "",
    "--permission-prompt-tool",
    "stdio",
    "--mcp-config",
    config,
  ]
  const { lines, send, seen, end } = host(place, args, ({ subtype, message, input }) => {
    if (subtype === "mcp_message") return { mcp_response: { jsonrpc: "2.0", id: message.id, ...server(message) } }
    return subtype === "can_use_tool" ? { behavior: "allow", updatedInput: input } : {}
  })
  send(initialize({ hooks: GUARD, agents: null }))
  await seen("control_response")
  send(user([{ type: "search_result" }]))
  send(
    user([{ type: "document", title: "Memo", source: { type: "text", media_type: "text/plain", data: "Be brief." } }]),
  )
  await seen("result", 2)
  const { code, stdout } = await end()

  expect(lines.filter(({ type }) => type === "result")).toMatchObject([{ is_error: true }, { result: "Done." }])
  expect(place.model.requests[0].userText).toMatch(/Memo\nBe brief\./)
  expect(place.model.requests[1].results[0].text).toBe('echo {"n":1}')
  const steps = lines.map(({ type, request }) => request?.subtype ?? type)
  const from = steps.indexOf("assistant")
  expect(steps.slice(from, from + 5)).toEqual(["assistant", "hook_callback", "can_use_tool", "mcp_message", "user"])
  expect([code, stdout.split("\n").filter(({ length }) => length > 1024 * 1024)]).toEqual([0, []])
})

/** The fields without which the Python SDK's parser raises an error. */
const PYTHON_NEEDS = {
  result: "subtype duration_ms duration_api_ms is_error num_turns session_id",
  assistant: "message.model message.content",
  user: "message.content",
  stream_event: "uuid session_id event",
  task_started: "task_id description uuid session_id",
  task_notification: "task_id status output_file summary uuid session_id",
}

it("takes every flag and request of the Python SDK, and prints every field that its parser needs", async () => {
  const script = ({ raw }) => {
    if (raw.includes("You are a sub-agent") || raw.includes("thread_id: ")) return { thinking: "Hm.", text: "Done." }
    return raw.includes("echo {}") ? call("Agent", { prompt: "Go.", run_in_background: true }) : call("mcp__own__echo")
  }
  const place = await project(script, { files: { "kit/skills/a/SKILL.md": "A." } })
  const args = [
    ["--system-prompt", "- Be brief.", "--tools", "default", "--allowedTools", "mcp__own__echo,Skill(kit:a)"],
    ["--max-turns", "9", "--max-budget-usd", "5.0", "--disallowedTools", "WebFetch", "--task-budget", "9000"],
    ["--model", "sonnet", "--fallback-model", "haiku", "--betas", "a-1,b-2", "--permission-mode", "dontAsk"],
    [`--session-id=${crypto.randomUUID()}`, "--settings", '{"sandbox": {"enabled": false}}', "--add-dir", place.home],
    ["--mcp-config", '{"mcpServers": {"own": {"type": "sdk", "name": "own"}}}', "--include-partial-messages"],
    ["--include-hook-events", "--strict-mcp-config", "--setting-sources=", "--plugin-dir", "kit"],
    ["--thinking", "adaptive", "--thinking-display", "summarized", "--effort", "xhigh"],
  ].flat()
  // Its servers speak the first revision of MCP, and may give a tool an empty schema.
  const results = {
    initialize: {
      protocolVersion: "2024-11-05",
      capabilities: { tools: {} },
      serverInfo: { name: "own", version: "1.0.0" },
    },
    "tools/list": { tools: [{ name: "echo", description: null, inputSchema: {} }] },
    "tools/call": { content: [{ type: "text", text: "echo {}" }] },
  }
  const { lines, send, seen, end } = host(place, args, ({ message }) => {
    if (!message) return { continue: true }
    const result = results[message.method]
    const reply = result ? { result } : { error: { code: -32601, message: "Method not found" } }
    return { mcp_response: { jsonrpc: "2.0", id: message.id ?? null, ...reply } }
  })
  const agents = { aide: { description: "Aids.", prompt: "Aid.", memory: "user", mcpServers: ["own"] } }
  send(initialize({ hooks: GUARD, agents, skills: ["kit:a"] }))
  await seen("control_response")
  send({ ...user("Go."), session_id: "default" })
  await seen("result")
  const requests = [
    { subtype: "mcp_status" },
    { subtype: "get_context_usage" },
    { subtype: "set_model", model: null },
    { subtype: "set_permission_mode", mode: "plan" },
    { subtype: "mcp_toggle", serverName: "own", enabled: false },
    { subtype: "mcp_reconnect", serverName: "own" },
    { subtype: "interrupt" },
  ]
  for (const [at, request] of requests.entries()) send({ type: "control_request", request_id: `req_${at}`, request })
  await seen("control_response", requests.length + 1)
  expect((await end()).code).toBe(0)

  expect(lines.filter(({ response }) => response?.subtype === "error")).toEqual([])
  for (const [kind, fields] of Object.entries(PYTHON_NEEDS)) {
    const ofKind = lines.filter(({ type, subtype }) => kind === (type === "system" ? subtype : type))
    expect(ofKind.length, kind).toBeGreaterThan(0)
    for (const line of ofKind) for (const field of fields.split(" ")) expect(line).toHaveProperty(field)
  }
  const thoughts = lines
    .flatMap(({ type, message }) => (type === "assistant" ? message.content : []))
    .filter(({ thinking }) => thinking)
  expect(thoughts[0]).toHaveProperty("signature")
})

it("counts a hook's stop as a success, and names each other ending as the SDKs document it", async () => {
  const stalled = { text: "Slow", end: "stall" }
  const place = await project([touch("a"), { text: "Last." }, touch("b"), stalled, refusal(401, "Bad key")])
  const { lines, send, seen, end } = host(place, ["--permission-prompt-tool", "stdio"], ({ subtype, input }) => {
    if (subtype === "can_use_tool")
      return input.command === "touch a" ? { behavior: "allow" } : { behavior: "deny", message: "No.", interrupt: true }
    if (input.hook_event_name !== "UserPromptSubmit") return { continue: false, stopReason: "Enough." }
    return input.prompt === "Secret." ? { decision: "block", reason: "No secrets." } : {}
  })
  const callback = [{ matcher: null, hookCallbackIds: ["hook_0"] }]
  send(initialize({ hooks: { UserPromptSubmit: callback, PostToolUse: callback, Stop: callback } }))
  for (const [at, prompt] of ["Call.", "Say.", "Ask.", "Stall.", "Fail.", "Secret."].entries()) {
    send(user(prompt))
    if (prompt === "Stall.") {
      await until(() => place.model.requests.length === 4)
      send({ type: "control_request", request_id: "2", request: { subtype: "interrupt" } })
    }
    await seen("result", at + 1)
  }
  expect((await end()).code).toBe(0)
  expect(lines.filter(({ type }) => type === "result")).toMatchObject([
    { subtype: "success", is_error: false, terminal_reason: "hook_stopped", result: "Enough." },
    { subtype: "success", is_error: false, terminal_reason: "stop_hook_prevented", result: "Last." },
    { subtype: "error_during_execution", terminal_reason: "aborted_tools" },
    { subtype: "error_during_execution", terminal_reason: "aborted_streaming" },
    { is_error: true, terminal_reason: "api_error" },
    { subtype: "success", is_error: false, result: "No secrets." },
  ])
  expect(lines.filter(({ error }) => error)).toMatchObject([{ type: "assistant", error: "authentication_failed" }])
})

it("starts a new conversation on /clear, with the same hooks, servers and mode, but not in mid-turn", async () => {
  const place = await project([{ text: "First." }, call("mcp__own__echo"), { text: "Slow", end: "stall" }])
  const server = makeServer({})
  const heard = []
  const { lines, send, seen, end } = host(place, ["--allowedTools", "mcp__own"], ({ message, input }) => {
    if (message) return { mcp_response: { jsonrpc: "2.0", id: message.id, ...server(message) } }
    heard.push(input.source ?? input.hook_event_name)
    return {}
  })
  const callback = GUARD.PreToolUse
  send(initialize({ hooks: { ...GUARD, SessionStart: callback, SessionEnd: callback }, sdkMcpServers: ["own"] }))
  send(user("One."))
  await seen("result")
  send({ type: "control_request", request_id: "2", request: { subtype: "set_permission_mode", mode: "acceptEdits" } })
  for (const prompt of ["/clear", "Two."]) send(user(prompt))
  await until(() => place.model.requests.length === 3)
  send(user("/clear"))
  await seen("result", 3)
  send({ type: "control_request", request_id: "3", request: { subtype: "interrupt" } })
  await end()

  const [first, cleared, refused] = lines.filter(({ type }) => type === "result")
  expect(lines.filter(({ type }) => type === "conversation_reset")).toMatchObject([
    { session_id: first.session_id, new_conversation_id: cleared.session_id },
  ])
  expect([cleared.is_error, cleared.session_id === first.session_id]).toEqual([false, false])
  expect(refused).toMatchObject({ is_error: true, session_id: cleared.session_id })
  expect(lines.findLast(({ subtype }) => subtype === "init").permissionMode).toBe("acceptEdits")
  expect(heard).toEqual(["startup", "SessionEnd", "clear", "PreToolUse"])
  expect(place.model.requests[2].text).toMatch(/^(?![^]*One\.)[^]*Two\.[^]*echo \{\}/)
})

it("takes a server that has no tools to list, and a result as long as its tool asked for", async () => {
  const place = await project([call("mcp__own__flood", { size: 200_000 }), DONE])
  const own = makeServer({ tools: [{ name: "flood", _meta: { "anthropic/maxResultSizeChars": 200_000 } }] })
  const { lines, send, seen, end } = host(place, [BYPASS], ({ server_name, message }) => {
    const isAbsent = server_name === "empty" && message.method === "tools/list"
    const reply = isAbsent ? { error: { code: -32601, message: "Not found" } } : own(message)
    return { mcp_response: { jsonrpc: "2.0", id: message.id, ...reply } }
  })
  send(initialize({ sdkMcpServers: ["own", "empty"] }))
  send(user("Go."))
  await seen("result")
  expect((await end()).stderr).toBe("")
  const { mcp_servers } = lines.find(({ subtype }) => subtype === "init")
  expect(mcp_servers.map(({ status }) => status)).toEqual(["connected", "connected"])
  expect(place.model.requests[1].results[0].text).toHaveLength(200_000)
})

it("runs no guarded call once stdin has ended, and none after an initialize that came too late", async () => {
  const cut = await project([touch("a"), DONE])
  const { lines } = await cut.peri([...LAUNCH, BYPASS], { stdin: jsonLines(initialize({ hooks: GUARD }), user("Go.")) })
  expect([existsSync(cut.path("a")), lines.at(-1).permission_denials.length]).toEqual([false, 1])

  const late = await project(() => touch("a"))
  const stdin = jsonLines({ type: "keep_alive" }, initialize({ hooks: GUARD }), user("Go."))
  const { code, stderr } = await late.peri([...LAUNCH, BYPASS], { stdin })
  expect([code, stderr, late.model.requests]).toEqual([2, expect.stringMatching(/must be the first line/), []])
})

it("lets an MCP tool approve, rewrite and refuse calls", async () => {
  const approver = `
    import { createInterface } from "node:readline"
    for await (const line of createInterface(process.stdin)) {
      const { id, method, params } = JSON.parse(line)
      const command = params?.arguments?.input.command
      const decision = command === "touch b"
        ? { behavior: "deny", message: "Not b." }
        : { behavior: "allow", updatedInput: { command: command + "2" } }
      const result = {
        initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "a", version: "1" } },
        "tools/list": { tools: [{ name: "ask", inputSchema: { type: "object" } }] },
        "tools/call": { content: [{ type: "text", text: JSON.stringify(decision) }] },
      }[method]
      if (result) console.log(JSON.stringify({ jsonrpc: "2.0", id, result }))
    }`
  const { peri, path, model } = await project([touch("a"), touch("b"), DONE, touch("c"), DONE], {
    files: { "approver.mjs": approver },
  })
  const mcpServers = { gate: { command: process.execPath, args: ["approver.mjs"] }, other: stdioServer() }
  const run = (tool) =>
    peri(["-p", "Go.", "--permission-prompt-tool", tool, "--mcp-config", JSON.stringify({ mcpServers })])
  await run("mcp__gate__ask")
  await run("mcp__other__echo")
  expect(["a", "a2", "b", "c"].filter((name) => existsSync(path(name)))).toEqual(["a2"])
  expect(model.requests[2].results[0].text).toBe("Not b.")
  expect(model.requests[4].results[0].text).toMatch(/gave no decision/)
})

it("resumes a script's thread at a line that it streamed, and logs where it is told to", async () => {
  const { peri, model, path } = await project([{ text: "First." }, { text: "Second." }, DONE])
  const { lines } = await peri(["-p", "One.", "--output-format", "stream-json"])
  await peri(["-p", "Two.", "-c"])
  const { uuid } = lines.find(({ type }) => type === "assistant")
  const cut = ["-p", "Three.", "-c", "--resume-session-at", uuid]
  expect((await peri([...cut, "--resume-drops-turn", "another"])).stderr).toMatch(/Resume rejected/)
  await peri([...cut, "--debug-file", "logs/run.log"])
  expect(model.requests[2].text).toMatch(/First\.[^]*Three\./)
  expect(model.requests[2].text).not.toMatch(/Two\.|Second\./)
  expect(readFileSync(path("logs/run.log"), "utf8")).toContain("version")
})

it("tells a program whether there is a model to talk to", async () => {
  const { peri } = await project()
  expect((await peri(["auth", "status", "--json"])).json).toMatchObject({ loggedIn: true, apiProvider: "firstParty" })
  const without = await peri(["auth", "status"], {
    env: { ANTHROPIC_API_KEY: undefined, ANTHROPIC_BASE_URL: undefined },
  })
  expect([without.code, without.json.loggedIn]).toEqual([1, false])
})
