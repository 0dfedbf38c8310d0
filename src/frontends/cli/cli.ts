/** The command line: a subcommand if the first word names one, otherwise the agent. */
import { Effect } from "effect"
import { root } from "./root.ts"
import { subcommands } from "./subcommands.ts"

export const cli = (argv: ReadonlyArray<string>) => {
  const subcommand = subcommands.get(argv[0] ?? "")
  return subcommand ? Effect.flatMap(Effect.promise(subcommand.load), ({ run }) => run(argv)) : root(argv)
}
