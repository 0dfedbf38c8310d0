/** Runs an `@effect/cli` command as a subcommand of `peri`. */
import { stripVTControlCharacters } from "node:util"
import * as CliConfig from "@effect/cli/CliConfig"
import * as Command from "@effect/cli/Command"
import * as ValidationError from "@effect/cli/ValidationError"
import { Console, Effect } from "effect"
import type { Failure } from "../../core/tool.ts"
import { type Environment, VERSION } from "../../layers/environment.ts"
import { printLine, report, usageError } from "../stdio.ts"
import type { LaunchFolder } from "./launch.ts"
import { platform } from "./platform.ts"

export type SubcommandServices = Environment | LaunchFolder

/** The library colours its help even in a pipe, and leaves two blank lines where one will do. */
const tidy = (parts: ReadonlyArray<unknown>) =>
  stripVTControlCharacters(parts.join(" "))
    .replace(/\n\n(?= {2}\S)/g, "\n")
    .replace(/\n {2}This setting is optional\./g, "")
    .trim()

export const described = <Name extends string, R, E, A>(description: string, command: Command.Command<Name, R, E, A>) =>
  Command.withDescription(command, description)

/** `argv` starts with the command's own name. */
export const subcommand =
  <Name extends string, E extends Failure, A>(command: Command.Command<Name, SubcommandServices, E, A>) =>
  (argv: ReadonlyArray<string>): Effect.Effect<void, Failure, SubcommandServices> =>
    Console.consoleWith((console) =>
      Command.run(command, { name: "peri", version: VERSION, executable: "peri" })(["", ...argv]).pipe(
        Effect.mapError((error) => (ValidationError.isValidationError(error) ? usageError("") : error)),
        Console.withConsole({
          ...console,
          log: (...parts) => Effect.ignore(printLine(tidy(parts))),
          error: (...parts) => report(`peri: ${tidy(parts)}`),
        }),
        Effect.provide([platform, CliConfig.layer({ showBuiltIns: false, showTypes: false, isCaseSensitive: true })]),
      ),
    )
