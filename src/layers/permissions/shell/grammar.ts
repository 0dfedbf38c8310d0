/** Reads a program's arguments by a grammar that says what each option and operand is for. */
import { plain, tailOf, type Word, type Words } from "./word.ts"

/**
 * What a program does with an argument.
 * - `text`: it is no file.
 * - `list`: it shows the name or size, and never the content.
 * - `read`, `write`: it does so to that file.
 * - `readBelow`, `writeBelow`: it does so to all that a folder holds. `readThrough` follows links there too.
 * - `mention`: nothing is known but that the command names it.
 */
export type Role = "text" | "list" | "read" | "readBelow" | "readThrough" | "write" | "writeBelow" | "mention"

export const writes = (role: Role): boolean => role === "write" || role === "writeBelow"

export interface Use {
  readonly role: Role
  readonly word: Word
}

/** Options are listed with spaces between them. `-abc` stands for `-a -b -c`. */
export interface Grammar {
  /** Options that take no further word. A long one may have text after `=`. */
  readonly flags?: string
  /** Short options with which the rest of the word is text, as in `-U3`. */
  readonly attached?: string
  /** Options that take a value, by the role of that value. */
  readonly takes?: Partial<Record<Role, string>>
  /** Options that take a name, and then a value. */
  readonly takesPair?: Partial<Record<Role, string>>
  /** It takes a number as an option, as in `-5`. */
  readonly counts?: boolean
  /** The role of each operand. The last is that of all the rest. Without it, no operand is expected. */
  readonly operands?: ReadonlyArray<Role>
  /** Options with which the first operand is left out, as the pattern is with `grep -e`. */
  readonly replaceFirst?: string
  /** Options that give the last operands another role. The first that is present counts. */
  readonly recast?: ReadonlyArray<readonly [options: string, role: Role]>
  /** Options that are understood, and that still need a rule. */
  readonly needRule?: string
}

export interface Parsed {
  /** Each option that is present, under the name that the grammar has for it, with its values. */
  readonly options: ReadonlyMap<string, Words>
  readonly operands: Words
  readonly uses: ReadonlyArray<Use>
  /** The role of the last operands. */
  readonly role: Role | undefined
  /** The first word that the grammar does not account for. */
  readonly doubt: Word | undefined
  readonly has: (options: string) => boolean
}

type Kind = "flag" | "attached" | { readonly role: Role; readonly afterName: boolean }

const ROLES: ReadonlyArray<Role> = [
  "text",
  "list",
  "read",
  "readBelow",
  "readThrough",
  "write",
  "writeBelow",
  "mention",
]

export const optionsIn = (list = ""): ReadonlyArray<string> =>
  list
    .split(/\s+/)
    .flatMap((item) => (item.startsWith("--") ? item : Array.from(item.slice(1), (short) => `-${short}`)))

const knownKinds = new WeakMap<Grammar, ReadonlyMap<string, Kind>>()

const kindsOf = (grammar: Grammar): ReadonlyMap<string, Kind> => {
  const known = knownKinds.get(grammar)
  if (known) return known
  const kinds = new Map<string, Kind>()
  knownKinds.set(grammar, kinds)
  const add = (list: string | undefined, kind: Kind) => {
    for (const option of list ? optionsIn(list) : []) kinds.set(option, kind)
  }
  for (const list of [grammar.flags, grammar.needRule, ...(grammar.recast ?? []).map(([list]) => list)])
    add(list, "flag")
  add(grammar.attached, "attached")
  for (const role of ROLES) {
    add(grammar.takes?.[role], { role, afterName: false })
    add(grammar.takesPair?.[role], { role, afterName: true })
  }
  return kinds
}

/** The options in one word, each with the value that is attached to it. */
const optionsOf = (text: string, kinds: ReadonlyMap<string, Kind>): ReadonlyArray<readonly [string, string?]> => {
  if (text.startsWith("--")) {
    const equals = text.indexOf("=")
    return [equals < 0 ? [text] : [text.slice(0, equals), text.slice(equals + 1)]]
  }
  const options: Array<readonly [string, string?]> = []
  for (let at = 1; at < text.length; at++) {
    const option = `-${text.charAt(at)}`
    const rest = text.slice(at + 1)
    if (rest !== "" && (kinds.get(option) ?? "flag") !== "flag") return [...options, [option, rest]]
    options.push([option])
  }
  return options
}

export const parseArguments = (grammar: Grammar, args: Words): Parsed => {
  const kinds = kindsOf(grammar)
  const options = new Map<string, Array<Word>>()
  const operands: Array<Word> = []
  const uses: Array<Use> = []
  const doubts = args.filter(({ kind }) => kind === "dynamic")
  const needRule = optionsIn(grammar.needRule)
  const rest = args.toReversed()

  const readOption = (word: Word, written: string, attached: string | undefined) => {
    // Most programs take the start of a long option for the whole of it.
    const completed = () => [...kinds.keys()].find((known) => written.length > 2 && known.startsWith(written))
    const option = kinds.has(written) ? written : (completed() ?? written)
    const kind = kinds.get(option)
    const isCount = grammar.counts && /^-\d$/.test(written)
    if ((!kinds.has(written) && !isCount) || needRule.includes(option)) doubts.push(word)
    if (!options.has(option)) options.set(option, [])
    if (typeof kind !== "object") {
      if (attached === undefined) return
      options.get(option)?.push(tailOf(word, attached))
      if (kind === undefined) uses.push({ role: "mention", word })
      return
    }
    if (kind.afterName) rest.pop()
    const value = attached === undefined ? rest.pop() : tailOf(word, attached)
    if (!value) return
    options.get(option)?.push(value)
    uses.push({ role: kind.role, word: value })
  }

  for (let word = rest.pop(); word; word = rest.pop()) {
    if (word.value === "--") operands.push(...rest.splice(0).reverse())
    else if (!/^-./s.test(word.value)) operands.push(word)
    else for (const [option, attached] of optionsOf(word.value, kinds)) readOption(word, option, attached)
  }

  const has = (list: string) => optionsIn(list).some((option) => options.has(option))
  const roles = grammar.operands?.slice(has(grammar.replaceFirst ?? "") ? 1 : 0) ?? []
  const role = grammar.recast?.find(([list]) => has(list))?.[1] ?? roles.at(-1)
  const roleAt = (at: number) => (at < roles.length - 1 ? roles[at] : role) ?? "mention"
  if (role === undefined) doubts.push(...operands)
  const ofOperands = operands.map((word, at): Use => ({ role: roleAt(at), word }))
  // A pattern may become several words, and all but the first are then further operands.
  const spilled = [...uses, ...ofOperands].filter((use) => use.word.kind === "glob" && use.role !== role)
  const further = spilled.map(({ word }): Use => ({ role: role ?? "mention", word }))
  // What is given no folder to look through takes the present one.
  const looksHere = operands.length < Math.max(roles.length, 1) && /^(?:list|readBelow|readThrough)$/.test(role ?? "")
  const here = looksHere && role ? [{ role, word: HERE }] : []
  return { options, operands, uses: [...uses, ...ofOperands, ...further, ...here], role, doubt: doubts[0], has }
}

/** The operand that a program takes when it is given none. */
export const HERE: Word = plain(".")
