import { appendFileSync, existsSync, readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from "node:fs"
import { dirname, join } from "node:path"
import { expect, it } from "vitest"
import { play, project, start } from "../support/peri.ts"
import { scratch, writeFiles } from "../support/scratch.ts"

const ID = "0f0f0f0f-0000-4000-8000-00000000000"
const BY_SDK = { env: { CLAUDE_CODE_ENTRYPOINT: "sdk-ts" } }
const pathOf = ({ home, cwd }, owner, id) =>
  join(home, owner, "projects", cwd.replace(/[^a-z\d]/gi, "-"), `${id}.jsonl`)
const linesOf = (path) =>
  readFileSync(path, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line))

it("writes a private transcript of every run, with structured results and no secret", async () => {
  const place = scratch({ "a.txt": "key: sk-ant-not-a-real-key-0123456789" })
  const env = { ANTHROPIC_API_KEY: "sk-ant-not-a-real-key-0123456789" }
  await play(place, [["Bash", { command: "cat a.txt" }]], ["--session-id", `${ID}1`], { env })
  const path = pathOf(place, ".peri", `${ID}1`)
  expect(linesOf(path).find((line) => line.toolUseResult).toolUseResult.stdout).toContain("key: ")
  expect(readFileSync(path, "utf8")).not.toContain(env.ANTHROPIC_API_KEY)
  expect([statSync(path).mode & 0o777, existsSync(join(place.home, ".claude/projects"))]).toEqual([0o600, false])
})

it("writes in Claude Code's folder for an SDK, keeps the lines of others, and deletes the file with its thread", async () => {
  const place = scratch()
  const path = pathOf(place, ".claude", `${ID}1`)
  await play(place, [], ["--session-id", `${ID}1`], BY_SDK)
  appendFileSync(path, '{"type":"custom-title","customTitle":"Mine"}\n')
  const before = linesOf(path)
  await play(place, [], ["-c"], { prompt: "Again." })
  const after = linesOf(path)
  expect(after.slice(0, before.length)).toEqual(before)
  expect(after.slice(before.length)).toMatchObject([
    { parentUuid: before.at(-2).uuid, message: { content: "Again." } },
    { type: "assistant" },
  ])
  await start(["threads", "delete", `${ID}1`], place).done
  expect([readdirSync(dirname(path)), readdirSync(join(place.home, ".peri/projects"))]).toEqual([[], []])
})

it("neither changes nor ages out what Claude Code wrote", async () => {
  const place = scratch()
  const [theirs, carriedOn, own] = [1, 2, 3].map((digit) => pathOf(place, ".claude", ID + digit))
  const line = '{"type":"user","uuid":"theirs"}\n'
  writeFiles(dirname(theirs), { [`${ID}1.jsonl`]: line })
  const sharing = ["--settings", '{"shareTranscripts":true}']
  for (const digit of [1, 2, 3]) await play(place, [], ["--session-id", ID + digit, ...sharing])
  appendFileSync(carriedOn, line)
  for (const path of [theirs, carriedOn, own]) utimesSync(path, 0, 0)
  await play(place, [], ["--no-session-persistence", "--settings", '{"cleanupPeriodDays":7}'], BY_SDK)
  expect(readdirSync(dirname(theirs)).sort()).toEqual([`${ID}1.jsonl`, `${ID}2.jsonl`])
  expect([readFileSync(theirs, "utf8"), existsSync(pathOf(place, ".peri", `${ID}1`))]).toEqual([line, true])
})

it("does not repeat the lines of a file whose thinking has no signature", async () => {
  const { peri, home } = await project([{ thinking: "Hm.", text: "First." }, { text: "Second." }])
  await peri(["-p", "One."])
  const folder = join(home, ".peri/projects")
  const path = join(
    folder,
    readdirSync(folder, { recursive: true }).find((name) => name.endsWith(".jsonl")),
  )
  const signed = readFileSync(path, "utf8")
  expect(signed).toMatch(/"signature":"[^"]/)
  writeFileSync(path, signed.replace(/"signature":"[^"]+"/, '"signature":""'))
  await peri(["-p", "Two.", "-c"])
  expect(readFileSync(path, "utf8").match(/First\.|Second\./g)).toEqual(["First.", "Second."])
})
