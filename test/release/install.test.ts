/** What users install, outside the checkout. These need the package registry and NODE24, the path of a Node 24. */

import { execFile, execFileSync, spawn, spawnSync } from "node:child_process"
import { once } from "node:events"
import {
  appendFileSync,
  cpSync,
  existsSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs"
import { tmpdir } from "node:os"
import { dirname, join } from "node:path"
import { createInterface } from "node:readline"
import { fileURLToPath, pathToFileURL } from "node:url"
import { promisify, stripVTControlCharacters } from "node:util"
import { afterAll, beforeAll, expect, it, onTestFinished } from "vitest"
import { withChromium } from "../support/browser.ts"
import { detachedProject } from "../support/detached.ts"
import { call, end, git, project, until } from "../support/peri.ts"

const root = fileURLToPath(new URL("../..", import.meta.url))
const folder = mkdtempSync(join(tmpdir(), "peri-install-"))
const NODES = { 20: process.execPath, 24: process.env.NODE24 }
const npm = async (cwd, ...args) =>
  (await promisify(execFile)("npm", [...args, "--no-audit", "--no-fund"], { cwd })).stdout
const installed = (name) => join(folder, name, "bin/peri")
const { newTab } = withChromium()
let tarball

beforeAll(async () => {
  // What is in the working tree, as a repository of its own.
  const copy = join(folder, "source")
  for (const name of git(root, "ls-files", "-co", "--exclude-standard").trim().split("\n"))
    if (existsSync(join(root, name))) cpSync(join(root, name), join(copy, name))
  for (const line of ["init", "add .", "commit -m all"]) git(copy, ...line.split(" "))
  tarball = join(folder, (await npm(root, "pack", "--pack-destination", folder)).trim().split("\n").at(-1))
  await npm(folder, "install", "-g", "--prefix", join(folder, "packed"), "--ignore-scripts", tarball)
  await npm(
    folder,
    "install",
    "-g",
    "--prefix",
    join(folder, "git"),
    "--install-links",
    `git+${pathToFileURL(copy).href}`,
  )
})
afterAll(() => rmSync(folder, { recursive: true, force: true }))

/** Searches, edits, runs a command and a workflow, and resumes: all that needs a native or unbundled part. */
const mainJob = async (program, node, more = []) => {
  const edit = call("Edit", { file_path: "a.txt", old_string: "wrong", new_string: "right" })
  const place = await project(
    [
      call("Grep", { pattern: "wrong" }),
      edit,
      call("Bash", { command: "cat a.txt" }),
      { text: "Fixed." },
      { text: "Yes." },
      { text: "In the background." },
      { text: "Still here." },
    ],
    { files: { "a.txt": "wrong", "w.js": "return 6 * 7" } },
  )
  mkdirSync(join(place.root, "bin"))
  for (const name of ["bash", "cat", "git", "bwrap", "socat", "sh", "env", "true", "which"])
    symlinkSync(
      execFileSync("bash", ["-c", `type -P ${name}`], { encoding: "utf8" }).trim(),
      join(place.root, "bin", name),
    )
  if (node) symlinkSync(node, join(place.root, "bin/node"))
  const peri = (...args) => {
    const running = promisify(execFile)(program, args, {
      cwd: place.cwd,
      env: { ...place.env, PATH: join(place.root, "bin") },
    })
    running.child.stdin.end()
    return running
  }
  expect(await peri("-p", "Fix it.", "--allowedTools", "Edit,Bash", ...more)).toEqual({
    stdout: "Fixed.\n",
    stderr: "",
  })
  await peri("-c", "-p", "Sure?")
  expect([place.model.requests[4].text, (await peri("workflow", "run", "w.js")).stdout]).toEqual([
    expect.stringMatching(/a\.txt[^]*\nright\nFixed/),
    "42\n",
  ])
  return { ...place, peri }
}

/** The page comes with the program, and starts a session of it. */
const usePage = async (program, node) => {
  const { cwd, env, root } = await detachedProject([{ text: "From the page." }])
  mkdirSync(join(root, "bin"))
  if (node) symlinkSync(node, join(root, "bin/node"))
  const web = spawn(program, ["web", "--no-open"], { cwd, env: { ...env, PATH: join(root, "bin") } })
  onTestFinished(() => end(web))
  const [link] = await once(createInterface(web.stdout), "line")
  const tab = await newTab(new URL(link).origin)
  await tab.page.goto(link)
  await tab.page.getByRole("textbox", { name: "Task" }).fill("Hello")
  await tab.click("Start session")
  await tab.sees("From the page.")
}

it("serves the web page from the packed install", () => usePage(installed("packed"), NODES[20]))

/** Both start the program again from where it is installed, and the page is a file beside it. */
const detachedAndWeb = async ({ peri }) => {
  const id = (await peri("--bg", "Work.")).stdout.trim()
  onTestFinished(() => peri("stop", id))
  await until(async () => (await peri("logs", id)).stdout.includes("In the background."))
  expect((await peri("send", id, "There?", "--wait")).stdout).toBe("Still here.\n")

  const web = peri("web", "--no-open")
  web.catch(() => {})
  onTestFinished(() => end(web.child))
  const [line] = await once(web.child.stdout, "data")
  const link = new URL(line)
  const body = JSON.stringify({ secret: link.hash.replace("#secret=", "") })
  const signIn = { method: "POST", body, headers: { "content-type": "application/json", origin: link.origin } }
  const answers = [fetch(link), fetch(new URL("/page.js", link)), fetch(new URL("/api/sign-in", link), signIn)]
  expect((await Promise.all(answers)).map(({ status }) => status)).toEqual([200, 200, 200])
}

it("is under 80 MB installed", () => {
  const packed = join(folder, "packed")
  const sizes = readdirSync(packed, { recursive: true }).map((name) => lstatSync(join(packed, name)).size)
  expect(sizes.reduce((total, size) => total + size)).toBeLessThan(80_000_000)
})

it.each([
  ["packed", 20],
  ["packed", 24],
  ["git", 20],
  ["git", 24],
])("runs from the %s install on Node %i", async (name, version) =>
  detachedAndWeb(await mainJob(installed(name), NODES[version] ?? expect.unreachable("Set NODE24."))),
)

it("runs with a damaged or stale cache, and where it cannot write one", async () => {
  const dist = dirname(realpathSync(installed("packed")))
  for (const name of readdirSync(join(dist, "cache"), { recursive: true }).filter((name) => name.endsWith(".bin")))
    writeFileSync(
      join(dist, "cache", name),
      readFileSync(join(dist, "cache", name)).map((byte, at) => (at < 100 || at > 900 ? byte : 7)),
    )
  await mainJob(installed("packed"), NODES[20])
  appendFileSync(join(dist, "chunks/main.cjs"), "\n")
  await mainJob(installed("packed"), NODES[20])
  // Unlike a mode, a file in the folder's place stops root too.
  rmSync(join(dist, "cache"), { recursive: true })
  writeFileSync(join(dist, "cache"), "")
  const { home } = await mainJob(installed("packed"), NODES[20])
  expect(readdirSync(join(home, ".peri/cache"))).toContainEqual(expect.stringMatching(/^v8-/))
})

it("runs as one executable, with no Node on PATH", async () => {
  await npm(root, "run", "build:binary")
  cpSync(join(root, "build/peri"), join(folder, "peri"))
  await detachedAndWeb(await mainJob(join(folder, "peri")))
  await usePage(join(folder, "peri"))
  await mainJob(join(folder, "peri"), undefined, [
    "--settings",
    '{"sandbox":{"enabled":true,"enableWeakerNestedSandbox":true}}',
  ])
})

it("has typed widgets, which need no effect and hold no session code", async () => {
  const { cwd, env } = await project([], { files: { "package.json": { type: "module" } } })
  await npm(cwd, "install", "--ignore-scripts", tarball, "@types/node@20.19.43")
  cpSync(join(root, "examples"), cwd, { recursive: true })
  const { stdout } = await promisify(execFile)(process.execPath, ["widgets.mjs"], { cwd, env })
  expect(stripVTControlCharacters(stdout)).toMatch(
    /Release[^]*1 \+ const limit = 25[^]*│ 12 passed[^]*Publishing[^]*chosen: \[ 1 \][^]*answers: { tag: 'latest', note: 'hi' }/,
  )
  expect(readFileSync(join(cwd, "node_modules/peri/dist/widgets/widgets.js"), "utf8")).not.toMatch(
    /effect\/Effect|peri\/Sessions/,
  )
  const flags = "--noEmit --strict --allowJs --checkJs --module nodenext --types node widgets.mjs"
  expect(spawnSync(join(root, "node_modules/.bin/tsc"), flags.split(" "), { cwd, encoding: "utf8" }).stdout).toBe("")
})

it("is a typed library, on the caller's own effect", async () => {
  const { cwd, env } = await project([{ text: "It is an example." }], { files: { "package.json": { type: "module" } } })
  await npm(cwd, "install", "--ignore-scripts", tarball, "effect@3.22.6", "@types/node@20.19.43")
  cpSync(join(root, "examples"), cwd, { recursive: true })
  const run = async (name) => (await promisify(execFile)(process.execPath, [name], { cwd, env })).stdout
  expect([await run("ask.mjs"), await run("middleware.mjs")]).toEqual(["It is an example.\n[completed]\n", "HELLO\n"])
  writeFileSync(join(cwd, "wrong.mjs"), 'import * as Peri from "peri"\nPeri.openSession({ cwd: 1 })')
  const flags =
    "--noEmit --strict --allowJs --checkJs --skipLibCheck --module nodenext --types node ask.mjs middleware.mjs wrong.mjs"
  expect(spawnSync(join(root, "node_modules/.bin/tsc"), flags.split(" "), { cwd, encoding: "utf8" }).stdout).toMatch(
    /^wrong\.mjs\(2,\d+\): error TS2322[^\n]*\n$/,
  )
  expect(readFileSync(join(cwd, "node_modules/peri/dist/THIRD-PARTY-NOTICES.txt"), "utf8")).toMatch(
    /^effect 3\.22.*\n\nMIT License/m,
  )
})
