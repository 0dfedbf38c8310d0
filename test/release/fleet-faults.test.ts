/** The guarantees, one fault at a time. */
import { readFileSync, renameSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { expect, it, onTestFinished } from "vitest"
import { pause, until } from "../support/fleet.mjs"
import { bash, echoResult, foldersOn, held, withPostgres } from "../support/fleet-test.ts"
import { openWeb } from "../support/fleet-web.mjs"
import { isRunning } from "../support/peri.ts"

const newFleet = withPostgres()

const mailboxOf = (fleet) => Number(fleet.sql("SELECT count(*) FROM peri_cluster_messages WHERE NOT processed"))

it("resumes the sessions of a runner that was killed, with the prompts that waited, and reruns no call", async () => {
  const fleet = await newFleet([
    bash("echo kept > ignored.txt; echo ignored.txt > .gitignore"),
    held("cut"),
    ({ results }) => bash(`cat ignored.txt; echo ${results[0].isError}`),
    echoResult,
    { text: "Never finished", end: "stall" },
    { text: "Later." },
  ])
  const a = await fleet.runner("a")
  const id = await fleet.background("a")
  const waiting = fleet.start(["send", id, "Please begin.", "--wait"])
  const command = await fleet.waitsAt("cut")
  await a.kill()
  await until(() => !isRunning(command))
  await fleet.reaches(id, "offline")
  expect((await fleet.entry(id)).problem).toContain("The runner a has been silent")

  // On another port.
  const again = await fleet.runner("a")
  expect(await waiting.done).toMatchObject({ code: 0, stdout: "kept\ntrue\n" })
  expect(fleet.pidsAt("cut")).toEqual([command])

  again.signal("SIGTERM")
  await again.done
  for (const _ of [1, 2]) {
    const left = await fleet.peri(["send", id, "Please read this later.", "--key", "later"])
    expect(left).toMatchObject({ code: 0, stderr: expect.stringContaining("The prompt waits") })
  }
  expect(mailboxOf(fleet)).toBe(1)

  // A request to the model that was cut short is made again.
  const third = await fleet.runner("a", { port: again.port })
  await until(() => fleet.model.requests.length === 5)
  await third.kill()
  await fleet.runner("a", { port: again.port })
  await until(async () => (await fleet.succeed(["logs", id])).endsWith("Later."))
  expect(await fleet.prompts(id)).toEqual(["Please begin.", "Please read this later."])
})

it("moves a session from a paused runner, which then appends nothing and ends its command", async () => {
  const opening = [bash("echo first > first.txt"), held("stale", "echo second > second.txt")]
  let listing
  const fleet = await newFleet(({ text, results }) => {
    if (opening.length > 0) return opening.shift()
    if (text.includes("Please answer.")) return { text: "Still here." }
    listing = results.find(({ isError }) => !isError)?.text.trim() || listing
    // The waiting prompt follows the session a moment later, and the turn goes on until it has.
    return listing && text.includes("Please steer.") ? { text: listing } : bash("sleep 0.3; ls *.txt")
  })
  const [a] = await Promise.all([fleet.runner("a"), fleet.runner("b")])
  const id = await fleet.background("a", "Please begin.")
  const command = await fleet.waitsAt("stale")
  await fleet.succeed(["send", id, "Please steer."])
  expect(mailboxOf(fleet)).toBe(1)
  a.signal("SIGSTOP")

  const moved = await fleet.peri(["move", id, "--to", "b"])
  expect(moved.code).toBe(0)
  expect(moved.stderr).toMatch(/The runner a is down.*may be missing.*\n {2}Bash .*second\.txt.*\n$/s)
  expect(moved.stderr).not.toContain("first.txt")
  await until(async () => (await fleet.succeed(["logs", id])).endsWith("first.txt") && mailboxOf(fleet) === 0)
  expect(fleet.model.requests.at(-1).text).toMatch(/may be missing.*\n.*second\.txt/)
  expect(await fleet.prompts(id)).toEqual(["Please begin.", "Please steer."])

  const before = await fleet.succeed(["logs", id])
  expect(isRunning(command)).toBe(true)
  a.signal("SIGCONT")
  await until(() => a.log().includes("was taken from this runner"))
  expect(isRunning(command)).toBe(false)
  expect(await fleet.succeed(["logs", id])).toBe(before)
  expect(await fleet.entry(id)).toMatchObject({ runner: "b", state: "idle" })
  await fleet.succeed(["move", id, "--to", "a"])
  expect(await fleet.succeed(["send", id, "Please answer.", "--wait"])).toBe("Still here.")
})

it("drains on TERM: the step ends, no other begins, and a move from the stopped runner misses nothing", async () => {
  const fleet = await newFleet([held("step", "echo done > step.txt"), bash("cat step.txt"), echoResult])
  const [a] = await Promise.all([fleet.runner("a"), fleet.runner("b")])
  const id = await fleet.background("a", "Please begin.")
  await fleet.waitsAt("step")
  a.signal("SIGTERM")
  await until(async () => /a +draining/.test(await fleet.succeed(["runners"])))
  expect((await fleet.peri(["--bg", "--on", "a", "Hi"])).stderr).toContain("The runner a is stopping")
  fleet.open("step")
  await a.done
  expect(fleet.model.requests).toHaveLength(1)

  expect((await fleet.peri(["move", id, "--to", "any"])).stderr).not.toContain("missing")
  await until(async () => (await fleet.succeed(["logs", id])).endsWith("```\n\ndone"))
})

it("keeps a session where it is while its files cannot be recorded", async () => {
  const fleet = await newFleet([bash("echo work > work.txt"), { text: "Written." }, bash("cat work.txt"), echoResult])
  await Promise.all([fleet.runner("a"), fleet.runner("b")])
  const id = await fleet.background("a")
  renameSync(fleet.remote, `${fleet.remote}.away`)
  const written = await fleet.peri(["send", id, "Please write.", "--wait"])
  expect(written).toMatchObject({ stdout: "Written.\n", stderr: expect.stringContaining("could not be recorded") })
  expect(await fleet.peri(["move", id, "--to", "b"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("stays"),
  })

  renameSync(`${fleet.remote}.away`, fleet.remote)
  await fleet.succeed(["move", id, "--to", "b"])
  expect(await fleet.succeed(["send", id, "Please read.", "--wait"])).toBe("work")
})

it("clears away, once it is back, the folders of sessions that left a runner while it was down", async () => {
  const fleet = await newFleet([])
  const [a] = await Promise.all([fleet.runner("a"), fleet.runner("b")])
  const ids = await Promise.all([1, 2, 3, 4].map(() => fleet.background("a")))
  const [moved, removed, changed, staying] = ids
  const folderOf = (id) => foldersOn(a).find((folder) => folder.includes(id)) ?? ""
  a.signal("SIGTERM")
  await a.done
  writeFileSync(join(folderOf(changed), "unrecorded.txt"), "work")
  for (const id of [moved, changed]) await fleet.succeed(["move", id, "--to", "b"])
  expect((await fleet.peri(["rm", removed])).stderr).toContain("The runner a is down")
  expect(fleet.refs().join()).not.toContain(removed)

  const again = await fleet.runner("a")
  await until(() => fleet.sql("SELECT count(*) FROM peri_fleet_leftovers") === "0")
  expect(ids.filter(folderOf)).toEqual([changed, staying])
  expect(readFileSync(join(folderOf(changed), "unrecorded.txt"), "utf8")).toBe("work")
  await until(() => again.log().includes(`${folderOf(changed)}, which stays`))
})

it("kills no command and loses no step in a minute without Postgres", async () => {
  const fleet = await newFleet(({ text, results }) => {
    if (results.length > 0) return { text: results[0].text.trim() }
    return text.includes("outlast") ? held("outlasts", "echo outlasted") : held("ends", "echo ended")
  })
  const a = await fleet.runner("a")
  const ids = [await fleet.background("a"), await fleet.background("a")]
  const outlasting = fleet.start(["send", ids[0], "Please outlast it.", "--wait"])
  const ending = fleet.start(["send", ids[1], "Please end in it.", "--wait"])
  const command = await fleet.waitsAt("outlasts")
  await fleet.waitsAt("ends")

  await fleet.postgres.stop()
  fleet.open("ends")
  expect((await fleet.peri(["agents"])).stderr).toContain("Sessions on runners are not listed")
  await pause(60_000)
  await fleet.postgres.start()
  expect(isRunning(command)).toBe(true)

  expect(await ending.done).toMatchObject({ code: 0, stdout: "ended\n" })
  fleet.open("outlasts")
  expect(await outlasting.done).toMatchObject({ code: 0, stdout: "outlasted\n" })
  expect(fleet.model.requests).toHaveLength(4)
  expect(await fleet.succeed(["send", ids[1], "Please end again.", "--wait"])).toBe("ended")
  expect(a.log()).toContain("The database is back.")
  expect(a.log()).not.toContain(fleet.postgres.password)
})

it("lets a user end a turn while Postgres is away", async () => {
  const fleet = await newFleet([held("long")])
  const a = await fleet.runner("a")
  const session = await fleet.background("a", "Please begin.")
  const command = await fleet.waitsAt("long")
  const web = await openWeb(fleet)
  const page = web.watch(session)
  await until(() => page.activity?.isBusy)

  await fleet.postgres.stop()
  onTestFinished(() => fleet.postgres.start())
  await until(() => a.log().includes("keeps trying"))
  // The runner trusts its last look at the database for five seconds.
  await pause(5000)
  await web.ask("Interrupt", { session })
  await until(() => !isRunning(command))
})

it("does not tell a page that a session is gone while Postgres is away, and shows it once that is back", async () => {
  const fleet = await newFleet([])
  await fleet.runner("a")
  const session = await fleet.background("a")
  const web = await openWeb(fleet)

  await fleet.postgres.stop()
  let page
  try {
    page = web.watch(session)
    await until(() => page.problems.length > 0)
    // This asks for the session as the socket did, and later.
    await expect(web.ask("Interrupt", { session })).rejects.toThrow()
  } finally {
    await fleet.postgres.start()
  }
  await until(() => page.activity || page.isMissing)
  expect(page.isMissing).toBe(false)

  const unknown = web.watch("nothing")
  await until(() => unknown.isMissing)
})
