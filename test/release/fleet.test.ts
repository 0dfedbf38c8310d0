/** Sessions on runners, as a user drives them. */
import { readdirSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { expect, it, onTestFinished } from "vitest"
import { BIN, git, until } from "../support/fleet.mjs"
import { bash, echoResult, foldersOn, held, withPostgres } from "../support/fleet-test.ts"
import { openWeb } from "../support/fleet-web.mjs"
import { call, isRunning } from "../support/peri.ts"
import { openTerminal } from "../support/tmux.mjs"
import { withDialogs } from "../support/tui.ts"

const newFleet = withPostgres()

it("starts a session on a runner, moves it in mid-turn with its files, and brings the result home", async () => {
  const fleet = await newFleet(
    [
      bash("cat edited.txt 新.txt; ls .env; basename $PWD; echo $RUNNER-$ONLY_AT_HOME"),
      echoResult,
      held("step", "echo $RUNNER >> trail.txt"),
      bash("echo $RUNNER >> trail.txt; cat trail.txt"),
      echoResult,
    ],
    { files: { "app/edited.txt": "old\n", ".gitignore": ".env\n" } },
  )
  const [a, b] = await Promise.all([fleet.runner("a"), fleet.runner("b")])
  fleet.write({ "app/edited.txt": "stashed\n" })
  git(fleet.cwd, "stash", "-q")
  fleet.write({ "app/edited.txt": "new\n", "app/新.txt": "untracked\n", "app/.env": "secret\n", "staged.txt": "" })
  git(fleet.cwd, "add", "staged.txt")
  const atHome = () =>
    ["status --short", "stash list", "rev-parse HEAD"].map((line) => git(fleet.cwd, ...line.split(" ")))
  const before = atHome()

  const started = await fleet.peri(["--bg", "--on", "a", "--dangerously-skip-permissions", "Please look."], {
    cwd: join(fleet.cwd, "app"),
    env: { ONLY_AT_HOME: "leaked" },
  })
  expect(started.stderr).toContain("Uncommitted and untracked files went too")
  const id = started.stdout.trim()
  await fleet.reaches(id, "idle")
  expect(await fleet.entry(id)).toMatchObject({ runner: "a", title: "Please look.", branch: "main" })
  expect(await fleet.succeed(["logs", id.slice(0, 6)])).toMatch(/new\nuntracked\n.*No such file.*\napp\na-\n/)

  const following = fleet.start(["logs", "-f", id])
  const waiting = fleet.start(["send", id, "Please work.", "--wait"])
  await fleet.waitsAt("step")
  await until(async () =>
    /a +up +127\.0\.0\.1:\d+ +1 of 1 working +seen \d+ s ago/.test(await fleet.succeed(["runners"])),
  )
  const moving = fleet.start(["move", id, "--to", "b"])
  await until(() => a.log().includes("moves to b"))
  fleet.open("step")
  expect(await moving.done).toMatchObject({ code: 0, stdout: `${id.slice(0, 8)} is on b.\n` })
  expect(await waiting.done).toMatchObject({ code: 0, stdout: "a\nb\n" })
  expect(fleet.pidsAt("step")).toHaveLength(1)
  expect(fleet.model.requests.at(-1).text).toContain("This session has moved to another machine.")
  expect(foldersOn(a)).toEqual([])

  const branch = await fleet.succeed(["pull", id])
  expect(git(fleet.cwd, "show", `${branch}:app/trail.txt`)).toBe("a\nb")
  expect(atHome()).toEqual(before)
  expect(git(fleet.remote, "branch", "--format=%(refname)")).toBe("refs/heads/main")
  await until(
    () =>
      fleet.sql("SELECT count(*) FROM peri_cluster_messages UNION SELECT count(*) FROM peri_cluster_replies") === "0",
  )

  await until(() => following.output.stdout.endsWith("```\n\na\nb\n\n"))
  await fleet.succeed(["stop", id])
  expect(await following.done).toMatchObject({ code: 0, stdout: (await fleet.peri(["logs", id])).stdout })
  expect(await fleet.entry(id)).toMatchObject({ state: "offline" })
  expect(await fleet.peri(["rm", id])).toMatchObject({ code: 0, stderr: "" })
  expect([await fleet.agents(), fleet.refs(), foldersOn(b)]).toEqual([[], [], []])
})

it("ends commands on stop, comes back with a prompt, and keeps a folder whose work was not pulled", async () => {
  // Long enough to come in many pieces, which cut characters in two.
  const long = "漢字🙂".repeat(20_000)
  const fleet = await newFleet([
    bash("echo work > work.txt"),
    held("long"),
    bash("cat work.txt"),
    ({ results }) => ({ text: results[0].text.trim() + long }),
  ])
  const [a] = await Promise.all([fleet.runner("a"), fleet.runner("b")])
  const id = await fleet.background("a", "Please begin.")
  const command = await fleet.waitsAt("long")

  const other = await fleet.background("any")
  expect(await fleet.entry(other)).toMatchObject({ runner: "b", state: "idle" })
  await fleet.succeed(["stop", id])
  expect(isRunning(command)).toBe(false)
  for (const _ of [1, 2])
    expect(await fleet.succeed(["send", id, "Please go on.", "--key", "k", "--wait"])).toBe(`work${long}`)
  expect(await fleet.prompts(id)).toEqual(["Please begin.", "Please go on."])
  expect(await fleet.succeed(["send", id, "/cost", "--wait"])).toMatch(/\$\d/)

  expect((await fleet.peri(["rm", id])).stderr).toContain("holds work that was not pulled")
  expect(foldersOn(a)).toHaveLength(1)
})

it("shows questions in an attached terminal, which cancels a turn and stays attached through a move", async () => {
  const fleet = await newFleet([
    call("Write", { file_path: "note.txt", content: "noted" }),
    bash("node --eval 42"),
    { text: "The end." },
    { text: "Never finished", end: "stall" },
    { text: "Greetings from b." },
  ])
  await Promise.all([fleet.runner("a"), fleet.runner("b")])
  const id = await fleet.succeed(["--bg", "--on", "a", "--permission-mode", "acceptEdits", "Please ask."])
  await fleet.reaches(id, "waiting")
  expect((await fleet.entry(id)).question).toContain("node --eval 42")

  const terminal = withDialogs(openTerminal(fleet))
  onTestFinished(terminal.close)
  terminal.enter(`${process.execPath} ${BIN} attach ${id}`)
  await terminal.answer("node --eval 42", "Enter")
  await terminal.sees("The end.")

  terminal.enter("Please stall.")
  await terminal.sees("Never finished")
  terminal.press("Escape")
  await fleet.reaches(id, "idle")
  await fleet.succeed(["move", id, "--to", "b"])
  expect(await fleet.succeed(["send", id, "Please greet.", "--wait"])).toBe("Greetings from b.")
  await terminal.sees("Greetings from b.")
})

it("is driven from peri web, where an answer to a question from before a move approves nothing", async () => {
  const fleet = await newFleet([
    bash("node --print 41"),
    bash("node --print 42"),
    echoResult,
    { text: "Never finished", end: "stall" },
    { text: "Back again." },
  ])
  await Promise.all([fleet.runner("a"), fleet.runner("b")])
  const session = await fleet.succeed(["--bg", "--on", "a"])
  const web = await openWeb(fleet, ["--store", fleet.url], { env: { HOME: join(fleet.root, "no settings") } })
  const page = web.watch(session)
  const shows = (text) => until(() => JSON.stringify(page.items).includes(text), text)
  const asks = (text) => until(() => page.questions.find(({ request }) => JSON.stringify(request).includes(text))?.id)
  const approve = (question) => web.ask("Answer", { session, question, answer: { kind: "approval", scope: "once" } })
  const isListed = (state) => until(() => page.rows[0]?.state === state && page.rows[0].runner === "b", state)

  await web.prompt(session, "Please ask.")
  const stale = await asks("print 41")
  await fleet.succeed(["move", session, "--to", "b"])
  const fresh = await asks("print 42")
  await approve(stale).catch(() => {})
  await isListed("waiting")
  expect(fleet.model.requests).toHaveLength(2)
  await approve(fresh)
  await shows('"42"')

  await web.prompt(session, "Please stall.")
  await until(() => fleet.model.requests.length === 4)
  await web.ask("Interrupt", { session })
  await isListed("idle")
  await web.ask("Stop", { session })
  await isListed("offline")
  await web.prompt(session, "Please come back.")
  await shows("Back again.")
  expect(await web.ask("Remove", { session })).toEqual([])
  await until(() => page.rows.length === 0)
  expect(fleet.refs()).toEqual([])
})

it("runs a fetched project's hooks only with --trust", async () => {
  const hooks = { UserPromptSubmit: [{ hooks: [{ type: "command", command: "echo The hook ran." }] }] }
  const fleet = await newFleet(({ text }) => ({ text: String(text.includes("The hook ran.")) }), {
    files: { ".claude/settings.json": { hooks } },
  })
  await fleet.runner("a")
  await fleet.succeed(["trust"])
  const untrusted = await fleet.peri(["--bg", "--on", "a"])
  expect(untrusted.stderr).toContain("--trust")
  expect(await fleet.succeed(["send", untrusted.stdout.trim(), "Hello", "--wait"])).toBe("false")
  expect(await fleet.succeed(["send", await fleet.background("a", "--trust"), "Hello", "--wait"])).toBe("true")
})

it("refuses what cannot work with a reason, and leaves nothing of it", async () => {
  const fleet = await newFleet([])
  const refuses = async (args, reason, options = {}) => {
    const { code, stderr } = await fleet.peri(args, options)
    expect([args, code > 0, stderr]).toEqual([args, true, expect.stringMatching(reason)])
    expect(stderr).not.toMatch(/^\s+at /m)
  }
  await refuses(["--bg", "--on", "a", "Hi"], "No runner has joined")
  expect(await fleet.agents()).toEqual([])
  await refuses(["runners", "--store", "sqlite"], "keeps its threads in Postgres")
  await refuses(["runner", "--name", "a'b", "--listen", "127.0.0.1:0"], "--name takes")
  await refuses(["runner", "--name", "a", "--listen", "7070"], "HOST:PORT")

  const a = await fleet.runner("a", { env: { ANTHROPIC_API_KEY: undefined, ANTHROPIC_BASE_URL: undefined } })
  await refuses(["runner", "--name", "a", "--listen", "127.0.0.1:0"], "is running already")
  await refuses(["runner", "--name", "b", "--listen", `127.0.0.1:${a.port}`], "Could not listen")
  await refuses(["--on", "a", "-p", "Hi"], "--on needs --bg")
  await refuses(["--bg", "--on", "b", "Hi"], "There is no runner b")
  await refuses(["--bg", "--on", "a", "--add-dir", fleet.root], "--add-dir names a place on this machine")
  await refuses(["--bg", "--on", "a", "Hi"], "is not in a repository", { cwd: fleet.env.HOME })
  await refuses(["--bg", "--on", "a", "Hi"], "The runner a has no model")
  await refuses(["move", "nothing", "--to", "a"], "There is no detached session")
  expect([await fleet.agents(), fleet.refs(), foldersOn(a)]).toEqual([[], [], []])
})

it("rewinds what was done since a move, names what was done before it, and touches no other folder", async () => {
  const fleet = await newFleet([
    bash("echo a > before.txt; rm README.md"),
    { text: "One." },
    bash("echo b > after.txt"),
    { text: "Two." },
  ])
  // With one home, the second runner can read the first one's copies.
  const a = await fleet.runner("a")
  await fleet.runner("b", { env: { HOME: a.home } })
  const id = await fleet.background("a")
  const say = (text) => fleet.succeed(["send", id, "--wait", "--", text])
  await say("Please begin.")
  const [left] = foldersOn(a)
  // A stash keeps the folder from being removed.
  git(left, "stash", "store", git(left, "stash", "create"))
  await fleet.succeed(["move", id, "--to", "b"])
  await say("Please go on.")
  const filesIn = (folder) => readdirSync(folder).filter((name) => name !== ".git")
  const present = foldersOn(a).find((folder) => folder !== left)

  expect(await say("/rewind 1 files --yes")).toMatch(
    /^- delete `after.txt`\n\nNot put back:\n- what `echo a.*` changed: the session has moved since/,
  )
  expect([filesIn(left), filesIn(present)]).toEqual([["before.txt"], ["before.txt"]])
  await say("/rewind undo --yes")
  expect(filesIn(present)).toEqual(["after.txt", "before.txt"])
  await say("/rewind 2 --yes")
  expect(await fleet.prompts(id)).toEqual(["Please begin."])
  expect(git(fleet.cwd, "ls-tree", "--name-only", await fleet.succeed(["pull", id]))).toBe("before.txt")
})

it("names a worktree that the agent made, whose work neither a pull nor a move takes along", async () => {
  const fleet = await newFleet([
    call("EnterWorktree", { name: "fix" }),
    bash("echo work > work.txt"),
    { text: "Done." },
  ])
  const [a] = await Promise.all([fleet.runner("a"), fleet.runner("b")])
  const id = await fleet.background("a")
  await fleet.succeed(["send", id, "Please work apart.", "--wait"])
  const warning = ".claude/worktrees/fix/ does not travel"
  expect((await fleet.peri(["pull", id])).stderr).toContain(warning)
  expect((await fleet.peri(["move", id, "--to", "b"])).stderr).toContain(warning)
  expect(readdirSync(join(foldersOn(a)[0], ".claude/worktrees/fix"))).toContain("work.txt")
})

it("keeps the refs of a removed session if they are the only copy of its work", async () => {
  const fleet = await newFleet([bash("echo work > work.txt"), { text: "Written." }])
  await Promise.all([fleet.runner("a"), fleet.runner("b")])
  const id = await fleet.background("a")
  await fleet.succeed(["send", id, "Please write.", "--wait"])
  // No clone can be made there.
  writeFileSync(join(fleet.root, "runner-b/.peri/travel"), "")
  expect((await fleet.peri(["move", id, "--to", "b"])).stderr).toContain("could not open there")
  expect((await fleet.peri(["rm", id])).stderr).toContain("the only copy")
  const kept = fleet.refs().at(-1)
  expect(git(fleet.remote, "show", `${kept}:work.txt`)).toBe("work")

  const resume = () => fleet.peri(["--bg", "--on", "a", "--resume", id])
  const refused = await resume()
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining(`The remote still has ${kept}`) })
  for (const [, advice] of refused.stderr.matchAll(/with git (.+?)[,.] /g)) git(fleet.cwd, ...advice.split(" "))
  expect(git(fleet.cwd, "show", "kept-work:work.txt")).toBe("work")
  expect(await resume()).toMatchObject({ code: 0 })
})

it("forgets a runner that is retired, once it has stopped and has no session", async () => {
  const fleet = await newFleet([])
  const [a] = await Promise.all([fleet.runner("a"), fleet.runner("b")])
  const id = await fleet.background("a")
  const [folder] = foldersOn(a)
  const forget = (name) => fleet.peri(["runners", "--forget", name])
  expect(await forget("b")).toMatchObject({ code: 1, stderr: expect.stringContaining("Stop it first") })
  expect(await forget("c")).toMatchObject({ code: 1, stderr: expect.stringContaining("There is no runner c") })
  await fleet.succeed(["stop", id])
  a.signal("SIGTERM")
  await a.done
  expect(await forget("a")).toMatchObject({ code: 1, stderr: expect.stringContaining(id) })

  await fleet.succeed(["move", id, "--to", "b"])
  expect(await forget("a")).toMatchObject({ code: 0, stderr: expect.stringContaining(folder) })
  expect(JSON.parse(await fleet.succeed(["runners", "--json"]))).toMatchObject([{ name: "b" }])
})
