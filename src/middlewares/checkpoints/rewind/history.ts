/** Reads a thread's marks: what the agents changed in a stretch of the log, and which rewinds can be undone. */
import { Option } from "effect"
import * as Schema from "effect/Schema"
import type { Entry } from "../../../core/conversation/entry.ts"
import { isInClone } from "../../../layers/travel/folders.ts"
import { MARK_KEY, Mark, type Step, type StoredRecord } from "../store/format.ts"
import type { Packs } from "../store/packs.ts"
import { type Snapshot, undoneInV1 } from "./snapshots-v1.ts"

export interface Recorded {
  readonly title: string
  readonly steps: ReadonlyArray<Step>
  readonly isBySurvey: boolean
}

/** Changes that may have been made, and of which there is no record. */
export interface Gap {
  readonly title: string
  readonly reason: string
}

export interface History {
  /** The oldest first. */
  readonly records: ReadonlyArray<Recorded>
  readonly gaps: ReadonlyArray<Gap>
}

const UNREADABLE: Gap = { title: "", reason: "a record is damaged, or a newer Peri wrote it" }

const isMark = (entry: Entry) => entry.type === "state" && entry.key === MARK_KEY

const markIn = (entry: Entry): Mark | undefined =>
  entry.type === "state" && isMark(entry)
    ? Option.getOrUndefined(Schema.decodeUnknownOption(Mark)(entry.value))
    : undefined

const MOVED = "the session has moved since, and copies of files do not travel"

/** Where two machines share a disk, such a record can be read, but its paths are no longer the session's. */
const isFromBeforeMove = ({ workspace }: Packs, { folder }: StoredRecord) =>
  folder !== workspace && (isInClone(folder) || isInClone(workspace))

export const readRecord = (packs: Packs, title: string, record: StoredRecord): History => {
  if (isFromBeforeMove(packs, record)) return { records: [], gaps: [{ title, reason: MOVED }] }
  try {
    return { records: [{ title, steps: packs.readSteps(record), isBySurvey: false }], gaps: [] }
  } catch {
    return { records: [], gaps: [{ title, reason: "its record is no longer kept" }] }
  }
}

/**
 * The entries from `start` to before `end`, those that a rewind of the conversation has hidden too: their changes are
 * still on disk. What rewinds did to files is among the records.
 */
export const historyOf = (packs: Packs, log: ReadonlyArray<Entry>, start: number, end = log.length): History => {
  const endings = new Map<string, { readonly isLate: boolean }>()
  for (const mark of log.slice(start).map(markIn)) if (mark?.type === "ended") endings.set(mark.call, mark)

  const read = (mark: Mark | undefined): History => {
    if (!mark) return { records: [], gaps: [UNREADABLE] }
    if (mark.type === "unrecorded") return { records: [], gaps: [{ title: mark.title, reason: mark.reason }] }
    if (mark.type === "began" && !endings.has(mark.call))
      return { records: [], gaps: [{ title: mark.title, reason: "it still runs, or Peri was killed while it ran" }] }
    if (mark.type !== "changed") return { records: [], gaps: [] }

    const { records, gaps } = readRecord(packs, mark.title, mark.record)
    // A background command that ends within its turn counts like any other. One that runs on shares its time with the user.
    const isCertain = (mark.background ?? []).every((call) => endings.get(call)?.isLate === false)
    const judged = (step: Step): Step => (isCertain ? step : { ...step, doubt: "background" })
    const isBySurvey = mark.isBySurvey === true
    return { records: records.map(({ title, steps }) => ({ title, steps: steps.map(judged), isBySurvey })), gaps }
  }

  const parts = log.slice(start, end).filter(isMark).map(markIn).map(read)
  const gaps = new Set(parts.flatMap((part) => part.gaps))
  return { records: parts.flatMap(({ records }) => records), gaps: [...gaps] }
}

/** What it takes to undo one rewind. */
export interface WayBack {
  readonly record?: StoredRecord | undefined
  /** In place of `record`, for a rewind by the first release. */
  readonly snapshot?: Snapshot | undefined
  /** How long the log was. */
  readonly length?: number | undefined
}

const withoutParts = (wayBack: WayBack, { files, conversation }: Extract<Mark, { type: "undone" }>): WayBack => ({
  ...(files ? {} : { record: wayBack.record, snapshot: wayBack.snapshot }),
  ...(conversation ? {} : { length: wayBack.length }),
})

/** The latest rewind that has not been undone. */
export const lastWayBack = (log: ReadonlyArray<Entry>): WayBack | undefined => {
  const stack: Array<WayBack> = []
  for (const entry of log) {
    const mark = markIn(entry)
    const pushed = mark?.type === "rewound" ? mark : undoneInV1(entry)
    if (pushed) stack.push(pushed)
    if (mark?.type !== "undone") continue
    const rest = withoutParts(stack.pop() ?? {}, mark)
    if (Object.values(rest).some((part) => part !== undefined)) stack.push(rest)
  }
  return stack.at(-1)
}
