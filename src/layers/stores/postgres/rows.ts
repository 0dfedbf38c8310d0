/** Reads threads from rows, any of which may be damaged. */
import type { SqlClient } from "@effect/sql/SqlClient"
import type { SqlError } from "@effect/sql/SqlError"
import { Effect } from "effect"
import type { Entry, ThreadHeader } from "../../../core/conversation/entry.ts"
import type { StoredThread, ThreadStore, ThreadSummary } from "../../../core/thread/thread-store.ts"
import { LOST, parseEntry, timeOrZero, withDamage } from "../damage.ts"
import { MAX_ENTRIES } from "../limits.ts"
import type { Database } from "./database.ts"
import { escaped, unescaped } from "./tables.ts"

interface ThreadRow {
  readonly id: string
  readonly cwd: string
  readonly parent_id: string | null
  readonly title: string
  readonly created_at: number
  readonly updated_at: Date
  readonly length: number
}

const headerOf = (row: ThreadRow): ThreadHeader => ({
  id: unescaped(row.id),
  cwd: unescaped(row.cwd),
  createdAt: timeOrZero(row.created_at),
  ...(row.parent_id !== null && { parentId: unescaped(row.parent_id) }),
})

/** Absent if there is no such thread. */
export const readThread = ({ sql, name }: Database, id: string): Effect.Effect<StoredThread | undefined, SqlError> =>
  Effect.gen(function* () {
    const [thread] = yield* sql<ThreadRow>`SELECT * FROM peri_threads WHERE id = ${escaped(id)}`
    if (!thread) return undefined
    // What is appended between the two statements is left for the next read.
    const length = Math.min(thread.length, MAX_ENTRIES)
    const rows = yield* sql<{ seq: number; body: string }>`
      SELECT seq, body FROM peri_entries WHERE thread = ${escaped(id)} AND seq >= 0 AND seq < ${length}`
    const entries = Array.from({ length }, (): Entry => LOST)
    for (const { seq, body } of rows) entries[seq] = parseEntry(body)
    return withDamage({ header: headerOf(thread), entries }, name, [])
  })

export const listThreads = (
  sql: SqlClient,
  { cwd, parentId, limit }: Parameters<ThreadStore["Type"]["list"]>[0],
): Effect.Effect<ReadonlyArray<ThreadSummary>, SqlError> => {
  const ofParent = parentId === undefined ? sql`parent_id IS NULL` : sql`parent_id = ${escaped(parentId)}`
  const inFolder = cwd === undefined ? sql`true` : sql`cwd = ${escaped(cwd)}`
  const found = sql<ThreadRow>`
    SELECT * FROM peri_threads WHERE ${ofParent} AND ${inFolder} ORDER BY updated_at DESC LIMIT ${limit ?? null}`
  return Effect.map(found, (rows) =>
    rows.map((row) => ({
      ...headerOf(row),
      title: unescaped(row.title),
      updatedAt: timeOrZero(Number(row.updated_at)),
    })),
  )
}
