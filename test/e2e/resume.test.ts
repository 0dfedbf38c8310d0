/** Threads on disk, and going on with them. */
import { existsSync, readdirSync, statSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, it } from "vitest"
import { project, until } from "../support/peri.ts"

const ID = "0b1f6f0e-5c1d-4c0a-9a55-3f0d4a1f2b6c"

describe("threads", () => {
  it("has every finished step after kill -9 in mid-tool", async () => {
    const bash = (command) => ({ name: "Bash", input: { command } })
    const script = [
      { calls: [bash("echo first")] },
      { calls: [bash("echo second"), bash("touch began; sleep 30")] },
      { text: "Back." },
    ]
    const { start, peri, model, path } = await project(script)
    const { child, done } = start(["-p", "Work", "--allowedTools", "Bash"])
    await until(() => existsSync(path("began")))
    child.kill("SIGKILL")
    await done

    expect(await peri(["-c", "-p", "Go on"])).toMatchObject({ code: 0, stdout: "Back.\n" })
    const [, before, after] = model.requests
    expect(after.results.map(({ text }) => text.trim())).toEqual([
      "second",
      expect.stringContaining("effects are unknown"),
    ])
    const unmarked = (value) => JSON.stringify(value, (key, item) => (key === "cache_control" ? undefined : item))
    expect(unmarked(after.body.messages.slice(0, before.body.messages.length))).toBe(unmarked(before.body.messages))
  })

  it("resumes by id with the frozen prompt, and tells the model what has changed", async () => {
    const { peri, model, write, home } = await project(() => ({ text: "Ok." }), { files: { "CLAUDE.md": "Old rule." } })
    await peri(["-p", "One", "--session-id", ID])
    await peri(["-p", "Another thread"])
    write({ "CLAUDE.md": "New rule." })
    const { json } = await peri([
      "-p",
      "Two",
      "-r",
      ID,
      "--append-system-prompt",
      "Be brief.",
      "--output-format",
      "json",
    ])
    expect(json.session_id).toBe(ID)
    expect(model.requests[2].system).toBe(model.requests[0].system)
    expect(model.requests[2].text).toMatch(/One.*Ok\..*Two.*Be brief\./s)
    for (const [name, mode] of [
      [".peri", 0o700],
      [".peri/sessions.sqlite", 0o600],
    ]) {
      expect(statSync(join(home, name)).mode & 0o777).toBe(mode)
    }
  })

  it("says what is wrong with a thread that is absent or taken", async () => {
    const { peri } = await project([{ text: "Ok." }])
    expect(await peri(["-p", "x", "-c"])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("no thread to continue"),
    })
    expect(await peri(["-p", "x", "-r", ID])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(`no thread with the id ${ID}`),
    })
    await peri(["-p", "x", "--session-id", ID])
    expect(await peri(["-p", "x", "--session-id", ID])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("exists already"),
    })
  })

  it("stores nothing with --no-session-persistence, even when it continues a thread", async () => {
    const { peri, model, home } = await project(() => ({ text: "Ok." }))
    await peri(["-p", "Unseen", "--no-session-persistence"])
    expect(readdirSync(home)).toEqual([])
    await peri(["-p", "Kept"])
    await peri(["-p", "Passing", "-c", "--no-session-persistence"])
    await peri(["-p", "Last", "-c"])
    expect(model.requests.map(({ text }) => text.match(/Unseen|Kept|Passing|Last/g).join())).toEqual([
      "Unseen",
      "Kept",
      "Kept,Passing",
      "Kept,Last",
    ])
  })
})

it("imports the rest of a file when some of its threads exist already", async () => {
  const { peri, write, cwd } = await project()
  const line = (id) => `${JSON.stringify({ format: "peri-thread", version: 1, header: { id, cwd, createdAt: 1 } })}\n`
  write({ "part.jsonl": line("first"), "all.jsonl": line("first") + line("second") })
  await peri(["threads", "import", "part.jsonl"])
  expect(await peri(["threads", "import", "all.jsonl"])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("Imported second"),
    stderr: expect.stringContaining("first exists already"),
  })
})
