/** Accounts for one command, word by word: what it reads and writes, and what about it is not known. */
import { type Find, parseFind } from "./find.ts"
import { type GitCall, parseGit } from "./git.ts"
import { type Grammar, HERE, optionsIn, type Parsed, parseArguments, type Role, type Use, writes } from "./grammar.ts"
import { mentionsIn, mentionsInCode } from "./mentions.ts"
import { HARMLESS_TEXT, INERT, READERS } from "./readers.ts"
import type { Search } from "./ripgrep-files.ts"
import { plain, programOf, valuesOf, type Word, type Words } from "./word.ts"
import { executedByFind, wrappedBy } from "./wrappers.ts"
import { EDITS, PLACES_FILES, TARGET_FOLDER, WRITERS } from "./writers.ts"

/** Files that are copied, moved or linked to another place. */
export interface Placing {
  readonly sources: Words
  readonly target: Word
  /** What arrives there: the content alone, all that lies below with its links as they are, or a link to the source. */
  readonly brings: "content" | "tree" | "symbolic link" | "link"
  /** The target is the new name, even if it is a folder. */
  readonly isNewName: boolean
  /** The source's whole path is repeated below the target. */
  readonly keepsPath: boolean
}

export interface Account {
  /** `edits` is what `acceptEdits` lets through. Of `anything`, only the words are known. */
  readonly does: "reads" | "edits" | "anything"
  readonly uses: ReadonlyArray<Use>
  /** The first word that is not accounted for. */
  readonly doubt?: Word | undefined
  readonly placing?: Placing | undefined
  readonly find?: Find
  readonly git?: GitCall
  /** For an `rg` whose every option is known. */
  readonly search?: Search | undefined
}

const lookUp = <A>(table: Readonly<Record<string, A>>, name: string) =>
  Object.hasOwn(table, name) ? table[name] : undefined

const withRole = (role: Role, words: Words) => words.map((word): Use => ({ role, word }))

/** The text that `sed`, `jq` and `awk` run. */
const codeOf = ({ options, operands, uses }: Parsed): Words => {
  const given = ["-e", "--expression"].flatMap((option) => options.get(option) ?? [])
  const isText = (word: Word) => uses.some((use) => use.word === word && use.role === "text")
  return [...given, ...operands.filter(isText)]
}

/** `sed` reads a file with `r name`, and writes one with `w name`. */
const filesInSed = ({ value }: Word): ReadonlyArray<Use> =>
  Array.from(value.matchAll(/(?:^|[\s;{}/$\dgp])([rRwW]) +(\S+)$/gm), ([, command = "", file = ""]) => ({
    role: /w/i.test(command) ? "write" : "read",
    word: plain(file),
  }))

const searchOf = (args: Words, { operands, doubt, has }: Parsed, uses: ReadonlyArray<Use>): Search | undefined => {
  const isOperand = new Set(operands)
  const endsOptions = (word: Word) => word.value === "--" && !uses.some((use) => use.word === word)
  const options = args.filter((word) => !isOperand.has(word) && !endsOptions(word))
  const isSettled = options.every(({ kind }) => kind === "plain")
  const places = uses.filter(({ role }) => role === "readBelow").map(({ word }) => word)
  // An ignore file can also take files in, and may be one that exists only while the command runs.
  return isSettled && !doubt && !has("--ignore-file") ? { options, places } : undefined
}

const ofReader = (program: string, grammar: Grammar, args: Words, isPiped: boolean): Account => {
  const parsed = parseArguments(grammar, args)
  const isHarmless = lookUp(HARMLESS_TEXT, program)
  const code = isHarmless ? codeOf(parsed) : []
  const unsure = code.find(({ kind, value }) => kind !== "plain" || !isHarmless?.(value))
  // `strings @file` takes its arguments from that file.
  const indirect = program === "strings" ? args.find(({ value }) => value.startsWith("@")) : undefined
  const readsInput = program === "rg" && isPiped && parsed.role !== "list"
  const inScript = program === "sed" ? code.flatMap(filesInSed) : []
  const uses = [...parsed.uses.filter(({ word }) => !(readsInput && word === HERE)), ...inScript]
  const search = program === "rg" ? searchOf(args, parsed, uses) : undefined
  return { does: "reads", uses, doubt: parsed.doubt ?? unsure ?? indirect, search }
}

const broughtBy = (program: string, { has, role }: Parsed): Placing["brings"] => {
  if (program === "ln") return has("-s --symbolic") && !has("-r --relative") ? "symbolic link" : "link"
  if (program === "cp" && has("-sl --symbolic-link --link")) return "link"
  return role === "read" ? "content" : "tree"
}

const ofWriter = (program: string, grammar: Grammar, args: Words): Account => {
  // `tar czf` is `tar -czf`.
  const [first, ...rest] = args
  const isBundle = program === "tar" && first && /^[a-zA-Z]+$/.test(first.value)
  const parsed = parseArguments(grammar, isBundle ? [plain(`-${first.value.replace("f", "")}f`), ...rest] : args)
  const { operands, options, has, doubt } = parsed
  const does = EDITS.has(program) ? "edits" : "anything"
  const inCode = program.endsWith("awk") ? codeOf(parsed).flatMap(mentionsInCode) : []
  const [folder] = optionsIn(TARGET_FOLDER).flatMap((option) => options.get(option) ?? [])
  const isImplied = program === "ln" && operands.length === 1
  const target = folder ?? (isImplied ? HERE : operands.at(-1))
  if (!PLACES_FILES.has(program) || !target || parsed.role === "write") {
    return { does, uses: [...parsed.uses, ...inCode], doubt }
  }
  // A pattern in the last place may give sources as well as the target.
  const sources = operands.filter((word) => word !== target || word.kind !== "plain")
  const placing: Placing = {
    sources: target.kind === "dynamic" ? sources.filter((word) => word !== target) : sources,
    target,
    brings: broughtBy(program, parsed),
    isNewName: has("-T --no-target-directory"),
    keepsPath: program === "cp" && has("--parents"),
  }
  const deletes = program === "rsync" && args.some(({ value }) => value.startsWith("--del"))
  const ofSources = parsed.uses.filter(({ word }) => word !== target || placing.sources.includes(word))
  const uses = [...ofSources, ...withRole("writeBelow", deletes ? [target] : [])]
  return { does, uses, placing, doubt: doubt ?? (folder?.kind === "glob" ? folder : undefined) }
}

/** `test -v` evaluates the index of an array, which can hold a command. */
const ofTest = (args: Words): Account => ({
  does: "reads",
  uses: withRole("list", args),
  doubt: args.find(({ kind, value }) => kind === "dynamic" || value === "-v"),
})

const ofCd = (args: Words): Account => {
  const operands = args.filter(({ value }) => !/^(?:-[LP]?|--)$/.test(value))
  return { does: "reads", uses: withRole("list", operands), doubt: operands.find(({ kind }) => kind === "dynamic") }
}

/** The command by itself. What a wrapper or `find -exec` runs has an account of its own. */
export const accountFor = (words: Words, isPiped: boolean): Account => {
  const program = programOf(words)
  const args = words.slice(1)
  const wrapped = wrappedBy(words)
  if (wrapped) return { does: "anything", uses: mentionsIn(wrapped.own) }
  if (INERT.has(program) || (program === "command" && args[0]?.value === "-v")) return { does: "reads", uses: [] }
  if (program === "test" || program === "[") return ofTest(args)
  if (program === "cd") return ofCd(args)
  if (program === "find") {
    const find = parseFind(args)
    const does = executedByFind(words).length > 0 || find.deletes ? "anything" : "reads"
    return { does, uses: find.uses, doubt: find.doubt, find }
  }
  const git = parseGit(words)
  if (git) return { does: git.onlyReads ? "reads" : "anything", uses: git.uses, doubt: git.doubt, git }
  const reader = lookUp(READERS, program)
  if (reader && /^--(?:version|help)$/.test(valuesOf(args).join(" "))) return { does: "reads", uses: [] }
  if (reader) return ofReader(program, reader, args, isPiped)
  const writer = lookUp(WRITERS, program)
  return writer ? ofWriter(program, writer, args) : { does: "anything", uses: mentionsIn(words) }
}

/** Whether every word is accounted for, and none names something to write. */
export const onlyReads = (words: Words): boolean => {
  const { does, doubt, uses } = accountFor(words, false)
  return does === "reads" && !doubt && words[0]?.value === programOf(words) && !uses.some(({ role }) => writes(role))
}
