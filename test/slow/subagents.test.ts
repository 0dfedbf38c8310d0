import { existsSync, readFileSync } from "node:fs"
import { join, relative } from "node:path"
import { describe, expect, it } from "vitest"
import { choosing } from "../support/acp-client.mjs"
import { editor } from "../support/editor.ts"
import { call, git, isRunning, pause, play, project, until } from "../support/peri.ts"
import { scratch } from "../support/scratch.ts"

const ALL = ["--dangerously-skip-permissions"]
const isChild = ({ text }) => text.includes("You are a sub-agent.")
const threadIn = (text) => /thread_id: (\S+)/.exec(text)[1]
/** One script for the main agent and one for all of its children. */
const family = (main, children) => (request) => {
  const next = (isChild(request) ? children : main).shift() ?? { text: "Done." }
  return typeof next === "function" ? next(request) : next
}
const agent = (name, more = "", body = `You are ${name}.`) =>
  `---\nname: ${name}\ndescription: The ${name}.\n${more}\n---\n${body}`

describe("sub-agents", () => {
  it("reuse the frozen prompt, get a subset of the tools, and are attributed", async () => {
    const files = {
      "CLAUDE.md": "Be terse.",
      ".claude/agents/x.md": agent("scout", "tools: Read, LS\nmodel: sonnet\nskills: tips"),
      ".claude/skills/tips/SKILL.md": "Look twice.",
    }
    const place = await project(
      family(
        [call("Task", { prompt: "Look.", subagent_type: "scout" })],
        [call("Bash", { command: "touch x" }), { text: "Seen." }],
      ),
      { files, home: { ".claude/agents/y.md": agent("scout", "", "The user's.") } },
    )
    const { lines } = await place.peri(["-p", "Go.", "--output-format", "stream-json", ...ALL])
    const [main, child, second, last] = place.model.requests
    expect([child.system, child.tools, child.body.model]).toEqual([main.system, ["Read"], "claude-sonnet-5-6"])
    expect(child.text).toMatch(/You are scout\.[^]*Look twice\./)
    expect([second.results[0].isError, last.results[0].text]).toEqual([
      true,
      expect.stringMatching(/^Seen\.\n\nthread_id: /),
    ])
    const nested = lines.filter(({ parent_tool_use_id }) => parent_tool_use_id)
    expect(new Set(nested.map((line) => `${line.parent_tool_use_id} ${line.source_agent_id}`))).toEqual(
      new Set([`call_reply1_0 ${threadIn(last.results[0].text)}`]),
    )
    expect(Object.keys(lines.at(-1).modelUsage)).toHaveLength(2)
    expect(lines[0].agents).toEqual(["scout", "general-purpose", "explorer", "plan", "verification"])
  })

  it("are approved nothing by the approval of Agent, and name themselves when they ask", async () => {
    const place = await project(
      family([call("Agent", { prompt: "Write." })], [call("Write", { file_path: "x", content: "" })]),
    )
    const zed = await editor(place, choosing("reject_once"), { args: ["--allowedTools", "Agent"] })
    await zed.prompt("Go.")
    expect([zed.sent("session/request_permission")[0].toolCall.title, existsSync(place.path("x"))]).toEqual([
      "[general-purpose] Write x",
      false,
    ])
  })

  it("come from --agents and built-ins, and are refused with a reason", async () => {
    const agents = JSON.stringify({ odd: { description: "d", prompt: "p", tools: ["workspace/lookup", "runThings"] } })
    const types = ["odd", "nobody", "Plan", "Explore"].map((subagent_type) =>
      call("Agent", { prompt: "Go.", subagent_type }),
    )
    const place = await project(family(types, []))
    await place.peri(["-p", "Go.", "--agents", agents, "--disallowedTools", "Agent(plan)"])
    expect(place.model.requests.flatMap(({ results }) => results.map(({ text }) => text))).toEqual(
      [/do not exist here/, /no agent type/, /denies it/, /^Done/].map((pattern) => expect.stringMatching(pattern)),
    )
    expect(place.model.requests.find(isChild).tools).toEqual(["Read", "Glob", "Grep"])
  })

  it("are bounded in depth and in number", async () => {
    const deep = await project(({ tools, results }) =>
      tools.includes("Agent") && results.length === 0 ? call("Agent", { prompt: "Deeper." }) : { text: "Up." },
    )
    await deep.peri(["-p", "Go."])
    expect(deep.model.requests.filter(({ results }) => results.length === 0)).toHaveLength(4)

    let [running, most] = [0, 0]
    const child = async () => {
      most = Math.max(most, ++running)
      await pause(200)
      return running-- && { text: "Up." }
    }
    const wide = await project(
      family([{ calls: Array(5).fill({ name: "Agent", input: { prompt: "Go." } }) }], Array(5).fill(child)),
    )
    await wide.peri(["-p", "Go.", "--settings", '{"subagents":{"maxConcurrent":2}}'])
    expect(most).toBe(2)
  })

  it("count toward the budget", async () => {
    const place = await project(
      family([call("Agent", { prompt: "Spend." })], [{ text: "Spent.", usage: { input: 900_000 } }]),
    )
    expect((await place.peri(["-p", "Go.", "--max-budget-usd", "1", "--output-format", "json"])).json.subtype).toBe(
      "error_max_budget_usd",
    )
  })

  it("fork from the parent's cached prefix", async () => {
    const place = await project(
      family(
        [{ thinking: "Hm.", ...call("Glob", { pattern: "*" }) }, call("Agent", { prompt: "Go on.", fork: true })],
        [],
      ),
    )
    await place.peri(["-p", "The secret word is quince."])
    const [, parent, child] = place.model.requests
    expect(child.text).toContain("quince")
    expect(child.usage.cacheRead).toBe(parent.usage.cacheRead + parent.usage.cacheWrite)
  })

  it("work in a worktree, which stays only if it changed", async () => {
    const isolated = call("Agent", { prompt: "Work.", isolation: "worktree" })
    const place = await project(
      family([isolated, isolated], [{ text: "Nothing." }, call("Write", { file_path: "a.txt", content: "new" })]),
    )
    git(place.cwd, "init")
    git(place.cwd, "commit", "--allow-empty", "-m", "first")
    await place.peri(["-p", "Go.", "--permission-mode", "acceptEdits"])
    const [, folder] = /worktree (.*), on the branch/.exec(place.model.requests.at(-1).results[0].text)
    expect([readFileSync(join(folder, "a.txt"), "utf8"), existsSync(place.path("a.txt"))]).toEqual(["new", false])
    expect(
      [git(place.cwd, "worktree", "list"), git(place.cwd, "branch")].map((list) => list.trim().split("\n").length),
    ).toEqual([2, 2])
  })

  it("take messages in the background, wake the parent, and can be resumed", async () => {
    let id
    let sent
    const place = await project(
      family(
        [
          call("Agent", { prompt: "Work.", run_in_background: true }),
          ({ results }) => call("Agent", { resume_thread_id: (id = threadIn(results[0].text)), prompt: "Also this." }),
          ({ results }) => (sent = results[0].text) && { text: "Waiting." },
          ({ userText }) =>
            call("Agent", { resume_thread_id: id, prompt: userText.includes("Worked.") ? "Once more." : "?" }),
          ({ results }) => ({ text: results[0].text }),
        ],
        [
          () =>
            until(() => sent)
              .then(() => pause(200))
              .then(() => call("Glob", { pattern: "*" })),
          { text: "Worked." },
          { text: "Again." },
        ],
      ),
    )
    const { stdout } = await place.peri(["-p", "Go."])
    expect(sent).toMatch(/^action: send\nstatus: queued/)
    expect(stdout).toMatch(/^Again\.\n\naction: resume/)
    expect(place.model.requests.findLast(isChild).text).toMatch(/Work\.[^]*Also this\.[^]*Worked\.[^]*Once more\./)
  })

  it("refuse a thread that is active elsewhere, until its owner has crashed", async () => {
    const place = await project(
      family([call("Agent", { prompt: "Work.", run_in_background: true })], [{ text: "…", end: "stall" }]),
    )
    const owner = place.start(["-p", "Go."])
    const resume = [
      [
        "Agent",
        {
          resume_thread_id: threadIn(
            await until(
              () =>
                place.model.requests.some(isChild) &&
                place.model.requests.find(({ results }) => results[0])?.results[0].text,
            ),
          ),
        },
      ],
    ]
    expect((await play(place, resume)).texts[0]).toContain("still active")
    owner.child.kill("SIGKILL")
    await owner.done
    expect((await play(place, resume)).texts.at(-1)).toContain("action: resume")
  })

  it("die with the turn in the foreground, and outlive it in the background", async () => {
    const sleeper = ({ text }) =>
      call("Bash", { command: `echo $$ >${text.includes("FRONT") ? "front" : "back"}; sleep 100` })
    const main = [
      call("Agent", { prompt: "BACK", run_in_background: true }),
      call("Agent", { prompt: "FRONT" }),
      ({ text }) => call("TaskStop", { task_id: threadIn(text) }),
    ]
    const place = await project(family(main, [sleeper, sleeper]))
    const zed = await editor(place, {}, { args: ALL })
    const turn = zed.prompt("Go.")
    await until(() => ["front", "back"].every((name) => existsSync(place.path(name)) && place.read(name)))
    zed.notify("session/cancel", { sessionId: zed.sessionId })
    await turn
    expect([isRunning(place.read("front")), isRunning(place.read("back"))]).toEqual([false, true])
    expect(
      zed
        .updates("tool_call_update")
        .filter(({ status, _meta }) => status === "failed" && _meta.source_agent_id !== zed.sessionId),
    ).toHaveLength(1)
    await zed.prompt("Stop it.")
    expect(isRunning(place.read("back"))).toBe(false)
  })
})

describe("background commands", () => {
  it("wake the agent when they end, and are listed", async () => {
    const place = await project([
      call("Bash", { command: "until [ -e go ]; do sleep 0.05; done; echo built", run_in_background: true }),
      { text: "Waiting." },
      { text: "Woken." },
    ])
    const zed = await editor(place, {}, { args: ALL })
    await zed.prompt("Go.")
    await zed.prompt("/tasks")
    place.write({ go: "" })
    await until(() => zed.said().includes("Woken."))
    expect([zed.said(), place.model.requests[2].userText]).toEqual([
      expect.stringContaining("command, running"),
      expect.stringContaining("built"),
    ])
  })

  it("can be read, and end when -p exits", async () => {
    const { texts } = await play(scratch(), [
      ["Bash", { command: "echo pid $$; touch up; sleep 100", run_in_background: true }],
      ["Bash", { command: "until [ -e up ]; do sleep 0.02; done" }],
      ["TaskOutput", { task_id: "bash_1", block: true, timeout: 500 }],
    ])
    expect(isRunning(/status: running\npid (\d+)/.exec(texts[2])[1])).toBe(false)
  })
})

describe("goals", () => {
  const judged = (verdicts, main) => (request) =>
    request.system.includes("reached its goal")
      ? { text: verdicts.shift() ?? "Not JSON." }
      : (main.shift() ?? { text: "Done." })

  it("keep the agent working until a second model agrees", async () => {
    const place = await project(judged(['{"achieved":false,"missing":"No tests ran."}', '{"achieved":true}'], []))
    const { stderr } = await place.peri(["-p", "/goal Make it pass", "--verbose"])
    expect([place.model.requests.length, place.model.requests[2].userText]).toEqual([
      4,
      expect.stringContaining("No tests ran."),
    ])
    expect(stderr).toContain("Goal (achieved)")
  })

  it.each([
    ["stalled", [], []],
    ["blocked", [call("Goal", { action: "block", reason: "No access" })], []],
    ["cleared", [call("Goal", { action: "complete" }), call("Goal", { action: "clear" })], []],
    ["out of budget", [{ text: "Costly.", usage: { input: 900_000 } }], ["--max-budget-usd", "1"]],
    ["active", [], ["--max-turns", "1"]],
  ])("end up %s, which a resumed session knows", async (status, main, args) => {
    const place = await project(judged([], main))
    expect((await place.peri(["-p", "/goal Fly", ...args])).code).toBe(status === "cleared" ? 0 : 1)
    expect((await place.peri(["-c", "-p", "/goal"])).stdout).toBe(`Goal (${status}): Fly\n`)
  })
})

describe("workflows", () => {
  const echoing = (request) => {
    const task = /TASK \w+/.exec(request.text)?.[0]
    if (request.tools.includes("StructuredOutput") && request.results.length === 0)
      return call("StructuredOutput", { n: 7 })
    return { text: `did ${task}` }
  }
  const script = `export const meta = { name: "w" }
    phase("Fan out")
    const pair = await parallel(args.items.map((item) => () => agent("TASK " + item)))
    const piped = await pipeline([1, 2], (n) => n * 2, (previous, item) => previous + item)
    log("nearly")
    return { pair, piped, typed: await agent("TASK typed", { schema: { type: "object", required: ["n"] } }) }`

  it("run from the command line", async () => {
    const { peri } = await project(echoing, {
      files: { ".claude/workflows/fan.js": `\ufeff${script.replaceAll("\n", "\r\n")}` },
    })
    const run = await peri(["workflow", "run", "fan", "--args", '{"items":["a","b"]}'])
    expect(run.json).toEqual({ pair: ["did TASK a", "did TASK b"], piped: [3, 6], typed: { n: 7 } })
    expect(run.stderr).toMatch(/== Fan out[^]*nearly/)
    expect((await peri(["workflow", "list", "--json"])).json).toMatchObject([{ name: "fan", status: "completed" }])
  })

  it("run from the tool, under the same permissions, while -p waits", async () => {
    const main = [
      call("Workflow", { script: 'return await agent("Write.")' }),
      { text: "Waiting." },
      ({ userText }) => ({ text: userText }),
    ]
    const place = await project(
      family(main, [
        () => pause(300).then(() => call("Bash", { command: "touch x" })),
        ({ results }) => ({ text: results[0].text }),
      ]),
    )
    expect((await place.peri(["-p", "Go."])).stdout).toMatch(/workflow .* has completed[^]*Bash needs approval/)
  })

  it("resume after kill -9 without repeating finished agents", async () => {
    let stalls = true
    const place = await project(
      (request) => (stalls && request.text.includes("TASK two") ? { text: "…", end: "stall" } : echoing(request)),
      { files: { "w.js": 'return [await agent("TASK one"), await agent("TASK two")]' } },
    )
    const { child, done } = place.start(["workflow", "run", "w.js"])
    await until(() => place.model.requests.length === 2)
    child.kill("SIGKILL")
    await done
    stalls = false
    const [{ id, status }] = (await place.peri(["workflow", "list", "--json"])).json
    expect([status, (await place.peri(["workflow", "resume", id])).json, place.model.requests.length]).toEqual([
      "killed",
      ["did TASK one", "did TASK two"],
      3,
    ])
  })

  it.each([
    ["Date.now()", /clock is not available/],
    ["Math.random()", /Randomness is not available/],
    ["require('fs')", /not defined/],
    ["await import('fs')", /module/],
    ["for (;;) {}", /more than 2 s/],
    ["for (;;) await null", /more than 2 s/],
    ["new ArrayBuffer(2 ** 29)", /out of memory/],
    ["const f = () => f() + 1; f()", /stack/i],
    ["await new Promise(() => {})", /never happen/],
    ["return (", /SyntaxError/],
    ["log(1)\nlog(2 3)\nlog(4)", /SyntaxError.*line 2/],
  ])("refuse %s", async (source, why) => {
    const { peri } = await project([], { files: { "w.js": source } })
    expect(await peri(["workflow", "run", "w.js"])).toMatchObject({ code: 1, stderr: expect.stringMatching(why) })
  })
})

it("keeps a worktree whose only change is an ignored file, and tells the user", async () => {
  const place = scratch({ ".gitignore": "out" })
  for (const line of ["init", "add .", "commit -m all"]) git(place.cwd, ...line.split(" "))
  const { stderr } = await play(place, [
    ["Agent", { prompt: "Report.", isolation: "worktree" }],
    ["Write", { file_path: "out/report.md", content: "Found." }],
  ])
  expect(place.read(relative(place.cwd, `${/worktree (.*), on/.exec(stderr)[1]}/out/report.md`))).toBe("Found.")
})

it("fails a workflow at the budget, and leaves --continue with the conversation", async () => {
  const { peri, model } = await project(() => ({ text: "Fine." }), {
    files: { "w.js": 'return [await agent("a"), await agent("b")]' },
  })
  await peri(["-p", "My own question"])
  expect((await peri(["workflow", "run", "w.js", "--max-budget-usd", "0.000001"])).code).toBe(1)
  await peri(["-p", "/shell true", "--allowedTools", "Bash"])
  await peri(["-c", "-p", "And then?"])
  expect(model.requests.at(-1).text).toContain("My own question")
})
