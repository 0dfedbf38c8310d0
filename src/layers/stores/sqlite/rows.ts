/**
 * Reads threads from rows, any of which may be damaged. Text leaves SQLite as bytes, since `libsql` aborts the process
 * on text that is not UTF-8, and many rows leave as one value, which is far faster.
 */
import { isUtf8 } from "node:buffer"
import type { Entry } from "../../../core/conversation/entry.ts"
import type { StoredThread, ThreadStore, ThreadSummary } from "../../../core/thread/thread-store.ts"
import { HEADER_DAMAGED, isTime, LOST, parseEntry, salvageHeader, timeOrZero, withDamage } from "../damage.ts"
import { missing } from "../errors.ts"
import { lengthOf } from "./database.ts"
import { bytesOf, type Database, type Value } from "./driver.ts"

const PAGE = 100

/** The text of each entry in the range, or nothing if any is absent or is no line of text. */
const linesOf = (db: Database, id: string, from: number, to: number): ReadonlyArray<string> | undefined => {
  const sql = `SELECT count(*) AS count, CAST(group_concat(body, char(10) ORDER BY seq) AS BLOB) AS page FROM entries
    WHERE thread = ? AND seq >= ? AND seq < ?`
  try {
    const [row] = db.all(sql, id, from, to)
    const page = bytesOf(row?.page)
    const lines = page.toString().split("\n")
    return row?.count === to - from && lines.length === to - from && isUtf8(page) ? lines : undefined
  } catch (cause) {
    if (/malformed|corrupt/i.test(String(cause))) return undefined
    throw cause
  }
}

/** A range that has a fault is halved until the fault stands alone. */
const entriesIn = (db: Database, id: string, from: number, to: number): ReadonlyArray<Entry> => {
  const lines = linesOf(db, id, from, to)
  if (lines) return lines.map(parseEntry)
  if (to - from === 1) return [LOST]
  const middle = Math.floor((from + to) / 2)
  return [...entriesIn(db, id, from, middle), ...entriesIn(db, id, middle, to)]
}

type Row = [
  id: string,
  cwd: string,
  parentId: string | null,
  title: string,
  createdAt: unknown,
  updatedAt: unknown,
  length: unknown,
]

const asText = (column: string) => `CAST(${column} AS TEXT)`
const asInteger = (column: string) => `iif(typeof(${column}) = 'integer', ${column}, NULL)`
const COLUMNS = [
  ...["id", "cwd", "parentId", "title"].map(asText),
  ...["createdAt", "updatedAt", "length"].map(asInteger),
].join(", ")

/** The rows of `threads` that meet the condition, the latest changed first. */
const rowsWhere = (db: Database, condition: string, values: ReadonlyArray<Value>, limit = -1): ReadonlyArray<Row> => {
  const order = `ORDER BY ${asInteger("updatedAt")} DESC, place DESC`
  const sql = `SELECT CAST(json_group_array(json_array(${COLUMNS}) ${order}) AS BLOB) AS page
    FROM (SELECT *, rowid AS place FROM threads WHERE id NOT NULL AND ${condition} ${order} LIMIT ?)`
  return JSON.parse(bytesOf(db.all(sql, ...values, limit)[0]?.page).toString())
}

const headerOf = ([id, cwd, parentId, , createdAt]: Row) => ({
  id,
  cwd,
  createdAt: timeOrZero(createdAt),
  ...(parentId !== null && { parentId }),
})

const faultsOf = (row: Row | undefined, found: number): ReadonlyArray<string> => {
  if (!row) return [HEADER_DAMAGED]
  const [, , , , createdAt, , length] = row
  if (!isTime(createdAt) || typeof length !== "number") return [HEADER_DAMAGED]
  return length > found ? [`it ends after ${found} of ${length} entries`] : []
}

export const readThread = (db: Database, path: string, id: string): StoredThread => {
  const [row] = rowsWhere(db, "id = ?", [id])
  const length = lengthOf(db, id)
  if (!row && length === 0) throw missing(id)
  const entries: Array<Entry> = []
  for (let from = 0; from < length; from += PAGE)
    entries.push(...entriesIn(db, id, from, Math.min(length, from + PAGE)))
  const header = row ? headerOf(row) : salvageHeader(id, "")
  return withDamage({ header, entries }, path, faultsOf(row, length))
}

export const listThreads = (
  db: Database,
  { cwd, parentId, limit }: Parameters<ThreadStore["Type"]["list"]>[0],
): ReadonlyArray<ThreadSummary> => {
  const rows =
    cwd === undefined
      ? rowsWhere(db, "parentId IS ?", [parentId ?? null], limit)
      : rowsWhere(db, "parentId IS ? AND cwd = ?", [parentId ?? null, cwd], limit)
  return rows.map((row) => {
    const [, , , title, , updatedAt] = row
    return { ...headerOf(row), title, updatedAt: timeOrZero(updatedAt) }
  })
}
