/** A change to a file, as numbered and coloured lines. */

import { visibleWidth } from "@earendil-works/pi-tui"
import { shorten } from "../../core/conversation/unicode.ts"
import type { CallView, FileChange } from "../../core/protocol/views.ts"
import { hunksOf } from "../../layers/system/files/diff.ts"
import { changedWords, type Span } from "../changed-words.ts"
import { storedChange } from "../stored-change.ts"
import type { Look } from "./look.ts"
import type { Lines } from "./text.ts"
import { COLOUR, clean, hang, plural, wrap } from "./text.ts"

export interface Hunk {
  /** NaN where its place in the file is not known. */
  readonly oldStart: number
  readonly newStart: number
  readonly lines: Lines
}

const KEPT_LINES = 400
const NOWHERE = { oldStart: Number.NaN, newStart: Number.NaN }

/** As much of a change as the transcript keeps. */
export const shownHunks = (change: FileChange): ReadonlyArray<Hunk> => {
  let room = KEPT_LINES
  const hunks = hunksOf(change).flatMap(({ oldStart, newStart, lines }) => {
    const kept = lines.slice(0, Math.max(0, room)).map((line) => shorten(line, 500))
    room -= lines.length
    return kept.length > 0 ? [{ oldStart, newStart, lines: kept }] : []
  })
  return room < 0 ? [...hunks, { ...NOWHERE, lines: [` ${plural(-room, "more line")}, not kept for display`] }] : hunks
}

export const storedHunks = (call: CallView): ReadonlyArray<Hunk> | undefined => {
  const change = storedChange(call)
  return change && shownHunks(change).map((hunk) => ({ ...hunk, ...NOWHERE }))
}

/** Paints spans of a line that has colours already, which take up no offsets. */
const paintSpans = (coloured: string, spans: ReadonlyArray<Span>, paint: (text: string) => string): string => {
  let offset = 0
  /** `paint` may set a colour of its own, so the piece's comes back after it. */
  const paintPiece = (piece: string, colour = "") => {
    let painted = ""
    let done = 0
    for (const [from, to] of spans) {
      const [start, end] = [Math.max(0, from - offset), Math.min(piece.length, to - offset)]
      if (start >= end) continue
      painted += piece.slice(done, start) + paint(piece.slice(start, end)) + colour
      done = end
    }
    offset += piece.length
    return painted + piece.slice(done)
  }
  return coloured
    .split(COLOUR)
    .map((piece, at, pieces) => (at % 2 === 1 ? piece : paintPiece(piece, pieces[at - 1])))
    .join("")
}

/** Finding colours takes time, which a huge change is not worth. */
const MAX_COLOURED_LINES = 1500

const hunkRows = (hunk: Hunk, language: string, digits: number, width: number, { theme, highlight }: Look): Lines => {
  const lines = hunk.lines.filter((line) => !line.startsWith("\\")).map((line) => clean(line.replace(/\r$/, "")))
  const isColoured = lines.length <= MAX_COLOURED_LINES
  const words = changedWords(isColoured ? lines : [])
  const paints = {
    "+": { sign: theme.good, line: theme.addedLine, words: theme.addedWords },
    "-": { sign: theme.bad, line: theme.removedLine, words: theme.removedWords },
  }
  const room = width - digits - 3
  const changed = lines.filter((line) => /^[-+]/.test(line))
  // A line's start is enough to show that it fills the room, and a huge one is slow to measure.
  const widths = changed.map((line) => visibleWidth(line.slice(0, 4 * room)))
  const tinted = widths.reduce((widest, next) => Math.min(room, Math.max(widest, next)), 0)
  let [before, after] = [hunk.oldStart, hunk.newStart]
  return lines.flatMap((line, at) => {
    const sign = line[0] ?? " "
    const number = sign === "-" ? before : after
    before += Number(sign !== "+")
    after += Number(sign !== "-")
    const paint = sign === "+" || sign === "-" ? paints[sign] : { sign: theme.dim, line: theme.dim, words: theme.dim }
    // Green strings in a removed line would read as added.
    const code = isColoured && sign !== "-" ? highlight(line.slice(1), language, theme) : line.slice(1)
    const text = paint.line(paintSpans(code, words.get(at) ?? [], paint.words))
    const margin = `${theme.dim(String(number || "").padStart(digits))} ${paint.sign(sign)} `
    const fill = (row: string) => paint.line(theme.filler(" ".repeat(Math.max(0, tinted - visibleWidth(row)))))
    const rows = wrap(text, room).map((row) => (sign === " " ? row : row + fill(row)))
    return hang(margin, " ".repeat(digits + 3), rows)
  })
}

/** The ending of `path` says which language the lines are in. */
export const diffLines = (hunks: ReadonlyArray<Hunk>, path: string, width: number, look: Look): Lines => {
  const lastNumbers = hunks.map(({ oldStart, newStart, lines }) => Math.max(oldStart, newStart) + lines.length || 0)
  const digits = String(Math.max(0, ...lastNumbers)).length
  const language = /\.(\w+)$/.exec(path)?.[1] ?? ""
  return hunks.flatMap((hunk, at) => {
    const rows = hunkRows(hunk, language, digits, width, look)
    return at > 0 ? [look.theme.dim("⋮".padStart(digits)), ...rows] : rows
  })
}

/** A unified diff of one file, drawn as any other change. Nothing if the text is not one. */
export const patchLines = (patch: string, width: number, look: Look): Lines | undefined => {
  const [heading = "", ...parts] = patch.split(/\n(?=@@ -\d)/)
  const path = /^--- .*\n\+\+\+ (.*)$/.exec(heading)?.[1]
  const hunks = parts.map((part) => {
    const [range = "", ...lines] = part.split("\n")
    const [, oldStart, newStart] = /-(\d+)\S* \+(\d+)/.exec(range) ?? []
    return { oldStart: Number(oldStart), newStart: Number(newStart), lines }
  })
  const isOfOneFile = hunks.every(({ lines }) => !/^--- .*\n\+\+\+ |^[^-+ \\\n]/m.test(lines.join("\n")))
  return path && hunks.length > 0 && isOfOneFile ? diffLines(hunks, path, width, look) : undefined
}
