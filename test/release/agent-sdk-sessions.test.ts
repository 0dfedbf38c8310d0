/** The real Agent SDK and `claude-agent-acp` reopen and fork sessions, which they know only by their transcripts. */
import { randomUUID } from "node:crypto"
import { appendFileSync, existsSync, readdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from "node:fs"
import { dirname, join } from "node:path"
import { describe, expect, it, vi } from "vitest"
import { installSdk, perisOf, sdkProject, startEditor } from "../support/agent-sdk.ts"
import { call, until } from "../support/peri.ts"
import { writeFiles } from "../support/scratch.ts"

const peers = installSdk()
const DONE = { text: "Done." }
const setUp = async (script, setup = {}) => {
  const place = await sdkProject(peers, script, setup)
  // The SDK's functions remember the first home folder that they see.
  vi.stubEnv("CLAUDE_CONFIG_DIR", join(place.home, ".claude"))
  return place
}

const pathOf = ({ home, cwd }, id) => join(home, ".claude/projects", cwd.replace(/[^a-z\d]/gi, "-"), `${id}.jsonl`)
const textIn = ({ content }) =>
  typeof content === "string" ? content : content.map((block) => block.text ?? block.type).join()
/** What the SDK finds in a session's transcript. */
const listed = async (id) => (await peers.sdk.getSessionMessages(id)).map(({ message }) => textIn(message))

const openEditor = (place, options = {}) =>
  startEditor(peers, place, { choose: ({ kind }) => kind === "reject_once", ...options })

const modeOnLoading = async (place, id) => (await (await openEditor(place)).session("load", id)).modes.currentModeId

describe("the mode of a reopened session", () => {
  it("is that of its last prompt, so plan mode still stops a write", async () => {
    const place = await setUp([DONE, call("Write", { file_path: "new.txt", content: "x" }), DONE])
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
    const place = await setUp([DONE])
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
    const place = await setUp([call("ExitPlanMode", { plan: "Dig." }), DONE])
    const editor = await openEditor(place, { choose: ({ kind }) => kind === "allow_once" })
    const id = await editor.begin("plan")
    await editor.say(id, "Plan.")
    await editor.quit()
    expect(await modeOnLoading(place, id)).toBe("default")
  })

  it("is the one that the model entered in a turn that never ended", async () => {
    const place = await setUp(({ results }) => (results.length === 0 ? call("EnterPlanMode") : new Promise(() => {})))
    const editor = await openEditor(place, { choose: ({ kind }) => kind === "allow_once" })
    const id = await editor.begin("acceptEdits")
    editor.say(id, "Plan.").catch(() => {})
    await until(() => place.model.requests.length === 2)
    for (const pid of perisOf(editor.pid)) process.kill(Number(pid), "SIGKILL")
    await editor.quit()
    expect(await modeOnLoading(place, id)).toBe("plan")
  })

  it("asks, if it was one that the adapter does not offer", async () => {
    const place = await setUp([DONE])
    const { result } = await place.ask("Go.", { permissionMode: "dontAsk" })
    expect(await modeOnLoading(place, result.session_id)).toBe("default")
  })
})

/** As Claude Code writes one: a line for each block of a reply, and lines that are no messages. */
const foreignTranscript = (sessionId, cwd) => {
  const reply = (id, block) => ({
    type: "assistant",
    message: { id, role: "assistant", model: "claude-opus-5-5", content: [block] },
  })
  const user = (content) => ({ type: "user", message: { role: "user", content } })
  const lines = [
    { ...user("Find the quince."), permissionMode: "acceptEdits" },
    { type: "attachment", attachment: { type: "date", date: "2026-01-01" } },
    reply("first", { type: "text", text: "Looking." }),
    reply("first", { type: "tool_use", id: "toolu_1", name: "Glob", input: { pattern: "*" } }),
    user([{ type: "tool_result", tool_use_id: "toolu_1", content: "Nothing." }]),
    reply("second", { type: "thinking", thinking: "None.", signature: "c2lnbmVk" }),
    reply("second", { type: "text", text: "There is none." }),
  ]
  const uuids = lines.map(() => randomUUID())
  const placed = (line, at) => ({
    ...line,
    uuid: uuids[at],
    parentUuid: uuids[at - 1] ?? null,
    timestamp: new Date(at).toISOString(),
    sessionId,
    cwd,
  })
  return lines.map((line, at) => `${JSON.stringify(placed(line, at))}\n`).join("")
}

describe("a transcript that has no thread", () => {
  const replies = (...texts) => texts.map((text) => ({ text }))

  it("goes on as a fork, whose lines stay as they were and come once", async () => {
    const place = await setUp(replies("Ant.", "Bee.", "Cat.", "Dog."))
    const origin = (await place.ask("One.")).result.session_id
    const { sessionId } = await peers.sdk.forkSession(origin)
    const copied = readFileSync(pathOf(place, sessionId), "utf8")
    await place.ask("Two.", { resume: sessionId })
    await place.ask("Three.", { resume: sessionId })
    expect(place.model.requests[2].text).toMatch(/One\.[^]*Ant\.[^]*Two\.[^]*Bee\.[^]*Three\./)
    const grown = readFileSync(pathOf(place, sessionId), "utf8")
    expect([grown.startsWith(copied), grown.match(/"Ant\."/g).length]).toEqual([true, 1])
    expect([await listed(origin), await listed(sessionId)]).toEqual([
      ["One.", "Ant."],
      ["One.", "Ant.", "Two.", "Bee.", "Three.", "Cat."],
    ])

    const [, { uuid }] = await peers.sdk.getSessionMessages(sessionId)
    await place.ask("Four.", { resume: sessionId, resumeSessionAt: uuid })
    expect(place.model.requests[3].text).not.toContain("Two.")
    expect(await listed(sessionId)).toEqual(["One.", "Ant.", "Four.", "Dog."])
    expect(readFileSync(pathOf(place, sessionId), "utf8").match(/"Ant\."/g)).toHaveLength(1)
  })

  it("keeps apart the replies of a provider that repeats its ids", async () => {
    const place = await setUp(replies("Ant.", "Bee.", "Cat."))
    const origin = (await place.ask("One.")).result.session_id
    await place.ask("Two.", { resume: origin })
    const { sessionId } = await peers.sdk.forkSession(origin)
    const path = pathOf(place, sessionId)
    writeFileSync(path, readFileSync(path, "utf8").replaceAll(/"message":\{"id":"[^"]+"/g, '"message":{"id":"same"'))
    await place.ask("Three.", { resume: sessionId })
    expect(place.model.requests[2].text).toMatch(/One\.[^]*Ant\.[^]*Two\.[^]*Bee\.[^]*Three\./)
  })

  it("is forked by an editor, in the mode that its origin is in", async () => {
    const place = await setUp(replies("Ant.", "Bee."))
    const editor = await openEditor(place)
    const origin = await editor.begin("acceptEdits")
    await editor.say(origin, "One.")
    await editor.setMode(origin, "plan")
    const { sessionId } = await editor.session("fork", origin)
    expect((await editor.session("resume", sessionId)).modes.currentModeId).toBe("plan")
    await editor.say(sessionId, "Two.")
    expect(place.model.requests[1].text).toMatch(/One\.[^]*Ant\.[^]*Two\./)
    expect(place.model.requests[1].text).not.toContain("The permission mode is now")
  })

  it("loads if Claude Code made it, also in another folder", async () => {
    const place = await setUp(replies("Still none."))
    const id = randomUUID()
    const path = pathOf({ ...place, cwd: "/srv/elsewhere" }, id)
    const theirs = foreignTranscript(id, "/srv/elsewhere")
    writeFiles(dirname(path), { [`${id}.jsonl`]: theirs })
    const editor = await openEditor(place)
    await editor.session("load", id)
    await editor.setMode(id, "plan")
    await editor.say(id, "Again.")
    await editor.quit()
    expect(place.model.requests[0].text).toMatch(/Find the quince[^]*Looking[^]*There is none[^]*Again/)
    expect(await listed(id)).toEqual([
      "Find the quince.",
      "Looking.",
      "tool_use",
      "tool_result",
      "thinking",
      "There is none.",
      "Again.",
      "Still none.",
    ])
    expect([await modeOnLoading(place, id), existsSync(pathOf(place, id))]).toEqual(["plan", false])
  })

  it("keeps the turns that Claude Code has added since, when only the mode changes", async () => {
    const place = await setUp([])
    const id = randomUUID()
    const path = pathOf(place, id)
    const lines = foreignTranscript(id, place.cwd).split(/(?<=\n)/)
    writeFiles(dirname(path), { [`${id}.jsonl`]: lines.slice(0, 5).join("") })
    const { query } = place.open({ resume: id })
    await query.initializationResult()
    appendFileSync(path, lines.slice(5).join(""))
    await query.setPermissionMode("plan")
    await query.setPermissionMode("default")
    await until(() => readFileSync(path, "utf8").includes("is now default"))
    expect((await listed(id)).at(-1)).toBe("There is none.")
  })

  it("is not removed with the thread that was made of it", async () => {
    const place = await setUp([DONE, DONE])
    const { sessionId } = await peers.sdk.forkSession((await place.ask("One.")).result.session_id)
    await place.ask("Two.", { resume: sessionId })
    await until(() => perisOf(process.pid).length === 0)
    expect((await place.peri(["threads", "delete", sessionId])).code).toBe(0)
    expect(await listed(sessionId)).toEqual(["One.", "Done.", "Two.", "Done."])
  })

  it("is not looked for outside the folder, and an id that is nowhere is named as the adapter expects", async () => {
    const place = await setUp([])
    writeFiles(place.home, { ".claude/outside.jsonl": foreignTranscript("outside", place.cwd) })
    await expect(place.ask("Go.", { resume: "../../outside" })).rejects.toThrow("No conversation found with session ID")
    const id = randomUUID()
    await expect((await openEditor(place)).session("resume", id)).rejects.toMatchObject({ code: -32002 })
    expect((await place.peri(["-p", "Go.", "-r", id])).stderr).toContain("peri: There is no thread with the id")
  })
})

describe("a skill that was typed", () => {
  const files = { ".claude/skills/knit/SKILL.md": "---\nname: knit\ndescription: Knits.\n---\nCast on for $ARGUMENTS." }

  it("is shown as it was typed, and a fork still gives the model its body", async () => {
    const place = await setUp([DONE, DONE, DONE], { files })
    const origin = (await place.ask("/knit a scarf")).result.session_id
    await place.ask("More.", { resume: origin })
    const editor = await openEditor(place)
    const { sessionId } = await editor.session("fork", origin)
    await editor.session("load", sessionId)
    expect(editor.shown("user_message_chunk")).toEqual(["/knit a scarf", "More."])
    await editor.say(sessionId, "Again.")
    expect(place.model.requests[2].text).toContain("Cast on for a scarf.")
    expect(place.model.requests[2].text).not.toContain("<command-name>")
    expect(readFileSync(pathOf(place, sessionId), "utf8").match(/Cast on for/g)).toHaveLength(1)
  })

  it("is not written again in a transcript that has it on one line", async () => {
    const place = await setUp([DONE, DONE], { files })
    const id = (await place.ask("/knit a scarf")).result.session_id
    const lines = readFileSync(pathOf(place, id), "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line))
    const [typed, body, next, ...rest] = lines
    const older = [{ ...typed, message: body.message }, { ...next, parentUuid: typed.uuid }, ...rest]
    writeFileSync(pathOf(place, id), older.map((line) => `${JSON.stringify(line)}\n`).join(""))
    await place.ask("More.", { resume: id })
    expect(await listed(id)).toEqual([expect.stringContaining("Cast on for a scarf."), "Done.", "More.", "Done."])
    expect(readFileSync(pathOf(place, id), "utf8").match(/Cast on for/g)).toHaveLength(1)
  })
})

describe("sub-agents", () => {
  const delegating = ({ raw, results }) => {
    if (raw.includes("You are a sub-agent")) return { text: "A report." }
    if (raw.includes("Started in the background")) return DONE
    const isSecond = results.length > 0
    return call("Agent", {
      prompt: "Look.",
      description: isSecond ? "Second" : "First",
      run_in_background: isSecond,
      fork: !isSecond,
    })
  }
  const delegate = async () => {
    const place = await setUp(delegating)
    const id = (await place.ask("Go.")).result.session_id
    await until(() => perisOf(process.pid).length === 0)
    const folder = join(dirname(pathOf(place, id)), id, "subagents")
    const files = readdirSync(folder).map((name) => join(folder, name))
    expect(files.filter((path) => path.endsWith(".meta.json"))).toHaveLength(2)
    return { place, id, files }
  }

  it("come back with their session, and go with their thread", async () => {
    const { place, id } = await delegate()
    const editor = await openEditor(place, { capabilities: { subagents: {} } })
    await editor.session("load", id)
    const children = editor.updates("subagent_update").filter(({ title }) => title)
    expect(children.map(({ title }) => title)).toEqual(["First", "Second"])
    const reports = editor.sent("session/update").filter(({ update }) => update.content?.text === "A report.")
    expect(reports.map(({ sessionId }) => sessionId)).toEqual(children.map(({ sessionId }) => sessionId))
    const exchanged = editor.updates("session_message").map(({ content }) => content[0].text.split("\n")[0])
    expect(new Set(exchanged)).toEqual(new Set(["Look.", "A report."]))
    await editor.quit()
    await place.peri(["threads", "delete", id])
    expect(readdirSync(dirname(pathOf(place, id)))).toEqual([])
  })

  it("leave no file once their transcripts are old or gone", async () => {
    const { place, id, files } = await delegate()
    const [old, gone] = files.filter((path) => path.endsWith(".jsonl"))
    utimesSync(old, 0, 0)
    rmSync(gone)
    await place.peri(["-p", "/cost", "--settings", '{"cleanupPeriodDays":7}'])
    expect(readdirSync(dirname(pathOf(place, id)))).toEqual([`${id}.jsonl`])
  })
})
