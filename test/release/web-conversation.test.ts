import { existsSync } from "node:fs"
import { fileURLToPath } from "node:url"
import { expect, it } from "vitest"
import { withChromium } from "../support/browser.ts"
import { sdkStdioServer } from "../support/mcp-sdk-server.mjs"
import { call, pause, until } from "../support/peri.ts"

const { openPage } = withChromium()

const BYPASS = "--dangerously-skip-permissions"
const waitFor = (file) => `until [ -e ${file} ]; do sleep 0.05; done`

const MARKDOWN = `## Findings

- **Bold** and \`code\`, &amp; a [link](https://example.com/docs)
- [x] Checked

| Name | Count |
| --- | --: |
| rows | 12 |

\`\`\`ts
const answer: number = 42 // why
\`\`\``

const DOT = Buffer.from("R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7", "base64")

it("follows a turn: thinking, todos, live output, sub-agents, Markdown, cost and context", async () => {
  const todos = [
    { content: "Build it", activeForm: "Building it", status: "in_progress" },
    { content: "Ship it", activeForm: "Shipping it", status: "pending" },
  ]
  const build = { name: "Bash", input: { command: `printf '\\033[32mstep-%s\\033[0m\\n' 1; ${waitFor("go")}` } }
  const ui = await openPage(
    [
      { thinking: "The build comes first.", calls: [{ name: "TodoWrite", input: { todos } }, build] },
      call("Agent", { description: "Look around", prompt: "Read a.txt" }),
      call("Read", { file_path: "a.txt" }),
      { text: "It holds a greeting." },
      call("Bash", { command: waitFor("never"), description: "Watch files", run_in_background: true }),
      { text: MARKDOWN, usage: { input: 250_000 } },
      { text: "Noted." },
    ],
    { files: { "a.txt": "hello" } },
  )
  const id = await ui.begin(BYPASS)
  await ui.say("Build it")
  await ui.conversation.getByText("step-1", { exact: true }).waitFor()
  await ui.click("Thinking")
  await ui.sees("The build comes first.")
  await ui.page.getByText("0 of 2 todos").click()
  await ui.sees("Ship it")
  await ui.check("working")

  ui.write({ go: "" })
  await ui.conversation.getByRole("heading", { name: "Findings" }).waitFor()
  await ui.sees("// why")
  expect(await ui.count("step-1")).toBe(0)
  expect(await ui.conversation.getByRole("cell", { name: "12" }).count()).toBe(1)
  expect(await ui.conversation.locator(".hljs-keyword").allInnerTexts()).toEqual(["const"])
  expect(await ui.count("Bold and code, & a link")).toBe(1)
  await ui.sees(/2\d% context/)
  await ui.page
    .getByTitle("Cost so far")
    .getByText(/\$[1-9]/)
    .waitFor()

  const readsInSubAgent = async () => {
    await ui.page.locator(".steps").getByRole("button", { name: "Done Read a.txt" }).waitFor()
    expect(await ui.count("It holds a greeting.")).toBe(1)
  }
  await ui.click(/Agent Look around 1 step/)
  await readsInSubAgent()
  await ui.page.getByText("0 of 2 todos").click()
  await ui.check("conversation")
  await ui.page.getByText("1 background task").click()
  await ui.click("Stop Watch files")
  await ui.sees("Background task stopped: Watch files")

  // With the history read anew, the steps come from the sub-agent's own thread.
  await ui.peri(["stop", id])
  await ui.click("Bring it back")
  await ui.gone("This session is offline")
  await ui.page.reload()
  const card = ui.page.getByRole("button", { name: "Done Agent Look around", exact: true })
  if ((await card.getAttribute("aria-expanded")) === "false") await card.click()
  await readsInSubAgent()
})

it("answers approvals, questions, plans and a server's form", async () => {
  const options = (...labels) => labels.map((label) => ({ label, description: `Use ${label}` }))
  const questions = [
    { question: "Which store?", header: "Store", options: options("SQLite", "Redis") },
    { question: "Which checks?", header: "Checks", multiSelect: true, options: options("Lint", "Types") },
  ]
  const ui = await openPage(
    [
      call("Edit", { file_path: "a.ts", old_string: "limit = 10", new_string: "limit = 25" }),
      call("Bash", { command: "rm a.ts", description: "Tidy up" }),
      call("AskUserQuestion", { questions }),
      call("EnterPlanMode"),
      call("ExitPlanMode", { plan: "## Steps\n\n1. Guess" }),
      call("ExitPlanMode", { plan: "## Steps\n\n1. Measure\n2. Change `limit`" }),
      call("mcp__s__greet"),
      { text: "All done." },
    ],
    { files: { "a.ts": "// Settings\nexport const limit = 10\n" } },
  )
  const servers = JSON.stringify({ s: sdkStdioServer("reject", ui.path("starts")) })
  await ui.begin("Go", "--allowedTools", "mcp__s", "--mcp-config", servers)
  const question = ui.page.locator(".question")

  await question.getByText("Peri wants to edit a.ts").waitFor()
  expect(await question.locator(".word").allInnerTexts()).toEqual(["10", "25"])
  await ui.page.reload()
  await ui.page.getByRole("button", { name: "Allow once", disabled: false }).waitFor()
  await ui.check("approve-edit")
  await ui.click("Allow once")

  await question.getByText("rm a.ts").first().waitFor()
  await ui.page.getByLabel("Or say what to do instead").fill("Keep the file")
  await ui.check("approve-command")
  await ui.click("Refuse")

  await ui.click(/^Redis/, "radio")
  await ui.click(/^Types/, "checkbox")
  await ui.page.getByLabel("Something else").last().fill("Fuzzing")
  await ui.check("questions")
  await ui.click("Answer")

  await ui.page.getByLabel("Or say what should change").fill("Measure first")
  await ui.click("Keep planning")
  await question.getByText("Measure").waitFor()
  await ui.check("plan")
  await ui.click("Yes, and accept edits")

  await question.getByLabel("name").fill("Ada")
  await ui.check("form")
  await ui.click("Answer")
  await ui.sees("All done.")
  await ui.page.getByRole("button", { name: "Done ExitPlanMode Steps" }).click()
  await ui.conversation.getByRole("listitem").getByText("Measure").waitFor()
  expect(ui.read("a.ts")).toContain("limit = 25")
  expect(await ui.page.getByLabel("Mode").inputValue()).toBe("acceptEdits")
  expect(ui.model.requests.at(-1).text).toMatch(
    /Keep the file[^]*→ Redis[^]*→ Types, Fuzzing[^]*Measure first[^]*hello Ada/,
  )
})

it("writes prompts with commands, files and images, steers, interrupts, and changes model and mode", async () => {
  const ui = await openPage(
    [
      { text: "I see both." },
      call("Bash", { command: waitFor("go") }),
      { text: "Steered, and half way", end: "stall" },
      { text: "On the small model." },
    ],
    { files: { "docs/release notes.md": "Version seven is out.", "src/main.ts": "" } },
  )
  await ui.begin("--allowedTools", "Bash")
  await ui.prompt.pressSequentially("/co")
  await ui.page.getByRole("option", { name: /^\/compact/ }).waitFor()
  await ui.check("commands")
  await ui.prompt.pressSequentially("st")
  await ui.prompt.press("Enter")
  await ui.conversation.locator(".words.output").waitFor()
  await ui.say("!echo shell-$((6*7))")
  await ui.sees("shell-42")
  await ui.say("/help")
  await ui.page.getByRole("dialog").getByText("/rewind").waitFor()
  await ui.check("help")
  await ui.page.keyboard.press("Escape")

  await ui.prompt.pressSequentially("Compare @relnot")
  await until(async () => (await ui.page.getByRole("listbox").getByRole("option").count()) === 1)
  await ui.prompt.press("Tab")
  await ui.prompt.evaluate(async (field) => {
    const canvas = new OffscreenCanvas(120, 80)
    Object.assign(canvas.getContext("2d"), { fillStyle: "teal" }).fillRect(0, 0, 120, 80)
    const clipboardData = new DataTransfer()
    clipboardData.items.add(new File([await canvas.convertToBlob()], "shot.png", { type: "image/png" }))
    field.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }))
  })
  await ui.page.getByAltText("Attachment 1").waitFor()
  await ui.page.reload()
  await ui.page.getByAltText("Attachment 1").waitFor()
  expect(await ui.prompt.inputValue()).toBe('Compare @"docs/release notes.md" ')
  await ui.click("Send")
  await ui.sees("I see both.")
  await ui.conversation.getByAltText("Attachment 1").waitFor()
  expect(ui.model.requests[0].raw).toMatch(/image\/png[^]*Version seven/)
  expect([await ui.count("/cost"), await ui.count("shell-42"), await ui.count("Compare")]).toEqual([1, 1, 1])
  expect(await ui.conversation.innerText()).toMatch(/Compare[^]*Read[^]*I see both/)

  await ui.say("Run it")
  await ui.page.getByRole("button", { name: /^Running Bash/ }).waitFor()
  await ui.say("Use tabs")
  await ui.sees("Queued for the next step")
  await ui.check("steering")
  ui.write({ go: "" })
  await ui.sees("Steered, and half way")
  expect(ui.model.requests[2].userText).toContain("Use tabs")
  await ui.say("Never read")
  await ui.sees("Queued for the next step")
  await ui.prompt.press("Escape")
  await until(async () => (await ui.prompt.inputValue()) === "Never read")
  await ui.gone("Working…")

  await ui.page.getByLabel("Mode").selectOption("Plan")
  await ui.click(/^Model:/)
  await ui.page.getByRole("dialog").getByRole("button", { name: /haiku/ }).first().waitFor()
  await ui.check("model")
  await ui.click(/haiku/)
  await ui.page.getByRole("button", { name: /^Model: .*haiku/ }).waitFor()
  await ui.say("And now?")
  await ui.sees("On the small model.")
  const { body, text, userText } = ui.model.requests[3]
  expect([body.model, userText]).toEqual([expect.stringContaining("haiku"), expect.stringMatching(/plan mode/i)])
  expect(text).not.toContain("Never read")
})

it("reviews changes file by file, sends comments on lines, and rewinds with a preview, by keyboard", async () => {
  const before = "export const limit = 10\nexport const name = 'peri'\n"
  const ui = await openPage(
    [
      call("Edit", { file_path: "a.ts", old_string: "10", new_string: "25" }),
      call("Bash", { command: "echo fresh > b.txt; rm old.txt" }),
      { text: "Changed." },
      { text: "I will." },
    ],
    { files: { "a.ts": before, "old.txt": "stale\n" } },
  )
  await ui.background([BYPASS])
  const { keyboard } = ui.page
  const press = async (name, key) => {
    await ui.tabTo(name, key)
    await keyboard.press("Enter")
  }
  await ui.sees("Idle")
  await ui.tabTo("New session")
  await press("New session")
  await ui.prompt.waitFor()
  await keyboard.type("Raise the limit\n")
  await ui.sees("Changed.")
  await press("Changes", "Shift+Tab")

  const files = ui.page.getByRole("list", { name: "Changed files" })
  await files.waitFor()
  expect((await files.innerText()).replace(/\s+/g, " ")).toBe("M a.ts +1 −1 A b.txt +1 −0 D old.txt +0 −1")
  await ui.tabTo("Changes to a.ts")
  for (const key of ["ArrowDown", "ArrowDown", "Enter"]) await keyboard.press(key)
  await ui.page.locator(".comment textarea:focus").waitFor()
  await keyboard.type("Why 25?\n")
  await ui.check("review-unified")
  await press("Side by side", "Shift+Tab")
  expect(await ui.page.locator(".diff-pair").first().innerText()).toMatch(/limit = 10[^]*limit = 25/)
  await ui.check("review-split")
  await press("Next file")
  await ui.sees("fresh")
  await ui.page.reload()
  await ui.sees("fresh")
  await press("Send 1 comment")
  await ui.sees("I will.")
  expect(ui.model.requests[3].userText).toMatch(/a\.ts:1\n```ts\nexport const limit = 25\n```\nWhy 25\?/)
  expect(await ui.conversation.locator(".bubble .code").innerText()).toBe("export const limit = 25")

  await press("Rewind to before prompt 1", "Shift+Tab")
  await ui.sees("What should go back?")
  expect(await ui.page.locator(".question").innerText()).toMatch(/a\.ts[^]*old\.txt|old\.txt[^]*a\.ts/)
  expect(ui.read("a.ts")).toContain("25")
  await keyboard.press("Space")
  await ui.check("rewind")
  await press("Continue")
  await ui.sees("takes this back")
  expect([ui.read("a.ts"), ui.read("old.txt"), existsSync(ui.path("b.txt"))]).toEqual([before, "stale\n", false])
  await until(async () => (await ui.prompt.inputValue()) === "Raise the limit")
  expect(await ui.count("Changed.")).toBe(0)
  await press("Changes", "Shift+Tab")
  await ui.sees("Nothing has changed")
  await ui.check("review-empty")
})

it("takes back on Esc the prompts of the page, with their images, and leaves those of other clients", async () => {
  const ui = await openPage([{ text: "Half way", end: "stall" }, { text: "The script's answer." }])
  const id = await ui.begin("Begin")
  await ui.sees("Half way")
  await ui.peri(["send", id, "From a script"])
  await ui.page.locator("input[type=file]").setInputFiles({ name: "dot.gif", mimeType: "image/gif", buffer: DOT })
  await ui.page.getByAltText("Attachment 1").waitFor()
  // While the session is suspended the prompt can get no receipt, so Esc comes first.
  const pid = ui.pidOf(id)
  process.kill(pid, "SIGSTOP")
  try {
    await ui.say("From the page")
    await ui.sees("Queued for the next step")
    const asked = ui.page.waitForRequest((request) => request.postData()?.includes("Interrupt"))
    await ui.prompt.press("Escape")
    await asked
    await pause(200)
  } finally {
    process.kill(pid, "SIGCONT")
  }
  await ui.sees("The script's answer.")
  await until(async () => (await ui.prompt.inputValue()) === "From the page")
  await ui.page.locator(".composer").getByAltText("Attachment 1").waitFor()
  expect(ui.model.requests[1].text).not.toContain("From the page")
})

it("sends no MCP form that the server would refuse, so that no answer is lost", async () => {
  const everything = new URL(
    "../../node_modules/@modelcontextprotocol/server-everything/dist/index.js",
    import.meta.url,
  )
  const mcpServers = { all: { command: process.execPath, args: [fileURLToPath(everything), "stdio"] } }
  const ui = await openPage([call("mcp__all__trigger-elicitation-request"), { text: "Filled in." }])
  await ui.begin("--mcp-config", JSON.stringify({ mcpServers }), BYPASS, "Go")
  const isRefused = async (label, text) => {
    const field = ui.page.getByLabel(label)
    await field.fill(text)
    return (await field.evaluate((input) => input.validationMessage)) !== ""
  }
  expect(await isRefused(/^String:/, "")).toBe(true)
  expect(await isRefused(/^String:/, "小明")).toBe(false)
  for (const text of ["1.5", "101", "0"]) expect([text, await isRefused(/^Integer:/, text)]).toEqual([text, true])
  await ui.click("Answer")
  expect(await isRefused(/^Integer:/, "7")).toBe(false)
  expect(await isRefused(/^Number in range/, "1000.5")).toBe(true)
  expect(await isRefused(/^Number in range/, "2.5")).toBe(false)
  await ui.page.getByLabel(/^Titled Single Select/).selectOption({ label: "Wonder Woman" })
  await ui.click("Answer")
  await ui.sees("Filled in.")
  expect(ui.model.requests[1].results[0].text).toMatch(/Name: 小明[^]*Integer: 7[^]*Number: 2\.5[^]*hero-3/)
})
