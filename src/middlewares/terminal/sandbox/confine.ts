/**
 * Runs a program under @anthropic-ai/sandbox-runtime. Its library is a singleton that reads the process's own
 * working directory, so each command gets a process of it instead, in the command's process group.
 */
import { mkdtempSync, rmSync, writeFileSync } from "node:fs"
import { createRequire } from "node:module"
import { tmpdir } from "node:os"
import { dirname, join, relative, resolve } from "node:path"
import { Data, Effect, type Scope } from "effect"
import type { Failure } from "../../../core/protocol/sessions.ts"
import type { Situation } from "../../../layers/permissions/file-rules.ts"
import { Policy } from "../../../layers/permissions/policy.ts"
import type { RuleKind } from "../../../layers/permissions/rule.ts"
import { Settings, type Sourced } from "../../../layers/settings/settings.ts"
import * as Disk from "../../../layers/system/disk.ts"
import { Environment } from "../../../layers/system/environment.ts"
import { ripgrepPath } from "../../../layers/system/files/ripgrep.ts"
import { findProgram, SYSTEM_PATH } from "../../../layers/system/processes/find-program.ts"
import { git } from "../../../layers/system/processes/git.ts"
import { type Processes, type Program, run } from "../../../layers/system/processes/processes.ts"
import { Scratch } from "../../../layers/system/scratch.ts"
import { quote } from "../../../layers/system/shell-setup.ts"
import { afterClosingMasks } from "./masks.ts"
import { reachOf } from "./reach.ts"
import type { SandboxFields } from "./settings.ts"
import { type Guarded, holdingPlaces } from "./stand-ins.ts"

export class SandboxError extends Data.TaggedError("SandboxError")<{ readonly message: string }> {}

export type ConfinementServices = Policy | Scratch | Environment | Settings | Processes

const unavailable = (why: string) =>
  new SandboxError({ message: `The sandbox cannot start: ${why} Nothing was run unconfined.` })

const runtimePath = Effect.try({
  try: () => join(dirname(createRequire(import.meta.url).resolve("@anthropic-ai/sandbox-runtime")), "cli.js"),
  catch: () => unavailable("@anthropic-ai/sandbox-runtime is missing. Install Peri with npm."),
})

export const check = Effect.gen(function* () {
  const { variables: env } = yield* Settings
  yield* runtimePath
  if (process.platform !== "linux") return
  const absent = Object.entries({ bwrap: "bubblewrap", socat: "socat" }).filter(
    ([program]) => !findProgram(program, { cwd: "/", env }),
  )
  if (absent.length > 0) {
    const names = absent.map(([, name]) => name)
    return yield* unavailable(`install ${names.join(" and ")}, as with apt install ${names.join(" ")}.`)
  }
  if (!findProgram("flock", { cwd: "/", env: { PATH: SYSTEM_PATH } }))
    return yield* unavailable("install flock, as with apt install util-linux.")
  const trial = yield* run({
    command: "bwrap",
    args: ["--unshare-net", "--unshare-pid", "--ro-bind", "/", "/", "true"],
    cwd: "/",
    env,
    timeout: "10 seconds",
  })
  if (trial.code !== 0) return yield* unavailable(`${trial.stderr.trim()}. It needs unprivileged user namespaces.`)
})

const ruleHosts = ({ rules }: Situation, kind: RuleKind) =>
  rules[kind].flatMap(
    ({ tool, specifier }) => (tool === "WebFetch" && /^domain:(?!\*$)(.+)/.exec(specifier ?? "")?.[1]) || [],
  )

/** Variables that have git ignore the stand-ins, beside what the user's own excludes file names. */
const hideStandIns = ({ env }: Program, root: string, standIns: ReadonlyArray<Guarded>, file: string) =>
  Effect.gen(function* () {
    const top = Disk.repositoryRoot(Disk.realTarget(root))
    if (!top) return {}
    const own = yield* Effect.orElseSucceed(
      git(["config", "--type=path", "core.excludesFile"], { cwd: root, env }),
      () => join(env.XDG_CONFIG_HOME || join(env.HOME ?? "", ".config"), "git/ignore"),
    )
    const lines = standIns
      .filter(({ path }) => Disk.isWithin(top, path))
      .map(({ path }) => `/${relative(top, path).replace(/[*?[\\]/g, "\\$&")}`)
    yield* Disk.writeAtomically(file, [yield* Disk.readText(resolve(root, own.trim())), ...lines].join("\n"))
    const count = Number(env.GIT_CONFIG_COUNT ?? 0)
    return {
      GIT_CONFIG_COUNT: String(count + 1),
      [`GIT_CONFIG_KEY_${count}`]: "core.excludesFile",
      [`GIT_CONFIG_VALUE_${count}`]: file,
    }
  })

export const confine = (
  program: Program,
  root: string,
  configured: ReadonlyArray<Sourced<SandboxFields>>,
): Effect.Effect<Program, Failure, ConfinementServices | Scope.Scope> =>
  Effect.gen(function* () {
    const situation = yield* (yield* Policy).situation
    const { periHome } = yield* Environment
    const scratch = yield* (yield* Scratch).folder
    const hosts = (key: "allowedDomains" | "deniedDomains" | "allowUnixSockets") =>
      configured.flatMap(({ value }) => value.network?.[key] ?? [])
    const { filesystem, places, standIns, masked } = yield* reachOf(root, configured)
    const config = {
      filesystem,
      network: {
        allowedDomains: [...hosts("allowedDomains"), ...ruleHosts(situation, "allow")],
        deniedDomains: [...hosts("deniedDomains"), ...ruleHosts(situation, "deny")],
        allowUnixSockets: hosts("allowUnixSockets"),
        allowAllUnixSockets: configured.some(({ value }) => value.network?.allowAllUnixSockets),
        allowLocalBinding: configured.some(({ value }) => value.network?.allowLocalBinding),
      },
      enableWeakerNestedSandbox: configured.some(({ value }) => value.enableWeakerNestedSandbox),
      ripgrep: { command: yield* ripgrepPath },
    }

    // Not in the scratch folder, where a confined command could rewrite it.
    const folder = yield* Effect.acquireRelease(
      Disk.attempt(tmpdir(), () => mkdtempSync(join(tmpdir(), "peri-sandbox-"))),
      (folder) => Effect.sync(() => rmSync(folder, { recursive: true, force: true })),
    )
    const file = join(folder, "settings.json")
    yield* Disk.attempt(file, () => writeFileSync(file, JSON.stringify(config)))
    const inner = `cd ${quote(program.cwd)} || exit; export TMPDIR=${quote(scratch)}; ${yield* afterClosingMasks(program, masked)}`
    const args = [yield* runtimePath, "--settings", file, "-c", inner]
    const runtime: Program = {
      command: process.execPath,
      args,
      cwd: root,
      env: { ...program.env, TMPDIR: folder },
      pipes: ["stdout", "stderr"],
    }
    if (places.length === 0) return runtime
    const hiding = yield* hideStandIns(program, root, standIns, join(folder, "excludes"))
    return yield* holdingPlaces({ ...runtime, env: { ...runtime.env, ...hiding } }, places, periHome)
  })
