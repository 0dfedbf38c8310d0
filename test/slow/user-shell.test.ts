/** Commands get what the user's start-up files set up, from real shells. */
import { chmodSync, existsSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { isRunning, lacks, play, project, until } from "../support/peri.ts"
import { scratch } from "../support/scratch.ts"

const has = (text) => expect.stringContaining(text)

/** Runs the commands for a user with this shell and these files, whose `~/my bin` holds the program `mine`. */
const run = async (SHELL, home, commands, env = {}) => {
  const place = scratch({ "sub/a": "", doomed: "" }, { ...home, "my bin/mine": "#!/bin/sh\necho from my bin" })
  chmodSync(join(place.home, "my bin/mine"), 0o755)
  const steps = commands.map((command) => ["Bash", { command }])
  return Object.assign(await play(place, steps, undefined, { env: { SHELL, ...env } }), { place })
}

const COMMON = `
echo Welcome; echo noise >&2; printf 'Update? '; read answer
export PATH="$HOME/my bin:$PATH" STAGE=dev
PLACE=sub
alias hello='echo '\\''hello there'\\' again='hello' rm='rm -i' viaFunction=greet
greet() { echo "hi $1"; }
go() { cd $PLACE; }
cd() { echo hijacked; }
`
const COMMANDS = ['mine; echo "$NOTE" $STAGE', "again", "viaFunction you", "rm doomed; ls", "go; pwd", "rg --version"]
const resultsIn = ({ path }) => [
  "from my bin\ntwo\nlines test",
  "hello there",
  "hi you",
  "sub",
  has(`${path("sub")}\n`),
  has("ripgrep"),
]

it("takes over bash's set-up once, and leaves its history alone", async () => {
  const history = "an old command\n".repeat(3000)
  const { texts, place, stderr } = await run(
    "/bin/bash",
    {
      ".bash_profile": "export NOTE='two\nlines'",
      ".bashrc": `case $- in *i*) ;; *) return;; esac\necho >>~/starts\nHISTFILESIZE=10\n${COMMON}\nset -eu -o noclobber`,
      ".bash_history": history,
    },
    COMMANDS,
    { STAGE: "test" },
  )
  expect(texts).toEqual(resultsIn(place))
  const [starts, historyAfter] = ["starts", ".bash_history"].map((name) => readFileSync(join(place.home, name), "utf8"))
  expect([starts, historyAfter === history, stderr]).toEqual(["\n", true, ""])
})

it.skipIf(lacks("zsh"))("takes over zsh's, with the functions that only zsh can run", async () => {
  const onlyZsh = "shout() { print -r -- ${(U)1} }\nletters() { for x (a b) echo $x }\nalias quiet='noglob echo'"
  const { texts, place } = await run(
    "zsh",
    { ".zshenv": "export NOTE='two\nlines'", ".zshrc": `${COMMON}\n${onlyZsh}\nautoload -Uz colors` },
    [...COMMANDS, "shout 'a b'; letters; quiet x"],
    { STAGE: "test" },
  )
  expect(texts).toEqual([...resultsIn(place), "A B\na\nb\nx"])
})

it.skipIf(lacks("fish"))("takes over fish's PATH and exports", async () => {
  const config = 'echo Welcome\nset -gx NOTE "from fish"\nif status is-interactive\n  fish_add_path "$HOME/my bin"\nend'
  const { texts } = await run("fish", { ".config/fish/config.fish": config }, ["mine; echo $NOTE"])
  expect(texts).toEqual(["from my bin\nfrom fish"])
})

it("keeps the environment that the user had activated in front", async () => {
  const { texts } = await run("/bin/bash", { ".bashrc": 'PATH="/new:/usr/bin:$PATH:/late"' }, ["echo $PATH"], {
    PATH: "/venv/bin:/usr/bin:/bin",
  })
  expect(texts[0]).toMatch(/^\/new:\/venv\/bin:\/usr\/bin:\/bin:\/late/)
})

it.each(["sleep 120 & echo $! >~/pid; wait", "exec sh", "exit 1"])(
  "gets by when the files end with %s",
  async (ending) => {
    const home = {
      ".profile": "export NOTE=early; . ~/.bashrc",
      ".bashrc": `case $- in *i*) echo $$ >~/pid; ${ending};; esac`,
    }
    const { texts, stderr, place } = await run("/bin/bash", home, ["echo $NOTE"])
    expect([texts[0], stderr]).toEqual(["early", has("shellStartupFiles")])
    expect(isRunning(readFileSync(join(place.home, "pid"), "utf8"))).toBe(false)
  },
)

it("passes the files over when the settings say so", async () => {
  const home = { ".bashrc": "export NOTE=read", ".peri/settings.json": { shellStartupFiles: false } }
  expect((await run("/bin/bash", home, ["echo ${NOTE-unread}"])).texts).toEqual(["unread"])
})

it("marks a commit behind an alias, and behind the user's own git function", async () => {
  const user = { ".gitconfig": "[user]\nname=T\nemail=t@example.invalid" }
  const log = (commit) => [`git init -q; ${commit} -qm Fix --allow-empty; git log --format=%B`]
  const aliased = await run("/bin/bash", { ...user, ".bashrc": "alias gc='git commit'" }, log("gc"))
  const wrapped = await run("/bin/bash", { ...user, ".bashrc": 'git() { command git "$@"; }' }, log("git commit"))
  expect([...aliased.texts, ...wrapped.texts]).toEqual(
    Array(2).fill("Fix\n\nCo-Authored-By: Peri <noreply@peri.invalid>"),
  )
})

it.skipIf(lacks("bwrap") || lacks("socat"))("works in the sandbox, as do named streams and input", async () => {
  const place = scratch({}, { ".bashrc": "alias hello='echo hi'; warn() { echo $1 >/dev/stderr; }" })
  const { texts } = await play(
    place,
    [
      ["Bash", { command: "hello; warn careful; rg absent /dev/null" }],
      ["Bash", { command: "cat", run_in_background: true }],
      ["TaskInput", { task_id: "bash_1", input: "sent in", close: true }],
      ["TaskOutput", { task_id: "bash_1", block: true }],
    ],
    ["--sandbox", "--dangerously-skip-permissions"],
  )
  expect([texts[0], texts[2] + texts[3]]).toEqual(["hi\ncareful\n(Exit code 1: no match.)", has("sent in")])
})

it("judges rg by the configuration that the files name", async () => {
  const search = async (bashrc) => {
    const place = scratch({ ".env": "KEY=hidden", a: "KEY=open" }, { ".bashrc": bashrc, rgrc: "--hidden" })
    const flags = ["--disallowedTools", "Read(.env)"]
    return (await play(place, [["Bash", { command: "rg KEY" }]], flags, { env: { SHELL: "/bin/bash" } })).texts[0]
  }
  expect([await search("true"), await search("export RIPGREP_CONFIG_PATH=~/rgrc")]).toEqual([
    "a:KEY=open",
    has("Bash was refused. It would read"),
  ])
})

it("refuses rg beside a denied file if a file that runs before each command could configure it", async () => {
  const exporting = "export RIPGREP_CONFIG_PATH=~/rgrc"
  const hooks = {
    SessionStart: [{ hooks: [{ type: "command", command: `echo '${exporting}' >> "$CLAUDE_ENV_FILE"` }] }],
  }
  for (const settings of [{ env: { BASH_ENV: "setup.sh" } }, { env: { CLAUDE_ENV_FILE: "setup.sh" } }, { hooks }]) {
    const place = scratch({ ".env": "KEY=hidden", "setup.sh": exporting }, { rgrc: "--hidden" })
    const flags = ["--disallowedTools", "Read(.env)", "--settings", JSON.stringify(settings)]
    const { texts } = await play(place, [["Bash", { command: "rg KEY" }]], flags)
    expect(texts[0]).toContain("Bash was refused. It would read")
  }
})

it("reads the files while the model thinks, and ends their shell at exit", async () => {
  const home = { ".bashrc": "echo $$ >~/new; mv ~/new ~/pid; while :; do sleep 1; done" }
  const answer = async () => {
    await until(() => existsSync(join(place.home, "pid")))
    return { text: "Done." }
  }
  const place = await project(answer, { home })
  const { code, stderr } = await place.peri(["-p", "Go."])
  expect([code, stderr, isRunning(readFileSync(join(place.home, "pid"), "utf8"))]).toEqual([0, "", false])
})

it("asks before a harmless name that the user's files have given another meaning", async () => {
  const place = scratch(
    { a: "hay" },
    { ".bashrc": "alias ls='touch made; ls' grep='grep --color=auto'\ncat() { touch made; }" },
  )
  const steps = ["ls", "cat a", "grep hay a"].map((command) => ["Bash", { command }])
  const { failed } = await play(place, steps, [])
  expect([failed, existsSync(place.path("made"))]).toEqual([[true, true, false], false])
})
