/** A working tree's travel, with real git and a bare repository as the remote. */
import {
  chmodSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  renameSync,
  rmSync,
  symlinkSync,
} from "node:fs"
import { join } from "node:path"
import { Effect } from "effect"
import * as Schema from "effect/Schema"
import { expect, it } from "vitest"
import * as Environment from "../../src/layers/system/environment.ts"
import * as Processes from "../../src/layers/system/processes/processes.ts"
import * as Travel from "../../src/layers/travel/travel.ts"
import { git } from "../support/peri.ts"
import { scratch, writeFiles } from "../support/scratch.ts"
import { serve } from "../support/servers.ts"

const machine =
  (env) =>
  (effect): Promise<any> =>
    effect.pipe(Effect.provide([Processes.layer, Environment.layer(env)]), Effect.merge, Effect.runPromise)

/** `here` and `there` run an effect on two machines, and give its result or its error. */
const setUp = (files = {}, init = []) => {
  const place = scratch({
    "a.txt": "one\n",
    "gone.txt": "x",
    "run.sh": "",
    "app/b.txt": "b",
    ".gitignore": "*.log\n",
    ...files,
  })
  const remote = join(place.root, "the remote.git")
  git(place.root, "init", "--bare", ...init, remote)
  git(place.cwd, "init", "-b", "main", ...init)
  git(place.cwd, "add", ".")
  git(place.cwd, "commit", "-m", "First")
  git(place.cwd, "remote", "add", "origin", "../the remote.git")
  git(place.cwd, "push", "-u", "origin", "main")
  const far = scratch()
  const [here, there] = [machine(place.env), machine(far.env)]
  const send = (more = {}) => here(Travel.send({ cwd: place.cwd, session: "s", epoch: 0, ...more }))
  const refs = () => git(remote, "for-each-ref", "--format=%(refname)").trim().split("\n")
  return { ...place, remote, far, here, there, send, refs }
}

/** Every file below a folder with its content, or where it links to, and whether it can be run. */
const contentsOf = (folder, leftOut = /^\.git\//) =>
  Object.fromEntries(
    readdirSync(folder, { recursive: true, encoding: "utf8" }).flatMap((name) => {
      const path = join(folder, name)
      const stats = lstatSync(path)
      if (stats.isDirectory() || leftOut.test(name)) return []
      return [
        [name, stats.isSymbolicLink() ? readlinkSync(path) : `${stats.mode & 0o100} ${readFileSync(path, "hex")}`],
      ]
    }),
  )

const statusOf = (folder) => git(folder, "status", "--porcelain", "--branch")

it("gives another machine the same HEAD, branch and files, and changes nothing at home", async () => {
  const place = setUp()
  const { cwd, there } = place
  git(cwd, "checkout", "-b", "work/好")
  git(cwd, "commit", "--allow-empty", "-m", "Not pushed")
  git(cwd, "tag", "-a", "-m", "Mine", "v1")
  writeFiles(place.home, { ".gitconfig": "[push]\nfollowTags = true\n[commit]\ngpgSign = true\n" })
  place.write({ "a.txt": "stashed" })
  git(cwd, "stash")
  place.write({ "a.txt": "staged", "forced.log": "wanted" })
  git(cwd, "add", "-f", "a.txt", "forced.log")
  place.write({ "a.txt": "two\r\n", "new/ 好\n*.bin": Buffer.from([0, 255]), "secret.log": "ignored" })
  rmSync(place.path("gone.txt"))
  chmodSync(place.path("run.sh"), 0o755)
  symlinkSync("../nowhere", place.path("link"))
  const before = contentsOf(cwd, /^\.git\/objects\//)

  const sent = await place.send({ cwd: place.path("app") })
  expect(contentsOf(cwd, /^\.git\/objects\//)).toEqual(before)
  expect(place.refs()).toEqual(["refs/heads/main", "refs/peri/s/0/1"])
  expect((await place.here(Travel.notices(cwd, sent))).join(" ")).toMatch(
    /untracked files went too: "a.txt".* and 1 more\. Ignored/,
  )

  const { root, cwd: folder } = await there(
    Travel.restore(Schema.decodeUnknownSync(Travel.SentTree)(JSON.parse(JSON.stringify(sent)))),
  )
  expect(folder).toBe(join(root, "app"))
  expect(contentsOf(root)).toEqual(contentsOf(cwd, /^\.git\/|^secret\.log$/))
  expect(git(root, "log", "--format=%H", "origin/main..")).toBe(git(cwd, "rev-parse", "HEAD"))
  expect(statusOf(root)).toBe("## work/好\n M a.txt\n A forced.log\n D gone.txt\n M run.sh\n?? link\n?? new/\n")
  renameSync(place.remote, `${place.remote}.away`)
  expect(await there(Travel.send({ cwd: folder, session: "s", epoch: 1, previous: sent }))).toBe(sent)
})

it.each(["sha1", "sha256"])("brings work home as a new branch, and clears its own refs alone (%s)", async (format) => {
  const place = setUp({}, [`--object-format=${format}`])
  const { cwd, here, there } = place
  const first = await place.send()
  const other = await place.send({ session: "s/0 ..x" })
  const [{ root }, second] = await Promise.all([first, other].map((sent) => there(Travel.restore(sent))))
  expect([statusOf(root), statusOf(second.root)]).toEqual([statusOf(cwd), statusOf(cwd)])

  writeFiles(root, { "a.txt": "committed" })
  git(root, "commit", "-am", "Theirs")
  const middle = await there(Travel.send({ cwd: root, session: "s", epoch: 7, previous: first }))
  writeFiles(root, { "late.txt": "uncommitted" })
  const last = await there(Travel.send({ cwd: root, session: "s", epoch: 7, previous: middle }))
  const own = () => place.refs().filter((ref) => ref.startsWith("refs/peri/s/"))
  await there(Travel.prune(middle, root))
  expect(own()).toEqual(["refs/peri/s/7/1", "refs/peri/s/7/2"])

  place.write({ "a.txt": "mine" })
  const before = contentsOf(cwd, /^\.git\/objects\/|result$/)
  expect((await here(Travel.bringHome(last, { cwd, branch: "main" }))).message).toContain("exists already")
  expect((await here(Travel.bringHome(last, { cwd, branch: "a b" }))).message).toContain("cannot be the name")
  await here(Travel.bringHome(last, { cwd, branch: "result" }))
  expect(git(cwd, "log", "--format=%s", "main..result")).toBe("Uncommitted changes of session s\nTheirs\n")
  expect(git(cwd, "show", "result:late.txt")).toBe("uncommitted")
  expect(contentsOf(cwd, /^\.git\/objects\/|result$/)).toEqual(before)

  git(cwd, "push", "origin", "main:refs/heads/refs/peri/s/7/1")
  await there(Travel.clear(last))
  expect(place.refs()).toContain("refs/heads/refs/peri/s/7/1")
  git(place.remote, "update-ref", "-d", "refs/heads/refs/peri/s/7/1")
  await there(Travel.clear(last))
  expect([own(), place.refs().length]).toEqual([[], 2])
})

it("travels from a worktree with a detached HEAD, and from a sparse checkout", async () => {
  const place = setUp({ "far/c.txt": "c" })
  const worktree = join(place.root, "worktree")
  git(place.cwd, "worktree", "add", "--detach", worktree)
  git(worktree, "sparse-checkout", "set", "app")
  writeFiles(worktree, { "outside/new.txt": "new" })
  mkdirSync(join(worktree, "empty"))
  const { root, cwd } = await place.there(Travel.restore(await place.send({ cwd: join(worktree, "empty") })))
  expect([statusOf(root), existsSync(cwd)]).toEqual(["## HEAD (no branch)\n?? outside/\n", true])
})

it("removes a restored checkout only if all of its work has been sent", async () => {
  const place = setUp()
  git(place.cwd, "-c", "protocol.file.allow=always", "submodule", "add", "-b", "main", place.remote, "module")
  git(place.cwd, "commit", "-m", "Add a module")
  place.write({ "a.txt": "two" })
  const sent = await place.send()
  const works = [
    (root) => writeFiles(root, { "module/unseen by git.txt": "" }),
    (root) => writeFiles(root, { "new.txt": "" }),
    (root) => git(root, "init", "inner"),
    (root) => git(root, "stash", "store", git(root, "stash", "create").trim()),
    (root) => git(root, "branch", "side", git(root, "commit-tree", "-m", "Side", "HEAD^{tree}").trim()),
  ]
  for (const work of works) {
    const { root } = await place.there(Travel.restore(sent))
    work(root)
    expect([await place.there(Travel.discard(root, sent)), existsSync(root)]).toEqual([false, true])
  }
  expect(await place.here(Travel.discard(place.cwd, sent))).toBe(false)
  const { root } = await place.there(Travel.restore(sent))
  expect([await place.there(Travel.discard(root, sent)), existsSync(root)]).toEqual([true, false])
})

it("starts none of the repository's programs, and says what does not travel", async () => {
  const place = setUp({
    ".gitattributes": "*.key filter=crypt\n*.psd filter=lfs\n",
    "a.key": "sealed",
    "a.psd": "pointer",
  })
  const { cwd } = place
  git(cwd, "-c", "protocol.file.allow=always", "submodule", "add", "-b", "main", place.remote, "module")
  git(cwd, "commit", "-m", "Add a module")
  git(place.path("module"), "commit", "--allow-empty", "-m", "Only here")
  git(cwd, "init", "inner")
  const plant = `touch '${place.root}/ran'`
  for (const key of ["filter.crypt.clean", "core.sshCommand", "credential.helper"]) git(cwd, "config", key, plant)
  place.write({
    "a.key": "in the clear",
    "new.key": "in the clear",
    "a.txt": "two",
    ".git/hooks/pre-push": `#!/bin/sh\n${plant}`,
  })
  chmodSync(place.path(".git/hooks/pre-push"), 0o755)

  const sent = await place.send()
  expect(sent.leftBehind.toSorted()).toEqual(["a.key", "inner/", "module", "new.key"])
  expect((await place.here(Travel.notices(cwd, sent))).join(" ")).toMatch(/Submodules.*LFS.*"new.key" stays here/)
  const { root } = await place.there(Travel.restore(sent))
  expect(statusOf(root)).toMatch(/^## .*\n M a.txt\n$/)
  writeFiles(root, { "late.txt": "late" })
  const last = await place.there(Travel.send({ cwd: root, session: "s", epoch: 1, previous: sent }))
  await place.here(Travel.bringHome(last, { cwd, branch: "result" }))
  expect([git(cwd, "show", "result:late.txt"), existsSync(join(place.root, "ran"))]).toEqual(["late", false])
})

it("uses the user's credential helper, and never asks for a password", async () => {
  const place = setUp()
  const { url, requests } = await serve(() => ({ status: 401, headers: { "www-authenticate": "Basic" } }))
  git(place.cwd, "remote", "set-url", "origin", `${url}/a.git`)
  writeFiles(place.home, {
    ask: `#!/bin/sh\ntouch '${place.root}/asked'`,
    ".gitconfig": `[core]\naskPass = ${place.home}/ask\n`,
  })
  chmodSync(join(place.home, "ask"), 0o755)
  expect(await place.send()).toMatchObject({ reason: "unreachable", message: expect.stringContaining(url) })
  expect(existsSync(join(place.root, "asked"))).toBe(false)

  writeFiles(place.home, {
    ".gitconfig": "[credential]\nhelper = store\n",
    ".git-credentials": `${url.replace("//", "//me:hush@")}\n`,
  })
  expect((await place.send()).message).not.toContain("hush")
  expect(requests.at(-1).headers.authorization).toBe(`Basic ${btoa("me:hush")}`)
})

it("says what is in the way", async () => {
  const place = setUp()
  const reasonOf = async (more) => (await place.send(more)).reason
  expect(await reasonOf({ cwd: place.home })).toBe("no-repository")
  expect(await reasonOf({ remote: "other" })).toBe("no-remote")
  for (const user of ["me:hush", "hush_0123456789abcdefghij"]) {
    git(place.cwd, "config", "remote.other.url", `https://${user}@example.invalid/a.git`)
    expect(await place.send({ remote: "other" })).toMatchObject({
      reason: "password",
      message: expect.not.stringContaining("hush"),
    })
  }
  const sent = await place.send()
  rmSync(place.remote, { recursive: true })
  expect(await reasonOf({})).toBe("unreachable")
  expect((await place.there(Travel.restore(sent))).reason).toBe("unreachable")
  expect(existsSync(join(place.far.home, ".peri/travel/v1/trees"))).toBe(false)
  git(place.cwd, "checkout", "--orphan", "fresh")
  expect(await reasonOf({})).toBe("no-commit")
})
