/** Follows one command to the files that it reaches, through its wrappers. */
import { join } from "node:path"
import { isWithin, repositoryRoot, stat } from "../../system/disk.ts"
import type { FileRules } from "../file-rules.ts"
import { ask } from "../verdict.ts"
import { type Account, accountFor } from "./account.ts"
import { fileInRevision, type GitCall } from "./git.ts"
import { showsContent } from "./git-content.ts"
import { discardedBy, type Fate, type Listing, printedBy } from "./git-listings.ts"
import { type GitSurroundings, programStartedBy } from "./git-programs.ts"
import { foundBy, type LooseNames } from "./loose-names.ts"
import { mentionsIn, mentionsInInput } from "./mentions.ts"
import type { Findings, Reach } from "./reach.ts"
import type { Search } from "./ripgrep-files.ts"
import type { CommandStep, Folder } from "./step.ts"
import { names, programOf, type Word, type Words } from "./word.ts"
import { commandsIn, coreOf, wrappedBy } from "./wrappers.ts"

export interface Tracing extends GitSurroundings {
  readonly cwd: string
  readonly files: FileRules
  readonly reach: Reach
  readonly looseNames: LooseNames
  /** The user's functions. What they do with their arguments is not known. */
  readonly functions: ReadonlySet<string>
  /** Takes a git command that shows what files hold. Git is asked which, once the whole script has been read. */
  readonly showsFiles: (call: GitCall, folder: string) => void
  /** Takes the files that git would discard or remove, or whose names it would print. It is asked at the end too. */
  readonly listsFiles: (fate: Fate, listing: Listing, folder: string) => void
  /** Takes an `rg` that may come upon a guarded file. Which files it opens is settled at the end as well. */
  readonly searchesFiles: (search: Search, folder: string) => void
}

const PASSES_NAMES_ON = names("echo printf ls set realpath readlink dirname basename")

const within = (folder: Folder, word: Word, { reach, tree }: Tracing): Folder => {
  const [only, ...more] = reach.pathsOf(word, folder)?.flatMap(tree.targetsOf) ?? []
  return more.length === 0 ? only : undefined
}

const traceGit = (call: GitCall, folder: Folder, tracing: Tracing, findings: Findings) => {
  const { files, reach, tree } = tracing
  if (folder === undefined) {
    // It is most likely the project's own.
    if (showsContent(call) && files.hasReadRules) tracing.showsFiles(call, tracing.cwd)
    return findings.require(() => ask("It is unclear in which repository git would run."))
  }
  reach.path("list", folder, findings)
  findings.require(() => {
    const reasons = tree.targetsOf(folder).map((real) => programStartedBy(call, real, tracing))
    const reason = reasons.find((each) => each !== undefined)
    return reason ? ask(reason) : { kind: "allow" }
  })

  const locations = call.onlyReads ? [] : call.locations.flatMap((word) => reach.pathsOf(word, folder) ?? [])
  for (const location of locations) findings.object(files.whenRunIn(location))
  const discarded = discardedBy(call)
  if (discarded) tracing.listsFiles("discarded", discarded, folder)
  const printed = printedBy(call)
  if (printed) tracing.listsFiles("printed", printed, folder)

  const { operands, options, has } = call.parsed
  // Given a path outside its repository, `git diff` compares what is on disk.
  const root = repositoryRoot(folder)
  const isOutside = (word: Word) => reach.pathsOf(word, folder)?.some((path) => !root || !isWithin(root, path))
  if (call.command === "diff" && (has("--no-index") || operands.some(isOutside))) {
    for (const word of operands) reach.use({ role: "readBelow", word }, folder, findings)
    return
  }
  // A file in the history need not be on disk.
  const readsHistory = showsContent(call) || call.command === "blame" || call.command === "show"
  const named = [...operands, ...(options.get("-L") ?? [])].flatMap((word) => {
    const file = fileInRevision(word)?.value
    if (file === undefined) return call.command === "blame" ? [join(folder, word.value)] : []
    return [join(folder, file), join(root ?? folder, file)]
  })
  for (const path of readsHistory ? named : []) findings.object(files.objectionInside(path, false))
  if (readsHistory && files.guardsBelow(root ?? folder, "Read")) tracing.showsFiles(call, folder)
}

/** A file whose name starts with a dash becomes an option when a pattern matches it. */
const becomesOption = (word: Word, folder: Folder, { tree }: Tracing) => {
  if (word.kind !== "glob" || !/^[-*?[]/.test(word.value)) return false
  const matches = folder === undefined ? undefined : tree.matchesOf(word, folder)
  return matches?.some((match) => match !== word.value && match.startsWith("-")) ?? true
}

const isGuarded = ({ places }: Search, folder: string, { files, reach, tree }: Tracing) => {
  const paths = places.map((word) => reach.pathsOf(word, folder))
  const reals = paths.every((each) => each !== undefined) ? paths.flat().flatMap(tree.targetsOf) : []
  return reals.some((real) => tree.isFolder(real) && files.guardsBelow(real, "Read"))
}

const traceOne = (words: Words, account: Account, start: Folder, tracing: Tracing, findings: Findings) => {
  const { files, reach, looseNames, tree } = tracing
  const { git, find, placing, search } = account
  const folder =
    git?.folders.reduce((from: Folder, word) => within(from, word, tracing), start) ?? (git ? undefined : start)
  const isPutOff = search !== undefined && folder !== undefined && isGuarded(search, folder, tracing)
  if (isPutOff) tracing.searchesFiles(search, folder)
  for (const { role, word } of account.uses)
    reach.use({ role: isPutOff && role === "readBelow" ? "read" : role, word }, folder, findings)
  if (placing) reach.place(placing, folder, findings)
  if (git) traceGit(git, folder, tracing, findings)
  if (account.does === "anything" && folder !== undefined) findings.object(files.whenRunIn(folder))
  if (PASSES_NAMES_ON.has(programOf(words))) looseNames.addWords(words.slice(1), folder)
  if (programOf(words) === "ls") looseNames.addListed(words.slice(1), folder)
  if (find) looseNames.addFound(find, folder)
  if (find?.deletes && folder !== undefined) {
    // `-delete` leaves a folder that is not empty.
    const found = foundBy(find, folder, tree).filter((path) => !stat(path)?.isDirectory())
    for (const path of found) findings.object(files.objectionInside(path, true))
  }
}

/** Gives the account of the command inside its harmless wrappers, which is what may run without a rule. */
export const traceCommand = (step: CommandStep, tracing: Tracing, findings: Findings): Account => {
  const { words, sets, isPiped, input } = step
  const { reach, looseNames, functions } = tracing
  const values = sets.map(([, value]) => value)
  looseNames.addWords(values, step.folder)
  if (words.length === 0) return { does: "reads", uses: [] }

  const core = coreOf(words)
  const isFunction = functions.has(words[0]?.value ?? "")
  const own = accountFor(core, isPiped && core === words)
  let folder = step.folder
  for (const command of commandsIn(words)) {
    const account = command === words && core === words ? own : accountFor(command, false)
    // A harmless wrapper does nothing by itself.
    if (command.length > core.length && command[0] !== core[0]) continue
    traceOne(command, account, folder, tracing, findings)
    for (const use of input ? mentionsInInput(command, input) : []) reach.use(use, folder, findings)
    const moved = wrappedBy(command)?.folder
    if (moved) folder = within(folder, moved, tracing)
  }
  const unknownTo = isFunction ? mentionsIn(words) : []
  const handed = own.does === "anything" ? values.map((word) => ({ role: "mention", word }) as const) : []
  for (const use of [...unknownTo, ...handed]) reach.use(use, folder, findings)

  // A program that is given by its path could be any program of that name.
  if (isFunction || core[0]?.value !== programOf(core)) return { ...own, does: "anything" }
  const hasOptions = own.uses.length > 0 || own.git !== undefined
  const hidden = hasOptions ? core.find((word) => becomesOption(word, step.folder, tracing)) : undefined
  return { ...own, doubt: own.doubt ?? hidden }
}
