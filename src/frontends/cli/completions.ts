/** `peri completions`: scripts made from the table of flags and that of commands. */

import { Args, Command } from "@effect/cli"
import { Effect } from "effect"
import { printLine } from "../stdio.ts"
import type { Flag } from "./flags.ts"
import { rootFlags } from "./flags.ts"
import { subcommand } from "./subcommand.ts"
import { subcommands } from "./subcommands.ts"

const spellings = ({ name, aliases }: Flag<unknown>) =>
  [name, ...aliases].map((word) => (word.length === 1 ? `-${word}` : `--${word}`))

const bash = (flags: ReadonlyArray<Flag<unknown>>, commands: ReadonlyArray<readonly [string, ReadonlyArray<string>]>) =>
  [
    "_peri() {",
    "  local word=${COMP_WORDS[COMP_CWORD]} choices=",
    "  case ${COMP_WORDS[COMP_CWORD-1]} in",
    ...flags.flatMap((flag) =>
      flag.choices ? [`    ${spellings(flag).join("|")}) choices="${flag.choices.join(" ")}" ;;`] : [],
    ),
    ...commands.map(([name, words]) => `    ${name}) choices="${words.join(" ")}" ;;`),
    `    *) [ "$COMP_CWORD" = 1 ] && choices="${commands.map(([name]) => name).join(" ")}" ;;`,
    "  esac",
    `  case $word in -*) choices="${flags.flatMap(spellings).join(" ")}" ;; esac`,
    '  COMPREPLY=($(compgen -W "$choices" -- "$word"))',
    "}",
    "complete -o default -F _peri peri",
  ].join("\n")

const fish = (
  flags: ReadonlyArray<Flag<unknown>>,
  commands: ReadonlyArray<readonly [string, ReadonlyArray<string>]>,
) => {
  const quoted = (text: string) => `'${text.replace(/['\\]/g, "\\$&")}'`
  return [
    ...commands.flatMap(([name, words]) => [
      `complete -c peri -n __fish_use_subcommand -f -a ${name} -d ${quoted(subcommands.get(name)?.summary ?? "")}`,
      `complete -c peri -n '__fish_seen_subcommand_from ${name}' -a ${quoted(words.join(" "))}`,
    ]),
    ...flags.map((flag) => {
      const names = spellings(flag).map((word) => word.replace(/^--/, "-l ").replace(/^-(?=\w$)/, "-s "))
      return `complete -c peri ${names.join(" ")} ${flag.choices ? `-x -a ${quoted(flag.choices.join(" "))} ` : flag.value ? "-r " : ""}-d ${quoted(flag.description)}`
    }),
  ].join("\n")
}

const shell = Args.choice(
  ["bash", "zsh", "fish"].map((name) => [name, name]),
  { name: "shell" },
)

export const command = Command.make("completions", { shell }, ({ shell }) =>
  Effect.suspend(() => {
    const commands = Array.from(subcommands, ([name, { verbs = [] }]) => [name, verbs] as const)
    const script = (shell === "fish" ? fish : bash)(Object.values(rootFlags), commands)
    return printLine(shell === "zsh" ? `autoload -U +X bashcompinit && bashcompinit\n${script}` : script)
  }),
)

export const run = subcommand(command)
