/** Text for the screen. All that comes from a model, a tool or a file goes through `clean`. */

import { truncateToWidth, wrapTextWithAnsi } from "@earendil-works/pi-tui"
import { plainText } from "../plain-text.ts"

export type Lines = ReadonlyArray<string>

export const clean = (text: string): string => plainText(text).replaceAll("\t", "    ")

export const wrap = (text: string, width: number): Lines => wrapTextWithAnsi(text, Math.max(1, width))

/** One line, cut to the width. */
export const fit = (text: string, width: number): string =>
  truncateToWidth(text.replace(/\s*\n\s*/g, " "), Math.max(1, width), "…")

export const hang = (first: string, rest: string, lines: Lines): Lines =>
  lines.map((line, at) => (at === 0 ? first : rest) + line)

export const plural = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`

/** The editor would turn a tab into spaces, so in a draft a symbol stands for it. */
export const toDraft = (text: string): string => plainText(text).replaceAll("\t", "␉")
export const fromDraft = (draft: string): string => draft.replaceAll("␉", "\t")
