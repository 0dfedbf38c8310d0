/**
 * What the first release stored. The fixtures were written by it, in /srv/peri, and are never regenerated: a new
 * version of a format gets a folder and a test of its own.
 */
import { cpSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { fileURLToPath } from "node:url"
import { crc32 } from "node:zlib"
import { Effect } from "effect"
import { expect, it } from "vitest"
import { historyOf } from "../../src/frontends/tui/history.ts"
import { call, lacks, project } from "../support/peri.ts"
import { serve, startRedis } from "../support/servers.ts"

const V1 = fileURLToPath(new URL("fixtures/v1", import.meta.url))
const ID = "0f0f0f0f-0000-4000-8000-000000000001"
const entriesOf = (exported) =>
  exported
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line))
    .map((line) => line.header ?? line)

/** A copy of the fixtures, with the paths in those that are plain JSON moved to a scratch project. */
const restored = async (script = [], files = {}, moves = {}) => {
  const place = await project(script, { files })
  const [copy, periHome] = [join(place.root, "v1"), join(place.home, ".peri")]
  cpSync(V1, copy, { recursive: true })
  const all = Object.entries({ "/srv/peri/project": place.cwd, "/srv/peri/home": place.home, ...moves })
  for (const name of readdirSync(copy, { recursive: true }).filter((name) => /\.json$|export-of-sqlite/.test(name)))
    writeFileSync(
      join(copy, name),
      all.reduce((text, [from, to]) => text.replaceAll(from, to), readFileSync(join(copy, name), "utf8")),
    )
  renameSync(join(copy, "peri"), periHome)
  return { ...place, copy, periHome }
}

/** The thread holds a scheduled prompt, which would run from 29 February 2028 on. */
const EARLY_CLOCK = `const { now } = Date
const ahead = now() - Date.UTC(2026, 11, 31)
Date.now = () => now() - ahead`

for (const kind of ["sqlite", "file", "redis"]) {
  it.skipIf(kind === "redis" && lacks("redis-server"))(`opens a ${kind} store whole, and goes on in it`, async () => {
    const place = await restored([call("CronList"), { text: "Still here." }], { "clock.cjs": EARLY_CLOCK })
    const { model, copy } = place
    const peri = (args) => place.peri(args, { env: { NODE_OPTIONS: "--require ./clock.cjs" } })
    const where =
      kind === "redis"
        ? (await startRedis(undefined, ["--save", "", "--dir", join(copy, "redis")])).url
        : { sqlite: "sqlite", file: `file:${join(copy, "threads")}` }[kind]
    const store = ["--store", where]

    expect((await peri(["threads", "list", "--all", "--json", ...store])).json).toMatchObject([
      { id: ID, title: "Look at @dot.png" },
    ])
    expect(entriesOf((await peri(["threads", "export", ID, ...store])).stdout)).toEqual(
      entriesOf(readFileSync(join(V1, `export-of-${kind}.jsonl`), "utf8")),
    )
    expect((await peri(["-r", ID, "-p", "/goal", ...store])).stdout).toBe("Goal (blocked): A tidy garden\n")
    expect((await peri(["-r", ID, "-p", "Again.", ...store])).stdout).toBe("Still here.\n")
    expect(model.requests[1].text).toMatch(/The fern is thirsty[^]*Water the fern[^]*A quince[^]*Again[^]*Leap/)
    expect(model.requests[1].text).not.toContain("Taken.")
  })
}

it("imports an export, and restores files from its snapshot", async () => {
  const { peri, read, copy, periHome, cwd } = await restored([], { "a.txt": "after" })
  const store = ["--store", "file:threads"]
  const snapshots = join(periHome, "checkpoints")
  renameSync(join(snapshots, "v1-project-6a255cc9"), join(snapshots, `v1-myproject-${crc32(cwd).toString(16)}`))
  await peri(["threads", "import", join(copy, "export-of-sqlite.jsonl"), ...store])
  writeFileSync(join(cwd, ".gitignore"), "threads\n.gitignore\n")
  await peri(["threads", "rewind", ID, "--to", "1", "--yes", ...store])
  expect(read("a.txt")).toBe("before 好\r\n")
})

it("keeps trust, and the installed plugins", async () => {
  const { findings } = (await (await restored()).peri(["doctor", "--json"])).json
  expect(findings).toEqual(
    expect.arrayContaining([
      expect.objectContaining({ area: "trust", status: "loaded" }),
      expect.objectContaining({ name: "kit@shop", status: "loaded", detail: "1.2.0" }),
      expect.objectContaining({ name: "kit:tide", status: "loaded" }),
    ]),
  )
})

it("keeps an MCP login", async () => {
  const { url, requests } = await serve(() => ({ status: 500 }))
  const { peri } = await restored([], {}, { "http://127.0.0.1:8123": url })
  await peri(["mcp", "list", "--mcp-config", JSON.stringify({ s: { url: `${url}/mcp` } })])
  expect(requests[0].headers.authorization).toBe("Bearer sample-access")
})

it("resumes a workflow from its journal", async () => {
  const { peri } = await restored([{ text: "second" }])
  const [{ id }] = (await peri(["workflow", "list", "--json"])).json
  expect((await peri(["workflow", "resume", id])).json).toEqual(["first", "second"])
})

it("recalls what was typed", async () => {
  expect(await Effect.runPromise(historyOf(join(V1, "peri"), "/srv/peri/project").read)).toEqual(["An earlier prompt"])
})
