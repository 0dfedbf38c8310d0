/** Reading what may be damaged. A bad record costs itself alone, and the user is told which it is. */
import { Entry, ThreadHeader } from "../../core/conversation/entry.ts"
import type { StoredThread } from "../../core/thread/thread-store.ts"
import { jsonOrNothing } from "../text/json.ts"
import { hasShapeOf } from "./shape.ts"

/** Holds the place of an entry that could not be read, since rewinds count places. */
export const LOST: Entry = { type: "state", key: "store.lost", value: true }

const isEntry = hasShapeOf(Entry)
const hasHeaderShape = hasShapeOf(ThreadHeader)

export const entryOrLost = (value: unknown): Entry => {
  if (!isEntry(value)) return LOST
  const leadsNowhere = value.type === "rewind" && (!Number.isInteger(value.length) || value.length < 0)
  return leadsNowhere ? LOST : value
}

export const parseEntry = (text: string): Entry => entryOrLost(jsonOrNothing(text))

/** Milliseconds since the epoch that a `Date` can show. */
export const isTime = (value: unknown): value is number =>
  typeof value === "number" && !Number.isNaN(new Date(value).getTime())

export const timeOrZero = (value: unknown): number => (isTime(value) ? value : 0)

export const isHeaderOf = (id: string, value: unknown): value is ThreadHeader =>
  hasHeaderShape(value) && value.id === id && isTime(value.createdAt)

/** A header from what is left of its JSON. Its folder is empty if that is gone too. */
export const salvageHeader = (id: string, remains: string): ThreadHeader => {
  const field = (name: string) =>
    jsonOrNothing(new RegExp(`"${name}":("(?:[^"\\\\]|\\\\.)*"|\\d+)`).exec(remains)?.[1] ?? "")
  const cwd = field("cwd")
  const parentId = field("parentId")
  return {
    id,
    cwd: typeof cwd === "string" ? cwd : "",
    createdAt: timeOrZero(field("createdAt")),
    ...(typeof parentId === "string" && { parentId }),
  }
}

export const HEADER_DAMAGED = "its header could not be read whole"

const NAMED_PLACES = 5

const lostEntries = (entries: ReadonlyArray<Entry>): string | undefined => {
  const places = entries.flatMap((entry, at) => (entry === LOST ? [at + 1] : []))
  if (places.length === 0) return undefined
  const named = places.slice(0, NAMED_PLACES).join(", ")
  const others = places.length > NAMED_PLACES ? ` and ${places.length - NAMED_PLACES} more` : ""
  return `${places.length === 1 ? "entry" : "entries"} ${named}${others} of ${entries.length} could not be read`
}

/** Adds the words that name a thread's lost entries, and any other `faults` that the store at `place` has found. */
export const withDamage = (
  { header, entries }: StoredThread,
  place: string,
  faults: ReadonlyArray<string>,
): StoredThread => {
  const all = [lostEntries(entries), ...faults].filter(Boolean)
  if (all.length === 0) return { header, entries }
  return {
    header,
    entries,
    damage: `Thread ${header.id} in ${place} is damaged: ${all.join("; ")}. The rest is whole.`,
  }
}
