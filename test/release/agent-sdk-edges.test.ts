/** The less travelled options of the real Agent SDK. */
import { randomUUID } from "node:crypto"
import { existsSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { installSdk, perisOf, sdkProject } from "../support/agent-sdk.ts"
import { stdioServer } from "../support/mcp-server.mjs"
import { pdfOf } from "../support/pdf.ts"
import { call, isRunning, until } from "../support/peri.ts"

const peers = installSdk()
const setUp = (script, setup = {}) => sdkProject(peers, script, setup)
const DONE = { text: "Done." }
const bash = (command) => call("Bash", { command })

it("takes settings, plugins and servers from initialize", async () => {
  const { ask, model, path } = await setUp([bash("touch a"), DONE], {
    files: {
      "kit/.claude-plugin/plugin.json": { name: "kit" },
      "kit/.mcp.json": { mcpServers: { unwanted: stdioServer() } },
      "kit/skills/sew/SKILL.md": "---\nname: sew\ndescription: Sews.\n---\nSew.",
    },
  })
  const { messages } = await ask("Go.", {
    allowedTools: ["Bash"],
    settings: { permissions: { deny: ["Bash(touch *)"] } },
    settingsDelivery: "initialize",
    plugins: [{ type: "local", path: "kit", skipMcpDiscovery: true }],
    pluginDelivery: "initialize",
    mcpServers: { wanted: stdioServer() },
    mcpServersDelivery: "initialize",
  })
  expect(messages[0]).toMatchObject({
    skills: expect.arrayContaining(["kit:sew"]),
    mcp_servers: [{ name: "wanted", status: "connected" }],
  })
  expect([existsSync(path("a")), model.requests[1].results[0].isError]).toEqual([false, true])
})

it("adds a folder, takes back a rule of the command line, and names the sub-agent that asks", async () => {
  const script = []
  const { ask, home, model, path } = await setUp(script, { home: { "a.txt": "first", "b.txt": "second" } })
  const read = (name) => call("Read", { file_path: join(home, name) })
  const delegate = call("Agent", { description: "Touch", prompt: "Touch it." })
  script.push(read("a.txt"), read("b.txt"), delegate, bash("touch a"), DONE, DONE)
  const asked = []
  const updatedPermissions = [
    { type: "addDirectories", directories: [home], destination: "session" },
    { type: "removeRules", behavior: "allow", rules: [{ toolName: "Bash" }], destination: "cliArg" },
  ]
  const canUseTool = async (name, _, { agentID }) => {
    asked.push([name, agentID !== undefined])
    if (name === "Bash") throw new Error("The callback is broken.")
    return { behavior: "allow", updatedPermissions }
  }
  await ask("Go.", { canUseTool, allowedTools: ["Bash"] })
  expect(asked).toEqual([
    ["Read", false],
    ["Bash", true],
  ])
  expect([model.requests[2].results[0].text, existsSync(path("a"))]).toEqual([expect.stringMatching(/second/), false])
})

it("carries an in-process server's form to onElicitation, with no built-in tool on offer", async () => {
  const { sdk } = peers
  const { ask, model } = await setUp([call("mcp__desk__greet"), DONE])
  const requestedSchema = { type: "object", properties: { name: { type: "string" } } }
  const greet = sdk.tool("greet", "Greets.", {}, async () => {
    const { content } = await desk.instance.server.elicitInput({ message: "Who?", requestedSchema })
    return { content: [{ type: "text", text: `Hello, ${content.name}.` }] }
  })
  const desk = sdk.createSdkMcpServer({ name: "desk", tools: [greet] })
  await ask("Go.", {
    tools: [],
    mcpServers: { desk },
    canUseTool: async () => ({ behavior: "allow" }),
    onElicitation: async () => ({ action: "accept", content: { name: "小明" } }),
  })
  expect([model.requests[0].tools, model.requests[1].results[0].text]).toEqual([["mcp__desk__greet"], "Hello, 小明."])
})

it("reads a PDF, takes a note without a turn, and runs neither a blocked nor a repeated prompt", async () => {
  const { open, model } = await setUp([DONE])
  const guard = async ({ prompt }) => (prompt === "Secret." ? { decision: "block", reason: "No secrets." } : {})
  const { say, send } = open({ hooks: { UserPromptSubmit: [{ hooks: [guard] }] } })
  expect(await say("Secret.")).toMatchObject({ is_error: false, num_turns: 0, result: "No secrets." })
  send("A note.", { shouldQuery: false })
  const data = Buffer.from(pdfOf([["Net 30 days"]]), "latin1").toString("base64")
  const content = [{ type: "document", source: { type: "base64", media_type: "application/pdf", data } }]
  const uuid = randomUUID()
  expect([await say(content, { uuid }), await say(content, { uuid })]).toMatchObject([
    { result: "Done." },
    { result: "Done." },
  ])
  expect(model.requests.map(({ text }) => text)).toEqual([expect.stringMatching(/A note\.[^]*Net 30 days/)])
})

it("names messages as the transcript does, across a rewind and a summary", async () => {
  const { open, ask, model } = await setUp(({ userText }) => ({ text: `Re ${userText.match(/[A-Z]{3,}\./g)?.at(-1)}` }))
  let transcript = ""
  const remember = async ({ transcript_path }) => {
    transcript = readFileSync(transcript_path, "utf8")
    return {}
  }
  const { say, messages, query } = open({ hooks: { Stop: [{ hooks: [remember] }] } })
  for (const prompt of ["ONE.", "TWO.", "/rewind 2 conversation --yes", "THREE.", "/compact", "FOUR.", "FIVE."])
    expect(await say(prompt)).toMatchObject({ is_error: false })
  query.close()
  const { uuid, session_id: resume } = messages.find(({ message }) => message?.content[0].text === "Re FOUR.")
  expect(transcript).toContain(`"uuid":"${uuid}"`)
  await ask("SIX.", { resume, forkSession: true, resumeSessionAt: uuid })
  expect(model.requests.at(-1).text).toContain("Re FOUR.")
  expect(model.requests.at(-1).text).not.toContain("FIVE.")
})

it("lets an urgent prompt cut in, and leaves no process running when it is aborted", async () => {
  const { open, path, read } = await setUp([
    bash("echo $$ > first; sleep 600"),
    DONE,
    bash("echo $$ > second; sleep 600"),
  ])
  const pidIn = (name) => until(() => existsSync(path(name)) && read(name).trim())
  const abortController = new AbortController()
  const { send, say, next } = open({ allowedTools: ["Bash"], abortController })
  send("Sleep.")
  await pidIn("first")
  expect(await say("Wake up.", { priority: "now" })).toMatchObject({ subtype: "error_during_execution" })
  expect(await next()).toMatchObject({ result: "Done." })
  send("Sleep again.")
  const pid = await pidIn("second")
  const processes = [pid, ...perisOf(process.pid)]
  expect(processes.map(isRunning)).toEqual([true, true])
  abortController.abort()
  await until(() => !processes.some(isRunning))
})

it("lists a thread under its title, and lets callbacks guard a task and a change of model", async () => {
  const script = [call("TaskCreate", { subject: "Dig", description: "" }), DONE]
  const { open, model, cwd } = await setUp(script)
  const refusing = [
    { hooks: [async ({ hook_event_name }) => ({ decision: "block", reason: `No ${hook_event_name}` })] },
  ]
  const { query, say } = open({ title: "Garden", hooks: { TaskCreated: refusing, PreModelSwitch: refusing } })
  await expect(query.setModel("haiku")).rejects.toThrow("No PreModelSwitch")
  await say("Go.")
  expect(model.requests[1].results[0].text).toContain("No TaskCreated")
  expect(await peers.sdk.listSessions({ dir: cwd })).toMatchObject([{ customTitle: "Garden" }])
})

it("resumes a session whose last query is still closing", async () => {
  const hooks = { SessionEnd: [{ hooks: [{ type: "command", command: "sleep 1.2" }] }] }
  const { open, ask } = await setUp([DONE, { text: "Again." }], { home: { ".claude/settings.json": { hooks } } })
  const { query, say } = open()
  const { session_id } = await say("One.")
  query.close()
  expect((await ask("Two.", { resume: session_id })).result).toMatchObject({ session_id, result: "Again." })
})
