// `npm run demo`: the real binary fixes a failing test in a scratch project. The model is a script, so no key is needed.
import { spawn } from "node:child_process"
import { once } from "node:events"
import { mkdtempSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { fileURLToPath } from "node:url"
import { startModel } from "../test/support/model/index.mjs"

const FILES = {
  "median.mjs": `export const median = (numbers) => {
  const sorted = [...numbers].sort()
  return sorted[Math.floor(sorted.length / 2)]
}
`,
  "median.test.mjs": `import assert from "node:assert"
import { median } from "./median.mjs"

assert.equal(median([2, 10, 9]), 9)
`,
}

const call = (text, name, input) => ({ text, calls: [{ name, input }] })
const model = await startModel([
  call("First I run the test.", "Bash", { command: "node median.test.mjs" }),
  call("It fails. Where is median defined?", "Grep", { pattern: "const median" }),
  call("", "Read", { file_path: "median.mjs" }),
  call("sort() compares numbers as text.", "Edit", {
    file_path: "median.mjs",
    old_string: ".sort()",
    new_string: ".sort((a, b) => a - b)",
  }),
  call("Now the test again.", "Bash", { command: "node median.test.mjs" }),
  ({ results }) => ({ text: results[0].isError ? "The test still fails." : "Fixed median.mjs:2. The test passes." }),
])

const folder = mkdtempSync(join(tmpdir(), "peri-demo-"))
for (const [name, text] of Object.entries(FILES)) writeFileSync(join(folder, name), text)
const env = { HOME: folder, PATH: process.env.PATH, ...model.env() }
const node = async (args, output) =>
  (await once(spawn(process.execPath, args, { cwd: folder, env, stdio: ["ignore", output, output] }), "exit"))[0]
const test = async (when) => {
  const passed = (await node(["median.test.mjs"], "ignore")) === 0
  console.log(`\n${when}, the test ${passed ? "passes" : "fails"}.\n`)
  return passed
}

console.log("The model in this demo is SCRIPTED: a local server plays fixed replies. Peri and its tools are real.")
await test("Before")
console.log('$ peri -p "Fix the failing test" --allowedTools Edit,Bash --verbose')
const bin = fileURLToPath(new URL("../dist/peri.cjs", import.meta.url))
const code = await node([bin, "-p", "Fix the failing test", "--allowedTools", "Edit,Bash", "--verbose"], "inherit")
process.exitCode = (await test("Afterwards")) ? code : 1
await model.close()
rmSync(folder, { recursive: true, force: true })
