/** An agent's shell. Each command is a fresh bash, which starts in the folder where the last one ended. */
import { existsSync, rmSync } from "node:fs"
import { join } from "node:path"
import { Effect, ExecutionStrategy, Option, Scope } from "effect"
import { Role } from "../../core/agent/role.ts"
import type { Failure } from "../../core/protocol/sessions.ts"
import { attempt, readText } from "../../layers/system/disk.ts"
import { EditorTerminal } from "../../layers/system/editor.ts"
import { Environment } from "../../layers/system/environment.ts"
import {
  type Child,
  Processes,
  type Program,
  type Status,
  withLeftovers,
} from "../../layers/system/processes/processes.ts"
import { Scratch } from "../../layers/system/scratch.ts"
import { quote, ShellSetup } from "../../layers/system/shell-setup.ts"
import { programMaker, type Script } from "./program.ts"
import { Sandbox } from "./sandbox/sandbox.ts"
import type { ShellOptions } from "./settings.ts"
import { makeSpare } from "./spare.ts"
import { UserShell } from "./user-shell/user-shell.ts"

export interface Job {
  readonly callId: string
  readonly command: string
  readonly confined: boolean
  readonly write: (output: string) => void
}

export interface Ending extends Status {
  /** The folder that it ended in, if that is not the one that it started in. */
  readonly movedTo: string | undefined
  /** If it failed: the last simple command that failed, unless others in its pipeline failed too. */
  readonly lastFailed: string | undefined
}

export interface Shell {
  /** The folder for the next command: the project's, if the last one was deleted. */
  readonly cwd: () => string
  /** Says whether the folder was lost since the last command. */
  readonly wasLost: () => boolean
  readonly foreground: (job: Job) => Effect.Effect<Ending, Failure>
  /** The command in the foreground is there no longer, so the folder that it ends in is not the next one's. */
  readonly letGo: () => void
  readonly background: (job: Job, cwd: string) => Effect.Effect<Child, Failure, Scope.Scope>
}

/** A command that is cut short, as when Peri dies, lacks its closing NUL and is not run. The dot says that it came. */
const AWAIT_COMMAND = "IFS= builtin read -rd '' PERI_COMMAND || exit; builtin printf .; SECONDS=0; "
/** Bash reads a pipe one byte at a time, so a long command is quicker as an argument. */
const MAX_HANDED_CHARACTERS = 2000

const NOTE_FAILURE = 'case $BASH_COMMAND in eval*) ;; *) PERI_FAILED="${PIPESTATUS[*]};$BASH_COMMAND";; esac 2>&-'
const FAILED_ALONE = /^(?:0 )*\d*;/

/** Traps that write down how a command ended. One that succeeds and stays where it is writes nothing. */
const trapsFor = (folder: string, record: string) => {
  const noteFailure = `[[ $? == 0 || -z \${PERI_FAILED-} ]] || printf %s "$PERI_FAILED" >|${quote(`${record}.failed`)}`
  const noteMove = `[[ . -ef ${quote(folder)} ]] || pwd -P >|${quote(`${record}.cwd`)}`
  return `trap ${quote(NOTE_FAILURE)} ERR; trap ${quote(`{ ${noteFailure}; set +x; ${noteMove}; } 2>&-`)} EXIT; `
}

const takeRecord = (file: string) =>
  readText(file).pipe(
    Effect.tap((text) => (text === undefined ? Effect.void : attempt(file, () => rmSync(file)))),
    Effect.orElseSucceed(() => undefined),
  )

const listen = (child: Child, write: Job["write"]) => {
  for (const stream of [child.stdout, child.stderr]) stream?.setEncoding("utf8").on("data", write)
}

export const makeShell = (
  options: ShellOptions,
): Effect.Effect<
  Shell,
  never,
  Environment | Processes | Role | Sandbox | Scope.Scope | Scratch | ShellSetup | UserShell
> =>
  Effect.gen(function* () {
    const role = yield* Role
    const { agentId } = role
    const { variables: inherited } = yield* Environment
    const processes = yield* Processes
    const scratch = yield* Scratch
    const setup = yield* ShellSetup
    const sandbox = yield* Sandbox
    const { captured } = yield* UserShell
    const editor = Option.getOrUndefined(yield* Effect.serviceOption(EditorTerminal))
    const leftovers = yield* Scope.fork(yield* Effect.scope, ExecutionStrategy.parallel)
    const spare = yield* Scope.extend(makeSpare, leftovers)
    let root = role.cwd
    let folder = root
    let commandsLetGo = 0
    let makeProgram: ((script: Script) => Program) | undefined

    const cwd = () => {
      // The shell goes along when the agent moves.
      if (role.cwd !== root) [root, folder] = [role.cwd, role.cwd]
      return existsSync(`${folder}/`) ? folder : root
    }
    yield* setup.provideFolder(agentId, cwd)

    const programOf = (script: Script) =>
      Effect.map(captured, ({ env }) => {
        makeProgram ??= programMaker({ env, inherited, root, options, setup })
        return makeProgram(script)
      })

    /** The job with its command as bash is to get it. */
    const prepare = (job: Job) =>
      Effect.gen(function* () {
        const { env, definitions } = yield* captured
        const rewritten = yield* Effect.reduce(setup.current().rewrites, job.command, (text, rewrite) => rewrite(text))
        const command = definitions?.bringTo(rewritten) ?? rewritten
        // Bash runs `BASH_ENV` as it starts, and a prefix is meant to see the command: neither can be ahead of time.
        const isStartedForIt = job.confined || Boolean(env.BASH_ENV) || options.prefix !== undefined
        const canHandOver = !isStartedForIt && command.length <= MAX_HANDED_CHARACTERS
        return { ...job, command, canHandOver }
      })

    const programFor = ({ command, confined }: Job, script: Omit<Script, "command">) =>
      Effect.gen(function* () {
        const program = yield* programOf({ ...script, command: quote(command) })
        if (!confined) return program
        const { pipes = [], ...inSandbox } = yield* sandbox.confine(program, role.cwd)
        return { ...inSandbox, pipes: [...pipes, ...(program.pipes ?? [])] }
      })

    const launch = (job: Job, script: Omit<Script, "command">) =>
      programFor(job, script).pipe(
        Effect.flatMap(processes.spawn),
        Effect.tap((child) => listen(child, job.write)),
      )

    const toEnd = (start: Effect.Effect<Child, Failure, Scope.Scope>) =>
      Scope.extend(
        withLeftovers(start, ({ finished }) => finished),
        leftovers,
      )

    /** Starting bash takes longer than most commands do, so the next one is started while this one runs. */
    const handOver = (job: Job, script: Omit<Script, "command">) =>
      Effect.gen(function* () {
        const waiting = { ...script, prelude: AWAIT_COMMAND + script.prelude, command: '"$PERI_COMMAND"' }
        const program: Program = { ...(yield* programOf(waiting)), pipes: ["stdin", "stdout"] }
        let wasTaken = false
        const write = (output: string) => {
          job.write(wasTaken ? output : output.slice(1))
          wasTaken = true
        }
        const status = yield* toEnd(
          Effect.tap(spare.take(program), (child) => {
            listen(child, write)
            child.stdin?.end(`${job.command}\0`)
            return spare.prepare(program)
          }),
        )
        // Something may have killed the shell as it waited.
        return wasTaken ? status : yield* toEnd(launch(job, script))
      })

    const run = (given: Job, script: Omit<Script, "command">) =>
      Effect.flatMap(prepare(given), (job) => {
        if (!editor) return job.canHandOver ? handOver(job, script) : toEnd(launch(job, script))
        return Effect.scoped(
          Effect.flatMap(programFor(job, script), (program) => editor.run(job.callId, program, job.write)),
        )
      })

    return {
      cwd,
      wasLost: () => cwd() !== folder,
      foreground: (job) =>
        Effect.gen(function* () {
          folder = cwd()
          const era = commandsLetGo
          const record = join(yield* scratch.folder, `${agentId}-${era}`)
          const takeMove = Effect.map(takeRecord(`${record}.cwd`), (line) => line?.slice(0, -1) || undefined)
          // A command that is ended still runs its trap, and that record must not be taken for the next one's.
          const status = yield* Effect.onError(run(job, { cwd: folder, prelude: trapsFor(folder, record) }), () =>
            Effect.zipRight(takeMove, takeRecord(`${record}.failed`)),
          )
          const movedTo = yield* takeMove
          if (movedTo && options.keepsFolder && era === commandsLetGo) folder = movedTo
          const failure = status.code !== 0 ? yield* takeRecord(`${record}.failed`) : undefined
          const lastFailed = failure && FAILED_ALONE.test(failure) ? failure.replace(FAILED_ALONE, "") : undefined
          return { ...status, movedTo, lastFailed }
        }),
      letGo: () => {
        commandsLetGo++
      },
      background: (given, cwd) =>
        Effect.flatMap(prepare(given), (job) => launch(job, { cwd, prelude: "", readsInput: true })),
    }
  })
