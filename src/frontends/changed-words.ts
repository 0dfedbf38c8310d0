/** Which words of a changed line differ from the line that it replaces. */
import { diffWordsWithSpace } from "diff"

/** From one offset in a line up to another. */
export type Span = readonly [number, number]

const MAX_CHANGED_WORDS = 40
const MAX_SKIPPED_LINES = 5
/** Lines that have less than this in common are not versions of each other. */
const MIN_SHARED = 0.3

const spansBetween = (before: string, after: string) => {
  const removed: Array<Span> = []
  const added: Array<Span> = []
  let inBefore = 0
  let inAfter = 0
  let shared = 0
  for (const part of diffWordsWithSpace(before, after, { maxEditLength: MAX_CHANGED_WORDS }) ?? []) {
    const { length } = part.value
    if (part.removed) removed.push([inBefore, inBefore + length])
    else if (part.added) added.push([inAfter, inAfter + length])
    else shared += part.value.trim().length
    if (!part.added) inBefore += length
    if (!part.removed) inAfter += length
  }
  const lengths = [before.trim().length, after.trim().length]
  if (shared === 0 || shared < MIN_SHARED * Math.min(...lengths)) return undefined
  return { removed, added, shared }
}

/** Pairs each of the fewer lines with the one that it shares most with, in order. The numbers are places in `lines`. */
const pairsOf = (lines: ReadonlyArray<string>, removed: ReadonlyArray<number>, added: ReadonlyArray<number>) => {
  const hasGrown = added.length > removed.length
  const [fewer, more] = hasGrown ? [removed, added] : [added, removed]
  let next = 0
  return fewer.flatMap((own, nth) => {
    const spare = more.length - next - (fewer.length - nth)
    const candidates = more.slice(next, next + 1 + Math.min(spare, MAX_SKIPPED_LINES)).flatMap((other) => {
      const [from, to] = hasGrown ? [own, other] : [other, own]
      const found = spansBetween(lines[from]?.slice(1) ?? "", lines[to]?.slice(1) ?? "")
      return found ? [{ ...found, from, to, other }] : []
    })
    const [best] = candidates.sort((a, b) => b.shared - a.shared)
    next = best ? more.indexOf(best.other) + 1 : next + 1
    return best ?? []
  })
}

/** By the place of the line in its hunk. Each line begins with its sign, which the offsets leave out. */
export const changedWords = (lines: ReadonlyArray<string>): ReadonlyMap<number, ReadonlyArray<Span>> => {
  const spans = new Map<number, ReadonlyArray<Span>>()
  const signs = lines.map((line) => line[0] ?? " ").join("")
  for (const { index, 1: removed = "", 2: added = "" } of signs.matchAll(/(?<!-)(-+)(\++)/g)) {
    const places = (start: number, { length }: string) => Array.from({ length }, (_, nth) => start + nth)
    for (const pair of pairsOf(lines, places(index, removed), places(index + removed.length, added)))
      spans.set(pair.from, pair.removed).set(pair.to, pair.added)
  }
  return spans
}
