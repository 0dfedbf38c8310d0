/** Peri's flags as options of `@effect/cli`, which runs the subcommands and writes the help. */
import * as HelpDoc from "@effect/cli/HelpDoc"
import * as Options from "@effect/cli/Options"
import * as ValidationError from "@effect/cli/ValidationError"
import { Either, Option, Record } from "effect"
import type { Flag, Table, Values } from "./flag.ts"

const textsOf = ({ name, placeholder, continuesWith }: Flag<unknown>): Options.Options<ReadonlyArray<string>> => {
  if (placeholder === "") return Options.map(Options.boolean(name), (isOn) => (isOn ? ["true"] : []))
  if (continuesWith) return Options.repeated(Options.text(name))
  return Options.map(Options.optional(Options.text(name)), Option.toArray)
}

const invalid = (problem: string) => ValidationError.invalidValue(HelpDoc.p(problem))

const optionOf = (flag: Flag<unknown>): Options.Options<unknown> =>
  flag.aliases
    .reduce((options, alias) => Options.withAlias(options, alias), textsOf(flag))
    .pipe(
      Options.mapEffect((texts) =>
        texts.length === 0 ? Either.right(flag.absent) : Either.mapLeft(flag.read(texts), invalid),
      ),
      Options.withPseudoName(flag.placeholder.replace("...", "")),
      Options.withDescription(flag.description),
    )

export function optionsOf<Flags extends Table>(flags: Flags): Options.Options<Values<Flags>>
export function optionsOf(flags: Table): Options.Options<unknown> {
  return Options.all(Record.map(flags, optionOf))
}
