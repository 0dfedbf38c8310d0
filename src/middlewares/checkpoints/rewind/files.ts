/** Rewinds files. `/rewind` is built on this, and `rewindFiles` is the whole of it for a caller that asks nobody. */
import { Effect, Option } from "effect"
import type { Entry } from "../../../core/conversation/entry.ts"
import { info } from "../../../core/conversation/message.ts"
import type { Failure } from "../../../core/protocol/sessions.ts"
import { record, Thread } from "../../../core/thread/thread.ts"
import * as Disk from "../../../layers/system/disk.ts"
import { Recording } from "../recording.ts"
import { type Mark, type StoredRecord, VERSION } from "../store/format.ts"
import { entryOf } from "../store/states.ts"
import { apply, secure, stepsOf } from "./apply.ts"
import type { Draft } from "./draft.ts"
import { type Gap, type History, historyOf, readRecord, type WayBack } from "./history.ts"
import type { MergeServices } from "./merge.ts"
import { plan, type Selection } from "./plan.ts"
import { type FileRewind, listChanges, summarize } from "./report.ts"
import { changesSince, firstSnapshotIn, type Snapshot } from "./snapshots-v1.ts"
import type { LooseRecord } from "./stretches.ts"

export type RewindServices = Thread | Recording | MergeServices

/** The changes that a rewind is to take back. */
export interface Past {
  readonly records: ReadonlyArray<LooseRecord>
  readonly gaps: ReadonlyArray<Gap>
  /** The calls whose changes were found by comparing the whole workspace. */
  readonly surveyed: ReadonlyArray<string>
}

const NO_HISTORY: History = { records: [], gaps: [] }

/** A snapshot of the first release comes before every record, so it has the last word on the files that it holds. */
const pastOf = (
  { records, gaps }: History,
  snapshot: Snapshot | null | undefined,
  entries: ReadonlyArray<Entry> = [],
) =>
  Effect.gen(function* () {
    const surveyed = [...new Set(records.filter(({ isBySurvey }) => isBySurvey).map(({ title }) => title))]
    const past: Past = { records: records.map(({ steps }) => steps), gaps, surveyed }
    const lacking = (reason: string): Past => ({ ...past, gaps: [{ title: "", reason }, ...gaps] })
    if (snapshot === undefined) return past
    if (snapshot === null) return lacking("no snapshot was taken then")

    const { surroundings } = yield* (yield* Recording).recorder
    const since = yield* Effect.option(changesSince(surroundings, snapshot, (yield* Thread).header.cwd, entries))
    if (Option.isNone(since)) return lacking("that snapshot is no longer kept")
    const { changes, covered } = since.value
    const later = past.records.map((steps) => steps.filter(({ path }) => !covered.has(path)))
    const explained = new Set(later.flatMap((steps) => steps.map(({ path }) => path)))
    return { ...past, records: [changes.filter(({ path }) => !explained.has(path)), ...later] }
  })

/** All that the agents changed since the entry at this place in the log. */
export const pastSince = (position: number): Effect.Effect<Past, Failure, RewindServices> =>
  Effect.gen(function* () {
    const { flush, surroundings } = yield* (yield* Recording).recorder
    yield* flush
    const log = yield* (yield* Thread).log
    const entries = log.slice(position)
    return yield* pastOf(historyOf(surroundings.packs, log, position), firstSnapshotIn(entries), entries)
  })

/** What one rewind changed. */
export const pastOfRewind = ({ record, snapshot }: WayBack): Effect.Effect<Past, Failure, RewindServices> =>
  Effect.gen(function* () {
    const { flush, surroundings } = yield* (yield* Recording).recorder
    yield* flush
    return yield* pastOf(record ? readRecord(surroundings.packs, "/rewind", record) : NO_HISTORY, snapshot)
  })

export const draftOf = (past: Past, selection: Selection): Effect.Effect<Draft, never, RewindServices> =>
  Effect.gen(function* () {
    const { surroundings } = yield* (yield* Recording).recorder
    return yield* plan(surroundings.packs, past.records, selection)
  })

/**
 * Changes the files, and gives whether every write succeeded. `markOf` makes the way back from the record of what is
 * about to change, and that is stored first.
 */
export const carryOut = (
  draft: Draft,
  markOf: (record: StoredRecord | undefined) => Mark | undefined,
): Effect.Effect<boolean, Failure, RewindServices> =>
  Effect.gen(function* () {
    const { ledger, surroundings } = yield* (yield* Recording).recorder
    const { packs } = surroundings
    const leftBefore = draft.left.size
    const work = secure(packs, draft)
    const steps = stepsOf(work)
    const planned = steps.length > 0 ? yield* Disk.attempt(packs.folder, () => packs.keepSteps(steps)) : undefined
    const mark = markOf(planned)
    if (mark) yield* (yield* Thread).append([entryOf(mark)])

    const failures = yield* apply(packs, work)
    for (const [{ path }, reason] of failures) {
      draft.failed.add(path)
      draft.left.set(path, reason)
    }
    yield* ledger.changed(
      steps.filter((step) => !failures.has(step)),
      { title: "/rewind" },
    )
    return failures.size === 0 && draft.left.size === leftBefore
  }).pipe(Effect.uninterruptible)

/** The model remembers what it wrote, so it is told when files go back and the conversation does not. */
export const tellModel = ({ changes }: FileRewind, cwd: string): Effect.Effect<void, Failure, Thread> =>
  changes.length === 0
    ? Effect.void
    : record([info(`The user put files back as they were earlier:\n${listChanges(changes, cwd, 40)}`)])

export interface RewindRequest {
  /** The prompt's place in the log, as `MessageAdded` and `promptsIn` give it. */
  readonly position: number
  /** Only tells what would change. */
  readonly isDryRun: boolean
}

/** Puts files back to before a prompt, and leaves the conversation alone. `/rewind undo` takes it back. */
export const rewindFiles = (request: RewindRequest): Effect.Effect<FileRewind, Failure, RewindServices> =>
  Effect.gen(function* () {
    const { position, isDryRun } = request
    const past = yield* pastSince(position)
    const draft = yield* draftOf(past, { skip: [], include: [] })
    if (isDryRun) return summarize(draft, past.gaps)
    yield* carryOut(draft, (planned) => ({ version: VERSION, type: "rewound", record: planned }))
    const result = summarize(draft, past.gaps)
    yield* tellModel(result, (yield* Thread).header.cwd)
    return result
  })
