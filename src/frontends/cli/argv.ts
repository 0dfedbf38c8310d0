/**
 * Sorts a command line, typed as for Claude Code, into flags and a prompt, in the one form that `@effect/cli`
 * reads without doubt. Left to itself it would take `-p yes` for a switch's value and a misspelt flag for a prompt.
 */
import { Either } from "effect"
import type { Flag } from "./flags.ts"

export interface Sorted {
  /** `--name value` pairs. */
  readonly flags: ReadonlyArray<string>
  /** Those of the flags that were given. */
  readonly names: ReadonlyArray<string>
  readonly words: ReadonlyArray<string>
}

const isFlag = (word: string | undefined) => word !== undefined && /^--?[a-z][\w-]*(?:=|$)/i.test(word)

export const sort = (
  argv: ReadonlyArray<string>,
  known: ReadonlyArray<Flag<unknown>>,
): Either.Either<Sorted, string> => {
  const find = (name: string) => known.find((flag) => flag.name === name || flag.aliases.includes(name))
  const given = new Map<Flag<unknown>, Array<string>>()
  const words: Array<string> = []
  const rest = [...argv]
  const nextValue = (accept: (word: string) => boolean = () => true) =>
    rest[0] !== undefined && rest[0] !== "--" && !isFlag(rest[0]) && accept(rest[0]) ? rest.shift() : undefined

  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    if (word === "--") words.push(...rest.splice(0))
    else if (!isFlag(word)) words.push(word)
    else if (/^-[a-z]{2,}$/i.test(word)) rest.unshift(...Array.from(word.slice(1), (letter) => `-${letter}`))
    else {
      const [spelling = "", inline] = word.split(/=(.*)/s)
      const flag = find(spelling.replace(/^-+/, ""))
      if (!flag) return Either.left(`Unknown flag ${spelling}.`)
      if (flag.value === "" && inline !== undefined) return Either.left(`${spelling} takes no value.`)
      const value =
        flag.value === "" ? "true" : (inline ?? nextValue() ?? (flag.value.startsWith("[") ? "" : undefined))
      if (value === undefined) return Either.left(`${spelling} needs a value: ${spelling} ${flag.value}.`)

      const { continuesWith } = flag
      const values = [...((continuesWith && given.get(flag)) || []), value]
      const another = () => continuesWith && nextValue((next) => words.length > 0 || continuesWith(next))
      for (let more = another(); more !== undefined; more = another()) values.push(more)
      given.set(flag, values)
    }
  }
  const flags = [...given].flatMap(([{ name }, values]) => values.flatMap((value) => [`--${name}`, value]))
  return Either.right({ flags, words, names: Array.from(given.keys(), ({ name }) => name) })
}
