import { expect, it } from "vitest"
import { editor } from "../support/editor.ts"
import { call, play, project } from "../support/peri.ts"
import { scratch } from "../support/scratch.ts"

it("runs as a definition, with its prompt, tools, model and hooks", async () => {
  const hooks = { PreToolUse: [{ matcher: "Glob", hooks: [{ type: "command", command: "echo Barred >&2; exit 2" }] }] }
  const definition = `---\nname: reader\ndescription: Reads.\ntools: Read, Glob\nmodel: haiku\nhooks: ${JSON.stringify(hooks)}\n---\nOnly read.`
  const place = scratch({ "a.txt": "one" }, { ".claude/agents/reader.md": definition })
  const steps = [
    ["Read", { file_path: "a.txt" }],
    ["Glob", { pattern: "*" }],
    ["Bash", { command: "true" }],
    ["ExecuteExtraTool", { tool_name: "CronList", params: {} }],
  ]
  const { requests, failed, texts } = await play(place, steps, ["--agent", "reader", "--dangerously-skip-permissions"])
  const { system, model } = requests[0].body
  expect([JSON.stringify(system), model, texts[1]]).toEqual(
    ["Only read.", "haiku", "Barred"].map((text) => expect.stringContaining(text)),
  )
  expect(failed).toEqual([false, true, true, true])
  const unknown = await play(place, [], ["--settings", '{"agent":"nobody"}'])
  expect([unknown.code, unknown.requests, unknown.stderr]).toEqual([
    1,
    [],
    expect.stringContaining('no agent "nobody"'),
  ])
})

it("puts a definition's prompt in the place of Peri's own, but not for its sub-agents or against a flag", async () => {
  const agent = (name, body) => ({ [`.claude/agents/${name}.md`]: `---\nname: ${name}\ndescription: D.\n---\n${body}` })
  const place = scratch({ "CLAUDE.md": "Use tabs." }, { ...agent("poet", "Write verse."), ...agent("blank", "") })
  const { requests } = await play(place, [["Agent", { prompt: "Help." }]], ["--agent", "poet"])
  const [main, child, mainAgain] = requests
  expect(main.system).toMatch(/^Write verse\.[^]*Working directory[^]*Use tabs\./)
  expect(main.system).not.toMatch(/You are Peri|# Working on code|# Using tools/)
  expect(mainAgain.text).not.toContain("An update")
  expect(child.system).toMatch(/^You are Peri[^]*Use tabs\./)
  expect(child.raw).not.toMatch(/Write verse|An update/)

  const systemWith = async (...flags) => (await play(place, [], ["--agent", ...flags])).requests[0].system
  expect(await systemWith("poet", "--system-prompt", "Write prose.")).toMatch(/^Write prose\.(?![^]*Write verse)/)
  expect(await systemWith("poet", "--system-prompt", "")).toMatch(/^Write verse\./)
  for (const name of ["blank", "plan"]) expect(await systemWith(name)).toMatch(/^You are Peri/)
})

it("lists a plugin's skill by its folder, and offers its workflow as a command under the name in its meta", async () => {
  const place = scratch({
    "kit/skills/tables/SKILL.md": "---\nname: table-design\ndescription: Tables.\n---\nUse keys.",
    "kit/workflows/one.js": `\ufeffexport const meta = {\r\n  // name: "old"\r\n  phases: [{ name: "inner" }],\r\n  description: 'It\\'s {good}',\r\n  "name": \`audit\`,\r\n}\r\nreturn "Audited."`,
  })
  const flags = ["--plugin-dir", "kit"]
  const steps = [["Skill", { skill: "kit:table-design" }]]
  const { requests, failed } = await play(place, steps, flags, { prompt: "/kit:audit the API" })
  expect([failed, JSON.stringify(requests[0].body.system)]).toEqual([[false], expect.stringContaining("kit:tables")])
  expect(requests[0].text).toMatch(/It's \{good\}[^]*"name":"kit:audit"[^]*the API/)
  const switchedOff = await play(place, steps, [
    ...flags,
    "--settings",
    '{"skillOverrides":{"kit:table-design":"off"}}',
  ])
  expect(switchedOff.failed).toEqual([true])
  for (const name of ["kit:audit", "kit:one"])
    expect((await play(place, [], flags, { prompt: `/workflow ${name}` })).stdout).toContain("Audited.")
})

it("loads each plugin in a folder of plugins", async () => {
  const plugin = (name) => ({
    [`kits/${name}/.claude-plugin/plugin.json`]: { name },
    [`kits/${name}/commands/go.md`]: `Go, ${name}.`,
  })
  const { requests } = await play(scratch({ ...plugin("a"), ...plugin("b") }), [], ["--plugin-dir", "kits"], {
    prompt: "/b:go",
  })
  expect(requests[0].userText).toContain("Go, b.")
})

it("shows an editor the tasks, and lets the model enter plan mode there", async () => {
  const deferred = (tool_name, params = {}) => call("ExecuteExtraTool", { tool_name, params })
  const script = [
    deferred("TaskCreate", { subject: "Dig", description: "" }),
    deferred("EnterPlanMode"),
    call("Write", { file_path: "a.txt", content: "" }),
    { text: "Done." },
  ]
  const place = await project(script)
  const zed = await editor(place)
  await zed.prompt("Go.")
  expect(zed.updates("plan")[0].entries).toMatchObject([{ content: "Dig", status: "pending" }])
  expect(place.model.requests.at(-1).results[0].text).toContain("Plan mode allows only reading")
})
