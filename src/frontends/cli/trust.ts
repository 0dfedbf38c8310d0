/** `peri trust`. */
import * as Command from "@effect/cli/Command"
import * as Options from "@effect/cli/Options"
import { Effect } from "effect"
import * as Trust from "../../layers/settings/trust.ts"
import { printLine } from "../stdio.ts"
import { LaunchFolder } from "./launch.ts"
import { subcommand } from "./subcommand.ts"

const revoke = Options.boolean("revoke").pipe(Options.withDescription("Stop trusting this folder"))

const command = Command.make("trust", { revoke }, ({ revoke }) =>
  Effect.gen(function* () {
    const cwd = yield* LaunchFolder
    yield* revoke ? Trust.revoke(cwd) : Trust.grant(cwd)
    yield* printLine(`${revoke ? "No longer trusting" : "Trusted"} ${Trust.subjectOf(cwd)}.`)
  }),
).pipe(Command.withDescription("Let this folder's own configuration run code, widen permissions and set providers."))

export const run = subcommand(command)
