/** `peri --help`. */
import { rootFlags } from "./flags.ts"
import { subcommands } from "./subcommands.ts"

const COLUMN = 34

const row = (term: string, meaning: string) =>
  `  ${term.length < COLUMN ? term.padEnd(COLUMN) : `${term}\n${" ".repeat(COLUMN + 2)}`}${meaning}`

export const help = (): string =>
  [
    "Peri, a coding agent.",
    "",
    "Usage:",
    row("peri [prompt]", "Open the terminal UI"),
    row('peri -p "task"', "Run a task and print the result. Piped input is added to it"),
    "",
    "Flags:",
    ...Object.values(rootFlags).map(({ name, aliases, value, description }) => {
      const short = aliases.filter((alias) => alias.length === 1).map((alias) => `-${alias}, `)
      return row(`${short.join("")}--${name} ${value}`.trim(), description)
    }),
    "",
    "Commands (each has its own --help):",
    ...[...subcommands].map(([name, { summary }]) => row(`peri ${name}`, summary)),
  ].join("\n")
