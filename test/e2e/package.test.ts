import { readFileSync } from "node:fs"
import { Ajv } from "ajv"
import { expect, it, onTestFinished } from "vitest"
import { stdioServer } from "../support/mcp-server.mjs"
import { lacks, play, project } from "../support/peri.ts"
import { scratch } from "../support/scratch.ts"
import { openTerminal } from "../support/tmux.mjs"

const SHELLS = {
  bash: "bash --rcfile script",
  zsh: "zsh -f",
  fish: "fish --no-config -C 'source script'",
}

for (const [shell, start] of Object.entries(SHELLS)) {
  it.skipIf(lacks(shell) || lacks("tmux"))(`completes commands, flags and their values in ${shell}`, async () => {
    const place = await project()
    place.write({ script: (await place.peri(["completions", shell])).stdout })
    const { enter, type, press, sees, close } = openTerminal(place)
    onTestFinished(close)
    enter(`exec ${start}`)
    enter(`${shell === "zsh" ? "autoload -U compinit; compinit -uD; . ./script; " : ""}printf 'rea%s\\n' dy`)
    await sees("ready")
    for (const [typed, completed] of Object.entries({
      "peri thr": "peri threads",
      "peri threads rew": "peri threads rewind",
      "peri --fork": "peri --fork-session",
      "peri --permission-mode acc": "peri --permission-mode acceptEdits",
    })) {
      type(typed)
      press("Tab")
      await sees(completed)
      press("C-u")
      await sees("peri ", false)
    }
  })
}

it("prints a schema that takes the manual's settings, and refuses a wrong value", async () => {
  const validate = new Ajv({ strict: false }).compile((await (await project()).peri(["schema"])).json)
  const examples = ["models", "permissions", "hooks", "tools", "mcp", "tracing"].flatMap((page) =>
    Array.from(
      readFileSync(new URL(`../../docs/${page}.md`, import.meta.url), "utf8").matchAll(/```json\n([^]*?)```/g),
      ([, json]) => JSON.parse(json),
    ),
  )
  expect(examples.length).toBeGreaterThan(3)
  expect(examples.filter((example) => !validate(example))).toEqual([])
  expect([validate({ maxRetries: "six" }), validate({ config: { providers: [{ id: 1 }] } })]).toEqual([false, false])
})

it("loads no code that a run does not use", async () => {
  const spy = `const fs = require("fs"), read = fs.readFileSync
    fs.readFileSync = (path, ...rest) => (/chunks/.test(path) && console.error(path.match(/chunks.([a-z]+)/i)[1]), read(path, ...rest))`
  const place = scratch({ "spy.cjs": spy })
  const loaded = async (...args) =>
    (await play(place, [], args, { env: { NODE_OPTIONS: "--require ./spy.cjs" } })).stderr.trim().split("\n")
  const plain = await loaded()
  const forTheTurn = ["main", "rolldown", "libsql", "anthropic", "messages", "lean", "esm"]
  const forItsTranscript = ["writer", "file", "message", "follow", "removal"]
  expect(plain.filter((name) => ![...forTheTurn, ...forItsTranscript].includes(name))).toEqual([])
  expect(await loaded("--mcp-config", JSON.stringify({ s: stdioServer() }))).toContain("pool")
  const withServer = ["--output-format", "stream-json", "--mcp-config", JSON.stringify({ s: stdioServer() })]
  expect(await loaded(...withServer)).toContain("connection")
  expect(await loaded("--mcp-config", '{"mcpServers":{}}')).not.toContain("connection")
})
