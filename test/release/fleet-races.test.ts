/** What happens at an awkward moment. Triggers in the database and hooks on the remote hold that moment open. */
import { existsSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { git, until } from "../support/fleet.mjs"
import { bash, foldersOn, withPostgres } from "../support/fleet-test.ts"

const newFleet = withPostgres()

const ID = "0f0f0f0f-0000-4000-8000-0000000000aa"
const START = ["--bg", "--on", "a", "--session-id", ID]

/** Runs the statements before each such change of a row. */
const before = (fleet, name, change, statements) =>
  fleet.sql(`
    CREATE FUNCTION ${name}() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN ${statements}; RETURN NEW; END $$;
    CREATE TRIGGER ${name} BEFORE ${change} FOR EACH ROW EXECUTE FUNCTION ${name}()`)

const waitUntil = (condition) => `WHILE NOT (${condition}) LOOP PERFORM pg_sleep(0.02); END LOOP`
const NEW_PROMPT = "INSERT ON peri_cluster_messages"
const NEW_SESSION = "INSERT ON peri_fleet_sessions"

const MOMENTS = {
  "has just stopped": (fleet) =>
    before(fleet, "late", NEW_PROMPT, waitUntil("SELECT NOT wanted FROM peri_fleet_sessions")),
  "is stopping": (fleet) => {
    // Unlike a row, a sequence shows its change to others before the commit.
    fleet.sql("CREATE SEQUENCE stops")
    const isStopping = "SELECT is_called FROM stops"
    const untilPrompt = waitUntil("EXISTS (SELECT FROM peri_cluster_messages)")
    const holdFirstStop = `IF OLD.wanted AND NOT NEW.wanted AND nextval('stops') = 1 THEN ${untilPrompt}; END IF`
    before(fleet, "slow", "UPDATE ON peri_fleet_sessions", holdFirstStop)
    before(fleet, "late", NEW_PROMPT, waitUntil(isStopping))
  },
}

it.each(Object.keys(MOMENTS))("answers a prompt that arrives when its runner %s the idle session", async (moment) => {
  const fleet = await newFleet([bash("sleep 1"), { text: "Answered." }])
  await fleet.runner("a", { settings: { detachedIdleMinutes: 0.02 } })
  MOMENTS[moment](fleet)
  // Unlike `peri send`, this does not open the session again by itself.
  expect(await fleet.succeed([...START, "--dangerously-skip-permissions", "Please answer."])).toContain(ID)
  await until(() => fleet.model.requests.length === 2, "the turn to go on")
  await fleet.reaches(ID, "offline")
  expect(await fleet.succeed(["logs", ID])).toContain("Answered.")
  expect(await fleet.prompts(ID)).toEqual(["Please answer."])
})

const EARLIER = [`refs/peri/${ID}/0/1`, `refs/peri/${ID}/0/4`]

/** Its remote has the refs that earlier starts of the same id left. */
const fleetWithEarlierRefs = async (options = {}) => {
  const fleet = await newFleet([])
  const a = await fleet.runner("a", options)
  for (const ref of EARLIER) git(fleet.remote, "update-ref", ref, "main")
  fleet.write({ "new.txt": "Uncommitted.\n" })
  const main = git(fleet.remote, "rev-parse", "main")
  const expectNothingLeft = async () => {
    expect([await fleet.agents(), fleet.refs(), foldersOn(a)]).toEqual([[], EARLIER, []])
    expect(EARLIER.map((ref) => git(fleet.remote, "rev-parse", ref))).toEqual([main, main])
  }
  return { ...fleet, expectNothingLeft }
}

/** Holds the next push open, after its ref is made. */
const holdPush = (fleet) => {
  const script =
    "#!/bin/sh\nmkdir ../pushed || exit 0\nwhile [ -e ../pushed -a ! -e ../push.open ]; do sleep 0.05; done\n"
  writeFileSync(join(fleet.remote, "hooks/post-receive"), script, { mode: 0o755 })
  return () => until(() => existsSync(join(fleet.root, "pushed")), "the push")
}

it("takes back its own ref, and no other, on Ctrl+C during the push", async () => {
  const fleet = await fleetWithEarlierRefs()
  const pushed = holdPush(fleet)
  const { child, done } = fleet.start(START)
  await pushed()
  child.kill("SIGINT")
  expect((await done).code).toBe(130)
  await fleet.expectNothingLeft()
})

it("takes back its row too, on Ctrl+C while that is written", async () => {
  const fleet = await fleetWithEarlierRefs()
  fleet.sql("CREATE TABLE gate ()")
  before(fleet, "slow", NEW_SESSION, waitUntil("EXISTS (SELECT FROM gate)"))
  const { child, done } = fleet.start(START)
  await until(() => fleet.sql("SELECT pid FROM pg_stat_activity WHERE wait_event = 'PgSleep'"))
  child.kill("SIGINT")
  fleet.sql("INSERT INTO gate DEFAULT VALUES")
  expect((await done).code).toBe(130)
  await fleet.expectNothingLeft()
})

it("takes back its own ref, and no other, if the runner or the database refuses the session", async () => {
  const fleet = await fleetWithEarlierRefs({ env: { ANTHROPIC_API_KEY: undefined, ANTHROPIC_BASE_URL: undefined } })
  expect((await fleet.peri(START)).stderr).toContain("has no model")
  await fleet.expectNothingLeft()
  before(fleet, "refusal", NEW_SESSION, "RAISE 'The disk is full'")
  expect((await fleet.peri(START)).code).toBe(1)
  await fleet.expectNothingLeft()
})

it("leaves the session and the ref of a start that took the same id first", async () => {
  const fleet = await newFleet([])
  await fleet.runner("a")
  const pushed = holdPush(fleet)
  const slower = fleet.start(START)
  await pushed()
  const [own] = fleet.refs()
  await fleet.succeed(START)
  const rivals = fleet.refs().filter((ref) => ref !== own)
  fleet.open("push")
  expect((await slower.done).stderr).toContain("is on a runner already")
  expect([rivals.length, fleet.refs(), (await fleet.entry(ID)).state]).toEqual([1, rivals, "idle"])
})
