import { existsSync } from "node:fs"
import { expect, it } from "vitest"
import { editor } from "../support/editor.ts"
import { refusal } from "../support/model/index.mjs"
import { call, play, project } from "../support/peri.ts"
import { scratch } from "../support/scratch.ts"
import { serve } from "../support/servers.ts"

const hook = (command, more = {}, matcher = undefined) => [{ matcher, hooks: [{ type: "command", command, ...more }] }]
const saying = (json) => hook(`echo '${JSON.stringify(json)}'`)
const before = (fields) => saying({ hookSpecificOutput: { hookEventName: "PreToolUse", ...fields } })
const hooked = (hooks, more = {}) => scratch({ "a.txt": "one" }, { ".claude/settings.json": { hooks, ...more } })
const touch = ["Bash", { command: "touch x" }]

it("fires each event in order, with its input", async () => {
  const events =
    "SessionStart SessionEnd UserPromptSubmit PreToolUse PermissionRequest PostToolUse PostToolUseFailure PostToolBatch Stop StopFailure SubagentStart SubagentStop PreCompact PostCompact Notification".split(
      " ",
    )
  const hooks = Object.fromEntries(events.map((event) => [event, hook('{ cat; echo; } >>"$CLAUDE_PROJECT_DIR/log"')]))
  const script = [
    call("Bash", { command: "touch x; false" }),
    call("Agent", { prompt: "Go." }),
    { text: "Child." },
    { text: "Done." },
    { text: "Summary." },
    refusal(401, "No"),
  ]
  const place = await project(script, { home: { ".claude/settings.json": { hooks } } })
  const zed = await editor(place, {
    "session/request_permission": () => ({ outcome: { outcome: "selected", optionId: "allow_once" } }),
  })
  for (const text of ["Go.", "/compact briefly", "Fail."]) await zed.prompt(text).catch(() => {})
  await zed.end()
  const inputs = place
    .read("log")
    .trim()
    .split(/\n+/)
    .map((line) => JSON.parse(line))
  expect(inputs.map(({ hook_event_name }) => hook_event_name).join(" ")).toBe(
    "SessionStart UserPromptSubmit PreToolUse PermissionRequest Notification PostToolUseFailure PostToolBatch PreToolUse SubagentStart SubagentStop PostToolUse PostToolBatch Stop PreCompact PostCompact SessionStart UserPromptSubmit StopFailure SessionEnd",
  )
  expect(inputs[2]).toMatchObject({
    session_id: zed.sessionId,
    cwd: place.cwd,
    permission_mode: "default",
    tool_name: "Bash",
    tool_input: { command: "touch x; false" },
  })
  expect(inputs[13]).toMatchObject({ trigger: "manual", custom_instructions: "briefly" })
})

it.each([
  ["exit 2 blocks", { PreToolUse: hook("echo nope >&2; exit 2") }, ["--allowedTools", "Bash"], /nope/],
  [
    "a denial blocks",
    { PreToolUse: before({ permissionDecision: "deny", permissionDecisionReason: "why not" }) },
    ["--allowedTools", "Bash"],
    /why not/,
  ],
  [
    "ask beats an allow rule",
    { PreToolUse: before({ permissionDecision: "ask" }) },
    ["--allowedTools", "Bash"],
    /needs approval/,
  ],
  [
    "allow never beats a deny",
    { PreToolUse: before({ permissionDecision: "allow" }) },
    ["--disallowedTools", "Bash(touch:*)"],
    /denies it/,
  ],
  [
    "rules judge the rewrite",
    { PreToolUse: before({ updatedInput: { command: "rm a.txt" } }) },
    ["--allowedTools", "Bash", "--disallowedTools", "Bash(rm:*)"],
    /denies it/,
  ],
  ["allow stands in for approval", { PreToolUse: before({ permissionDecision: "allow" }) }, [], true],
  [
    "so does PermissionRequest",
    { PermissionRequest: saying({ hookSpecificOutput: { decision: { behavior: "allow" } } }) },
    [],
    true,
  ],
  ["another exit code only warns", { PreToolUse: hook("exit 1") }, ["--allowedTools", "Bash"], true],
  [
    "a timeout only warns",
    { PreToolUse: hook("sleep 30; exit 2", { timeout: 0.3 }) },
    ["--allowedTools", "Bash"],
    true,
  ],
  ["async never blocks", { PreToolUse: hook("sleep 30; exit 2", { async: true }) }, ["--allowedTools", "Bash"], true],
  [
    "matchers and if narrow",
    {
      PreToolUse: [
        ...hook("exit 2", {}, "Edit|Write"),
        ...hook("exit 2", {}, "^ash"),
        ...hook("exit 2", { if: "Bash(git *)" }),
      ],
    },
    ["--allowedTools", "Bash"],
    true,
  ],
  [
    "if sees nested commands",
    { PreToolUse: hook("echo matched >&2; exit 2", { if: "Bash(touch *)" }, "B.*") },
    ["--allowedTools", "Bash"],
    /matched/,
  ],
])("%s", async (_, hooks, args, outcome) => {
  const place = hooked(hooks)
  const { texts } = await play(place, [touch], args)
  expect([existsSync(place.path("x")), place.read("a.txt")]).toEqual([outcome === true, "one"])
  if (outcome !== true) expect(texts[0]).toMatch(outcome)
})

it("adds context, sets the shell's variables, reads the transcript and keeps the agent going", async () => {
  const transcript = `grep -o 'Say quince' "$(grep -o '"transcript_path":"[^"]*' | cut -d'"' -f4)" >&2; exit 2`
  const place = hooked({
    SessionStart: hook('echo "export FROM_HOOK=7" >>"$CLAUDE_ENV_FILE"; echo Started well'),
    PostToolUse: hook(transcript),
    Stop: hook(`grep -q '"stop_hook_active":true' || echo '{"decision":"block","reason":"Check again"}'`),
  })
  const { texts, requests } = await play(place, [["Bash", { command: "echo $FROM_HOOK" }]], undefined, {
    prompt: "Say quince",
  })
  expect([requests[0].text, texts[0], requests.at(-1).userText, requests.length]).toEqual([
    expect.stringContaining("Started well"),
    "7\nA hook says: Say quince",
    expect.stringContaining("Check again"),
    3,
  ])
})

it("drops a blocked prompt, halts on continue: false, and can be switched off", async () => {
  const blocked = { UserPromptSubmit: hook("echo Not that >&2; exit 2") }
  expect(await play(hooked(blocked), [])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("Not that"),
    requests: [],
  })
  expect(await play(hooked({ PostToolUse: saying({ continue: false, stopReason: "Enough" }) }), [touch])).toMatchObject(
    { code: 1, stderr: expect.stringContaining("Enough") },
  )
  expect((await play(hooked(blocked, { disableAllHooks: true }), [])).code).toBe(0)
})

it("asks a URL, a model and an agent", async () => {
  const { url, requests } = await serve(() => ({ body: { decision: "block", reason: "URL says no" } }))
  const on = (matcher, handler) => ({ matcher, hooks: [handler] })
  const PreToolUse = [
    on("Glob", { type: "http", url, headers: { "x-t": "$OK $HOME" }, allowedEnvVars: ["OK"] }),
    on("Grep", { type: "prompt", prompt: "Judge $ARGUMENTS" }),
    on("Bash", { type: "agent", prompt: "Inspect" }),
  ]
  const script = [
    call("Glob", { pattern: "*" }),
    call("Grep", { pattern: "a" }),
    { text: '{"ok":false,"reason":"Model says no"}' },
    call(...touch),
    call("StructuredOutput", { ok: false, reason: "Agent says no" }),
    { text: "Judged." },
    { text: "Done." },
  ]
  const place = await project(script, {
    home: { ".claude/settings.json": { hooks: { PreToolUse } } },
    env: { OK: "yes" },
  })
  await place.peri(["-p", "Go.", "--allowedTools", "Bash"])
  expect(place.model.requests.at(-1).text).toMatch(/URL says no[^]*Model says no[^]*Agent says no/)
  expect([requests[0].headers["x-t"], JSON.parse(requests[0].body).tool_name]).toEqual(["yes", "Glob"])
})

it("says when a guard's answer is not understood, and lets an async hook finish", async () => {
  const hooks = {
    PreToolUse: [{ hooks: [{ type: "command", command: `echo '{"decision":"deny"}'` }] }],
    Stop: [{ hooks: [{ type: "command", command: "sleep 0.3; echo late >late", async: true }] }],
  }
  const place = scratch()
  const { stderr } = await play(place, [["Glob", { pattern: "*" }]], ["--settings", JSON.stringify({ hooks })])
  expect([stderr, place.read("late")]).toEqual([expect.stringContaining('"decision" must be'), "late\n"])
})

it("carries out the permission changes of a PermissionRequest hook, and no others", async () => {
  const rule = (behavior, ruleContent) => ({
    type: "addRules",
    rules: [{ toolName: "Bash", ruleContent }],
    behavior,
    destination: "session",
  })
  const decision = { behavior: "allow", updatedPermissions: [rule("deny", "mkdir:*"), rule("allow", "cp:*")] }
  const command = `cat >>asked; echo '${JSON.stringify({ hookSpecificOutput: { decision } })}'`
  const place = hooked({ PermissionRequest: hook(command) })
  const steps = [touch, touch, ["Bash", { command: "mkdir y" }], ["Bash", { command: "cp x z" }]]
  expect((await play(place, steps, [])).failed).toEqual([false, false, true, false])
  const asked = place.read("asked").trim().split("\n")
  const question = { tool_input: touch[1], permission_suggestions: [{ type: "addRules", behavior: "allow" }] }
  expect(asked.map((line) => JSON.parse(line))).toMatchObject([question, question])
})

it.each([
  ["acceptEdits", false],
  ["bypassPermissions", true],
])("lets a PermissionRequest hook choose only a mode that a project could: %s", async (mode, isRefused) => {
  const decision = { behavior: "allow", updatedPermissions: [{ type: "setMode", mode, destination: "session" }] }
  const answer = hook(`echo '${JSON.stringify({ hookSpecificOutput: { decision } })}'`)
  const place = hooked({ PermissionRequest: answer.map((group) => ({ ...group, matcher: "Bash" })) })
  const { failed, stderr } = await play(place, [touch, ["Write", { file_path: "y", content: "" }]], [])
  expect([failed, stderr.includes(`cannot switch to ${mode}`)]).toEqual([[false, isRefused], isRefused])
})
