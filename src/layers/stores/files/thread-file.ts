/** A thread as JSON Lines. The first line is its header, and each further one a whole append, called a batch. */
import { closeSync, openSync, readFileSync, readSync, statSync } from "node:fs"
import * as Schema from "effect/Schema"
import type { Entry, ThreadHeader } from "../../../core/conversation/entry.ts"
import { type StoredThread, StoreError } from "../../../core/thread/thread-store.ts"
import { lineSplitter } from "../../system/lines.ts"
import { jsonOrNothing, parseObject } from "../../text/json.ts"
import { entryOrLost, HEADER_DAMAGED, isHeaderOf, LOST, salvageHeader, withDamage } from "../damage.ts"
import { tooNew } from "../errors.ts"
import { MAX_ENTRIES } from "../limits.ts"
import { titleOf } from "../title.ts"

const FORMAT_VERSION = 1
const HEAD_BYTES = 16 * 1024
const MAX_THREAD_BYTES = 2 ** 31 - 1

const Batch = Schema.Struct({
  /** The place of its first entry in the log. */
  seq: Schema.Int.pipe(Schema.between(0, MAX_ENTRIES)),
  /** Random, so that a writer can find out whether its own batch was the one that counted. */
  writer: Schema.String,
  entries: Schema.Array(Schema.Unknown),
})
export type Batch = typeof Batch.Type

export const headerLine = ({ header, entries }: StoredThread): string =>
  JSON.stringify({ version: FORMAT_VERSION, header, title: titleOf(entries) })

/** It begins with the line break, so that it stands alone even after a line that was cut off. */
export const batchLine = (batch: Batch): string => `\n${JSON.stringify(batch)}`

interface Head {
  readonly header: ThreadHeader
  /** Empty if the first prompt came later than the first batch. */
  readonly title: string
  readonly isDamaged: boolean
}

const firstLine = (bytes: Buffer): string =>
  new TextDecoder().decode(bytes.subarray(0, HEAD_BYTES)).split("\n", 1)[0] ?? ""

const wholeHead = (path: string, id: string, bytes: Buffer): Head | undefined => {
  const { version, header, title } = parseObject(firstLine(bytes))
  if (Number(version) > FORMAT_VERSION) throw tooNew(path, Number(version))
  return isHeaderOf(id, header) && typeof title === "string" ? { header, title, isDamaged: false } : undefined
}

/** Fails for a file that shows no sign of being a thread, since it may be another that someone keeps in the folder. */
const salvagedHead = (path: string, id: string, bytes: Buffer): Head => {
  const line = firstLine(bytes)
  if (!line.startsWith(`{"version":${FORMAT_VERSION},"header":`) && !bytes.includes('\n{"seq":'))
    throw new StoreError({ reason: "unreadable", message: `${path} does not begin with a thread's header.` })
  return { header: salvageHeader(id, line), title: "", isDamaged: true }
}

const readStart = (path: string): Buffer => {
  const file = openSync(path, "r")
  try {
    const buffer = Buffer.allocUnsafe(HEAD_BYTES)
    return buffer.subarray(0, readSync(file, buffer))
  } finally {
    closeSync(file)
  }
}

const readWhole = (path: string): Buffer => {
  if (statSync(path).size > MAX_THREAD_BYTES) throw new Error(`${path} is larger than the limit of 2 GiB`)
  return readFileSync(path)
}

/** Reads only the start of the file, unless that is damaged. */
export const readHead = (path: string, id: string): Head =>
  wholeHead(path, id, readStart(path)) ?? salvagedHead(path, id, readWhole(path))

const linesOf = (bytes: Buffer): ReadonlyArray<string> => {
  const lines: Array<string> = []
  const feed = lineSplitter(
    Infinity,
    (line) => lines.push(line),
    () => {},
  )
  for (const piece of [bytes, Buffer.from("\n")]) feed(piece)
  return lines
}

/** Of two batches that claim the same place, the first counts. Places that none claims are lost. */
const logOf = (batches: ReadonlyArray<Batch>) => {
  const entries: Array<Entry> = []
  const writers = new Set<string>()
  for (const [at, batch] of batches.entries()) {
    if (batch.seq < entries.length) continue
    // A damaged number would otherwise hide every later batch.
    const nextSeq = batches[at + 1]?.seq ?? Infinity
    if (nextSeq >= entries.length && nextSeq < batch.seq) continue
    while (entries.length < batch.seq) entries.push(LOST)
    for (const value of batch.entries) entries.push(entryOrLost(value))
    writers.add(batch.writer)
  }
  return { entries, writers }
}

interface ThreadFile {
  readonly thread: StoredThread
  /** Those of the batches that count. */
  readonly writers: ReadonlySet<string>
  readonly size: number
}

export const readThreadFile = (path: string, id: string): ThreadFile => {
  const bytes = readWhole(path)
  const { header, isDamaged } = wholeHead(path, id, bytes) ?? salvagedHead(path, id, bytes)
  const records = linesOf(bytes).map(jsonOrNothing)
  const isBatch = Schema.is(Batch)
  const { entries, writers } = logOf(records.filter((record) => isBatch(record)))
  const faults = isDamaged ? [HEADER_DAMAGED] : []
  if (!isBatch(records.at(-1))) faults.push("its last record was cut off")
  return { thread: withDamage({ header, entries }, path, faults), writers, size: bytes.length }
}
