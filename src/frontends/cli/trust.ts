/** `peri trust`. */
import * as Command from "@effect/cli/Command"
import { Effect } from "effect"
import * as Trust from "../../layers/settings/trust.ts"
import { printLine } from "../stdio.ts"
import { LaunchFolder } from "./launch.ts"
import { subcommand } from "./subcommand.ts"

export const command = Command.make("trust", {}, () =>
  Effect.gen(function* () {
    const cwd = yield* LaunchFolder
    yield* Trust.grant(cwd)
    yield* printLine(`Trusted ${Trust.subjectOf(cwd)}.`)
  }),
).pipe(Command.withDescription("Let this folder's own configuration run code, widen permissions and set providers."))

export const run = subcommand(command)
