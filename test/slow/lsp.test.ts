import { fileURLToPath } from "node:url"
import { expect, it } from "vitest"
import { isRunning, play } from "../support/peri.ts"
import { scratch } from "../support/scratch.ts"

const program = (path) => fileURLToPath(new URL(`../../node_modules/.bin/${path}`, import.meta.url))
const using = (server) => [
  "--dangerously-skip-permissions",
  "--settings",
  JSON.stringify({ lspServers: { s: { diagnosticsTimeout: 30_000, ...server } } }),
]
const ask = (operation, file_path, line = undefined, character = undefined) => [
  "LSP",
  { operation, file_path, line, character },
]
const matching = (...patterns) => patterns.map((pattern) => expect.stringMatching(pattern))

it("works with TypeScript's server", async () => {
  const source = [
    'export const 问 = "😀😀"; export function greet(n: number) { return n }',
    'export function main() { return ["😀", greet(1)] }',
    "export interface Shape {}",
    "export class Box implements Shape {}",
    'const old: number = "wrong"',
  ]
  const { texts } = await play(
    scratch({ "a.ts": source.join("\r\n"), "tsconfig.json": {} }),
    [
      ask("goToDefinition", "a.ts", 2, 39),
      ask("findReferences", "a.ts", 1, 40),
      ask("hover", "a.ts", 2, 39),
      ask("documentSymbol", "a.ts"),
      ["LSP", { operation: "workspaceSymbol", query: "Box" }],
      ask("goToImplementation", "a.ts", 3, 18),
      ask("incomingCalls", "a.ts", 1, 40),
      ask("outgoingCalls", "a.ts", 2, 17),
      ask("diagnostics", "a.ts"),
      ["Edit", { file_path: "a.ts", old_string: "greet(1)", new_string: "greet(true)" }],
    ],
    using({ command: program("tsc"), args: ["--lsp", "--stdio"], extensionToLanguage: { ".ts": "typescript" } }),
  )
  expect(texts).toEqual(
    matching(
      /^a\.ts:1:40 /,
      /a\.ts:2:39 /,
      /greet\(n: number\)/,
      /class Box/,
      /a\.ts:4:\d+ class Box/,
      /^a\.ts:4:14/,
      /function main/,
      /function greet/,
      /a\.ts:5:7 error/,
      /introduced errors:\na\.ts:2:45 [^\n]*boolean[^\n]*$/,
    ),
  )
})

it("works with pyright", async () => {
  const { texts } = await play(
    scratch({ "a.py": 'def greet(n: int): return n\nx = ("😀好", greet(1))\nold: int = "wrong"\n' }),
    [
      ["Edit", { file_path: "a.py", old_string: "greet(1)", new_string: "greet(missing)" }],
      ask("findReferences", "a.py", 2, 12),
      ["Write", { file_path: "b.py", content: "y = 1\n" }],
    ],
    using({ command: program("pyright-langserver"), args: ["--stdio"], extensionToLanguage: { ".py": "python" } }),
  )
  expect(texts).toEqual(
    matching(/errors:\na\.py:2:18 "missing" is not defined$/, /a\.py:1:5 [^]*a\.py:2:12 /, /^Created [^\n]*$/),
  )
})

it.each([
  ["hangs", "echo $$ >>pids; exec sleep 100", /did not answer initialize/],
  ["exits", "echo $$ >>pids", /keeps failing/],
  ["talks nonsense", "echo $$ >>pids; printf 'Content-Length: 3\\r\\n\\r\\n{{{'; exec sleep 100", /keeps failing/],
])("goes on, and leaves nothing, when a server %s", async (fault, script, why) => {
  const place = scratch({ "a.x": "one" })
  const server = {
    command: "sh",
    args: ["-c", script],
    extensionToLanguage: { ".x": "x" },
    // The edit waits until a start has failed, unless that start hangs.
    diagnosticsTimeout: fault === "hangs" ? 300 : 30_000,
    startupTimeout: fault === "hangs" ? 1500 : 30_000,
    maxRestarts: 1,
  }
  const { texts } = await play(
    place,
    [
      ["Edit", { file_path: "a.x", old_string: "one", new_string: "two" }],
      ask("hover", "a.x", 1, 1),
      ask("hover", "a.x", 1, 1),
    ],
    using(server),
  )
  expect([texts[0], texts[2]]).toEqual(matching(/^Edited/, why))
  expect(place.read("pids").trim().split("\n").map(isRunning)).toEqual([false, false])
})
