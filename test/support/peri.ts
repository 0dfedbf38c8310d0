/** Runs the built binary as a user would: in a scratch project, with a scratch home, against the scripted model. */
import { spawn } from "node:child_process"
import { fileURLToPath } from "node:url"
import { expect, onTestFinished } from "vitest"
import { startModel } from "./model/index.mjs"
import { scratch } from "./scratch.ts"

export const BIN = fileURLToPath(new URL("../../dist/peri.cjs", import.meta.url))

/** Starts `peri`. `done` resolves to `{ code, signal, stdout, stderr, json, lines }` once it has exited. */
export const start = (args, { cwd, env, stdin = undefined, keepStdin = false }) => {
  const piped = stdin !== undefined || keepStdin
  const child = spawn(process.execPath, [BIN, ...args], {
    cwd,
    env,
    stdio: [piped ? "pipe" : "ignore", "pipe", "pipe"],
  })
  onTestFinished(() => void child.kill("SIGKILL"))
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
