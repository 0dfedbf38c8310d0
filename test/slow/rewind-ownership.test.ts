/** A rewind takes back what the session's agents did, and nothing that anybody else did. */

import { execFileSync } from "node:child_process"
import { existsSync, rmSync, symlinkSync } from "node:fs"
import { writeFile } from "node:fs/promises"
import { describe, expect, it } from "vitest"
import { call, pause, project, until } from "../support/peri.ts"
import { bash, script, threadIn, threadWith } from "../support/rewind.ts"

const LINES = "1\n2\n3\n4\n5\n6\n7\n"
const waitFor = (flag) => `touch ../started; until [ -e ../${flag} ]; do sleep 0.05; done`

describe.each([
  ["names its files", bash],
  ["could write anywhere", script],
])("a command that %s", (_, shell) => {
  it("leaves the user's changes, merges them, and names a conflict", async () => {
    const thread = await threadWith({ "CHANGELOG.md": "old", merged: LINES, clash: LINES, plain: "one", gone: "was" })
    await thread.turn(shell("sed -i s/1/agent/ merged clash; echo made > made; echo made > adopted; rm gone"), () => {
      thread.write({ "between-steps": "mine" })
      return shell("echo two > plain")
    })
    const edited = (name, from) => thread.read(name).replace(from, "user")
    thread.write({ "CHANGELOG.md": "new", "NOTES.md": "mine", gone: "mine", adopted: "made\nmine\n" })
    thread.write({ merged: edited("merged", "7"), clash: edited("clash", "agent") })
    await thread.turn(shell("echo three > plain; touch later"))
    const { later: _later, made: _made, ...others } = thread.tree()

    const report = await thread.rewind(1)
    expect(thread.tree()).toEqual({ ...others, merged: `644 ${LINES.replace("7", "user")}`, plain: "644 one" })
    expect(report).toMatch(/Not put back:\n- `adopted`: .*\n- `clash`: .*conflict\n- `gone`: .*place\n\nDone, but/)
  })
})

it("takes back edits, a sub-agent's too, with the folders that they made, and not what the user typed", async () => {
  const place = await project(
    [
      call("Write", { file_path: "new/deep/a.txt", content: "a" }),
      call("Agent", { description: "Help", prompt: "Write.", run_in_background: false }),
      call(...script("echo b > b.txt")),
      { text: "Written." },
      { text: "Done." },
    ],
    { files: { kept: "" } },
  )
  const thread = threadIn(place)
  await place.peri(["-p", "Go.", "--session-id", thread.id, "--dangerously-skip-permissions"])
  await place.peri(["-p", "/shell touch typed", "-r", thread.id, "--dangerously-skip-permissions"])
  expect(Object.keys(thread.tree())).toEqual(["b.txt", "kept", "new/", "new/deep/", "new/deep/a.txt", "typed"])
  await thread.rewind(1)
  expect(Object.keys(thread.tree())).toEqual(["kept", "typed"])
})

it("tells its own changes from those that a second session makes while its command runs", async () => {
  const one = await threadWith({ shared: "old" })
  const two = threadIn(one)
  const first = one.turn(script(`${waitFor("go")}; echo one > one`))
  await until(() => existsSync(one.path("../started")))
  await two.turn(["Write", { file_path: "written", content: "two" }], bash("echo two > shared"), script("touch unsure"))
  one.write({ "../go": "" })
  await first

  expect(await one.rewind(1)).toMatch(/\n- delete `one`\n\nNot put back:\n- `unsure`: another session.*\n\nDone, but/)
  expect(one.tree()).toEqual({ shared: "644 two\n", written: "644 two", unsure: "644 " })
  await two.rewind(1, "--include", "unsure")
  expect(one.tree()).toEqual({ shared: "644 old" })
})

/** It names all that it writes, and ends when something is written to the pipe. */
const heldByPipe = (thread, command) => {
  execFileSync("mkfifo", [thread.path("../pipe")])
  const turn = thread.turn(bash(`${command}; cat ../pipe`))
  return async () => {
    await writeFile(thread.path("../pipe"), "")
    await turn
  }
}

it("keeps a second session's edit of a file that its own command names", async () => {
  const one = await threadWith({ shared: LINES })
  const letEnd = heldByPipe(one, "sed -i s/1/one/ shared; touch mine")
  await until(() => existsSync(one.path("mine")))
  const edit = ["Edit", { file_path: "shared", old_string: "7", new_string: "two" }]
  await threadIn(one).turn(["Read", { file_path: "shared" }], edit)
  await letEnd()
  expect(await one.rewind(1)).toContain("`shared`: another session")
  expect([one.read("shared").includes("two"), existsSync(one.path("mine"))]).toEqual([true, false])
})

it("keeps what a second session's command has written, though that is still running", async () => {
  const one = await threadWith()
  const first = one.turn(script(`${waitFor("go")}; echo one > one`))
  await until(() => existsSync(one.path("../started")))
  const letEnd = heldByPipe(threadIn(one), "echo two > two")
  await until(() => existsSync(one.path("two")))
  one.write({ "../go": "" })
  await first
  await letEnd()
  await one.rewind(1)
  expect(one.tree()).toEqual({ two: "644 two\n" })
})

it("takes back a background command that ended in its turn, and only names what changed while a server ran", async () => {
  const thread = await threadWith({ mine: "old" })
  const inBackground = { run_in_background: true }
  await thread.turn(
    script(`${waitFor("go")}; echo x > generated`, inBackground),
    () => {
      thread.write({ "../go": "" })
      return ["TaskOutput", { task_id: "bash_1", block: true }]
    },
    script("sleep 600", inBackground),
    () => {
      thread.write({ mine: "new" })
      return script("echo x > during")
    },
  )
  expect(await thread.rewind(1)).toMatch(/Not put back:\n- `mine`: .*background command.*\n\nDone/)
  expect(thread.tree()).toEqual({ mine: "644 new" })
})

it.each(["SIGINT", "SIGKILL"])("accounts for a command that %s cut short", async (signal) => {
  const place = await project([call(...bash("touch early")), call(...script(`touch late; ${waitFor("never")}`))])
  const thread = threadIn(place)
  const { child, done } = place.start(["-p", "Go.", "--session-id", thread.id, "--dangerously-skip-permissions"])
  await until(() => existsSync(thread.path("../started")))
  child.kill(signal)
  await done
  const report = await thread.rewind(1)
  if (signal === "SIGINT") expect(thread.tree()).toEqual({})
  else
    expect([thread.tree(), report]).toEqual([{ late: "644 " }, expect.stringMatching(/what `echo 'touch late.*killed/)])
})

it("never deletes the only copy of a file that was moved in, or whose old place is taken", async () => {
  const thread = await threadWith({ "../downloads/named": "a", "../downloads/hidden": "b", old: "mine" })
  await pause(50)
  await thread.turn(bash("mv ../downloads/named ."), script("mv ../downloads/hidden ."), bash("mv old new"))
  thread.write({ old: "another" })
  expect(await thread.rewind(1)).toMatch(
    /- `hidden`: it was moved here.*\n- `new`: it may hold.*\n- `old`: another file/,
  )
  expect([thread.tree(), thread.read("../downloads/named")]).toEqual([
    { hidden: "644 b", new: "644 mine", old: "644 another" },
    "a",
  ])
})

it("does not write through a link that has taken a folder's place", async () => {
  const thread = await threadWith({ "d/a": "one", "d/b": "one", "../elsewhere/a": "two\n" })
  await thread.turn(bash("echo two > d/a; rm d/b"))
  rmSync(thread.path("d"), { recursive: true })
  symlinkSync("../elsewhere", thread.path("d"))
  expect(await thread.rewind(1)).toMatch(/No file changes.\n\nNot put back:\n- `d\/a`: .*\n- `d\/b`: /)
  expect([thread.read("d/a"), existsSync(thread.path("d/b"))]).toEqual(["two\n", false])
})
