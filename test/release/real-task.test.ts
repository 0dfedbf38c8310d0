/** One real task in a published package, by a model that makes the usual slips. It needs the package registry. */
import { execFileSync } from "node:child_process"
import { expect, it } from "vitest"
import { git, play } from "../support/peri.ts"
import { AS_TESTED } from "../support/registry.ts"
import { scratch, writeFiles } from "../support/scratch.ts"

/** MIT, by James Halliday. It is published with its tests, and takes `0x10` for a number but not `0b11`. */
const PACKAGE = "minimist@1.2.5"
const TEST_RUNNER = "tape@5.9.0"

const checkout = () => {
  const place = scratch()
  const run = (program, ...args) => execFileSync(program, args, { cwd: place.cwd, encoding: "utf8" })
  const tarball = run("npm", "pack", PACKAGE, "--silent", "--pack-destination", place.root).trim()
  run("tar", "xzf", `${place.root}/${tarball}`, "--strip-components=1")
  // Beside the package, since its own manifest would install test runners that no longer run.
  run("npm", "install", TEST_RUNNER, AS_TESTED, "--prefix", place.root, "--ignore-scripts", "--no-audit", "--no-fund")
  git(place.cwd, "init", "-q")
  git(place.cwd, "add", ".")
  git(place.cwd, "commit", "-qm", "Import")
  writeFiles(place.root, { ".gitignore": "*\n" })
  writeFiles(place.home, { ".gitconfig": "[user]\nname = Test\nemail = test@example.invalid\n" })
  return place
}

it("finds, edits, tests and commits, and loses no step to a tool", async () => {
  const place = checkout()
  const tape = "../node_modules/.bin/tape"
  const format = "sed 's/[ ]*$//' index.js >../tidy && cat ../tidy >index.js"
  const hooks = { PostToolUse: [{ matcher: "Edit|Write", hooks: [{ type: "command", command: format }] }] }
  const lineWith = (result, words) => result.text.split("\n").find((line) => line.includes(words))
  const newTest = "test('binary', function (t) {\n    t.equal(parse(['-b', '0b11']).b, 3);\n    t.end();\n});\n\n"

  const { texts, failed, code, stdout } = await play(
    place,
    [
      // Values as strings, and a filter that starts with "./".
      ["Grep", { pattern: "function isNumber", glob: "./*.js", output_mode: "content", "-n": "true" }],
      ([found]) => ["Read", { file_path: "index.js", offset: found.text.split(":")[1], limit: "5" }],
      ["Glob", { pattern: "./test/num*" }],
      // Paths that are relative to the shell.
      ["Bash", { command: "cd test && ls", timeout: "60000" }],
      ["Read", { file_path: "num.js", offset: null }],
      [
        "Edit",
        { file_path: "num.js", old_string: "test(‘already a number’", new_string: `${newTest}test(‘already a number’` },
      ],
      ["Bash", { command: `cd .. && ${tape} test/num.js | grep -c '^not ok'` }],
      // A line copied with its number.
      ([, read]) => {
        const line = lineWith(read, "0x")
        const added = "    if (/^0b[01]+$/i.test(x)) return true;"
        return ["Edit", { file_path: "index.js", old_string: line, new_string: `${line}\n${added}` }]
      },
      // After the hook and a command have changed the file: an old name, a list as a string, the wrong indentation.
      ["Bash", { command: "echo '// Numbers may be decimal, hexadecimal or binary.' >>index.js" }],
      [
        "MultiEdit",
        {
          file_path: "index.js",
          edits: JSON.stringify([
            {
              old_string: "function isNumber (x) {\n  if (typeof x === 'number') return true;",
              new_string:
                "function isNumber (x) {\n  // A default may be a number already.\n  if (typeof x === 'number') return true;",
            },
            { old_string: "hexadecimal or binary", new_string: "hex or binary", replace_all: "false" },
          ]),
        },
      ],
      ["Bash", { command: `${tape} test/*.js` }],
      ["Bash", { command: "git --no-pager commit -qam 'Take binary literals for numbers'" }],
    ],
    ["--allowedTools", "Bash,Edit", "--settings", JSON.stringify({ hooks })],
    { prompt: "Have 0b11 parsed as a number, with a test, and commit that." },
  )

  expect(texts.filter((_, at) => failed[at])).toEqual([])
  expect([code, stdout, texts.length, texts[2]]).toEqual([0, "Done.\n", 12, "test/num.js"])
  expect([texts[6].split("\n")[0], texts[10]]).toEqual(["1", expect.stringMatching(/# binary\nok[^]*\n# ok/)])
  expect(git(place.cwd, "status", "--porcelain")).toBe("")
  expect(git(place.cwd, "log", "-1", "--format=%B")).toMatch(/^Take binary[^]*Co-Authored-By: Peri/)
  // But for the spaces that the hook trimmed, lines were only added.
  const changes = git(place.cwd, "show", "--format=", "-U0", "--ignore-space-at-eol").match(/^[-+](?![-+]).+/gm)
  expect(changes).toEqual([
    "+    // A default may be a number already.",
    "+    if (/^0b[01]+$/i.test(x)) return true;",
    "+// Numbers may be decimal, hex or binary.",
    ...newTest.trim().replace(/^/gm, "+").split("\n"),
  ])
})
