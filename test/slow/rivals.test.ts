/** Several Peri processes that want the same file, folder or session at the same moment. */
import { existsSync, mkdirSync, readdirSync, rmdirSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { detachedProject } from "../support/detached.ts"
import { call, pause, play, project, until } from "../support/peri.ts"
import { commitAll } from "../support/rewind.ts"
import { scratch } from "../support/scratch.ts"

const RIVALS = ["one", "two", "three"]

it("loses no edit that it has reported as made", async () => {
  const place = scratch({ "a.txt": RIVALS.join("\n") })
  let ready = 0
  let release
  const allReady = new Promise((resolve) => (release = resolve))
  const edit = (word) => async () => {
    if (++ready === RIVALS.length) release()
    await allReady
    return ["Edit", { file_path: "a.txt", old_string: word, new_string: word.toUpperCase() }]
  }
  const runs = await Promise.all(RIVALS.map((word) => play(place, [["Read", { file_path: "a.txt" }], edit(word)])))
  const isMade = runs.map(({ failed }) => !failed[1])
  expect(isMade).toContain(true)
  expect(place.read("a.txt").split("\n")).toEqual(RIVALS.map((word, at) => (isMade[at] ? word.toUpperCase() : word)))
})

it("waits until a worktree that another is making has been filled", async () => {
  const script = ({ results }) => (results[0] ? { text: results[0].text } : call("Bash", { command: "ls local.txt" }))
  const files = { ".gitignore": "local.txt", ".worktreeinclude": "local.txt", "local.txt": "" }
  const place = await project(script, { files })
  commitAll(place.cwd)
  const slowGit = '#!/bin/sh\nPATH=${PATH#*:} git "$@" || exit\ncase "$*" in *"worktree add"*) sleep 3;; esac\n'
  writeFileSync(join(place.root, "git"), slowGit, { mode: 0o755 })
  const run = () =>
    place.peri(["-p", "Go.", "--worktree", "shared"], { env: { PATH: `${place.root}:${place.env.PATH}` } })
  const first = run()
  await until(() => existsSync(place.path(".claude/worktrees/shared")))
  expect(await Promise.all([first, run()])).toMatchObject([{ stdout: "local.txt\n" }, { stdout: "local.txt\n" }])
})

it("leaves a plugin whole when several install it", async () => {
  const notes = Array.from({ length: 1000 }, (_, n) => [`market/kit/notes/${n}.txt`, "A note."])
  const marketplace = { name: "market", plugins: [{ name: "kit", source: "./kit" }] }
  const files = { ...Object.fromEntries(notes), "market/.claude-plugin/marketplace.json": marketplace }
  const { peri, home } = await project([], { files })
  await peri(["plugin", "marketplace", "add", "./market"])
  for (let round = 0; round < 5; round++) {
    const runs = await Promise.all(RIVALS.map(() => peri(["plugin", "install", "kit"])))
    expect(runs.map(({ stderr }) => stderr)).toEqual(["", "", ""])
    expect(readdirSync(join(home, ".peri/plugins/cache/market/kit/notes"))).toHaveLength(1000)
  }
})

it("adds an MCP server's name for only one of those who want it", async () => {
  const { peri, home } = await project()
  // They queue up behind this.
  const lock = join(home, ".peri/settings.json.lock")
  mkdirSync(lock, { recursive: true })
  const adding = Promise.all(RIVALS.map((word) => peri(["mcp", "add", "same", "--", "echo", word])))
  await pause(2000)
  rmdirSync(lock)
  expect((await adding).filter(({ code }) => code === 0)).toHaveLength(1)
})

it("removes a session that another client is just bringing back", async () => {
  const place = await detachedProject(() => ({ text: "Done." }))
  const slowStart = `const fs = require("node:fs")
    if (fs.existsSync(__dirname + "/slow") && !process.argv.includes("send")) {
      fs.writeFileSync(__dirname + "/back", "")
      require("node:child_process").execSync("sleep 2")
    }`
  place.write({ "slow-start.cjs": slowStart })
  const env = { NODE_OPTIONS: `--require "${place.path("slow-start.cjs")}"` }
  const id = await place.background([], { env })
  await place.peri(["send", id, "One.", "--wait"])
  await place.peri(["stop", id])
  place.write({ slow: "" })
  const sending = place.peri(["send", id, "Two."], { env })
  await until(() => existsSync(place.path("back")))
  expect(await place.peri(["rm", id])).toMatchObject({ code: 0 })
  await sending
  expect(await place.agents()).toEqual([])
})
