/** The SQLite file: its tables, and one connection to it. */
import { closeSync, mkdirSync, openSync } from "node:fs"
import { dirname } from "node:path"
import { Effect, Either, Scope } from "effect"
import type { StoreError } from "../../../core/thread/thread-store.ts"
import * as Disk from "../../system/disk.ts"
import { storeFailed, tooNew } from "../errors.ts"
import { MAX_ENTRIES } from "../limits.ts"
import * as Driver from "./driver.ts"

const FORMAT_VERSION = 1

const TABLES = `
  CREATE TABLE IF NOT EXISTS threads (
    id TEXT PRIMARY KEY, cwd TEXT NOT NULL, parentId TEXT, title TEXT NOT NULL,
    createdAt INTEGER NOT NULL, updatedAt INTEGER NOT NULL, length INTEGER NOT NULL
  );
  CREATE INDEX IF NOT EXISTS threadsByFolder ON threads (cwd, parentId);
  CREATE INDEX IF NOT EXISTS threadsByParent ON threads (parentId);
  CREATE TABLE IF NOT EXISTS entries (thread TEXT NOT NULL, seq INTEGER NOT NULL, body TEXT NOT NULL, PRIMARY KEY (thread, seq));
  CREATE TABLE IF NOT EXISTS leases (thread TEXT PRIMARY KEY, host TEXT NOT NULL, pid INTEGER NOT NULL, began TEXT NOT NULL);
  PRAGMA user_version = ${FORMAT_VERSION};`

/** One statement, since another Peri could make its tables between two. */
const CONTENTS = `SELECT user_version AS version,
    EXISTS (SELECT 1 FROM sqlite_master WHERE tbl_name NOT IN ('threads', 'entries', 'leases')) AS hasOtherTables
  FROM pragma_user_version`

/** With a write-ahead log, NORMAL survives the death of the process without an fsync for each step. */
const WRITE_AHEAD = "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL"

/** Of two processes that switch a new file at once, SQLite refuses one without waiting. A transaction does wait. */
const switchToWriteAhead = (db: Driver.Database): void => {
  if (Either.isRight(Either.try(() => db.exec(WRITE_AHEAD)))) return
  db.transaction(() => {})
  db.exec(WRITE_AHEAD)
}

/** Checks that the file is a store of Peri's, or makes it one. Other processes may be doing the same. */
export const prepare = (db: Driver.Database, path: string): void => {
  db.exec("PRAGMA busy_timeout = 15000")
  const [contents] = db.all(CONTENTS)
  const version = Number(contents?.version)
  if (version > FORMAT_VERSION) throw tooNew(path, version)
  if (version === 0 && contents?.hasOtherTables) throw new Error("it is another program's database")
  switchToWriteAhead(db)
  if (version === 0) db.transaction(() => db.exec(TABLES))
}

const MAX_LEFT_LOG_BYTES = 512 * 1024

/**
 * `libsql` leaves the write-ahead log behind, and the next start reads all of it. Emptying it costs an fsync, so that
 * waits until it has grown, and never waits for another process.
 */
const close = (db: Driver.Database, path: string): void => {
  const isLong = (Disk.stat(`${path}-wal`)?.size ?? 0) > MAX_LEFT_LOG_BYTES
  if (isLong) Either.try(() => db.exec("PRAGMA busy_timeout = 0; PRAGMA wal_checkpoint(TRUNCATE)"))
  db.close()
}

const openFile = (path: string): Promise<Driver.Database> => {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 })
  // Closing any descriptor of the file would drop this process's locks on it, so only a new one is opened.
  if (!Disk.stat(path)) closeSync(openSync(path, "a", 0o600))
  return Driver.open(path)
}

export interface Connection {
  readonly query: <A>(body: (db: Driver.Database) => A) => Effect.Effect<A, StoreError>
  /** A query in a transaction. */
  readonly change: <A>(body: (db: Driver.Database) => A) => Effect.Effect<A, StoreError>
}

/** The file is opened on first use, so that a run which stores nothing does not load SQLite. */
export const connect = (path: string): Effect.Effect<Connection, never, Scope.Scope> =>
  Effect.gen(function* () {
    const scope = yield* Effect.scope
    const failed = (cause: unknown) => storeFailed(path, cause)

    let opened: Driver.Database | undefined
    const opening = yield* Effect.gen(function* () {
      const db = yield* Effect.tryPromise({ try: () => openFile(path), catch: failed })
      yield* Scope.addFinalizer(
        scope,
        Effect.sync(() => close(db, path)),
      )
      yield* Effect.try({ try: () => prepare(db, path), catch: failed })
      opened = db
      return db
    }).pipe(Effect.uninterruptible, Effect.cached)

    const database = Effect.suspend(() => (opened ? Effect.succeed(opened) : opening))
    const query: Connection["query"] = (body) =>
      Effect.flatMap(database, (db) => Effect.try({ try: () => body(db), catch: failed }))
    return { query, change: (body) => query((db) => db.transaction(() => body(db))) }
  })

/** Counted from the entries themselves, so that a wrong `length` in `threads` hides none. */
export const lengthOf = (db: Driver.Database, id: string): number => {
  const sql = "SELECT CAST(max(seq) AS INTEGER) + 1 AS length FROM entries WHERE thread = ? AND seq BETWEEN 0 AND ?"
  return Number(db.all(sql, id, MAX_ENTRIES)[0]?.length ?? 0)
}
