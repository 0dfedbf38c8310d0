import { existsSync, readdirSync, symlinkSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, it } from "vitest"
import { git, pause, play, project } from "../support/peri.ts"
import { scratch } from "../support/scratch.ts"

const done = () => ({ text: "Done." })
const commit = (cwd, subject = "first") => {
  git(cwd, "init", "--initial-branch=功能/x")
  git(cwd, "add", ".")
  git(cwd, "commit", "-m", subject)
}

it("keeps the whole preamble within 12 kB", async () => {
  const place = scratch({ "a.txt": "" })
  commit(place.cwd)
  expect(Buffer.byteLength((await play(place, [])).requests[0].raw)).toBeLessThan(12_000)
})

describe("an output style", () => {
  const run = async (place, args) => {
    const { lines, stderr } = await place.peri(["-p", "Go.", "--output-format", "stream-json", ...args])
    const { system, text } = place.model.requests.at(-1)
    return { name: lines[0].output_style, keepsCoding: system.includes("# Working on code"), system, text, stderr }
  }
  const choosing = (outputStyle) => ["--settings", JSON.stringify({ outputStyle })]
  const containing = (text) => expect.stringContaining(text)

  it("comes from the project, the user, a plugin or Peri, and one that does not exist is named", async () => {
    const place = await project(done, {
      files: {
        ".claude/settings.json": { outputStyle: "Poet: 诗" },
        ".claude/output-styles/verse.md": "\ufeff---\r\nname: Poet: 诗\r\n---\r\nRhyme always.",
        "kit/output-styles/pirate.md": "Say arr.",
      },
      home: { ".claude/output-styles/terse.md": "---\nkeep-coding-instructions: true\n---\nThree words." },
    })
    expect(await run(place, [])).toMatchObject({
      name: "Poet: 诗",
      keepsCoding: false,
      system: containing("Rhyme always."),
      stderr: "",
    })
    expect(await run(place, choosing("Terse"))).toMatchObject({
      name: "terse",
      keepsCoding: true,
      system: containing("Three words."),
    })
    expect(await run(place, [...choosing("kit:pirate"), "--plugin-dir", "kit"])).toMatchObject({
      system: containing("Say arr."),
    })
    expect(await run(place, choosing("learning"))).toMatchObject({
      name: "Learning",
      system: containing("TODO(human)"),
    })
    expect(await run(place, choosing("Gone"))).toMatchObject({
      name: "default",
      keepsCoding: true,
      stderr: expect.stringMatching(/no output style "Gone".*terse, Concise/),
    })
  })

  it("is chosen with /output-style, and reaches a thread that has begun", async () => {
    const place = await project(done)
    await run(place, [])
    expect((await place.peri(["-p", "/output-style concise"])).stdout).toContain("now Concise")
    expect(await run(place, ["-c"])).toMatchObject({
      name: "Concise",
      text: containing("# Output style: Concise"),
      stderr: "",
    })
    expect((await place.peri(["-p", "/output-style"])).stdout).toContain("`Concise` (in use)")
  })
})

describe("the state of the repository", () => {
  const many = (count, name) => Object.fromEntries(Array.from({ length: count }, (_, at) => [name(at), ""]))
  /** On a busy machine git may answer too late for the prompt. So it takes steps until the note has come. */
  const told = async (place, mark = "Last commits", flags = []) => {
    const { peri, model } = await project(async ({ raw }) => {
      if (raw.includes(mark)) return done()
      await pause(200)
      return { calls: [{ name: "Glob", input: { pattern: `none${model.requests.length}` } }] }
    })
    await peri(["-p", "Go.", ...flags], { cwd: place.cwd, env: { HOME: place.home } })
    return model.requests
  }
  const whole = ({ system, text }) => `${system}\n${text}`

  it("is told in a few lines, and again when a resumed thread finds another", async () => {
    const place = scratch({ "a.txt": "one" })
    commit(place.cwd, "Plant the quince")
    place.write({ "a.txt": "two", "my 笔记.md": "", ...many(30, (at) => `z${at}`) })
    const first = whole((await told(place)).at(-1))
    expect(first).toMatch(
      /on 功能\/x:\nUncommitted files:\n M a\.txt\n\?\? "my 笔记\.md"\n[^]*and 12 more\nLast commits:\n\w+ Plant the quince/,
    )

    commit(place.cwd, "Water it")
    const requests = await told(place, "Water it", ["-c"])
    expect(requests.at(-1).text).toMatch(/Nothing was uncommitted\.\nLast commits:\n\w+ Water it/)
  })

  it("does not hold up the first request in a large repository", async () => {
    const place = scratch(many(700, (at) => `${"long-name-".repeat(15)}${at}`))
    commit(place.cwd)
    place.write({ "new.txt": "" })
    const requests = await told(place)
    expect([requests[0].system.includes("on 功能/x"), requests[0].raw.includes("new.txt")]).toEqual([true, false])
    expect(requests.at(-1).text).toContain("?? new.txt")
  })

  it("is left out when includeGitInstructions is false", async () => {
    const place = scratch({ ".claude/settings.json": { includeGitInstructions: false } })
    commit(place.cwd)
    const { requests, stderr } = await play(place, [])
    expect([requests[0].raw.includes("# Git"), stderr]).toEqual([false, ""])
  })
})

describe(".worktreeinclude", () => {
  const isolated = ["Agent", { prompt: "Go.", isolation: "worktree" }]
  const repository = () => {
    const place = scratch({
      ".gitignore": "*.conf\n.env*\n",
      ".worktreeinclude": "\ufeff# Local files\r\n*.conf\r\n!skip.conf\r\n.env*\r\ndraft.txt\r\n",
    })
    commit(place.cwd)
    place.write({
      "local.conf": "one",
      "深 er/b.conf": "two",
      "skip.conf": "",
      "draft.txt": "",
      "../shared.env": "three",
    })
    symlinkSync("../shared.env", place.path(".env"))
    return place
  }
  const worktreesOf = ({ home }) =>
    readdirSync(join(home, ".peri/worktrees")).map((id) => join(home, ".peri/worktrees", id))

  it("has the ignored files that it names copied, which alone are no reason to keep the worktree", async () => {
    const place = repository()
    const { texts } = await play(place, [isolated, ["Bash", { command: "cat local.conf */b.conf .env; ls" }]])
    expect([texts[0].trim(), worktreesOf(place)]).toEqual(["onetwothreelocal.conf\n深 er", []])
    expect(existsSync(place.path("../shared.env"))).toBe(true)
  })

  it("keeps a worktree in which a copy was changed", async () => {
    const place = repository()
    const { stderr } = await play(place, [isolated, ["Bash", { command: "printf two > local.conf" }]])
    expect([stderr, place.read("local.conf")]).toEqual([expect.stringContaining(worktreesOf(place)[0]), "one"])
  })
})
