/** `peri --help`. Only this needs `@effect/cli` to know of `peri`'s own flags, so no other start loads the library. */
import * as Args from "@effect/cli/Args"
import * as Command from "@effect/cli/Command"
import { optionsOf } from "./flag-options.ts"
import { rootFlags } from "./flags.ts"
import { described, subcommand } from "./subcommand.ts"

const command = Command.make("peri", { flags: optionsOf(rootFlags), prompt: Args.text() })

export const printHelp = subcommand(described("Peri, a coding agent.", command))(["peri", "--help"])
