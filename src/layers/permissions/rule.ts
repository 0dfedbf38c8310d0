/** A permission rule, `Tool` or `Tool(specifier)`, as Claude Code writes it. */

export interface Rule {
  readonly text: string
  readonly tool: string
  /** Absent when the rule covers all of the tool. */
  readonly specifier: string | undefined
  /** What a path that starts with one slash is relative to. */
  readonly base: string
  /** The file or flag that it came from. */
  readonly from: string
}

/** The `from` of the rules that the user allowed in an approval. */
export const GRANTED = "this session"

/** The `from` of the rules that nobody wrote. */
export const BUILT_IN = "Peri itself"

/** Strongest first. */
export const RULE_KINDS = ["deny", "ask", "allow"] as const
export type RuleKind = (typeof RULE_KINDS)[number]
export type Rules = Readonly<Record<RuleKind, ReadonlyArray<Rule>>>

const RENAMED: Readonly<Record<string, string>> = {
  Task: "Agent",
  Shell: "Bash",
  MultiEdit: "Edit",
  NotebookRead: "Read",
  KillShell: "TaskStop",
  KillBash: "TaskStop",
  BashOutput: "TaskOutput",
}

const OFTEN_MISCASED = ["Bash", "Read", "Edit", "Write", "Glob", "Grep", "WebFetch", "WebSearch", "Agent"]

const MAX_RULE_LENGTH = 20_000

/** The tool's name and what stands between the parentheses, as they were written. Empty when the text is no rule. */
export const partsOfRule = (text: string): { readonly name?: string; readonly inner?: string } => {
  if (text.length > MAX_RULE_LENGTH) return {}
  return /^(?<name>[\w*.:-]+)(?:\((?<inner>.*)\))?$/s.exec(text.trim())?.groups ?? {}
}

/** Absent when the text is no rule. */
export const parseRule = (text: string, base = "/", from = ""): Rule | undefined => {
  const { name, inner } = partsOfRule(text)
  if (name === undefined) return undefined
  const specifier = inner?.trim().replace(/\\([()])/g, "$1")
  const tool =
    (Object.hasOwn(RENAMED, name) && RENAMED[name]) ||
    OFTEN_MISCASED.find((known) => known.toLowerCase() === name.toLowerCase()) ||
    name
  return { text: text.trim(), tool, specifier: specifier === "*" ? undefined : specifier || undefined, base, from }
}

/** A rule that holds in several readings is listed once. */
export const distinct = (rules: ReadonlyArray<Rule>): ReadonlyArray<Rule> =>
  rules.filter(({ text, from }, at) => text !== rules[at - 1]?.text || from !== rules[at - 1]?.from)

/** Rules are separated by commas or spaces, except inside parentheses. */
export const splitRules = (text: string): ReadonlyArray<string> => {
  if (!text.includes("(")) return text.split(/[\s,]+/).filter(Boolean)
  const rules = [""]
  let depth = 0
  for (const character of text) {
    depth = Math.max(0, depth + Number(character === "(") - Number(character === ")"))
    if (depth === 0 && /[\s,]/.test(character)) rules.push("")
    else rules[rules.length - 1] += character
  }
  return rules.filter(Boolean)
}

/** `*` spans any text and `\*` is a star. It never backtracks, so no rule can make it slow. */
export const wildcard = (pattern: string, text: string): boolean => {
  const [first = "", ...rest] = pattern.split(/(?<!\\)\*/).map((part) => part.replaceAll("\\*", "*"))
  const last = rest.pop()
  if (last === undefined) return text === first
  if (!text.startsWith(first)) return false
  let at = first.length
  for (const part of rest) {
    const found = text.indexOf(part, at)
    if (found < 0) return false
    at = found + part.length
  }
  return text.length - last.length >= at && text.endsWith(last)
}

/** `make:*` and `make *` both mean `make`, with or without arguments. */
export const matchesCommand = (specifier: string, command: string): boolean => {
  const pattern = specifier.replace(/:\*$/, " *")
  return wildcard(pattern, command) || (pattern.endsWith(" *") && wildcard(pattern.slice(0, -2), command))
}

/** `*.a.test` covers every subdomain but not `a.test`. Any other star stays within a label. */
export const matchesHost = (pattern: string, hostname: string): boolean => {
  if (pattern === "*") return true
  const [wanted = [], labels = []] = [pattern, hostname].map((name) => name.toLowerCase().replace(/\.$/, "").split("."))
  const extra = labels.length - wanted.length
  if (extra < 0 || (extra > 0 && wanted[0] !== "*")) return false
  return wanted.every((label, at) => wildcard(label, labels[at + extra] ?? ""))
}

/** A broad pattern such as `mcp__*` can only take away; to allow, it must name one server. */
export const namesTool = ({ tool }: Rule, name: string, kind: RuleKind): boolean => {
  if (tool.includes("*")) return (kind !== "allow" || /^mcp__[^*]+__/.test(tool)) && wildcard(tool, name)
  return tool === name || (/^mcp__(?:(?!__).)+$/.test(tool) && name.startsWith(`${tool}__`))
}
