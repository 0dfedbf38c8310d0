/** Text for the screen. All that comes from a model, a tool or a file goes through `clean`. */

import { truncateToWidth, wrapTextWithAnsi } from "@earendil-works/pi-tui"
import { plainText } from "../plain-text.ts"

export type Lines = ReadonlyArray<string>

export const clean = (text: string): string => plainText(text).replaceAll("\t", "    ")

/** Splitting by it leaves the colour codes at the odd places. */
// oxlint-disable-next-line no-control-regex
export const COLOUR = /(\x1b\[[\d;]*m)/

const LONGEST_PIECE = 2000
/** A character beyond ASCII that ends what a reader sees as one: nothing after it joins it. */
const WHOLE_CHARACTER = /[^\p{ASCII}\u200d\p{Regional_Indicator}](?![\p{M}\u200d\p{Emoji_Modifier}]|$)/gu

const inPieces = (line: string): Lines => {
  const pieces: Array<string> = []
  let start = 0
  for (const { index, 0: character } of line.matchAll(WHOLE_CHARACTER)) {
    const end = index + character.length
    if (end - start < LONGEST_PIECE) continue
    pieces.push(line.slice(start, end))
    start = end
  }
  return [...pieces, line.slice(start)]
}

/** Measuring a line that has emoji takes time by the square of its length, so a very long one is broken first. */
export const withoutHugeLines = (text: string): string =>
  text
    .split("\n")
    .flatMap((line) => (line.length > LONGEST_PIECE ? inPieces(line) : line))
    .join("\n")

export const wrap = (text: string, width: number): Lines => wrapTextWithAnsi(withoutHugeLines(text), Math.max(1, width))

/** One line, cut to the width. */
export const fit = (text: string, width: number): string =>
  truncateToWidth(text.replace(/\s*\n\s*/g, " "), Math.max(1, width), "…")

export const hang = (first: string, rest: string, lines: Lines): Lines =>
  lines.map((line, at) => (at === 0 ? first : rest) + line)

export const plural = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`

/** The editor would turn a tab into spaces, so in a draft a symbol stands for it. */
export const toDraft = (text: string): string => plainText(text).replaceAll("\t", "␉")
export const fromDraft = (draft: string): string => draft.replaceAll("␉", "\t")
