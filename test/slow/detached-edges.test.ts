import { existsSync } from "node:fs"
import { expect, it, onTestFinished } from "vitest"
import { detachedProject } from "../support/detached.ts"
import { refusal } from "../support/model/index.mjs"
import { BIN, call, isRunning, lacks, pause, until } from "../support/peri.ts"
import { openTerminal } from "../support/tmux.mjs"

const UNTIL_GO = "until [ -e go ]; do sleep 0.1; done"
const slowEnd = {
  hooks: {
    SessionEnd: [{ hooks: [{ type: "command", command: `touch ending; ${UNTIL_GO}; touch ended`, timeout: 60 }] }],
  },
}

const gate = () => {
  let open
  const opened = new Promise((resolve) => (open = resolve))
  return { opened, open }
}

it("brings a session back for a prompt that arrives while it closes", async () => {
  const place = await detachedProject([{ text: "Back." }])
  const id = await place.background(["--settings", JSON.stringify({ ...slowEnd, detachedIdleMinutes: 0.01 })])
  await until(() => existsSync(place.path("ending")))
  const sending = place.start(["send", id, "Hello.", "--wait"])
  await Promise.race([sending.done, pause(3000)])
  place.write({ go: "" })
  expect(await sending.done).toMatchObject({ code: 0, stdout: "Back.\n" })
})

it("lets a session clean up though it is stopped twice", async () => {
  const place = await detachedProject([])
  const id = await place.background(["--settings", JSON.stringify(slowEnd)])
  const first = place.start(["stop", id])
  await until(() => existsSync(place.path("ending")))
  const second = place.start(["stop", id])
  await Promise.race([second.done, pause(3000)])
  place.write({ go: "" })
  await Promise.all([first.done, second.done])
  expect([existsSync(place.path("ended")), isRunning(place.pidOf(id))]).toEqual([true, false])
})

it("takes two SIGTERMs at once for one request", async () => {
  const place = await detachedProject([])
  const id = await place.background(["--settings", JSON.stringify(slowEnd)])
  const pid = place.pidOf(id)
  process.kill(pid, "SIGTERM")
  await pause(50)
  process.kill(pid, "SIGTERM")
  await until(() => existsSync(place.path("ending")))
  place.write({ go: "" })
  await until(() => !isRunning(pid))
  expect(existsSync(place.path("ended"))).toBe(true)
})

it("keeps to its budget when it is brought back", async () => {
  const place = await detachedProject([{ text: "Spent." }, { text: "Spent again." }])
  const id = await place.background(["Go.", "--max-budget-usd", "0.000001"])
  await place.reaches(id, "idle")
  await place.kill(id)
  expect(await place.peri(["send", id, "More.", "--wait"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("maximum budget"),
  })
})

it("says why a turn failed while nobody looked, and sends only what was meant as text", async () => {
  const place = await detachedProject([refusal(400, "Out of credit"), ({ userText }) => ({ text: userText })])
  const id = await place.background(["Go."])
  await place.reaches(id, "idle")
  expect(await place.agents()).toMatchObject([{ problem: expect.stringContaining("Out of credit") }])
  expect((await place.peri(["logs", id])).stderr).toContain("Out of credit")

  const send = (...args) => place.peri(["send", id, ...args])
  expect(await send("Hi", "--wiat")).toMatchObject({ code: 2, stderr: expect.stringContaining("Unknown flag --wiat") })
  for (const key of ["", "k".repeat(201)])
    expect(await send("Hi", "--key", key)).toMatchObject({ code: 2, stderr: expect.stringContaining("--key") })
  expect((await send("--wait", "--", "--help", "is wrong")).stdout).toContain("--help is wrong")
  await place.reaches(id, "idle")
  expect(place.status(id).problem).toBeUndefined()
})

it("prints a slash command's own output, not the answer of the turn that was running", async () => {
  const place = await detachedProject([call("Bash", { command: `touch began; ${UNTIL_GO}` }), { text: "Worked." }])
  const id = await place.background(["Work.", "--allowedTools", "Bash"])
  await until(() => existsSync(place.path("began")))
  const send = (text) => place.peri(["send", id, text, "--wait"])
  expect(await Promise.all(["/cron", "/diff 9", "/status"].map(send))).toMatchObject([
    { code: 0, stdout: "There are no scheduled jobs.\n" },
    { code: 1, stdout: "", stderr: expect.stringContaining("no such turn") },
    { code: 0, stdout: expect.stringMatching(/^- \*\*Peri/) },
  ])
  place.write({ go: "" })
})

it("waits for a slash command that outlasts the turn, and not for background work", async () => {
  const [turnEnd, sideAnswer] = [gate(), gate()]
  let isAsked = false
  const place = await detachedProject(async ({ userText, results }) => {
    if (userText.includes("Which?")) {
      isAsked = true
      return sideAnswer.opened.then(() => ({ text: "That one." }))
    }
    if (results.length > 0) return turnEnd.opened.then(() => ({ text: "Started." }))
    return call("Bash", { command: UNTIL_GO, run_in_background: true })
  })
  const id = await place.background(["Work.", "--allowedTools", "Bash"])
  await until(() => place.model.requests.length === 2)
  const aside = place.start(["send", id, "/btw Which?", "--wait"])
  await until(() => isAsked)
  turnEnd.open()
  await until(async () => (await place.peri(["logs", id])).stdout.includes("Started."))
  sideAnswer.open()
  expect(await aside.done).toMatchObject({ code: 0, stdout: "That one.\n" })
  expect((await place.peri(["send", id, "/rename Shed", "--wait"])).stdout).toContain("Shed")
})

it.skipIf(lacks("tmux"))("answers news that came while the user was asked whether to detach", async () => {
  const place = await detachedProject([
    call("Bash", { command: `${UNTIL_GO}; echo built`, run_in_background: true }),
    { text: "Started." },
    { text: "It was built." },
  ])
  const terminal = openTerminal(place)
  onTestFinished(terminal.close)
  terminal.enter(`clear; node '${BIN}' Build. --allowedTools Bash`)
  await terminal.sees("Started.")
  terminal.enter("/detach")
  await terminal.sees("cannot move to another process")
  place.write({ go: "" })
  await terminal.sees("Paused after a step")
  await pause(600)
  terminal.press("2")
  await terminal.sees("Come back with: peri attach")
  await until(async () => (await place.peri(["logs", place.ids()[0]])).stdout.includes("It was built."))
})

it("loads nothing of the fleet for a user on one machine", async () => {
  const spy = `const fs = require("fs"), read = fs.readFileSync
    fs.readFileSync = (path, ...rest) => {
      const code = read(path, ...rest)
      if (/chunks.*cjs$/.test(path)) fs.appendFileSync(__dirname + "/loaded", code)
      return code
    }`
  const place = await detachedProject([{ text: "Hello." }], { files: { "spy.cjs": spy } })
  const spied = { env: { NODE_OPTIONS: `--require "${place.path("spy.cjs")}"` } }
  const hasLoaded = () =>
    ["peri_fleet_sessions", "@effect/cluster", "pskCallback"].filter((mark) => place.read("loaded").includes(mark))
  const id = await place.background([], spied)
  for (const args of [["agents"], ["send", id, "Hi.", "--wait"], ["logs", id], ["rm", id]]) {
    expect((await place.peri(args, spied)).code).toBe(0)
  }
  expect(hasLoaded()).toEqual([])
  await place.peri(["runners"], spied)
  expect(hasLoaded()).toContain("peri_fleet_sessions")
})

it("brings back a copy of a thread that was stopped before its first prompt", async () => {
  const place = await detachedProject([{ text: "The original." }, { text: "The copy." }])
  await place.peri(["-p", "Remember this."])
  const id = await place.background(["-c", "--fork-session"])
  await place.peri(["stop", id])
  await place.peri(["send", id, "Go on.", "--wait"])
  expect(place.model.requests[1].text).toContain("Remember this.")
})
