/** `peri doctor`. */

import * as Command from "@effect/cli/Command"
import * as Options from "@effect/cli/Options"
import { Array, Effect } from "effect"
import { VERSION } from "../../layers/system/environment.ts"
import { Exit, printJson, printLine } from "../stdio.ts"
import { COMPARISON } from "./claude-code.ts"
import { optionsOf } from "./flag-options.ts"
import { sessionFlags } from "./flags.ts"
import { findingLines, inspect } from "./inspect.ts"
import { LaunchFolder } from "./launch.ts"
import { sessionOptions } from "./session-flags.ts"
import { json, subcommand } from "./subcommand.ts"

const command = Command.make(
  "doctor",
  {
    json,
    compares: Options.boolean("claude-code").pipe(Options.withDescription("Print how Peri compares with Claude Code")),
    flags: optionsOf(sessionFlags),
  },
  ({ json, compares, flags }) =>
    Effect.gen(function* () {
      if (compares) return yield* printLine(COMPARISON)
      const findings = yield* inspect(yield* sessionOptions(flags, yield* LaunchFolder))
      const areas = Object.entries(Array.groupBy(findings, ({ area }) => area))
      if (json) yield* printJson({ version: VERSION, node: process.versions.node, findings })
      else
        yield* printLine(
          [
            `Peri ${VERSION} on Node ${process.versions.node}`,
            ...areas.map(([area, group]) => [area, ...findingLines(group)].join("\n  ")),
          ].join("\n\n"),
        )
      // With these no session would start. All else that is wrong costs only itself.
      if (findings.some(({ area, status }) => area === "settings" && status === "error"))
        return yield* new Exit({ code: 1, message: "" })
    }),
).pipe(
  Command.withDescription("Show all that was loaded, from where, and what was shadowed, skipped or not understood."),
)

export const run = subcommand(command)
