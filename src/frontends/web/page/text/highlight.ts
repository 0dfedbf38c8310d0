/** Code as lines of tokens. The library's HTML is read back into text, and never given to the browser. */
import engine from "highlight.js/lib/common"
import { withoutEntities } from "../../../entities.ts"
import { plainText } from "../../../plain-text.ts"

export interface Token {
  readonly text: string
  /** The classes that colour it. */
  readonly style: string | undefined
}

/** Finding colours takes time, which more code than this is not worth. */
const MAX_CHARACTERS = 40_000

const PIECE = /<span class="([^"]*)">|<\/span>|\n|[^<\n]+/g

export const languageOf = (path: string): string => /[^./]*$/.exec(path)?.[0] ?? ""

export const highlight = (source: string, language: string): ReadonlyArray<ReadonlyArray<Token>> => {
  // A character that hides or reorders others must not do so in a command or a diff that is being approved.
  const code = plainText(source)
  if (code.length > MAX_CHARACTERS || !engine.getLanguage(language)) {
    return code.split("\n").map((text) => [{ text, style: undefined }])
  }
  const { value: html } = engine.highlight(code, { language, ignoreIllegals: true })
  const lines: Array<Array<Token>> = [[]]
  const open: Array<string> = []
  for (const [piece, style] of html.matchAll(PIECE)) {
    if (style !== undefined) open.push(style)
    else if (piece === "</span>") open.pop()
    else if (piece === "\n") lines.push([])
    else lines.at(-1)?.push({ text: withoutEntities(piece), style: open.at(-1) })
  }
  return lines
}
