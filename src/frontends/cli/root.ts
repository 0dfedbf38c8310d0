/** `peri [flags] [prompt]`. */

import { Effect, Either, Predicate } from "effect"
import type { Options } from "../../core/protocol/options.ts"
import type { Failure } from "../../core/protocol/sessions.ts"
import { parseJson } from "../../layers/system/disk.ts"
import type { Environment } from "../../layers/system/environment.ts"
import { VERSION } from "../../layers/system/environment.ts"
import { print } from "../print/print.ts"
import { printLine, usageError } from "../stdio.ts"
import { hostLayer } from "./backend.ts"
import { readAll } from "./flag.ts"
import { type RootFlags, rootFlags } from "./flags.ts"
import { LaunchFolder } from "./launch.ts"
import { hostFlags, noteIgnored, programConflict, programOptions } from "./program-flags.ts"
import type { CommandServices } from "./run.ts"
import { hostOptions, sessionOptions } from "./session-flags.ts"
import * as Spellings from "./spellings.ts"
import { subcommands } from "./subcommands.ts"
import type { Placement } from "./worktree-flag.ts"

const backgroundConflict = (flags: RootFlags): string | undefined => {
  if (flags.print) return "Give -p or --bg, not both."
  if (flags.resume === "") return "With --bg, --resume needs the id of a thread."
  if (flags.on !== undefined && flags.worktree !== undefined)
    return "A session on a runner has a checkout of its own, so --on cannot go with --worktree."
  if (flags.noPersistence)
    return "A detached session comes back from the store, so --bg cannot go with --no-session-persistence."
  if (flags.inline || flags.verbose || flags.outputFormat || flags.inputFormat)
    return "--inline, --verbose, --output-format and --input-format do nothing with --bg."
  return undefined
}

const streamsBothWays = ({ inputFormat, outputFormat }: RootFlags) =>
  inputFormat === "stream-json" && outputFormat === "stream-json"

/** The Agent SDKs leave out `-p`. */
const withImpliedPrint = (flags: RootFlags): RootFlags =>
  streamsBothWays(flags) && !flags.background && !process.stdout.isTTY ? { ...flags, print: true } : flags

/** A flag that would do nothing, given the others, is refused. */
const conflict = (flags: RootFlags, prompt: string): string | undefined => {
  const resuming = flags.continue || flags.resume !== undefined
  const shapesPrinting = Boolean(flags.outputFormat ?? flags.inputFormat ?? flags.jsonSchema ?? flags.verbose)
  const hasTerminal = () => process.stdin.isTTY && process.stdout.isTTY
  const ofPrograms = programConflict(flags, {
    prints: flags.print,
    resumes: flags.continue || Boolean(flags.resume),
    streamsOut: flags.outputFormat === "stream-json",
    canHaveHost: streamsBothWays(flags) && prompt.trim() === "",
  })
  if (ofPrograms) return ofPrograms
  if (flags.continue && flags.resume !== undefined) return "Give --continue or --resume, not both."
  if (flags.init && flags.maintenance) return "Give --init or --maintenance, not both."
  if (flags.forkSession && !resuming) return "--fork-session needs --continue or --resume."
  if (flags.sessionId !== undefined && resuming && !flags.forkSession)
    return "--session-id names a new thread. To go on with one, use --resume."
  if (flags.includePartialMessages && flags.outputFormat !== "stream-json")
    return "--include-partial-messages needs --output-format stream-json."
  if (flags.on !== undefined && !flags.background) return "--on needs --bg."
  if (flags.background) return backgroundConflict(flags)
  if (flags.print && flags.resume === "") return "With -p, --resume needs the id of a thread."
  if (flags.print && flags.inline) return "--inline is for the terminal UI, and does nothing with -p."
  if (!flags.print && shapesPrinting) return "--output-format, --input-format, --json-schema and --verbose need -p."
  if (!flags.print && !hasTerminal())
    return 'There is no terminal to draw on. In a script or a pipe, use peri -p "task".'
  return undefined
}

const outputSchema = (json: string) =>
  parseJson("--json-schema", json).pipe(
    Effect.mapError(({ message }) => usageError(message)),
    Effect.filterOrFail(Predicate.isRecord, () => usageError("--json-schema must be a JSON object.")),
  )

const threadToResume = (flags: RootFlags): Options["resume"] => {
  if (flags.continue) return "latest"
  return flags.resume ? { id: flags.resume } : undefined
}

const setupOf = ({ init, maintenance }: RootFlags): Options["setup"] => {
  if (init) return "init"
  return maintenance ? "maintenance" : undefined
}

const inWorktree = (options: Options, name: string | undefined): Effect.Effect<Placement, Failure, Environment> =>
  name === undefined
    ? Effect.succeed({ options, worktree: undefined, abandon: Effect.void })
    : Effect.flatMap(
        Effect.promise(() => import("./worktree-flag.ts")),
        ({ enterWorktree }) => enterWorktree(options, name),
      )

const runAgent = (flags: RootFlags, prompt: string) =>
  Effect.gen(function* () {
    const problem = conflict(flags, prompt)
    if (problem) return yield* usageError(problem)
    yield* noteIgnored(flags)
    const given = {
      ...(yield* sessionOptions(flags, yield* LaunchFolder)),
      ...programOptions(flags),
      resume: threadToResume(flags),
      fork: flags.forkSession,
      sessionId: flags.sessionId,
      name: flags.name,
      setup: setupOf(flags),
      outputSchema: flags.jsonSchema === undefined ? undefined : yield* outputSchema(flags.jsonSchema),
    }
    const { store, persist } = yield* hostOptions(flags, given.cwd)
    const { options, worktree, abandon } = yield* inWorktree(given, flags.worktree)
    if (flags.background) {
      const { startInBackground } = yield* Effect.promise(() => import("../detached/background.ts"))
      return yield* Effect.tapError(startInBackground({ options, store, worktree, prompt }, flags.on), () => abandon)
    }
    const host = hostLayer({ store, persist })
    if (!flags.print) {
      const { runTui } = yield* Effect.promise(() => import("../tui/app.ts"))
      const launch = {
        prompt,
        inline: flags.inline,
        store,
        worktree,
        persists: !flags.noPersistence,
        picksThread: flags.resume === "",
      }
      return yield* Effect.provide(runTui(options, launch), host)
    }
    const printing = {
      prompt,
      output: flags.outputFormat ?? "text",
      partialMessages: flags.includePartialMessages,
      verbose: flags.verbose,
    }
    if (flags.inputFormat !== "stream-json")
      return yield* Effect.provide(print(options, { ...printing, input: "text" }), host)
    const { runLines } = yield* Effect.promise(() => import("../stream-json/run.ts"))
    yield* Effect.provide(runLines(options, printing, hostFlags(flags, options, printing.partialMessages)), host)
  })

const namesSubcommand = ([first = "", second]: ReadonlyArray<string>): boolean => {
  const subcommand = subcommands.get(first)
  if (!subcommand) return false
  return second === undefined || subcommand.verbs?.includes(second) === true
}

export const root = (argv: ReadonlyArray<string>): Effect.Effect<void, Failure, CommandServices> =>
  Effect.gen(function* () {
    const sorted = Spellings.sort(argv, Object.values(rootFlags))
    if (Either.isLeft(sorted)) return yield* usageError(`${sorted.left} See peri --help.`)
    const { values, words } = sorted.right
    if (values.has(rootFlags.help)) return yield* (yield* Effect.promise(() => import("./root-help.ts"))).printHelp
    if (values.has(rootFlags.version)) return yield* printLine(VERSION)
    if (!values.has(rootFlags.print) && !argv.includes("--") && namesSubcommand(words))
      return yield* usageError(`Flags go after the command: peri ${words.join(" ")} [flags].`)
    const flags = yield* Either.mapLeft(readAll(rootFlags, values), usageError)
    yield* runAgent(withImpliedPrint(flags), words.join(" "))
  })
