import { execFileSync } from "node:child_process"
import { statSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, it, onTestFinished } from "vitest"
import { refusal } from "../support/model/index.mjs"
import { BIN, call, lacks, pause, project, until } from "../support/peri.ts"
import { openTerminal } from "../support/tmux.mjs"

const files = { "a.txt": "one\n", "deep/my notes.md": "noted\n" }
const edit = call("Edit", { file_path: "a.txt", old_string: "one", new_string: "two" })
/** Longer than a dialog's guard against keys that were typed ahead. */
const settle = () => pause(600)

const open = async (script, args = "", options = {}, ready = "? for keys") => {
  const place = await project(script, { files, ...options })
  const terminal = openTerminal(place, options)
  onTestFinished(terminal.close)
  const launch = (more) => terminal.enter(`clear; node '${BIN}' ${more}`)
  launch(args)
  await terminal.sees(ready)
  if (ready === "? for keys") await terminal.sees(/Peri \d/)
  return { ...place, ...terminal, launch }
}

it("says to use -p where there is no terminal", async () => {
  expect(await (await project()).peri(["Hello"])).toMatchObject({ code: 2, stderr: expect.stringContaining("peri -p") })
})

describe.skipIf(lacks("tmux"))("in tmux", () => {
  it("sets up a provider, checks it, and works without a restart", async () => {
    const ui = await open(
      [refusal(401, "Wrong key"), { text: "OK" }, { text: "Hello there." }],
      "",
      { env: { ANTHROPIC_API_KEY: undefined } },
      "Which provider",
    )
    for (const key of ["bad-key", "good-key"]) {
      ui.press("3")
      await ui.sees("Base URL")
      ui.enter(`${ui.model.url}/v1`)
      await ui.sees("API key, if")
      ui.type(key)
      expect(await ui.sees("•••")).not.toContain(key)
      ui.press("Enter")
      await ui.sees(/^ {2}Model/m)
      ui.enter("local-1")
      await ui.sees(key === "bad-key" ? /Wrong key[^]*Which provider/ : /Peri \d/)
    }
    ui.enter("Hi")
    await ui.sees("Hello there.")
    expect(ui.model.requests[2]).toMatchObject({
      wire: "chat",
      body: { model: "local-1" },
      headers: { authorization: "Bearer good-key" },
    })
    expect(statSync(join(ui.home, ".peri/settings.json")).mode & 0o777).toBe(0o600)
  })

  it("asks with the diff and the rule, ignores keys typed ahead, then rewinds, exits and resumes", async () => {
    let release
    const ui = await open([
      () => new Promise((resolve) => (release = () => resolve(edit))),
      { text: "| a | b |\n|---|---|\n| 1 | 2 |" },
      { text: "Still here." },
    ])
    ui.enter("Change it")
    await until(() => release)
    release()
    for (let n = 0; n < 25; n++) await pause(ui.press("Enter").length + 40)
    expect(await ui.sees("Peri wants to edit a.txt")).toMatch(/- one[^]*\+ two[^]*saves Edit/)
    expect(ui.read("a.txt")).toBe("one\n")
    await settle()
    ui.press("Enter")
    await ui.sees(/│ 1 +│ 2/)
    expect(ui.read("a.txt")).toBe("two\n")

    await ui.sees("esc to interrupt", false)
    ui.press("C-c", "C-c")
    const [, id] = /Resume with: peri -r (\S+)\n\$/.exec(await ui.sees(/Resume with.*\n\$/))
    expect([ui.fact("alternate_on"), ui.fact("cursor_flag")]).toEqual(["0", "1"])
    ui.launch("-r")
    await ui.sees(/Search:[^]*Change it/)
    ui.enter("chan")
    await ui.sees("Edit a.txt")
    ui.enter("Again")
    await ui.sees("Still here.")
    expect((await ui.peri(["threads", "show", id])).stdout).toContain("Again")

    for (const _ of [1, 2]) await pause(ui.press("Escape").length + 150)
    await ui.sees("before which prompt")
    ui.press("2")
    await ui.sees("restore a.txt")
    ui.press("Enter")
    expect(await ui.sees("takes this back")).not.toContain("Still here.")
    expect(ui.read("a.txt")).toBe("one\n")
  })

  it("never takes a prompt in progress for an answer, and gives queued ones back on Esc", async () => {
    let release
    const ui = await open([() => new Promise((resolve) => (release = () => resolve(edit))), edit])
    ui.enter("Change it")
    await until(() => release)
    ui.type("also")
    await ui.sees("❯ also")
    release()
    await ui.sees("Tab to answer")
    await settle()
    for (const key of [" fix ", "3", "\r"]) await pause(ui.type(key).length + 100)
    await ui.sees("Tab to answer", false)
    await settle()
    ui.type("more")
    await ui.sees(/Tab to answer[^]*❯ more/)
    ui.press("Tab")
    await settle()
    ui.press("4")
    await until(() => ui.model.requests.length === 2)
    expect([ui.read("a.txt"), ui.model.requests[1].userText]).toEqual(["one\n", expect.stringContaining("also fix 3")])
    await ui.sees("Tab to answer")
    ui.press("Enter")
    await ui.sees("Tab to answer", false)
    ui.press("Escape")
    expect(await ui.sees("Interrupted.")).toMatch(/─\n❯ more/)
    expect(ui.model.requests).toHaveLength(2)
  })

  it("goes back to the first message of a long thread", async () => {
    const ui = await open([])
    const prompts = Array.from({ length: 500 }, (_, n) => ({
      type: "message",
      message: { role: "user", kind: "prompt", content: [{ type: "text", text: `Prompt ${n}.` }] },
    }))
    const header = { format: "peri-thread", version: 1, header: { id: "long", cwd: ui.cwd, createdAt: 1 } }
    writeFileSync(join(ui.cwd, "long.jsonl"), [header, ...prompts].map((line) => JSON.stringify(line)).join("\n"))
    await ui.peri(["threads", "import", "long.jsonl"])
    ui.enter("/resume long")
    await ui.sees("Prompt 499.")
    ui.press("C-Home")
    expect(await ui.sees("Prompt 0.")).not.toContain("earlier items")
  })

  it("sends a pasted tab, survives Ctrl+C in the editor, and resumes with its model and plan mode", async () => {
    const ui = await open([{ text: "Got it." }], "", {
      files: { ed: "echo Editing; sleep 30" },
      env: { EDITOR: "sh ed" },
    })
    ui.enter("!echo $((6*7))")
    await ui.sees("│ 42")
    ui.enter("/model sonet")
    await ui.sees("no record of sonet")
    ui.enter("/model haiku")
    expect(await ui.sees("The model is now haiku")).not.toContain("no record of haiku")
    await ui.sees("claude-haiku")
    ui.enter("/permissions plan")
    await ui.sees("plan · ")
    ui.paste("all:\n\tcc a.c", "-p")
    await ui.sees("␉cc")
    ui.press("C-g")
    await ui.sees("Editing")
    ui.press("C-c")
    await ui.sees("did not finish")
    ui.press("Enter")
    await ui.sees("Got it.")
    await ui.sees("esc to interrupt", false)
    expect(ui.model.requests[0].userText).toContain("all:\n\tcc a.c")
    ui.press("C-d")
    await ui.sees(/Resume with.*\n\$/)
    ui.launch("-c")
    await ui.sees(/❯ !echo[^]*42[^]*plan · claude-haiku/)
  })

  it("shows live output, steers, and interrupts", async () => {
    const script = [
      call("Bash", { command: "echo tick-$((1+1)); until [ -e go ]; do sleep 0.05; done" }),
      { text: "Thinking aloud", end: "stall" },
    ]
    const ui = await open(script, "--allowedTools Bash")
    ui.enter("Go")
    await ui.sees("tick-2")
    ui.enter("Also this")
    await ui.sees("queued: Also this")
    ui.write({ go: "" })
    await ui.sees("Thinking aloud")
    expect(ui.model.requests[1].userText).toContain("Also this")
    ui.press("Escape")
    expect(await ui.sees("Interrupted.")).toMatch(/❯ Also this[^]*Thinking aloud/)
  })

  it("folds a paste, never submits one, and puts the cursor after wide text", async () => {
    const ui = await open([{ text: "Got it." }])
    ui.type("你好👍")
    await ui.sees("你好")
    expect(ui.fact("cursor_x")).toBe("8")
    ui.paste("plain one\nplain two")
    await ui.sees("plain two")
    const long = Array.from({ length: 600 }, (_, n) => `line ${n} of the paste`).join("\n")
    ui.paste(long, "-p")
    await ui.sees(/\[paste #1/)
    ui.press("Enter")
    await ui.sees("Got it.")
    expect(ui.model.requests.map(({ userText }) => userText)).toEqual([`你好👍plain one\nplain two${long}`])
  })

  it("completes, runs ! commands, cycles modes, edits outside, suspends and remembers", async () => {
    const ui = await open([{ text: "Read." }], "", { env: { EDITOR: "sed -i s/draft/edited/" } })
    ui.type("draft @notes")
    await ui.sees("deep/my notes.md")
    ui.press("Tab")
    await ui.sees('@"deep/my notes.md"')
    ui.press("C-g")
    await ui.sees("edited @")
    ui.press("Enter")
    await ui.sees("Read.")
    expect(ui.model.requests[0].text).toContain("noted")
    ui.enter("!echo $((6*7))")
    await ui.sees("│ 42")
    ui.press("BTab")
    await ui.sees("accept edits")
    ui.press("C-z")
    await ui.sees("Stopped")
    ui.enter("fg")
    await ui.sees("accept edits")
    ui.type("?")
    await ui.sees("Next permission mode")
    ui.enter("/exit")
    await ui.sees("Resume with")
    ui.launch("")
    await ui.sees(/Peri \d/)
    ui.press("Up", "Up")
    await ui.sees("!echo")
  })

  it("asks for trust, puts questions, takes a plan, and runs the status line", async () => {
    const statusLine = { type: "command", command: 'grep -o \'display_name":"[^"]*\' | tr a-z A-Z' }
    const script = [
      call("AskUserQuestion", {
        questions: [{ question: "Which one?", options: [{ label: "Red" }, { label: "Blue" }] }],
      }),
      call("ExitPlanMode", { plan: "Paint it." }),
      { text: "Going." },
    ]
    const ui = await open(
      script,
      "--permission-mode plan Paint",
      { files: { ".claude/settings.json": { statusLine } } },
      "Trust ",
    )
    for (const [key, next] of [
      ["2", "Which one?"],
      ["2", "Paint it."],
      ["2", "Going."],
    ]) {
      await settle()
      ui.press(key)
      await ui.sees(next)
    }
    expect(await ui.sees(/"OPUS \d/)).toContain("accept edits")
    expect(ui.model.requests[1].results[0].text).toContain("Blue")
  })

  it("keeps escape codes as text, has no colour under NO_COLOR, searches, and is restored on a signal", async () => {
    const text = `needle \x1b]0;taken\x07 \x1b[31mred &#27;[31m\n\n${"filler\n\n".repeat(40)}\`\`\`ts\nconst a = 1\n\`\`\``
    const ui = await open([{ text }], "Go", { env: { NO_COLOR: "1" } }, "const a")
    ui.press("C-f")
    ui.type("needle")
    await ui.sees("␛]0;taken")
    expect([ui.fact("pane_title"), /\[(?:3[1-7]|38);?/.test(ui.screen("-e").replace(/(?:␛|&#27;)\[31m/g, ""))]).toEqual(
      [expect.not.stringContaining("taken"), false],
    )
    process.kill(Number(execFileSync("pgrep", ["-P", ui.fact("pane_pid")])), "SIGTERM")
    await ui.sees("Resume with")
    expect(ui.fact("alternate_on")).toBe("0")
  })

  it.each(["", "--inline"])("follows a resize, and prints nothing twice: %s", async (flag) => {
    const ui = await open(
      [
        { text: `${Array.from({ length: 40 }, (_, n) => `- row${n}.`).join("\n")}\n\n${"word ".repeat(30)}end` },
        { text: "Second." },
      ],
      flag,
    )
    ui.enter("Go")
    await ui.sees("end")
    for (const columns of [60, 200]) {
      ui.tmux("resize-window", "-x", columns, "-y", 30)
      const rule = `─{${flag ? 24 : columns}}`
      await ui.sees(new RegExp(`^${rule}\n.*\n${rule}$`, "m"))
    }
    ui.enter("More")
    await ui.sees("Second.")
    const all = ui.screen("-S", "-")
    expect([all.split("row39.").length, all.split("? for keys").length, all.includes("row0.")]).toEqual([
      2,
      2,
      flag === "--inline",
    ])
  })
})
