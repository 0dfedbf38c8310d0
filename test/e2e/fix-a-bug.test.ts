/** The main job, on each wire: find, fix and prove a bug in a copy of a real package's source. */
import { cpSync, readFileSync } from "node:fs"
import { fileURLToPath } from "node:url"
import { expect, it } from "vitest"
import { call, project } from "../support/peri.ts"

const PACKAGE = fileURLToPath(new URL("../../node_modules/ini", import.meta.url))
const CHECK = `node -e 'require("assert").strictEqual(require("./lib/ini.js").parse("a=true").a, true); console.log("proved")'`
const RIGHT = "valueRaw === 'true'"
const WRONG = "valueRaw === 'ture'"

it.each(["anthropic", "chat", "responses"])("fixes a bug over %s", async (wire) => {
  const seen = (pattern, next) => (request) =>
    pattern.test(request.results[0].text) ? next : { text: `Lost: ${request.results[0].text}` }
  const { peri, model, cwd, read, write } = await project(
    [
      { thinking: "Reproduce it first.", ...call("Bash", { command: CHECK }) },
      seen(/AssertionError/, call("Glob", { pattern: "**/*.js" })),
      seen(/lib\/ini\.js/, call("Grep", { pattern: "'ture'", output_mode: "content" })),
      seen(/ini\.js:\d+:.*ture/, call("Read", { file_path: "lib/ini.js" })),
      seen(/ture/, call("Edit", { file_path: "lib/ini.js", old_string: WRONG, new_string: RIGHT })),
      call("Bash", { command: CHECK }),
      seen(/^proved/, { text: "Fixed." }),
    ],
    { wire },
  )
  cpSync(PACKAGE, cwd, { recursive: true })
  write({ "lib/ini.js": read("lib/ini.js").replace(RIGHT, WRONG) })

  const run = await peri(["-p", "Booleans parse as text. Fix it.", "--allowedTools", "Edit,Bash"])
  expect(run).toMatchObject({ code: 0, stdout: "Fixed.\n", stderr: "" })
  expect(read("lib/ini.js")).toBe(readFileSync(`${PACKAGE}/lib/ini.js`, "utf8"))
  expect(new Set(model.requests.map((request) => request.wire))).toEqual(new Set([wire]))
})
