/** `peri acp`. */

import { Console } from "node:console"
import { Command, Options } from "@effect/cli"
import { Effect } from "effect"
import { serve } from "../acp/server.ts"
import { Exit, usageError } from "../stdio.ts"
import { hostLayer } from "./backend.ts"
import { optionsOf } from "./flag-options.ts"
import { sessionFlags } from "./flags.ts"
import { LaunchFolder } from "./launch.ts"
import { hostOptions, sessionOptions } from "./session-flags.ts"
import { subcommand } from "./subcommand.ts"

const setup = Options.boolean("setup").pipe(
  Options.withDescription("Set up a provider in this terminal, and exit. Editors run this to sign you in"),
)

const setUpProvider = (cwd: string) =>
  Effect.gen(function* () {
    if (!process.stdin.isTTY || !process.stdout.isTTY) return yield* usageError("--setup needs a terminal.")
    const { runSetUp } = yield* Effect.promise(() => import("../tui/setup-only.ts"))
    if (!(yield* runSetUp(cwd))) return yield* new Exit({ code: 1, message: "No provider was saved." })
  })

const command = Command.make("acp", { setup, flags: optionsOf(sessionFlags) }, ({ setup, flags }) =>
  Effect.gen(function* () {
    const cwd = yield* LaunchFolder
    const host = hostLayer(yield* hostOptions(flags, cwd))
    if (setup) return yield* Effect.provide(setUpProvider(cwd), host)
    // Stdout is the protocol's alone, whatever a library may want to log.
    globalThis.console = new Console(process.stderr)
    yield* Effect.provide(serve(process.stdin, process.stdout, yield* sessionOptions(flags, cwd)), host)
  }),
).pipe(
  Command.withDescription(
    "Serve an editor over the Agent Client Protocol, on stdin and stdout. The flags apply to every session.",
  ),
)

export const run = subcommand(command)
