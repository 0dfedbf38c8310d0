/** Every command and redirect in a shell script, however deeply nested. */
import { forEachChild, parse, type SyntaxNode, type Word as WordNode, type WordPart } from "unbash"

export interface Word {
  /** Without its quotes. */
  readonly value: string
  /** As written. */
  readonly text: string
  /** `glob` names files by pattern. The value of a `dynamic` word is known only when the script runs. */
  readonly kind: "plain" | "glob" | "dynamic"
}

export type Step =
  | { readonly type: "command"; readonly words: ReadonlyArray<Word>; readonly sets: ReadonlyArray<string> }
  | { readonly type: "redirect"; readonly target: Word; readonly writes: boolean }
  /** Something that could run a command which does not appear in the script. */
  | { readonly type: "unclear"; readonly why: string }

const MAX_SCRIPT = 100_000
const MAX_DEPTH = 200

const kindOf = (parts: ReadonlyArray<WordPart> = []): Word["kind"] => {
  const kinds = parts.map((part) => {
    if (part.type === "DoubleQuoted") return kindOf(part.parts)
    if (part.type === "Literal" || part.type === "SingleQuoted") return "plain"
    if (part.type === "AnsiCQuoted") return /\\[0xuUc]/.test(part.text) ? "dynamic" : "plain"
    return part.type === "Glob" ? "glob" : "dynamic"
  })
  return kinds.includes("dynamic") ? "dynamic" : kinds.includes("glob") ? "glob" : "plain"
}

const wordOf = ({ value, text, parts }: WordNode): Word => ({
  value,
  text,
  kind: /^~[^/]/.test(text) ? "dynamic" : kindOf(parts),
})

const NO_FILE = /^\/dev\/(?:null|stdout|stderr|stdin|fd\/\d)$/

/** Bash evaluates a variable's text as arithmetic in these places, and arithmetic can hold a command. */
const evaluatesText = (node: SyntaxNode): boolean => {
  switch (node.type) {
    case "ArithmeticWord":
      return !/^\d+$/.test(node.value)
    case "ParameterExpansion":
      return (
        node.prefix === "!" ||
        /^(?:Transform|Slice|Unknown)$/.test(node.operation?.type ?? "") ||
        !/^[\d@*]*$/.test(node.index?.text ?? "") ||
        /^:?=$/.test(node.operation?.operator ?? "")
      )
    case "Assignment":
      return !/^\d*$/.test(node.index?.text ?? "")
    case "TestUnary":
      return node.operator === "-v"
    case "TestBinary":
      return (
        /^-(?:eq|ne|lt|le|gt|ge)$/.test(node.operator) &&
        ![node.left, node.right].every(({ text }) => /^(?:\d+|\$[?#])$/.test(text))
      )
    default:
      return false
  }
}

const stepOf = (node: SyntaxNode): Step | undefined => {
  if (evaluatesText(node)) return { type: "unclear", why: "it evaluates a variable" }
  switch (node.type) {
    case "Script":
      return node.errors?.length ? { type: "unclear", why: "it does not parse" } : undefined
    case "Function":
    case "Coproc":
      return { type: "unclear", why: "it defines a function" }
    case "CommandExpansion":
    case "ProcessSubstitution":
    case "ArithmeticCommandExpansion":
      return node.script ? undefined : { type: "unclear", why: "it is nested too deeply" }
    case "For":
    case "Select":
      return { type: "command", words: [], sets: [node.name.value] }
    case "Redirect": {
      const target = node.target && wordOf(node.target)
      const copiesDescriptor = node.operator.endsWith("&") && /^(?:\d+-?|-)$/.test(target?.text ?? "")
      if (!target || copiesDescriptor || (target.kind === "plain" && NO_FILE.test(target.value))) return undefined
      return { type: "redirect", target, writes: node.operator.includes(">") }
    }
    case "Command": {
      const words = [...(node.name ? [node.name] : []), ...node.args].map(
        (word): Word =>
          word.type === "Word"
            ? wordOf(word)
            : { value: word.text, text: word.text, kind: /[$`]/.test(word.text) ? "dynamic" : "plain" },
      )
      return {
        type: "command",
        words,
        sets: node.prefix.flatMap((item) => (item.type === "Assignment" ? [item.name] : [])),
      }
    }
    default:
      return undefined
  }
}

export const stepsOf = (script: string): ReadonlyArray<Step> => {
  if (script.length > MAX_SCRIPT) return [{ type: "unclear", why: "it is too long to check" }]
  const steps: Array<Step> = []
  const visit = (node: SyntaxNode, depth: number) => {
    if (depth > MAX_DEPTH) throw new RangeError()
    const step = stepOf(node)
    if (step) steps.push(step)
    forEachChild(node, (child) => visit(child, depth + 1))
  }
  try {
    visit(parse(script), 0)
  } catch {
    steps.push({ type: "unclear", why: "it is nested too deeply" })
  }
  return steps
}
