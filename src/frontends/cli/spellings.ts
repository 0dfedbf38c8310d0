/**
 * Sorts `peri`'s own command line into flags with their values, and the words of the prompt. It takes Claude Code's
 * spellings, which `@effect/cli` cannot:
 *
 * - `-p yes`: it would read a prompt such as `yes`, `no` or `1` as the switch's value.
 * - `--allowedTools Bash Edit "the prompt"`: several values after one flag, and then the prompt.
 * - `--resume` with no id: a value that may be left out.
 * - `--model a --model b`: the last one wins.
 * - `-p "- a list"`: a prompt may begin with a dash, and yet a misspelt flag must not become a prompt.
 */
import { Either } from "effect"
import type { Flag, Given } from "./flag.ts"

export interface Sorted {
  readonly values: Given
  readonly words: ReadonlyArray<string>
}

const isFlag = (word: string): boolean => /^--?[a-z][\w-]*(?:=|$)/i.test(word)
const isCluster = (word: string): boolean => /^-[a-z]{2,}$/i.test(word)

/** Takes the next word, if it is a value and `fits`. */
const takeValue = (rest: Array<string>, fits: (word: string) => boolean = () => true): string | undefined => {
  const [next] = rest
  if (next === undefined || next === "--" || isFlag(next) || !fits(next)) return undefined
  return rest.shift()
}

const firstValue = (flag: Flag<unknown>, word: string, rest: Array<string>): Either.Either<string, string> => {
  const [spelling, attached] = word.split(/=(.*)/s)
  const isSwitch = flag.placeholder === ""
  if (isSwitch) return attached === undefined ? Either.right("true") : Either.left(`${spelling} takes no value.`)
  const value = attached ?? takeValue(rest)
  if (value !== undefined) return Either.right(value)
  if (flag.placeholder.startsWith("[")) return Either.right("")
  return Either.left(`${spelling} needs a value: ${spelling} ${flag.placeholder}.`)
}

const takeValues = (rest: Array<string>, fits: (word: string) => boolean): ReadonlyArray<string> => {
  const values: Array<string> = []
  for (let value = takeValue(rest, fits); value !== undefined; value = takeValue(rest, fits)) values.push(value)
  return values
}

/** Fails with what is wrong, as a sentence. */
export const sort = (
  argv: ReadonlyArray<string>,
  known: ReadonlyArray<Flag<unknown>>,
): Either.Either<Sorted, string> => {
  const values = new Map<Flag<unknown>, ReadonlyArray<string>>()
  const words: Array<string> = []
  const rest = [...argv]

  /** Gives the problem, if there is one. */
  const takeFlag = (word: string): string | undefined => {
    const [spelling = ""] = word.split("=", 1)
    const name = spelling.replace(/^-+/, "")
    const flag = known.find((flag) => flag.name === name || flag.aliases.includes(name))
    if (!flag) return `Unknown flag ${spelling}.`
    const first = firstValue(flag, word, rest)
    if (Either.isLeft(first)) return first.left
    const { continuesWith } = flag
    if (!continuesWith) return void values.set(flag, [first.right])
    // Once the prompt has come, no further word can be it.
    const more = takeValues(rest, (next) => words.length > 0 || continuesWith(next))
    return void values.set(flag, [...(values.get(flag) ?? []), first.right, ...more])
  }

  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    if (word === "--") words.push(...rest.splice(0))
    else if (!isFlag(word)) words.push(word)
    else if (isCluster(word)) rest.unshift(...Array.from(word.slice(1), (letter) => `-${letter}`))
    else {
      const problem = takeFlag(word)
      if (problem) return Either.left(problem)
    }
  }
  return Either.right({ values, words })
}
