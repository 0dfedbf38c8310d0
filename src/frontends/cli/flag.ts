/** The kinds of flag. One declaration serves for reading a flag, for the help and for the completions. */
import { Array, Either, Option, Record } from "effect"
import * as Schema from "effect/Schema"

export interface Flag<A> {
  readonly name: string
  /** Other spellings, without dashes. */
  readonly aliases: ReadonlyArray<string>
  readonly description: string
  /** As help shows it: `<value>`, `[optional value]`, `<many...>`, or empty for a switch. */
  readonly placeholder: string
  /** For a flag with many values: whether a word ahead of the prompt is one more of them. */
  readonly continuesWith?: (word: string) => boolean
  readonly choices?: ReadonlyArray<string>
  /** Its value when it is not given. */
  readonly absent: A
  /** Its value, from the texts that were given for it. It fails with what is wrong, as a sentence. */
  readonly read: (texts: ReadonlyArray<string>) => Either.Either<A, string>
}

/** `spelling` is the flag as help shows it, such as `-r, --resume [id]`. */
const named = (spelling: string, description: string) => {
  const [spellings = "", placeholder = ""] = spelling.split(/ (?=[<[])/)
  const names = spellings.split(", ").map((name) => name.replace(/^-+/, ""))
  const name = names.find((name) => name.length > 1) ?? ""
  return { name, aliases: names.filter((alias) => alias !== name), description, placeholder }
}

/** A flag whose text must be `expected`, which is so when `parse` gives a value. */
const parsed = <A>(
  spelling: string,
  description: string,
  expected: string,
  parse: (text: string) => Option.Option<A>,
): Flag<A | undefined> => {
  const names = named(spelling, description)
  const problem = () => `--${names.name} must be ${expected}.`
  return { absent: undefined, read: ([given = ""]) => Either.fromOption(parse(given), problem), ...names }
}

export const toggle = (spelling: string, description: string): Flag<boolean> => ({
  absent: false,
  read: () => Either.right(true),
  ...named(spelling, description),
})

export const text = (spelling: string, description: string): Flag<string | undefined> =>
  parsed(spelling, description, "text", Option.some)

export const choice = <const C extends string>(
  spelling: string,
  description: string,
  choices: ReadonlyArray<C>,
): Flag<C | undefined> => {
  const listed = choices.join(", ")
  const find = (given: string) => Array.findFirst(choices, (one) => one === given)
  return { choices, ...parsed(spelling, `${description}: ${listed}`, `one of: ${listed}`, find) }
}

/** The Schema is made only if the flag is given. */
export const checked = <A>(
  spelling: string,
  description: string,
  expected: string,
  schema: () => Schema.Schema<A, string>,
): Flag<A | undefined> => parsed(spelling, description, expected, (given) => Schema.decodeOption(schema())(given))

export const many = (
  spelling: string,
  description: string,
  continuesWith: (word: string) => boolean,
): Flag<ReadonlyArray<string>> => ({ absent: [], read: Either.right, continuesWith, ...named(spelling, description) })

export type Table = Readonly<Record<string, Flag<unknown>>>

export type Values<Flags> = { readonly [K in keyof Flags]: Flags[K] extends Flag<infer A> ? A : never }

/** The texts of each flag that was given. */
export type Given = ReadonlyMap<Flag<unknown>, ReadonlyArray<string>>

/** It fails with what is wrong with each flag, so that one attempt shows them all. */
export function readAll<Flags extends Table>(flags: Flags, given: Given): Either.Either<Values<Flags>, string>
export function readAll(flags: Table, given: Given): Either.Either<unknown, string> {
  const valueOf = (flag: Flag<unknown>) => {
    const texts = given.get(flag)
    return texts ? flag.read(texts) : Either.right(flag.absent)
  }
  const [problems, values] = Record.partitionMap(flags, valueOf)
  return Record.isEmptyRecord(problems) ? Either.right(values) : Either.left(Object.values(problems).join("\n\n"))
}
