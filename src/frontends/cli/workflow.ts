/** `peri workflow`. */

import { Args, Command, Options } from "@effect/cli"
import { Effect } from "effect"
import { runLine, workflowRuns } from "../../layers/stores/workflow-runs.ts"
import { printJson, printLine } from "../stdio.ts"
import { optionsOf } from "./flag-options.ts"
import { type SessionFlags, sessionFlags } from "./flags.ts"
import { LaunchFolder } from "./launch.ts"
import { runCommand } from "./one-command.ts"
import { hostOptions, sessionOptions } from "./session-flags.ts"
import { described, json, subcommand } from "./subcommand.ts"

const flags = optionsOf(sessionFlags)
const args = Options.text("args").pipe(Options.withDescription("The script's args, as JSON"), Options.withDefault(""))

const start = (given: SessionFlags, cwd: string, line: string) =>
  Effect.gen(function* () {
    yield* runCommand(yield* sessionOptions(given, cwd), yield* hostOptions(given, cwd), `/workflow ${line}`)
  })

const command = Command.make("workflow").pipe(
  Command.withSubcommands([
    described(
      "Run a script file, or a workflow of .claude/workflows",
      Command.make("run", { args, flags, target: Args.text({ name: "name or file" }) }, ({ args, flags, target }) =>
        Effect.flatMap(LaunchFolder, (cwd) => start(flags, cwd, `"${target}" ${args}`)),
      ),
    ),
    described(
      "List the latest runs",
      Command.make("list", { json }, ({ json }) =>
        Effect.flatMap(
          Effect.flatMap(workflowRuns, ({ list }) => list),
          (runs) =>
            json
              ? printJson(runs.map(({ id, name, cwd, status, startedAt }) => ({ id, name, cwd, status, startedAt })))
              : printLine(runs.map(runLine).join("\n") || "There are no runs."),
        ),
      ),
    ),
    described(
      "Go on with a run, without repeating its finished agents",
      Command.make("resume", { flags, id: Args.text({ name: "run" }) }, ({ flags, id }) =>
        Effect.flatMap(
          Effect.flatMap(workflowRuns, ({ read }) => read(id)),
          ({ cwd }) => start(flags, cwd, `resume ${id}`),
        ),
      ),
    ),
  ]),
)

export const run = subcommand(command)
