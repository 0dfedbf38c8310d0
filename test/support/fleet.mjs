// A fleet on this machine: real Postgres, a git remote, a user's checkout, and runner processes with homes of their own.
import { execFileSync, spawn } from "node:child_process"
import { randomBytes } from "node:crypto"
import { once } from "node:events"
import { mkdirSync, mkdtempSync, realpathSync, writeFileSync } from "node:fs"
import { rm } from "node:fs/promises"
import { tmpdir } from "node:os"
import { dirname, join } from "node:path"
import { setTimeout as pause } from "node:timers/promises"
import { fileURLToPath } from "node:url"
import { startModel } from "./model/index.mjs"

export const BIN = process.env.PERI_UNDER_TEST ?? fileURLToPath(new URL("../../dist/peri.cjs", import.meta.url))
const PATH = `${dirname(process.execPath)}:/usr/local/bin:/usr/bin:/bin`

export { pause }

export const until = async (condition, what = String(condition), seconds = 45) => {
  for (const deadline = Date.now() + seconds * 1000; Date.now() < deadline; await pause(50)) {
    const value = await condition()
    if (value) return value
  }
  throw new Error(`Gave up waiting for ${what}`)
}

export const git = (cwd, ...args) =>
  execFileSync("git", ["-c", "user.name=Test", "-c", "user.email=test@example.invalid", ...args], {
    cwd,
    env: { PATH, HOME: cwd },
    encoding: "utf8",
    stdio: "pipe",
  }).trimEnd()

const writeFiles = (folder, files) => {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true })
    writeFileSync(join(folder, name), typeof text === "string" ? text : JSON.stringify(text))
  }
}

/** `script` is the model's. `files` are committed and pushed. Call `close` when done. */
export const startFleet = async (url, script, { files = { "README.md": "A project.\n" }, keep = true } = {}) => {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "peri-fleet-")))
  const model = await startModel(script, { keep })
  const key = randomBytes(32).toString("hex")
  const children = new Set()

  const cwd = join(root, "my project")
  const remote = join(root, "remote.git")
  writeFiles(cwd, files)
  git(root, "init", "-q", "--bare", remote)
  git(cwd, "init", "-q", "-b", "main")
  git(cwd, "add", "-A")
  git(cwd, "commit", "-qm", "Begin")
  git(cwd, "remote", "add", "origin", remote)
  git(cwd, "push", "-q", "origin", "main")

  const machine = (name, settings = {}) => {
    const home = join(root, name)
    writeFiles(home, { ".peri/settings.json": { store: url, ...settings } })
    return { HOME: home, PATH, LANG: "C.UTF-8", PERI_FLEET_KEY: key }
  }
  /** The user has no model key: sessions run with their runner's. */
  const env = machine("laptop")

  const start = (args, { cwd: folder = cwd, env: more = {}, prefix = [] } = {}) => {
    const [program, ...rest] = [...prefix, process.execPath, BIN, ...args]
    const child = spawn(program, rest, { cwd: folder, env: { ...env, ...more }, stdio: ["ignore", "pipe", "pipe"] })
    children.add(child)
    const output = { stdout: "", stderr: "" }
    for (const name of ["stdout", "stderr"])
      child[name].setEncoding("utf8").on("data", (text) => (output[name] += text))
    const done = once(child, "close").then(([code]) => {
      children.delete(child)
      return { code, ...output }
    })
    return { child, output, done }
  }
  const peri = (args, options) => start(args, options).done
  const succeed = async (args, options) => {
    const { code, stdout, stderr } = await peri(args, options)
    if (code !== 0) throw new Error(`peri ${args.join(" ")} exited with ${code}: ${stderr}`)
    return stdout.trim()
  }

  /** Starting it again under the same name uses the same home. */
  const runner = async (name, { host = "127.0.0.1", port = 0, args = [], settings, prefix, env: more } = {}) => {
    const own = { ...machine(`runner-${name}`, settings), ...model.env(), RUNNER: name, ...more }
    const { child, output, done } = start(["runner", "--name", name, "--listen", `${host}:${port}`, ...args], {
      cwd: root,
      env: own,
      prefix,
    })
    const [, bound] = await until(() => {
      if (child.exitCode !== null) throw new Error(`The runner ${name} ended: ${output.stderr}`)
      return /listens at \S+:(\d+),/.exec(output.stderr)
    }, `the runner ${name}`)
    return {
      home: own.HOME,
      port: Number(bound),
      pid: child.pid,
      done,
      log: () => output.stderr,
      signal: (name) => child.kill(name),
      kill: () => (child.kill("SIGKILL"), done),
    }
  }

  const agents = async () => JSON.parse(await succeed(["agents", "--json"]))
  const entry = async (id) => (await agents()).find((entry) => entry.id === id)
  return {
    root,
    cwd,
    remote,
    key,
    env,
    model,
    start,
    peri,
    succeed,
    runner,
    agents,
    entry,
    write: (more) => writeFiles(cwd, more),
    background: (on, ...args) => succeed(["--bg", "--on", on, "--dangerously-skip-permissions", ...args]),
    reaches: (id, state) => until(async () => (await entry(id))?.state === state, `the state ${state}`),
    refs: () => git(remote, "for-each-ref", "--format=%(refname)", "refs/peri/").split("\n").filter(Boolean),
    close: async () => {
      await Promise.all([...children].map((child) => (child.kill("SIGKILL"), once(child, "close"))))
      await model.close()
      await rm(root, { recursive: true, force: true, maxRetries: 10 })
    },
  }
}
