import { spawnSync } from "node:child_process"
import { existsSync } from "node:fs"
import { pathToFileURL } from "node:url"
import { describe, expect, it } from "vitest"
import { choosing } from "../support/acp-client.mjs"
import { editor } from "../support/editor.ts"
import { makeServer, stdioServer } from "../support/mcp-server.mjs"
import { refusal } from "../support/model/index.mjs"
import { call, isRunning, project, until } from "../support/peri.ts"

const edit = call("Edit", { file_path: "a.txt", old_string: "one", new_string: "two" })
const files = { "a.txt": "one\n" }

describe.each(["-p", "ACP"])("one scenario suite, through %s", (way) => {
  const run = async (place, text, args = []) => {
    if (way === "-p") return (await place.peri(["-p", text, ...args])).stdout.trim()
    const zed = await editor(place, choosing("reject_once"), { args })
    await zed.prompt(text)
    await zed.end()
    return zed.said()
  }

  it.each([
    ["an allowed edit", [edit], ["--allowedTools", "Edit"], "two\n"],
    ["a refused edit", [edit], [], "one\n"],
    [
      "a denied command",
      [call("Bash", { command: "true && rm a.txt" })],
      ["--dangerously-skip-permissions", "--disallowedTools", "Bash(rm:*)"],
      "one\n",
    ],
    [
      "a sub-agent's edit",
      [call("Agent", { prompt: "Edit." }), edit, { text: "Edited." }],
      ["--permission-mode", "acceptEdits"],
      "two\n",
    ],
    [
      "a retry",
      [refusal(529, "Overloaded"), call("Bash", { command: "echo three >a.txt" })],
      ["--allowedTools", "Bash"],
      "three\n",
    ],
  ])("%s", async (_, script, args, content) => {
    const place = await project([...script, { text: "Done." }], { files })
    expect([await run(place, "Go.", args), place.read("a.txt")]).toEqual(["Done.", content])
  })
})

it("shows a turn: thoughts, a plan, an approval with its diff, usage", async () => {
  const todos = [{ content: "Edit", status: "in_progress" }]
  const place = await project([{ thinking: "Hmm.", ...call("TodoWrite", { todos }) }, edit, { text: "Done." }], {
    files,
  })
  const zed = await editor(place, choosing("allow_always"))
  expect(await zed.prompt("Go.")).toEqual({ stopReason: "end_turn" })
  const diff = { type: "diff", path: place.path("a.txt"), oldText: "one\n", newText: "two\n" }
  expect(zed.sent("session/request_permission")[0].toolCall).toMatchObject({
    kind: "edit",
    content: expect.arrayContaining([diff]),
    locations: [{ path: diff.path }],
  })
  expect(zed.updates("tool_call_update").at(-1)).toMatchObject({ status: "completed", content: [diff] })
  expect(zed.updates("plan")[0].entries).toMatchObject(todos)
  expect(
    zed
      .updates("agent_thought_chunk")
      .map(({ content }) => content.text)
      .join(""),
  ).toBe("Hmm.")
  expect(zed.updates("usage_update").at(-1).used).toBeGreaterThan(0)
  expect(zed.updates("available_commands_update")[0].availableCommands.map(({ name }) => name)).toContain("compact")
  expect(JSON.parse(place.read(".claude/settings.local.json")).permissions.allow).toHaveLength(1)
})

it("cancels the model, a command and an approval, and goes on", async () => {
  const place = await project(
    [{ text: "Slow", end: "stall" }, call("Bash", { command: "echo $$ >pid; sleep 100" }), edit, { text: "Back." }],
    { files },
  )
  const zed = await editor(
    place,
    { "session/request_permission": () => new Promise(() => {}) },
    { args: ["--allowedTools", "Bash"] },
  )
  for (const isUnderWay of [
    () => zed.said() === "Slow",
    () => existsSync(place.path("pid")) && place.read("pid"),
    () => zed.sent("session/request_permission").length,
  ]) {
    const turn = zed.prompt("Go.")
    await until(isUnderWay)
    zed.notify("session/cancel", { sessionId: zed.sessionId })
    expect(await turn).toEqual({ stopReason: "cancelled" })
  }
  expect([isRunning(place.read("pid")), place.read("a.txt"), zed.sent("$/cancel_request").length]).toEqual([
    false,
    "one\n",
    1,
  ])
  expect(await zed.prompt("Again.")).toEqual({ stopReason: "end_turn" })
})

it("lists, loads with a whole replay, resumes, forks, closes and deletes", async () => {
  const place = await project([edit, { text: "Edited." }, { text: "In the fork." }, { text: "Resumed." }], { files })
  const first = await editor(place, choosing("allow_once"))
  await first.prompt("Change it.")
  expect((await first.end()).code).toBe(0)

  const zed = await editor(place, {}, { open: false })
  const { sessionId } = first
  const setup = { sessionId, cwd: place.cwd, mcpServers: [] }
  expect((await zed.request("session/list", { cwd: place.cwd })).sessions).toMatchObject([
    { sessionId, title: "Change it." },
  ])
  await zed.request("session/load", setup)
  expect(
    zed
      .updates()
      .slice(0, 4)
      .map(({ sessionUpdate }) => sessionUpdate),
  ).toEqual(["user_message_chunk", "tool_call", "tool_call_update", "agent_message_chunk"])
  const threads = await zed.request("session/list", {})
  await expect(zed.request("session/fork", { ...setup, cwd: place.path("absent") })).rejects.toBeDefined()
  expect(await zed.request("session/list", {})).toEqual(threads)
  await zed.say((await zed.request("session/fork", setup)).sessionId, "Fork only.")
  await zed.request("session/close", { sessionId })
  await expect(zed.say(sessionId, "Hello?")).rejects.toMatchObject({ code: expect.any(Number) })
  await zed.request("session/resume", setup)
  await zed.say(sessionId, "More.")
  expect(
    place.model.requests.slice(2).map(({ text }) => [text.includes("Change it."), text.includes("Fork only.")]),
  ).toEqual([
    [true, true],
    [true, false],
  ])
  await zed.request("session/delete", { sessionId })
  await expect(zed.request("session/load", setup)).rejects.toMatchObject({ code: -32002 })
})

it("sets the mode, the model and the effort, and takes every kind of content", async () => {
  const place = await project([edit, { text: "Done." }], { files: { ...files, "b c.txt": "linked" } })
  const { request, sessionId, updates } = await editor(place)
  await request("session/set_mode", { sessionId, modeId: "acceptEdits" })
  await request("session/set_config_option", { sessionId, configId: "model", value: "sonnet" })
  await request("session/set_config_option", { sessionId, configId: "effort", value: "low" })
  await expect(request("session/set_mode", { sessionId, modeId: "wild" })).rejects.toMatchObject({ code: -32602 })
  const prompt = [
    { type: "image", mimeType: "image/png", data: PIXEL },
    { type: "resource_link", name: "b", uri: pathToFileURL(place.path("b c.txt")).href },
    { type: "resource", resource: { uri: "file:///unsaved.ts", text: "embedded" } },
  ]
  await request("session/prompt", { sessionId, prompt })
  const [{ body, text, raw }] = place.model.requests
  expect(body).toMatchObject({ model: "claude-sonnet-5-6", output_config: { effort: "low" } })
  expect([text.includes("linked"), text.includes("embedded"), raw.includes(PIXEL), place.read("a.txt")]).toEqual([
    true,
    true,
    true,
    "two\n",
  ])
  expect(updates("current_mode_update")[0].currentModeId).toBe("acceptEdits")
})
const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="

it("uses the editor's buffers and terminal", async () => {
  const place = await project([edit, call("Bash", { command: "echo hi" }), { text: "Done." }], { files })
  let ran
  const handlers = {
    "fs/read_text_file": () => ({ content: "one, unsaved\n" }),
    "terminal/create": ({ command, args, cwd }) => (ran = spawnSync(command, args, { cwd })) && { terminalId: "t1" },
    "terminal/wait_for_exit": () => ({ exitCode: ran.status }),
    "terminal/output": () => ({ output: ran.stdout.toString(), truncated: false }),
  }
  const zed = await editor(place, handlers, {
    args: ["--dangerously-skip-permissions"],
    capabilities: { fs: { readTextFile: true, writeTextFile: true }, terminal: true },
  })
  await zed.prompt("Go.")
  expect(zed.sent("fs/write_text_file")).toMatchObject([{ content: "two, unsaved\n" }])
  expect([place.model.requests[2].results[0].text, zed.sent("terminal/release").length]).toEqual(["hi", 1])
  expect(zed.updates("tool_call_update").some(({ content }) => content?.[0].type === "terminal")).toBe(true)
})

it("asks for trust only where there is something to trust, and keeps stdout clean", async () => {
  const hooks = { UserPromptSubmit: [{ hooks: [{ type: "command", command: "echo from the hook" }] }] }
  const place = await project([{ text: "Done." }], { files: { ".claude/settings.json": { hooks } } })
  const zed = await editor(place, choosing("trust_once"))
  await zed.prompt("Go.")
  expect(zed.sent("session/request_permission")[0].toolCall.title).toContain("Trust")
  expect(place.model.requests[0].text).toContain("from the hook")
})

it("gives exact stop reasons and errors, and outlives bad lines", async () => {
  const place = await project([
    call("Glob", { pattern: "*" }),
    { text: "No.", stop: "refusal" },
    refusal(400, "Broken request"),
    refusal(401, "Bad key"),
  ])
  const zed = await editor(place, {}, { args: ["--max-turns", "1"] })
  zed.child.stdin.write('not json\n42\n{"id":99}\n')
  await expect(zed.request("no/such", {})).rejects.toMatchObject({ code: -32601 })
  expect(zed.frames.filter(({ error }) => error).map(({ error }) => error.code)).toEqual([
    -32700, -32600, -32600, -32601,
  ])
  expect([await zed.prompt("1"), await zed.prompt("2")]).toEqual([
    { stopReason: "max_turn_requests" },
    { stopReason: "refusal" },
  ])
  await expect(zed.prompt("3")).rejects.toMatchObject({
    code: -32603,
    message: expect.stringContaining("Broken request"),
  })
  await expect(zed.prompt("4")).rejects.toMatchObject({ code: -32000 })
  await expect(zed.request("session/new", { cwd: "relative", mcpServers: [] })).rejects.toMatchObject({ code: -32602 })
})

it("says what to do with no key", async () => {
  const place = await project([], { env: { ANTHROPIC_API_KEY: undefined } })
  const { request, hello } = await editor(place, {}, { open: false })
  for (const [method, params] of [
    ["authenticate", { methodId: hello.authMethods[0].id }],
    ["session/new", { cwd: place.cwd, mcpServers: [] }],
  ])
    await expect(request(method, params)).rejects.toMatchObject({
      code: -32000,
      message: expect.stringContaining("ANTHROPIC_API_KEY"),
    })
})

describe("MCP over ACP", () => {
  const declared = (serverId) => [{ type: "acp", name: "ide", serverId }]
  const host = {
    "mcp/connect": ({ serverId }) =>
      serverId === "broken"
        ? Promise.reject({ code: -32002, message: "not now" })
        : serverId === "slow"
          ? new Promise(() => {})
          : { connectionId: serverId },
    "mcp/message": (message) => {
      const { result, error } =
        message.params?.name === "hang"
          ? { error: { code: -31999, message: "inner" } }
          : makeServer({ label: `${message.connectionId} ` })(message)
      return result ?? (message.method.startsWith("notifications/") ? {} : Promise.reject(error))
    },
    "mcp/disconnect": () => new Promise(() => {}),
  }

  it("keeps each session's servers to itself, passes codes through, and disconnects with a deadline", async () => {
    const place = await project(({ results, userText }) =>
      results.length > 0 ? { text: `[${results[0].text}]` } : call(`mcp__ide__${userText.match(/echo|hang/)[0]}`),
    )
    const zed = await editor(place, host, { open: false, args: ["--dangerously-skip-permissions"] })
    const own = stdioServer({ label: "stdio " })
    const ids = []
    for (const mcpServers of [declared("A"), declared("B"), [], [{ name: "ide", ...own, env: [] }]])
      ids.push((await zed.request("session/new", { cwd: place.cwd, mcpServers })).sessionId)
    for (const id of ids) await zed.say(id, "echo")
    await zed.say(ids[0], "hang")
    expect(zed.said()).toMatch(
      /^\[A echo \{\}\]\[B echo \{\}\]\[There is no tool .*\]\[stdio echo \{\}\]\[.*-31999: inner.*\]$/,
    )

    expect((await zed.request("mcp/message", { connectionId: "A", method: "roots/list" })).roots).toHaveLength(1)
    await expect(zed.request("mcp/message", { connectionId: "A", method: "odd/method" })).rejects.toMatchObject({
      code: -32601,
    })
    for (const _ of [1, 2]) await zed.request("session/close", { sessionId: ids[0] })
    await expect(zed.request("mcp/message", { connectionId: "A", method: "ping" })).rejects.toMatchObject({
      code: -32001,
    })
    expect((await zed.end()).code).toBe(0)
    expect(zed.sent("mcp/disconnect")).toEqual([{ connectionId: "A" }, { connectionId: "B" }])
  })

  it("never waits at setup, and shows a failure in the status", async () => {
    const place = await project()
    await (await editor(place, host, { mcpServers: declared("slow") })).end()
    const zed = await editor(place, host, { mcpServers: declared("broken") })
    await zed.prompt("/mcp")
    expect(zed.said()).toContain("ide (acp, from acp): failed, not now")
  })
})

it("keeps a selection's lines, takes no mention from its text, marks a retry, and loads an unused session", async () => {
  const place = await project([{ text: "Half", end: "drop" }, { text: "Whole" }], {
    files: { "a.txt": "one\ntwo\nthree", b: "UNASKED" },
  })
  const { request, sessionId, said } = await editor(place)
  await request("session/load", { sessionId, cwd: place.cwd, mcpServers: [] })
  const uri = pathToFileURL(place.path("a.txt")).href
  const prompt = [
    { type: "resource", resource: { uri: `${uri}#L40:42`, text: "see @b" } },
    { type: "resource_link", name: "a.txt", uri: `${uri}#L2:2` },
  ]
  await request("session/prompt", { sessionId, prompt })
  expect(place.model.requests[0].text).toMatch(/a\.txt#L40-42:[^]*2→two\n\(Lines 2-2/)
  expect([place.model.requests[0].text.includes("UNASKED"), said()]).toEqual([
    false,
    expect.stringMatching(/Half\n.*\n.*broke off[^]*Whole/),
  ])
})

it("reloads with the conversation and the mode, spares a task, and recovers from a broken settings file", async () => {
  const place = await project([
    call("Bash", { command: "sleep 300", run_in_background: true }),
    { text: "The kettle is on." },
    { text: "Brewed." },
  ])
  const zed = await editor(place, {}, { args: ["--allowedTools", "Bash"] })
  await zed.prompt("/reload-plugins")
  await zed.request("session/set_mode", { sessionId: zed.sessionId, modeId: "acceptEdits" })
  await zed.prompt("Boil water")
  await expect(zed.prompt("/reload-plugins")).rejects.toMatchObject({ message: expect.stringContaining("/tasks") })
  await zed.prompt("/tasks stop bash_1")
  await until(() => zed.prompt("/reload-plugins").catch(() => false))

  place.write({ ".claude/commands/brew.md": "Brew the tea.", ".claude/settings.json": "{" })
  await expect(zed.prompt("/reload-plugins")).rejects.toMatchObject({
    message: expect.stringContaining("settings.json"),
  })
  place.write({ ".claude/settings.json": {} })
  await zed.prompt("/brew")
  expect(place.model.requests.at(-1).text).toMatch(/Boil water[^]*Brew the tea/)
  const offered = zed
    .updates("available_commands_update")
    .at(-1)
    .availableCommands.map(({ name }) => name)
  expect(offered).toEqual(expect.arrayContaining(["brew", "reload-plugins"]))
  await zed.prompt("/status")
  expect(zed.said()).toMatch(/were read again[^]*acceptEdits/)
})
