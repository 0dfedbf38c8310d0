import { chmodSync, linkSync, lstatSync, readFileSync, statSync, symlinkSync } from "node:fs"
import { describe, expect, it } from "vitest"
import { git, isRunning, play, project } from "../support/peri.ts"
import { scratch } from "../support/scratch.ts"

const edit = (file_path, old_string, new_string, more = {}) => ["Edit", { file_path, old_string, new_string, ...more }]
const read = (file_path, more = {}) => ["Read", { file_path, ...more }]
const bash = (command, more = {}) => ["Bash", { command, ...more }]

describe("files", () => {
  it("changes only the bytes asked for", async () => {
    const utf16 = (text) => Buffer.from(`\ufeff${text}`, "utf16le")
    const cases = {
      crlf: ["\ufeffa\r\nb\r\nc\n", "a\nb", "x\ny", "\ufeffx\r\ny\r\nc\n"],
      latin: [Buffer.from("one\ncaf\xe9\n", "latin1"), "one", "two", Buffer.from("two\ncaf\xe9\n", "latin1")],
      wide: [utf16("你好 one"), "one", "世界", utf16("你好 世界")],
      tabs: ["if (a) {\n\tb()\n\tc()\n}\n", "    b()\n    c()", "    b()\n    d()", "if (a) {\n\tb()\n\td()\n}\n"],
      dollars: ["a a", "a", "$& $$ $'", "$& $$ $' $& $$ $'"],
    }
    const place = scratch(Object.fromEntries(Object.entries(cases).map(([name, [before]]) => [name, before])))
    const { failed } = await play(place, [
      ...Object.entries(cases).map(([name, [, from, to]]) => edit(name, from, to, { replace_all: name === "dollars" })),
      edit("latin", "two", "二"),
    ])
    for (const [name, [, , , after]] of Object.entries(cases))
      expect(readFileSync(place.path(name)), name).toEqual(Buffer.from(after))
    expect(failed.at(-1)).toBe(true)
  })

  it("adds no Latin-1 byte to a file in another legacy encoding", async () => {
    const bytes = (text) => Buffer.from(text, "latin1")
    const files = {
      japanese: "\x83e\x83X\x83g\none\n",
      russian: "\xef\xf0\xe8\xe2\xe5\xf2\none\n",
      french: "caf\xe9\none\n",
    }
    const place = scratch(Object.fromEntries(Object.entries(files).map(([name, text]) => [name, bytes(text)])))
    const accented = Object.keys(files).map((name) => edit(name, "one", "über"))
    const { failed } = await play(place, [...accented, edit("japanese", "one", "two")])
    expect(failed).toEqual([true, true, false, false])
    expect(Object.keys(files).map((name) => readFileSync(place.path(name), "latin1"))).toEqual([
      files.japanese.replace("one", "two"),
      files.russian,
      "caf\xe9\n\xfcber\n",
    ])
  })

  it("keeps links and modes", async () => {
    const place = scratch({ real: "one", hard: "one" })
    chmodSync(place.path("real"), 0o751)
    symlinkSync("real", place.path("soft"))
    linkSync(place.path("hard"), place.path("twin"))
    await play(place, [edit("soft", "one", "two"), edit("hard", "one", "two")])
    expect([
      place.read("real"),
      place.read("twin"),
      statSync(place.path("real")).mode & 0o777,
      lstatSync(place.path("soft")).isSymbolicLink(),
    ]).toEqual(["two", "two", 0o751, true])
  })

  it("never overwrites what it has not seen, and loses neither of two edits", async () => {
    const place = scratch({ a: "one two", b: "precious" })
    const steps = [
      read("a"),
      bash("touch a"),
      edit("a", "one", "1"),
      bash("echo more >>a"),
      edit("a", "two", "2"),
      ["Write", { file_path: "b", content: "" }],
      edit("b", "absent", "x"),
      ["Write", { file_path: "new/c", content: "c" }],
    ]
    const { texts } = await play(place, steps)
    expect([place.read("a"), place.read("b"), place.read("new/c"), texts[4]]).toEqual([
      "1 2more\n",
      "precious",
      "c",
      expect.stringContaining("changed elsewhere"),
    ])

    const both = await project(
      [
        { calls: [edit("a", "one", "1"), edit("a", "two", "2")].map(([name, input]) => ({ name, input })) },
        { text: "Done." },
      ],
      { files: { a: "one two" } },
    )
    await both.peri(["-p", "Go.", "--allowedTools", "Edit"])
    expect(both.read("a")).toBe("1 2")
  })

  it("pages, searches and caps huge lines on a code point", async () => {
    const notebook = {
      cells: [
        {
          id: "c1",
          cell_type: "code",
          source: ["print(1)"],
          outputs: [{ output_type: "stream", text: ["1\n"] }],
          metadata: {},
        },
      ],
      metadata: {},
      nbformat: 4,
    }
    const place = scratch({
      long: "x\ny\nz\n",
      "min.js": `needle${"😀".repeat(500_000)}`,
      "src/我.ts": "a\nNeedle\n",
      bin: Buffer.from([0, 1]),
      "n.ipynb": notebook,
      ".gitignore": "skip\n",
      skip: "needle",
    })
    const { texts } = await play(place, [
      read("long", { offset: 2, limit: 1 }),
      read("min.js"),
      ["Grep", { pattern: "needle", output_mode: "content", "-i": true }],
      ["Glob", { pattern: "**/*.ts" }],
      read("bin"),
      ["NotebookEdit", { notebook_path: "n.ipynb", cell_id: "c1", new_source: "print(2)" }],
      read("n.ipynb"),
      ["Grep", { pattern: "(" }],
    ])
    expect(texts).toEqual(
      [
        /^\s*2→y\n/,
        /^[^]{100,9000}$/,
        /^(?![^]*skip:)(?=[^]*我\.ts:2:Needle)[^]{0,3000}$/,
        /src\/我\.ts/,
        /binary/,
        /./,
        /print\(2\)/,
        /regex/,
      ].map((pattern) => expect.stringMatching(pattern)),
    )
  })
})

describe("the shell", () => {
  it("waits neither for stdin nor for a background child, and ends that child at exit", async () => {
    const { texts } = await play(scratch(), [bash("cat; read -r x </dev/tty; echo after"), bash("sleep 300 & echo $!")])
    expect([texts[0], isRunning(texts[1])]).toEqual([expect.stringContaining("after"), false])
  })

  it("ends all of a command that ignores TERM at its timeout", async () => {
    const place = scratch()
    const { texts } = await play(place, [
      bash("trap '' TERM; sleep 300 & echo $! >pid; wait", { timeout: 500 }),
      () => bash(`echo ${isRunning(place.read("pid"))}`),
    ])
    expect(texts).toEqual([expect.stringContaining("timed out"), "false"])
  })

  it("keeps the ends of a huge output, and the rest in a file that it may read", async () => {
    const { texts } = await play(
      scratch(),
      [bash("seq 1000000"), ([{ text }]) => read(/is in (.*?); use/.exec(text)[1], { offset: 500_000, limit: 1 })],
      ["--allowedTools", "Bash"],
    )
    expect([texts[0].length < 31_000, texts[0].startsWith("1\n2"), texts[0].endsWith("1000000"), texts[1]]).toEqual([
      true,
      true,
      true,
      expect.stringContaining("→500000"),
    ])
  })

  it("keeps its folder, until that is deleted", async () => {
    const place = scratch({ "sub/a": "" })
    const { texts } = await play(place, [bash("cd sub"), bash("pwd; rm -r ../sub"), bash("pwd; exit 3")])
    expect(texts.slice(1)).toEqual([place.path("sub"), expect.stringMatching(/was deleted[^]*Exit code 3/)])
  })

  it("gives a shell that was started ahead the whole command, in the right folder, and leaves none", async () => {
    const place = scratch({ "sub/old": "" })
    const text = `  你好 \\n 'a' "b" $HOME \`c\` \x01\t${"é".repeat(900)}`
    const shells =
      process.platform === "linux"
        ? `grep -hs "^[0-9]* (bash) [^Z] $PPID " /proc/[0-9]*/stat | cut -d " " -f 1`
        : "pgrep -P $PPID -x bash"
    const sibling = `until ${shells} | grep -vx $$; do sleep 0.05; done`
    const { texts, failed } = await play(place, [
      bash("cd sub"),
      bash(`cat <<'END'\n${text}\nEND\ncat; env | grep -c PERI_COMMAND; true`),
      bash(`${sibling}; cd ..; mv sub gone; mkdir sub; touch sub/new; cd sub`),
      bash("ls"),
      // It dies only after it has been given the next command.
      bash(`next=$(${sibling}); kill -STOP $next; (sleep 0.5; kill -KILL $next) >&- 2>&- &`),
      bash("echo alive"),
      bash(sibling),
    ])
    expect(failed).not.toContain(true)
    expect([texts[1], texts[3], texts[5]]).toEqual([`${text}\n0`, "new", "alive"])
    expect(() => process.kill(Number(texts[6]), 0)).toThrow("ESRCH")
  })

  it("runs BASH_ENV with each command, and never ahead of it", async () => {
    const place = scratch({ "env.sh": "SEEN=$(cat value)", value: "1" })
    const steps = [bash("sleep 0.2; echo 2 >value; echo $SEEN"), bash("echo $SEEN")]
    const { texts } = await play(place, steps, undefined, { env: { BASH_ENV: "env.sh" } })
    expect(texts).toEqual(["1", "2"])
  })

  it.each([
    [{}, /Co-Authored-By: Peri/],
    [{ includeCoAuthoredBy: false }, /^Fix\s*$/],
    [{ attribution: { commit: "Made-With: care" } }, /^Fix\s+Made-With: care\s*$/],
  ])("marks commits as %j says", async (settings, message) => {
    const place = scratch({ ".claude/settings.json": settings })
    await play(place, [
      bash("git init -q && git -c user.name=T -c user.email=t@example.invalid commit --allow-empty -m Fix"),
    ])
    expect(git(place.cwd, "log", "--format=%B")).toMatch(message)
  })
})
