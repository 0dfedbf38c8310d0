/** What `peri -p` does and refuses when it is given no rules. */
import { existsSync, symlinkSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, it } from "vitest"
import { call, project } from "../support/peri.ts"

const write = { name: "Write", input: { file_path: "new.txt", content: "x" } }
const run = { name: "Bash", input: { command: "node -e \"require('fs').writeFileSync('ran.txt', '')\"" } }

describe("safe by default", () => {
  it.each([
    [[], ["Write", "Bash"]],
    [["--allowedTools", "Bash"], ["Write"]],
    [["--permission-mode", "acceptEdits"], ["Bash"]],
    [["--dangerously-skip-permissions"], []],
    [["--dangerously-skip-permissions", "--disallowedTools", "Bash"], ["Bash"]],
  ])("with %j refuses %j", async (flags, refused) => {
    const { peri, path } = await project([{ calls: [write, run] }, { text: "Done." }])
    const { json, code } = await peri(["-p", "x", "--output-format", "json", ...flags])
    expect([code, json.permission_denials.map(({ tool_name }) => tool_name)]).toEqual([0, refused])
    expect([existsSync(path("new.txt")), existsSync(path("ran.txt"))]).toEqual(
      ["Write", "Bash"].map((name) => !refused.includes(name)),
    )
  })

  it("names the flag that would allow a call", async () => {
    const { peri } = await project([{ calls: [run] }, { text: "Done." }])
    expect((await peri(["-p", "x"])).stderr).toMatch(/--allowedTools "?Bash/)
  })

  it("reads outside the workspace, through a link too, only after --add-dir", async () => {
    const script = [call("Read", { file_path: "link/secret.txt" }), { text: "Done." }]
    const { peri, model, home, path } = await project([...script, ...script], {
      home: { "docs/secret.txt": "swordfish" },
    })
    symlinkSync(join(home, "docs"), path("link"))
    await peri(["-p", "x"])
    await peri(["-p", "x", "--add-dir", "~/docs"])
    expect([1, 3].map((index) => model.requests[index].raw.includes("swordfish"))).toEqual([false, true])
  })
})

describe("settings", () => {
  it.each([
    [{ language: 7 }, '"language" is not valid: expected string'],
    [{ config: { maxRetries: "many" } }, '"maxRetries" is not valid: expected number'],
    [{ env: { A: {} } }, '"env.A" is not valid: expected string or number or boolean'],
    [{ middlewares: { permissions: false } }, '"middlewares.permissions" cannot be switched'],
    ['{\n"language": "en",\n}', "is not valid JSON"],
  ])("name the file and the key in %j", async (settings, message) => {
    const { peri, home } = await project([], { home: { ".peri/settings.json": settings } })
    const { code, stderr } = await peri(["-p", "x"])
    expect(code).toBe(1)
    for (const part of [join(home, ".peri/settings.json"), message]) expect(stderr).toContain(part)
    expect(stderr.trim()).not.toContain("\n")
  })

  it("of a project apply once it is trusted, and --settings wins over them", async () => {
    const { peri, model } = await project(() => ({ text: "Ok." }), {
      files: { ".peri/settings.json": { model: "theirs" } },
    })
    expect((await peri(["-p", "x"])).stderr).toMatch(/^peri: .*model in .*\.peri\/settings\.json.*--trust.*\n$/)
    expect((await peri(["-p", "x", "--trust"])).stderr).toBe("")
    await peri(["trust"])
    await peri(["-p", "x"])
    await peri(["-p", "x", "--settings", '{"model":"mine"}'])
    expect(model.requests.map(({ body }) => body.model)).toEqual([
      expect.stringContaining("claude"),
      "theirs",
      "theirs",
      "mine",
    ])
  })

  it("switch off a slot of the chain", async () => {
    const { peri, model } = await project([{ text: "Ok." }])
    await peri(["-p", "x", "--settings", '{"middlewares":{"terminal":false}}'])
    expect(model.requests[0].tools).toContain("Read")
    expect(model.requests[0].tools).not.toContain("Bash")
  })
})
