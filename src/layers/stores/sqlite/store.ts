/** The default ThreadStore: one SQLite file, shared by all of a user's processes. */
import { Effect, type Scope } from "effect"
import type { Entry } from "../../../core/conversation/entry.ts"
import type { ThreadStore } from "../../../core/thread/thread-store.ts"
import { leaseLost, missing, overtaken, taken } from "../errors.ts"
import * as Leases from "../leases.ts"
import { titleOf } from "../title.ts"
import { connect, lengthOf } from "./database.ts"
import type { Database } from "./driver.ts"
import { hasEpoch, leaseRecords } from "./leases.ts"

/** A new thread is written before anything is read, so its first request does not wait for this. */
const rows = Effect.promise(() => import("./rows.ts"))

const insert = (db: Database, id: string, from: number, entries: ReadonlyArray<Entry>): void => {
  for (const [at, entry] of entries.entries())
    db.run("INSERT INTO entries VALUES (?, ?, ?)", id, from + at, JSON.stringify(entry))
}

export const make = (path: string): Effect.Effect<ThreadStore["Type"], never, Scope.Scope> =>
  Effect.map(connect(path), (connection) => {
    const leases = Leases.make(leaseRecords(connection))

    /** A transaction that first checks the lease. */
    const write = (id: string, body: (db: Database) => void) =>
      leases.fence(id, (epoch) =>
        connection.change((db) => {
          if (epoch !== undefined && !hasEpoch(db, id, epoch)) throw leaseLost(id)
          body(db)
        }),
      )

    return {
      location: path,
      create: ({ header: { id, cwd, parentId, createdAt }, entries }) =>
        write(id, (db) => {
          const values = [id, cwd, parentId ?? null, titleOf(entries), createdAt, Date.now(), entries.length]
          const isNew = db.run("INSERT OR IGNORE INTO threads VALUES (?, ?, ?, ?, ?, ?, ?)", ...values) > 0
          if (!isNew || lengthOf(db, id) > 0) throw taken(id)
          insert(db, id, 0, entries)
        }),

      append: (id, length, entries) =>
        write(id, (db) => {
          const sql = "UPDATE threads SET length = ?, updatedAt = ?, title = iif(title = '', ?, title) WHERE id = ?"
          const hasRow = db.run(sql, length + entries.length, Date.now(), titleOf(entries), id) > 0
          const found = lengthOf(db, id)
          if (!hasRow && found === 0) throw missing(id)
          if (found !== length) throw overtaken(id)
          insert(db, id, length, entries)
        }),

      read: (id) => Effect.flatMap(rows, ({ readThread }) => connection.query((db) => readThread(db, path, id))),

      list: (filter) => Effect.flatMap(rows, ({ listThreads }) => connection.query((db) => listThreads(db, filter))),

      delete: (id) =>
        write(id, (db) => {
          const headers = db.run("DELETE FROM threads WHERE id = ?", id)
          const entries = db.run("DELETE FROM entries WHERE thread = ?", id)
          if (headers + entries === 0) throw missing(id)
        }),

      lease: leases.lease,
      epochOf: leases.epochOf,
      revoke: leases.revoke,
    }
  })
