/** `peri -p`: its command line, its output formats and its exit codes. */
import { describe, expect, it } from "vitest"
import packageJson from "../../package.json"
import { call, project, until } from "../support/peri.ts"

const read = call("Read", { file_path: "a.txt" })
const files = { "a.txt": "alpha\n" }

describe("the command line", () => {
  it.each([
    [["-p", "fix it", "--model", "m1"], "fix it"],
    [["--model=m1", "fix it", "--print"], "fix it"],
    [["--allowedTools", "Bash", "Edit", "--model", "m1", "-p", "yes"], "yes"],
    [["--model", "m1", "-p", "--allowed-tools", "Bash(git log:*),Edit", "trust", "me"], "trust me"],
    [["-p", "--model", "m1", "--", "--help me"], "--help me"],
    [["-p", "- a list\n- of things", "--model", "m1"], "- a list\n- of things"],
  ])("finds the prompt in %j", async (args, prompt) => {
    const { peri, model } = await project([{ text: "Hi." }])
    expect(await peri(args)).toMatchObject({ code: 0, stdout: "Hi.\n", stderr: "" })
    expect([model.requests[0].body.model, model.requests[0].userText]).toEqual(["m1", prompt])
  })

  it.each([
    [["-p", "x", "--modle", "m"], "Unknown flag --modle"],
    [["-p", "x", "--model"], "--model needs a value"],
    [["-p", "x", "--max-turns", "0"], "--max-turns must be a whole number above 0"],
    [["-p", "x", "--output-format", "xml"], "stream-json"],
    [["-p", "x", "--max-turns", "0", "--output-format", "xml"], "stream-json.\n\n--max-turns must be"],
    [["-p", "x", "--session-id", "7"], "must be a UUID"],
    [["-p", "x", "--json-schema", "{"], "--json-schema is not valid JSON"],
    [["-p", "x", "--add-dir", "nowhere"], "nowhere is not a folder"],
    [["-p", "x", "--include-partial-messages"], "needs --output-format stream-json"],
    [["-p"], "There is no prompt"],
    [["--store", "sqlite", "threads", "list"], "Flags go after the command"],
  ])("refuses %j", async (args, message) => {
    const { peri } = await project()
    expect(await peri(args)).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining(message) })
  })

  it("prints its version and its help, in plain text", async () => {
    const { peri } = await project()
    expect((await peri(["--version"])).stdout).toBe(`${packageJson.version}\n`)
    for (const args of [["--help"], ["trust", "--help"]]) {
      const { stdout, code } = await peri(args)
      expect([code, stdout.includes("\x1b")]).toEqual([0, false])
      expect(stdout).toContain("trust")
    }
  })

  it("joins piped input to the prompt, up to a limit", async () => {
    const { peri, model } = await project(() => ({ text: "Seen." }))
    await peri(["-p", "Explain"], { stdin: "\ufeff日志 line" })
    await peri(["-p"], { stdin: "Only piped" })
    expect(model.requests.map(({ userText }) => userText)).toEqual(["Explain\n\n日志 line", "Only piped"])
    expect(await peri(["-p"], { stdin: "x".repeat(11 << 20) })).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("10 MiB"),
    })
  })

  it("does not wait for ever on a stdin that a program left open", async () => {
    const { peri } = await project([{ text: "Hi." }])
    expect(await peri(["-p", "Hello"], { keepStdin: true })).toMatchObject({ code: 0, stdout: "Hi.\n" })
  })

  it("builds the system prompt from its flags, the language and CLAUDE.md", async () => {
    const { peri, model } = await project(() => ({ text: "Hi." }), {
      files: { "CLAUDE.md": "\ufeffUse tabs.\r\n" },
      home: { ".peri/settings.json": { config: { language: "中文" } } },
    })
    await peri(["-p", "x", "--append-system-prompt", "Be merry."])
    await peri(["-p", "x", "--system-prompt", "You are a poet."])
    const [appended, replaced] = model.requests.map(({ system }) => system)
    for (const part of ["You are Peri", "Be merry.", "中文", "Use tabs."]) expect(appended).toContain(part)
    expect(replaced).toContain("You are a poet.")
    expect(replaced).not.toContain("You are Peri")
    expect(Buffer.byteLength(model.requests[0].raw)).toBeLessThan(14_000)
  })
})

describe("output", () => {
  it("keeps progress off stdout", async () => {
    const { peri } = await project([{ text: "Looking \x1b[2J.", ...read }, { text: "It says alpha." }], { files })
    const { stdout, stderr } = await peri(["-p", "x", "--verbose"])
    expect(stdout).toBe("It says alpha.\n")
    expect(stderr).toMatch(/^Looking ␛\[2J\.\n• Read .*a\.txt\n$/)
  })

  it("gives Claude Code's result object", async () => {
    const usage = { input: 1000, output: 100 }
    const { peri } = await project(
      [
        { ...read, usage },
        { text: "Done.", usage },
      ],
      { files },
    )
    const { json } = await peri(["-p", "x", "--output-format", "json", "--model", "claude-sonnet-5-5"])
    expect(json).toMatchObject({
      type: "result",
      subtype: "success",
      is_error: false,
      result: "Done.",
      num_turns: 2,
      stop_reason: "end_turn",
      total_cost_usd: expect.closeTo(0.006, 9),
      usage: { input_tokens: 2000, output_tokens: 200 },
      modelUsage: { "claude-sonnet-5-5": { inputTokens: 2000, contextWindow: 1_000_000 } },
      permission_denials: [],
      session_id: expect.stringMatching(/^[0-9a-f-]{36}$/),
    })
  })

  it("streams Claude Code's lines, with partial messages on request", async () => {
    const script = [{ text: "Looking.", ...read }, { text: "Done." }]
    const { peri, cwd } = await project([...script, ...script], { files })
    const { lines } = await peri(["-p", "x", "--output-format", "stream-json", "--verbose"])
    expect(lines.map(({ type }) => type)).toEqual(["system", "assistant", "assistant", "user", "assistant", "result"])
    expect(lines[0]).toMatchObject({
      subtype: "init",
      cwd,
      permissionMode: "default",
      tools: expect.arrayContaining(["Bash"]),
    })
    expect(lines[2]).toMatchObject({
      parent_tool_use_id: null,
      message: { id: lines[1].message.id, content: [{ type: "tool_use" }] },
    })
    expect(lines[3].message.content[0]).toMatchObject({
      type: "tool_result",
      tool_use_id: lines[2].message.content[0].id,
    })
    expect(lines[3].tool_use_result).toMatchObject({ type: "text", file: { startLine: 1 } })
    expect(new Set(lines.map(({ session_id }) => session_id)).size).toBe(1)

    const partial = await peri(["-p", "x", "--output-format", "stream-json", "--include-partial-messages"])
    const events = partial.lines.flatMap(({ event }) => event ?? [])
    expect(events.map(({ delta }) => delta?.text ?? "").join("")).toBe("Looking.Done.")
    expect(events.map(({ type }) => type).join(" ")).toMatch(
      /^(message_start (content_block_start (content_block_delta )+content_block_stop )+message_delta message_stop ?){2}$/,
    )
  })

  it("takes prompts and control requests as lines, and gives each prompt a result", async () => {
    const { start, model } = await project([{ text: "One." }, { text: "Tw", end: "stall" }, { text: "Three." }])
    const line = (value) => `${JSON.stringify(value)}\r\n`
    const user = (content) => line({ type: "user", message: { role: "user", content } })
    const args = ["-p", "--input-format", "stream-json", "--output-format", "stream-json"]
    const { child, done } = start(args, { stdin: user("1") + user([{ type: "text", text: "2" }]), keepStdin: true })
    await until(() => model.requests.length === 2)
    child.stdin.end(line({ type: "control_request", request_id: "r", request: { subtype: "interrupt" } }) + user("3"))
    const { lines, code } = await done
    const results = lines.filter(({ type }) => type === "result")
    expect(results.map(({ result, subtype }) => result ?? subtype)).toEqual([
      "One.",
      "error_during_execution",
      "Three.",
    ])
    expect(lines).toContainEqual({ type: "control_response", response: { subtype: "success", request_id: "r" } })
    expect(code).toBe(0)
  })

  it("names the line of bad input", async () => {
    const { peri } = await project()
    const { code, stderr } = await peri(["-p", "--input-format", "stream-json"], { stdin: '\n{"type":"user"}\n' })
    expect([code, stderr]).toEqual([1, 'peri: Line 2 of stdin: "message" is missing.\n'])
  })
})

describe("--json-schema", () => {
  const schema = JSON.stringify({ type: "object", properties: { n: { type: "integer" } }, required: ["n"] })

  it("insists on a result that fits", async () => {
    const script = [
      { text: "Three." },
      call("StructuredOutput", { n: "three" }),
      call("StructuredOutput", { n: 3 }),
      { text: "Done." },
    ]
    const { peri, model } = await project(script)
    const { json } = await peri(["-p", "x", "--json-schema", schema, "--output-format", "json"])
    expect(json).toMatchObject({ subtype: "success", structured_output: { n: 3 } })
    expect(model.requests[2].results[0].text).toContain("result/n must be integer")
  })

  it("gives up after a few attempts, and refuses a schema that is not one", async () => {
    const { peri } = await project(() => ({ text: "No." }))
    const { json, code } = await peri(["-p", "x", "--json-schema", schema, "--output-format", "json"])
    expect([code, json.subtype]).toEqual([1, "error_max_structured_output_retries"])
    expect((await peri(["-p", "x", "--json-schema", '{"type":"thing"}'])).stderr).toContain(
      "The JSON Schema is not valid",
    )
  })
})

describe("an unfinished run", () => {
  it.each([
    [["--max-turns", "2"], "error_max_turns", 2],
    [["--max-budget-usd", "0.5", "--model", "claude-sonnet-5-5"], "error_max_budget_usd", 3],
  ])("exits 1 at %j", async (flags, subtype, num_turns) => {
    const { peri } = await project(() => ({ ...read, usage: { input: 100_000, output: 0 } }), { files })
    const { json, code } = await peri(["-p", "x", "--output-format", "json", ...flags])
    expect([code, json]).toMatchObject([1, { subtype, num_turns, is_error: true }])
  })

  it("says how to set a key", async () => {
    const { peri } = await project([], { env: { ANTHROPIC_API_KEY: undefined, ANTHROPIC_BASE_URL: undefined } })
    expect(await peri(["-p", "x"])).toMatchObject({
      code: 1,
      stdout: "",
      stderr: expect.stringContaining("ANTHROPIC_API_KEY"),
    })
  })

  it.each([
    ["SIGINT", 130],
    ["SIGTERM", 143],
    ["SIGHUP", 129],
  ])("exits after %s with %i", async (signal, code) => {
    const { start, model } = await project([{ text: "Hm", end: "stall" }])
    const { child, done } = start(["-p", "x"])
    await until(() => model.requests.length > 0)
    child.kill(signal)
    expect(await done).toMatchObject({ code, stdout: "" })
  })

  it("ends quietly when its reader has gone", async () => {
    const { start } = await project(() => read, { files })
    const { child, done } = start(["-p", "x", "--output-format", "stream-json"])
    child.stdout.destroy()
    expect(await done).toMatchObject({ code: 141, stderr: "" })
  })
})

it("narrows the tools, reads prompts from files, and warns of a budget that it cannot count", async () => {
  const { peri, model } = await project([{ text: "Hi" }], { files: { "more.md": "Mind the gap." } })
  const { stderr } = await peri([
    "-p",
    "Go",
    "--tools",
    "Read,Grep",
    "--append-system-prompt-file",
    "more.md",
    "--model",
    "odd",
    "--max-budget-usd",
    "1",
  ])
  const { tools, system } = model.requests[0].body
  expect([tools.map(({ name }) => name), system[1].text, stderr]).toEqual([
    ["Read", "Grep", "SearchExtraTools", "ExecuteExtraTool"],
    expect.stringContaining("Mind the gap."),
    expect.stringContaining("cannot count odd"),
  ])
})

it("spends no request on a misspelt command, or on a key with curly quotes", async () => {
  const { peri } = await project()
  expect(await peri(["-p", "/comit"])).toMatchObject({ code: 1, stderr: expect.stringContaining("no command /comit") })
  expect((await peri(["-p", "Go"], { env: { ANTHROPIC_API_KEY: "“k”" } })).stderr).toContain("curly quote")
})

it("prints a thinking block with the signature that the model gave it", async () => {
  const { peri, model } = await project([{ thinking: "Hm.", ...call("Glob", { pattern: "*" }) }, { text: "Done." }])
  const { lines } = await peri(["-p", "Go.", "--output-format", "stream-json", "--verbose"])
  const [printed] = lines.find(({ type }) => type === "assistant").message.content
  const [sentBack] = model.requests[1].body.messages.find(({ role }) => role === "assistant").content
  expect(printed).toEqual({ ...sentBack, type: "thinking" })
})
