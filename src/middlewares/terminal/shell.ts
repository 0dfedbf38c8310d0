/** An agent's shell. Each command is a fresh bash, which starts in the folder where the last one ended. */
import { join } from "node:path"
import { Effect, ExecutionStrategy, Option, Scope } from "effect"
import { Role } from "../../core/role.ts"
import type { Failure } from "../../core/tool.ts"
import { readText, stat } from "../../layers/disk.ts"
import { EditorTerminal } from "../../layers/editor.ts"
import { Processes, type Program, type Status, withLeftovers } from "../../layers/processes/processes.ts"
import { Sandbox } from "../../layers/sandbox/sandbox.ts"
import { Scratch } from "../../layers/scratch.ts"
import { Settings } from "../../layers/settings/settings.ts"
import { quote, ShellSetup } from "../../layers/shell-setup.ts"

/** Nobody is there to page through output, close an editor or type a password. */
const UNATTENDED = {
  PAGER: "cat",
  GIT_PAGER: "cat",
  GIT_EDITOR: "true",
  EDITOR: "false",
  VISUAL: "false",
  GIT_TERMINAL_PROMPT: "0",
  DEBIAN_FRONTEND: "noninteractive",
  TERM: "dumb",
}

export interface Job {
  readonly callId: string
  readonly command: string
  readonly confined: boolean
  readonly write: (output: string) => void
}

export const makeShell = Effect.gen(function* () {
  const role = yield* Role
  const { variables } = yield* Settings
  const processes = yield* Processes
  const scratch = yield* Scratch
  const setup = yield* ShellSetup
  const sandbox = yield* Sandbox
  const editor = Option.getOrUndefined(yield* Effect.serviceOption(EditorTerminal))
  const leftovers = yield* Scope.fork(yield* Effect.scope, ExecutionStrategy.parallel)
  let folder = role.cwd

  /** The folder for the next command: the project's, if the last one was deleted. */
  const cwd = () => (stat(folder)?.isDirectory() ? folder : role.cwd)

  const programFor = ({ command, confined }: Job, prelude: string): Effect.Effect<Program, Failure, Scope.Scope> => {
    const sourced = Array.from(setup.prelude, (line) => `${line}; `).join("")
    // One stream keeps the order of stdout and stderr. `eval` keeps a syntax error from taking the prelude along.
    const script = `exec 2>&1 </dev/null; ${prelude}${sourced}eval ${quote(command)}`
    const PATH = [variables.PATH ?? "/usr/bin:/bin", ...setup.path].join(":")
    const env = { ...variables, ...UNATTENDED, PATH, PWD: cwd() }
    const program: Program = { command: "bash", args: ["--norc", "-c", script], cwd: cwd(), env, pipes: ["stdout"] }
    return confined ? sandbox.confine(program, role.cwd) : Effect.succeed(program)
  }

  const start = (program: Program, { write }: Job) =>
    Effect.tap(processes.spawn(program), (child) => {
      for (const stream of [child.stdout, child.stderr]) stream?.setEncoding("utf8").on("data", write)
    })

  const launch = (job: Job, prelude: string) =>
    Effect.flatMap(programFor(job, prelude), (program) => start(program, job))

  return {
    cwd,
    /** Says whether the folder was lost since the last command. */
    wasLost: () => cwd() !== folder,
    foreground: (job: Job): Effect.Effect<Status, Failure> =>
      Effect.gen(function* () {
        folder = cwd()
        const record = join(yield* scratch.folder, `${role.agentId}.cwd`)
        const prelude = `trap ${quote(`{ set +x; pwd -P >|${quote(record)}; } 2>&-`)} EXIT; `
        const status = yield* editor
          ? Effect.scoped(
              Effect.flatMap(programFor(job, prelude), (program) => editor.run(job.callId, program, job.write)),
            )
          : Scope.extend(
              withLeftovers(launch(job, prelude), ({ finished }) => finished),
              leftovers,
            )
        folder = (yield* Effect.orElseSucceed(readText(record), () => ""))?.slice(0, -1) || folder
        return status
      }),
    background: (job: Job): Effect.Effect<Status, Failure, Scope.Scope> =>
      Effect.flatMap(launch(job, ""), ({ finished }) => finished),
  }
})
