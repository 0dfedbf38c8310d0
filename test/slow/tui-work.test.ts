/** A day's work in the terminal: long commands, being called back, and seeing what was done. */
import { describe, expect, it } from "vitest"
import { call, lacks, until } from "../support/peri.ts"
import { openUi } from "../support/tui.ts"

const together = (...replies) => ({ calls: replies.flatMap(({ calls }) => calls) })
const waitFor = (file) => `until [ -e ${file} ]; do sleep 0.05; done`
const numbered = (count) => Array.from({ length: count }, (_, n) => `row ${n} of a long file\n`).join("")
const isAlive = (pid) => {
  try {
    return process.kill(Number(pid), 0)
  } catch {
    return false
  }
}

describe.skipIf(lacks("tmux"))("in tmux", () => {
  it("moves commands to the background, shows and stops them, keeps them past /clear, and asks before ending them", async () => {
    const ui = await openUi(
      [
        call("Bash", {
          command: `echo early-$((1+1)); ${waitFor("go")}; echo late-$((2+2)); ${waitFor("end")}; cd sub`,
          description: "Slow one",
        }),
        call("Bash", { command: "echo $$ > second; exec sleep 300", description: "Second", timeout: 300 }),
        call("Bash", { command: "echo $$ > third; exec sleep 300", description: "Third", timeout: 300 }),
        { text: "All moved." },
        call("Bash", { command: "pwd" }),
        { text: "It ended." },
      ],
      "--allowedTools Bash",
      { files: { "sub/a": "" } },
    )
    ui.enter("Go")
    await ui.sees(/early-2[^]*ctrl\+b to background/)
    ui.press("C-b")
    expect(await ui.sees(/Went to the background as bash_1[^]*All moved[^]*3 tasks/)).not.toContain("task_id")
    expect(ui.model.requests[1].results[0].text).toMatch(/early-2\nThe user moved.*bash_1/)
    expect(ui.model.requests[2].results[0].text).toContain("0.3 s, and goes on in the background")

    ui.enter("/tasks")
    await ui.choose(/1\. bash_1 +Slow one/, "1")
    await ui.sees("Stop it")
    ui.write({ go: "" })
    await ui.choose(/early-2\n +late-4/, "1")
    await ui.choose("Background tasks", "2")
    await ui.choose("Stop it", "2")
    await ui.sees("Background task stopped: Second")
    expect(isAlive(ui.read("second"))).toBe(false)

    ui.write({ end: "" })
    await ui.sees("It ended.")
    expect(ui.model.requests[4].userText).toContain("late-4")
    expect(ui.model.requests[5].results[0].text).toBe(ui.cwd)

    await ui.ask("/clear", /new thread[^]*1 task/)
    ui.enter("/exit")
    await ui.choose(/Leaving ends 1 background task[^]*Third/, "2")
    await ui.sees("Leaving ends", false)
    ui.enter("/resume")
    await ui.choose("Resume a thread", "Enter")
    await ui.sees(/It ended[^]*─\n.*1 task/)
    expect(isAlive(ui.read("third"))).toBe(true)
    ui.enter("/exit")
    await ui.choose("Leaving ends", "1")
    await ui.sees(/Resume with.*\n\$/)
    expect(isAlive(ui.read("third"))).toBe(false)
  })

  it("moves a sub-agent, which is stopped by a short id, and a cleared command ends without a request", async () => {
    const ui = await openUi(
      [
        call("Agent", { description: "Look around", prompt: "Look" }),
        call("Bash", { command: "echo inner-$((1+1)); sleep 300" }),
        call("Bash", { command: waitFor("end"), description: "Lasting", run_in_background: true }),
        { text: "Carrying on." },
      ],
      "--allowedTools Bash",
    )
    ui.enter("Go")
    await ui.sees("◐ Bash echo inner")
    ui.press("C-b")
    await ui.sees("Carrying on.")
    ui.press("C-t")
    const [, id] = /1\. (\w{6}) +Look around/.exec(await ui.choose("Background tasks", "1"))
    await ui.choose(/inner-2[^]*Stop it/, "Escape")
    await ui.sees("Stop it", false)
    await ui.ask(`/tasks stop ${id}`, "task stopped: Look around")
    await ui.ask("/clear", /new thread[^]*1 task/)
    ui.write({ end: "" })
    await ui.sees("task completed: Lasting")
    await ui.sees("1 task", false)
    expect(ui.model.requests).toHaveLength(4)
  })

  it("lists a task that starts while the list is open", async () => {
    const ui = await openUi(
      [
        call("Bash", { command: waitFor("go") }),
        call("Bash", { command: "sleep 300", description: "Latecomer", run_in_background: true }),
        { text: "Started." },
      ],
      "--allowedTools Bash",
    )
    ui.enter("Go")
    await ui.sees("◐ Bash until")
    ui.press("C-t")
    await ui.sees("None is running.")
    ui.write({ go: "" })
    await ui.choose(/1\. bash_\d +Latecomer/, "1")
    await ui.choose("Stop it", "2")
    await ui.sees("task stopped: Latecomer")
  })

  it("moves, watches and stops a command of a session in another process", async () => {
    const ui = await openUi(
      [call("Bash", { command: "echo far-$((1+1)); sleep 300" }), { text: "Moved." }],
      "--allowedTools Bash",
    )
    ui.enter("/detach")
    const [, id] = /peri attach (\w+)/.exec(await ui.sees(/peri attach \w+\n\$/))
    try {
      await ui.launch(`attach ${id}`)
      ui.enter("Go")
      await ui.sees("far-2")
      ui.press("C-b")
      await ui.sees("Moved.")
      ui.press("C-t")
      await ui.choose(/1\. bash_1.*\n +far-2/, "1")
      await ui.choose("Stop it", "2")
      await ui.sees("Background task stopped")
    } finally {
      await ui.peri(["stop", id])
    }
  })

  it("calls the user back, records what Esc refused as not run, and keeps earlier answers", async () => {
    const options = [{ label: "Red" }, { label: "Blue" }]
    const ui = await openUi(
      [
        together(
          call("Bash", { command: "touch x", description: "Make a marker" }),
          call("Bash", { command: "touch y" }),
        ),
        call("AskUserQuestion", {
          questions: [
            { question: "First?", options },
            { question: "Second?", options },
          ],
        }),
        { text: "Long reply.", end: "stall" },
        { text: "All done." },
      ],
      `--settings '{"preferredNotifChannel":"ghostty","notifyAfterSeconds":0}'`,
    )
    ui.write({ raw: "" })
    ui.tmux("pipe-pane", `cat >> '${ui.cwd}/raw'`)
    ui.enter("Mark it")
    await ui.sees(/touch x\n +Make a marker/)
    expect(ui.fact("pane_title")).toBe("● Waiting for you · Mark it · Peri")
    await until(() => ui.read("raw").includes("]777;notify;Peri;Allow Bash?"))
    ui.press("Escape")
    expect(await ui.sees("Interrupted.")).toContain("was not run")
    ui.enter("Ask")
    await ui.answer("First?", "2")
    await ui.choose("Second?", "Escape")
    await ui.sees(/Long reply[^]*\ds · ↓ \d+ tokens/)
    expect(ui.fact("pane_title")).toBe("◐ Working · Mark it · Peri")
    expect(JSON.stringify(ui.model.requests[1].body).match(/was not run|effects are unknown/g)).toEqual([
      "was not run",
      "was not run",
    ])
    expect(ui.model.requests[2].results[0].text).toBe("First?\n→ Blue\n\nSecond?\n→ (no answer)")
    ui.press("Escape")
    await ui.sees("esc to interrupt", false)
    await ui.ask("Finish", "All done.")
    await until(() => ui.read("raw").includes("]777;notify;Peri;All done."))
    expect(ui.fact("pane_title")).toBe("Mark it · Peri")
    ui.enter("/exit")
    await ui.sees("Resume with")
    expect(ui.fact("pane_title")).not.toContain("Peri")
  })

  it("rings for a background agent's approval, and answers commands during a turn in their own order", async () => {
    const long = Array.from({ length: 30 }, (_, n) => `touch f${n}`).join("\n")
    let release
    const released = new Promise((resolve) => (release = resolve))
    const ui = await openUi(
      async ({ userText, results, text }) => {
        if (userText.includes("which file?")) return { text: "That one." }
        if (userText.includes("Go on")) return { text: "Still at it.", end: "stall" }
        if (text.includes("Delegate"))
          return results.length > 0
            ? { text: "It is under way." }
            : call("Agent", { description: "Helper", prompt: "Make files", run_in_background: true })
        await released
        return results.length > 0 ? { end: "stall" } : call("Bash", { command: long, description: "Make thirty files" })
      },
      "",
      { columns: 80, rows: 24 },
    )
    ui.tmux("set-hook", "-g", "alert-bell", "set-option -g @rang yes")
    await ui.ask("Delegate", "It is under way.")
    expect(ui.fact("@rang")).toBe("")
    release()
    await ui.sees(/sub-agent \(Helper\) wants[^]*touch f0[^]*of 30.*\n +Make thirty files[^]*ask first/)
    expect(ui.fact("pane_title")).toBe("● Waiting for you · Delegate · Peri")
    await until(() => ui.fact("@rang") === "yes")
    ui.tmux("resize-window", "-x", 80, "-y", 14)
    await ui.sees(/wants to run a command\n +touch f0[^]*5\. Refuse, and/)
    ui.tmux("resize-window", "-x", 80, "-y", 24)
    await ui.answer("enter to choose", "4")
    await ui.sees("Allow once", false)

    ui.enter("Go on")
    await ui.sees("Still at it.")
    ui.enter("/compact")
    await ui.sees("queued: /compact")
    ui.enter("/btw which file?")
    await ui.sees(/❯ \/btw which file\?\n\n +That one\.[^]*queued: \/compact/)
    ui.press("Escape")
    await ui.sees(/─\n❯ \/compact\n─/)
  })

  it("leaves no stale line when an inline terminal shrinks, at rest or during a reply", async () => {
    const text = Array.from({ length: 12 }, (_, n) => `Part ${n}. ${"word ".repeat(14)}`).join("\n\n")
    const ui = await openUi([{ text, end: "stall" }], "--inline")
    const resize = (columns, rows) => ui.tmux("resize-window", "-x", columns, "-y", rows)
    resize(30, 12)
    await ui.sees(/^ {2}context 0%/m)
    resize(100, 30)
    await ui.sees(/ask first.*\? for keys/)
    ui.enter("Go")
    await ui.sees("Part 11.")
    resize(60, 14)
    await ui.sees(/Part 11\..*\n {2}word/)
    ui.enter("/status")
    await until(() => /❯ \/status[^]*Thread[^]*Mode default[^]*esc to interrupt/.test(ui.screen("-S", "-")))
    ui.press("Escape")
    await ui.sees("Interrupted.")
    await ui.sees("esc to interrupt", false)
    const all = ui.screen("-S", "-", "-J")
    expect([/Part \d+/g, /─+/g, /ask first/g, /Thread/g].map((piece) => all.match(piece).length)).toEqual([12, 2, 1, 1])
  })

  it("folds look-ups, counts lines, marks changed words, searches folded text, and shows each turn's diff", async () => {
    const ui = await openUi(
      [
        together(
          call("Read", { file_path: "a.ts" }),
          call("Read", { file_path: "b.txt" }),
          call("Grep", { pattern: "limit" }),
        ),
        call("Edit", { file_path: "a.ts", old_string: "10", new_string: "25" }),
        call("Read", { file_path: "long.txt", limit: 900 }),
        { text: "Edited." },
        call("Bash", { command: "echo made > c.txt; seq 4000" }),
        { text: "Ran." },
        { text: "A summary." },
      ],
      `--allowedTools Bash Edit --settings '{"theme":"dark"}'`,
      { rows: 50, files: { "a.ts": "const limit = 10\n", "b.txt": "hidden needle\n", "long.txt": numbered(1000) } },
    )
    const shown = await ui.ask("Raise it", "Edited.")
    expect(shown).toMatch(/Read 2 files, searched 1 time[^]*│ 900 lines/)
    expect(shown).not.toContain("needle")
    ui.press("C-o")
    await ui.sees("Expanded: ctrl+o folds")
    ui.press("C-Home")
    await ui.sees("hidden needle")
    ui.press("C-o", "C-End")
    await ui.sees(/Read 2 files, searched 1 time[^]*Edited\./)
    await until(() => /38;5;183m.*const.*48;5;28m25/.test(ui.screen("-e")))
    expect(await ui.ask("Run it", "Ran.")).toContain("3995 more lines")
    await ui.ask(
      "/diff",
      /changed 2 files\.\n\n +- a\.ts changed, \+1 −1\n +- c\.txt new[^]*1 \+ const limit = 25[^]*\+ made/,
    )
    expect(ui.screen()).not.toContain("```")
    await ui.ask("/help", /^ {2}\/add-dir[^]*More below/)
    await ui.ask("/diff 2", 'The turn "Run it" changed 1 file.')
    await ui.ask("/diff 9", "no such turn")
    expect((await ui.ask("/compact", "Compacted")).match(/Compacted/g)).toHaveLength(1)
    ui.press("C-f")
    ui.type("hidden nee")
    await ui.sees(/hidden needle[^]*Expanded: ctrl\+o folds/)
  })
})
