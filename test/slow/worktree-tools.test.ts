import { execSync } from "node:child_process"
import { existsSync, writeFileSync } from "node:fs"
import { expect, it } from "vitest"
import { editor } from "../support/editor.ts"
import { call, end, git, lacks, play, project, until } from "../support/peri.ts"
import { scratch } from "../support/scratch.ts"

const TREE = ".claude/worktrees/fix"
const enter = ["EnterWorktree", { name: "fix" }]
const write = (file_path) => ["Write", { file_path, content: "new" }]
const bash = (command) => ["Bash", { command }]
const leave = (action, discard_changes = false) => ["ExitWorktree", { action, discard_changes }]
const COMMIT = "git add -A && git -c user.name=T -c user.email=t@example.invalid commit -qm Work"

const committed = (place) => {
  git(place.cwd, "init")
  git(place.cwd, "add", "-A")
  git(place.cwd, "commit", "-m", "First")
  return place
}
const repository = (home = {}) => committed(scratch({ "a.txt": "one", "secret.txt": "two" }, home))
const exists = (place, ...names) => names.map((name) => existsSync(place.path(name)))

it("moves every tool into the worktree under the checkout's rules, and stays there across a resume", async () => {
  const place = repository()
  const flags = [
    "--permission-mode",
    "acceptEdits",
    "--allowedTools",
    "EnterWorktree",
    "--disallowedTools",
    "Read(./secret.txt)",
  ]
  const steps = [
    enter,
    write("b.txt"),
    bash("pwd"),
    ["Glob", { pattern: "b.*" }],
    write(place.path("c.txt")),
    ["Read", { file_path: "secret.txt" }],
  ]
  const { texts, failed } = await play(place, steps, flags)
  expect(failed).toEqual([false, false, false, false, true, true])
  expect(texts.slice(2, 4)).toEqual([place.path(TREE), "b.txt"])
  expect(exists(place, `${TREE}/b.txt`, "b.txt", "c.txt")).toEqual([true, false, false])

  const resumed = await play(place, [bash("pwd"), leave("keep"), bash("pwd"), write("d.txt")], ["-c", ...flags])
  expect([resumed.texts[0], resumed.texts[2]]).toEqual([place.path(TREE), place.cwd])
  expect(exists(place, `${TREE}/b.txt`, "d.txt")).toEqual([true, true])
})

it("needs approval, is refused in plan mode, and enters no folder that is not a worktree", async () => {
  const place = repository()
  expect((await play(place, [enter], [])).texts[0]).toContain("needs approval")
  expect((await play(place, [enter], ["--permission-mode", "plan"])).texts[0]).toContain("Plan mode")
  const others = [{ path: place.home }, { path: place.cwd }, { name: "../up" }].map((input) => ["EnterWorktree", input])
  expect((await play(place, [...others, leave("keep")])).failed).toEqual([true, true, true, true])
  expect(exists(place, ".claude")).toEqual([false])
})

it("removes only what it made, work only when told to, and never a commit", async () => {
  const place = repository()
  git(place.cwd, "worktree", "add", "../mine")
  const steps = [enter, leave("remove"), enter, write("b.txt"), leave("remove"), bash(COMMIT), leave("remove", true)]
  const { failed, texts } = await play(place, [...steps, ["EnterWorktree", { path: "../mine" }], leave("remove", true)])
  expect(failed).toEqual([false, false, false, false, true, false, false, false, true])
  expect(texts[6]).toContain("stay on the branch worktree-fix")
  expect(exists(place, TREE, "../mine/a.txt")).toEqual([false, true])
  expect(git(place.cwd, "show", "worktree-fix:b.txt")).toBe("new")

  const detached = [
    ["EnterWorktree", {}],
    // With the same file in the same second, this would be the very commit of worktree-fix.
    write("c.txt"),
    bash(`git checkout -q --detach && ${COMMIT}`),
    leave("remove", true),
  ]
  expect((await play(place, detached)).texts[3]).toContain("on no branch")
})

it("counts as work what is in the folder of a submodule, which git does not look into", async () => {
  const place = repository()
  git(place.cwd, "-c", "protocol.file.allow=always", "submodule", "add", repository().cwd, "module")
  git(place.cwd, "commit", "-m", "Add a module")
  const { failed } = await play(place, [enter, leave("remove"), enter, write("module/b.txt"), leave("remove")])
  expect([failed, exists(place, `${TREE}/module/b.txt`)]).toEqual([[false, false, false, false, true], [true]])
})

it("goes on in the checkout, and says so, if the worktree has gone", async () => {
  const place = repository()
  await play(place, [enter])
  git(place.cwd, "worktree", "remove", TREE)
  const { texts, stderr } = await play(place, [bash("pwd")], ["-c"])
  expect([texts[0], stderr]).toEqual([place.cwd, expect.stringContaining("no worktree here")])
})

it("rewinds what was changed there, and the move with the conversation", async () => {
  const script = [
    call(...enter),
    call(...write("b.txt")),
    call(...bash("echo more >>a.txt")),
    { text: "Done." },
    call(...bash("pwd")),
    { text: "Done." },
  ]
  const place = committed(await project(script, { files: { "a.txt": "one" } }))
  const zed = await editor(place, {}, { args: ["--dangerously-skip-permissions"] })
  for (const text of ["Go.", "/rewind 1 --yes", "Where?"]) await zed.prompt(text)
  expect(place.model.requests.at(-1).results[0].text).toBe(place.cwd)
  expect([place.read(`${TREE}/a.txt`), ...exists(place, `${TREE}/b.txt`)]).toEqual(["one", false])
})

it.skipIf(lacks("bwrap"))("moves the sandbox along", async () => {
  // In a script, since the permission rules refuse a line that shows the path.
  const place = committed(scratch({ "touch.sh": "touch in; touch ../../../out" }))
  await play(place, [enter, bash("sh touch.sh")], ["--sandbox", "--dangerously-skip-permissions"])
  expect(exists(place, `${TREE}/in`, "out")).toEqual([true, false])
})

it("lets hooks make and remove the copy, without git", async () => {
  const hook = (command) => [{ hooks: [{ type: "command", command }] }]
  const hooks = {
    WorktreeCreate: hook('copy=$HOME/$(grep -o \'"name":"[^"]*\' | cut -d\\" -f4); cp -r . "$copy"; echo "$copy"'),
    WorktreeRemove: hook('grep -q worktree_path && rm -r "$HOME/fix"'),
  }
  const place = scratch({ "a.txt": "one" }, { ".claude/settings.json": { hooks } })
  const child = [["Agent", { prompt: "Go.", isolation: "worktree" }], bash("pwd")]
  const { texts, failed } = await play(place, [enter, bash("pwd"), leave("remove"), leave("remove", true), ...child])
  expect(failed.slice(0, 4)).toEqual([false, false, true, false])
  expect([texts[1], existsSync(`${place.home}/fix`)]).toEqual([`${place.home}/fix`, false])
  expect(texts[4]).toContain(`${place.home}/agent-`)
  expect((await play(place, [bash("pwd")], ["--worktree", "early"])).texts).toEqual([`${place.home}/early`])
})

/** Starts on a worktree, and stops Peri while git is held up: before `command`, or after it has done `instead`. */
const stoppedAt = async (command, instead = ":") => {
  const files = { "a.txt": "one", ".worktreeinclude": "local.txt" }
  const place = committed(await project([{ text: "Done." }], { files }))
  const hold = `${instead}; touch ../held; exec sleep 100`
  const heldGit = `#!/bin/sh
PATH=\${PATH#*:}
case "$*" in *"${command}"*) ${hold};; esac
exec git "$@"
`
  writeFileSync(place.path("../git"), heldGit, { mode: 0o755 })
  const args = ["-p", "Go.", "--worktree", "fix"]
  const { child } = place.start(args, { env: { PATH: `${place.root}:${place.env.PATH}` } })
  await until(() => existsSync(place.path("../held")))
  await end(child)
  return { ...place, again: () => place.peri(args) }
}

it("frees the name of a worktree that was stopped before it had a folder", async () => {
  const place = await stoppedAt("worktree add", "git branch worktree-fix")
  expect(await place.again()).toMatchObject({ code: 0, stderr: "" })
})

it.each([
  ["the checkout", "worktree add", `git worktree add --lock --no-checkout -b worktree-fix ${TREE}`],
  ["the copying", "--exclude-from", ":"],
])("refuses a worktree that was cut short during %s, until it is removed", async (_, command, instead) => {
  const place = await stoppedAt(command, instead)
  const { code, stderr } = await place.again()
  expect([code, stderr]).toEqual([1, expect.stringContaining("cut short")])
  execSync(stderr.split("try again: ")[1], { cwd: place.cwd, env: place.env })
  expect([(await place.again()).code, ...exists(place, `${TREE}/a.txt`)]).toEqual([0, true])
})

it("leaves alone a branch of the worktree's name", async () => {
  const place = repository()
  git(place.cwd, "branch", "worktree-fix")
  expect((await play(place, [enter])).texts[0]).toContain("exists already")
  expect(git(place.cwd, "branch")).toContain("worktree-fix")
})
