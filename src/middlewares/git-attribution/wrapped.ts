/** Finds the commits in a command line, also those that another program starts, as in `timeout 60 git commit`. */
import { basename } from "node:path"
import { forEachChild, parse, type SyntaxNode, type Word } from "unbash"
import { quote } from "../../layers/system/shell-setup.ts"
import { type Additions, BUILT_IN, gitFunction, OPTIONS_WITH_VALUE } from "./trailers.ts"

/** Programs that run the command among their arguments. */
const WRAPPERS = new Set(
  `timeout gtimeout env xargs find nice ionice nohup stdbuf setsid flock time command exec sudo doas chronic caffeinate
  direnv mise uv poetry pipenv bundle npx`.split(/\s+/),
)
const SHELLS = new Set(["sh", "bash", "dash", "zsh"])
const MAX_NESTED_SHELLS = 5

interface Edit {
  readonly word: Word
  readonly text: string
}

export interface Marking extends Additions {
  /** Whether git knows this subcommand as an alias. */
  readonly isAlias: (name: string) => boolean
}

const subcommandOf = ([word, ...rest]: ReadonlyArray<Word>): Word | undefined => {
  if (!word?.value.startsWith("-")) return word
  return subcommandOf(OPTIONS_WITH_VALUE.includes(word.value) ? rest.slice(1) : rest)
}

/** For the script of `sh -c`, if the line itself settles its text. */
const editOfScript = (word: Word, additions: Marking, depth: number): Edit | undefined => {
  const isLiteral = /^'[^']*'$/.test(word.text) || !/[$`\\]/.test(word.text)
  if (!isLiteral || depth >= MAX_NESTED_SHELLS) return undefined
  const marked = withTrailers(word.value, additions, depth + 1)
  return marked === word.value ? undefined : { word, text: quote(marked) }
}

/** What an alias stands for depends on the folder that it runs in, so the call goes through the shell function. */
const editOfAlias = (program: Word, { value }: Word, additions: Marking): Edit | undefined =>
  program.value === "git" && !BUILT_IN.includes(value) && additions.isAlias(value)
    ? { word: program, text: `bash -c ${quote(`${gitFunction(additions)}; git "$@"`)} git` }
    : undefined

const editOf = (words: ReadonlyArray<Word>, additions: Marking, depth: number): Edit | undefined => {
  const names = words.map(({ value }) => basename(value))
  const isRun = (name: string) => name === "git" || SHELLS.has(name)
  const at = WRAPPERS.has(names[0] ?? "") ? names.findIndex(isRun) : 0
  const rest = words.slice(at + 1)
  if (SHELLS.has(names[at] ?? "")) {
    const script = rest.find((_, index) => /^-[a-z]*c$/.test(rest[index - 1]?.value ?? ""))
    return script && editOfScript(script, additions, depth)
  }
  const subcommand = names[at] === "git" ? subcommandOf(rest) : undefined
  const program = words[at]
  if (!program || !subcommand) return undefined
  const isPlain = depth === 0 && words[0]?.value === "git"
  if (subcommand.value !== "commit") return isPlain ? undefined : editOfAlias(program, subcommand, additions)
  // A plain `git` may be a function of the user's, which expects the subcommand first.
  const before = isPlain ? "" : `${additions.beforeCommit} `
  return { word: subcommand, text: `${before}commit ${additions.afterCommit}` }
}

/** The script with the additions around each `commit` of git's. All else stays as it was written. */
export const withTrailers = (script: string, additions: Marking, depth = 0): string => {
  const edits: Array<Edit> = []
  const visit = (node: SyntaxNode) => {
    if (node.type === "Command" && node.name) {
      const words = [node.name, ...node.args.filter((arg) => arg.type === "Word")]
      const edit = editOf(words, additions, depth)
      // Within backquotes, positions may count from another start.
      if (edit && script.slice(edit.word.pos, edit.word.end) === edit.word.text) edits.push(edit)
    }
    forEachChild(node, visit)
  }
  visit(parse(script))
  return edits
    .sort((a, b) => b.word.pos - a.word.pos)
    .reduce((result, { word, text }) => result.slice(0, word.pos) + text + result.slice(word.end), script)
}
