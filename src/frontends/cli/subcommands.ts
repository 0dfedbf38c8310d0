/** The subcommands. Each is loaded only when it is the one that runs. */
import type { Effect } from "effect"
import type { Failure } from "../../core/tool.ts"
import type { SubcommandServices } from "./subcommand.ts"

interface Subcommand {
  readonly summary: string
  readonly load: () => Promise<{
    readonly run: (argv: ReadonlyArray<string>) => Effect.Effect<void, Failure, SubcommandServices>
  }>
}

export const subcommands: ReadonlyMap<string, Subcommand> = new Map<string, Subcommand>([
  ["doctor", { summary: "Show what was loaded, and what was not", load: () => import("./doctor.ts") }],
  ["plugin", { summary: "Install and manage plugins", load: () => import("./plugin.ts") }],
  ["trust", { summary: "Trust this folder's own configuration", load: () => import("./trust.ts") }],
])
