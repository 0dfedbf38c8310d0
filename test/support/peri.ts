/** Runs the built binary as a user would: in a scratch project, with a scratch home, against the scripted model. */
import { execFileSync, spawn, spawnSync } from "node:child_process"
import { once } from "node:events"
import { readFileSync } from "node:fs"
import { fileURLToPath } from "node:url"
import { expect, onTestFinished } from "vitest"
import { startModel } from "./model/index.mjs"
import { scratch } from "./scratch.ts"

export const BIN = process.env.PERI_UNDER_TEST ?? fileURLToPath(new URL("../../dist/peri.cjs", import.meta.url))

/** Signals a child process and waits until it has gone, so that it writes nothing more. */
export const end = async (child, signal = "SIGTERM") => {
  if (child.kill(signal)) await once(child, "exit")
}

/** Starts `peri`. `done` resolves to `{ code, signal, stdout, stderr, json, lines }` once it has exited. */
export const start = (args, { cwd, env, stdin = undefined, keepStdin = false }) => {
  const piped = stdin !== undefined || keepStdin
  const child = spawn(process.execPath, [BIN, ...args], {
    cwd,
    env,
    stdio: [piped ? "pipe" : "ignore", "pipe", "pipe"],
  })
  onTestFinished(() => end(child, "SIGKILL"))
  child.stdin?.on("error", () => {})
  if (stdin !== undefined) child.stdin.write(stdin)
  if (!keepStdin) child.stdin?.end()
  const output = { stdout: "", stderr: "" }
  for (const name of ["stdout", "stderr"]) child[name].setEncoding("utf8").on("data", (data) => (output[name] += data))
  const done = new Promise((resolve) =>
    child.on("close", (code, signal) =>
      resolve(
        Object.defineProperties(
          { code, signal, ...output },
          {
            json: { get: () => JSON.parse(output.stdout) },
            lines: {
              get: () =>
                output.stdout
                  .split("\n")
                  .filter(Boolean)
                  .map((line) => JSON.parse(line)),
            },
          },
        ),
      ),
    ),
  )
  return { child, output, done }
}

/**
 * A scratch project and a scripted model. The test fails if the model saw a request that a real one would refuse,
 * unless `allowFaults` is set.
 *
 *     const { peri, model, read } = await project([{ text: "Hi" }], { files: { "a.txt": "one" } })
 *     const { stdout } = await peri(["-p", "Hello"])
 */
export const project = async (
  script = [],
  { files = {}, home = {}, env = {}, wire = "anthropic", allowFaults = false } = {},
) => {
  const place = scratch(files, home)
  const model = await startModel(script)
  onTestFinished(async () => {
    await model.close()
    if (!allowFaults) expect(model.faults).toEqual([])
  })
  const variables = { ...place.env, ...model.env(wire), ...env }
  const launch = (args, options = {}) =>
    start(args, { cwd: place.cwd, ...options, env: { ...variables, ...options.env } })
  return { ...place, env: variables, model, start: launch, peri: (args, options = {}) => launch(args, options).done }
}

/** Polls until the condition gives something truthy, and returns that. */
export const until = async (condition, what = String(condition)) => {
  for (const deadline = Date.now() + 30_000; Date.now() < deadline; ) {
    const value = await condition()
    if (value) return value
    await new Promise((resolve) => setTimeout(resolve, 20))
  }
  throw new Error(`Gave up waiting for ${what}`)
}

/** A scripted reply that calls one tool. */
export const call = (name, input = {}) => ({ calls: [{ name, input }] })

/**
 * Has the model make these calls, one in each reply, and gives their results with the run's output. A step is
 * `[name, input]`, or a function of the results so far that gives one.
 */
export const play = async (place, steps, args = ["--dangerously-skip-permissions"], options = {}) => {
  const results = []
  let made = 0
  const model = await startModel(async (request) => {
    results.push(...request.results)
    const step = steps[made++]
    return step ? call(...(typeof step === "function" ? await step(results) : step)) : { text: "Done." }
  })
  onTestFinished(model.close)
  const run = await start(["-p", options.prompt ?? "Go.", ...args], {
    cwd: place.cwd,
    env: { ...place.env, ...model.env(), ...options.env },
  }).done
  expect(model.faults).toEqual([])
  return Object.assign(run, {
    results,
    texts: results.map(({ text }) => text),
    failed: results.map(({ isError }) => isError),
    requests: model.requests,
  })
}

/** Empty if there is no such process. A bare Linux has no `ps`, and other systems have no `/proc`. */
const stateOf = (pid) => {
  if (process.platform !== "linux") return String(spawnSync("ps", ["-o", "stat=", "-p", pid]).stdout).trim()
  try {
    return readFileSync(`/proc/${pid}/stat`, "utf8").replace(/^.*\) /s, "")
  } catch {
    return ""
  }
}

/** A zombie is dead: a container may have no init to collect it. */
export const isRunning = (pid) => /^[^ZX]/.test(stateOf(String(Number(pid))))

export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms))

/** Whether a test that needs this program must be skipped. Never in CI, where its absence is a failure. */
export const lacks = (program) => !process.env.CI && spawnSync("sh", ["-c", `command -v ${program}`]).status !== 0

export const git = (cwd, ...args) =>
  execFileSync("git", ["-c", "user.name=Test", "-c", "user.email=test@example.invalid", ...args], {
    cwd,
    env: { PATH: process.env.PATH, HOME: cwd },
    encoding: "utf8",
    stdio: "pipe",
  })
