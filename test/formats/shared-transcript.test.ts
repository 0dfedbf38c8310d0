/** A thread that was made of an SDK's fork, its transcript, and a sub-agent's meta file. The fixture is never regenerated. */
import { mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { project } from "../support/peri.ts"
import { writeFiles } from "../support/scratch.ts"

const fixture = (name) => readFileSync(new URL(`fixtures/shared-transcript-v1/${name}`, import.meta.url), "utf8")
const { id } = JSON.parse(fixture("export.jsonl").split("\n")[0]).header
const SESSION = `projects/-srv-peri-project/${id}`

const imported = async (script, home) => {
  const place = await project(script, { files: { "export.jsonl": fixture("export.jsonl") }, home })
  expect((await place.peri(["threads", "import", "export.jsonl"])).code).toBe(0)
  return place
}

it("adds only the new turn to the transcript that the thread was made of", async () => {
  const before = fixture("transcript.jsonl")
  const place = await imported([{ text: "Still none." }], { [`.claude/${SESSION}.jsonl`]: before })
  await place.peri(["-r", id, "-p", "Again."])
  const after = readFileSync(join(place.home, `.claude/${SESSION}.jsonl`), "utf8")
  const added = after
    .slice(before.length)
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line))
  expect(after.slice(0, before.length)).toBe(before)
  expect(added[0]).toMatchObject({
    parentUuid: JSON.parse(before.trim().split("\n").at(-1)).uuid,
    message: { content: "Again." },
  })
  expect(added.filter(({ isMeta }) => !isMeta)).toHaveLength(2)
})

it("deletes its own meta file with the thread, and leaves that of another writer", async () => {
  const place = await imported([], {})
  const [own, shared] = [".peri", ".claude"].map((owner) => join(place.home, owner, SESSION, "subagents"))
  writeFiles(shared, { "agent-a.meta.json": fixture("agent.meta.json"), "agent-b.meta.json": { toolUseId: "theirs" } })
  mkdirSync(own, { recursive: true })
  for (const name of ["agent-a.jsonl", "agent-b.jsonl"]) symlinkSync(join(shared, name), join(own, `${name}.shared`))
  await place.peri(["threads", "delete", id])
  expect(readdirSync(shared)).toEqual(["agent-b.meta.json"])
})
