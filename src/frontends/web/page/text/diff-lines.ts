/** The lines of a diff, with their numbers, colours and changed words. */
import type { Hunk } from "../../../../core/protocol/features.ts"
import { changedWords, type Span } from "../../../changed-words.ts"
import { plainText } from "../../../plain-text.ts"
import { highlight, type Token } from "./highlight.ts"

export interface Line {
  readonly kind: "added" | "removed" | "kept"
  /** Its number in each version that has it. */
  readonly before: number | undefined
  readonly after: number | undefined
  readonly text: string
  readonly tokens: ReadonlyArray<Token>
}

/** Cuts tokens at the ends of the spans, and marks the pieces inside them. */
const marked = (tokens: ReadonlyArray<Token>, spans: ReadonlyArray<Span>): ReadonlyArray<Token> => {
  let offset = 0
  return tokens.flatMap(({ text, style = "" }) => {
    const start = offset
    offset += text.length
    const cuts = [start, ...spans.flat().filter((at) => at > start && at < offset)]
    return cuts.map((from, nth) => {
      const isChanged = spans.some(([first, end]) => from >= first && from < end)
      const piece = text.slice(from - start, (cuts[nth + 1] ?? offset) - start)
      return { text: piece, style: isChanged ? `${style} word` : style }
    })
  })
}

const kindOf = (line: string): Line["kind"] => {
  if (line.startsWith("+")) return "added"
  return line.startsWith("-") ? "removed" : "kept"
}

export const linesOf = (hunk: Hunk, language: string): ReadonlyArray<Line> => {
  const lines = hunk.lines.filter((line) => !line.startsWith("\\")).map((line) => plainText(line.replace(/\r$/, "")))
  const versionWithout = (kind: Line["kind"]) => {
    const code = lines.filter((line) => kindOf(line) !== kind).map((line) => line.slice(1))
    return highlight(code.join("\n"), language)
  }
  const [oldTokens, newTokens] = [versionWithout("added"), versionWithout("removed")]
  const words = changedWords(lines)
  let [inOld, inNew] = [0, 0]
  return lines.map((line, at) => {
    const kind = kindOf(line)
    const tokens = (kind === "removed" ? oldTokens[inOld] : newTokens[inNew]) ?? []
    return {
      kind,
      before: kind === "added" ? undefined : hunk.oldStart + inOld++,
      after: kind === "removed" ? undefined : hunk.newStart + inNew++,
      text: line.slice(1),
      tokens: marked(tokens, words.get(at) ?? []),
    }
  })
}

export type Pair = readonly [left: Line | undefined, right: Line | undefined]

/** Side by side: each removed line faces the added line that takes its place. */
export const paired = (lines: ReadonlyArray<Line>): ReadonlyArray<Pair> => {
  const pairs: Array<[Line | undefined, Line | undefined]> = []
  let unfaced = 0
  for (const line of lines) {
    const waiting = pairs[unfaced]
    if (line.kind === "removed") pairs.push([line, undefined])
    else if (line.kind === "kept") unfaced = pairs.push([line, line])
    else if (!waiting) unfaced = pairs.push([undefined, line])
    else pairs[unfaced++] = [waiting[0], line]
  }
  return pairs
}
