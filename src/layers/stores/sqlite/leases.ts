/** Leases in SQLite. `leases` names the holder, as it has since the first release, and `leases_v2` adds the terms. */
import { Effect } from "effect"
import * as Schema from "effect/Schema"
import { jsonOrNothing } from "../../text/json.ts"
import { heldBy } from "../errors.ts"
import { epochAfter, isHeld, type LeaseRecords, untilNextEpoch } from "../leases.ts"
import * as Owner from "../owner.ts"
import type { Connection } from "./database.ts"
import { bytesOf, type Database } from "./driver.ts"

const TERMS_TABLE =
  "CREATE TABLE IF NOT EXISTS leases_v2 (thread TEXT PRIMARY KEY, epoch INTEGER NOT NULL, renewedAt INTEGER NOT NULL)"

/** A lease of the first version was never renewed, so the thread's last change counts as a sign of life too. */
const HOLDER = `SELECT
    CAST(json_object('host', CAST(host AS TEXT), 'pid', CAST(pid AS INTEGER), 'began', CAST(began AS TEXT)) AS BLOB) AS owner,
    CAST(epoch AS REAL) AS epoch, CAST(renewedAt AS REAL) AS renewedAt, CAST(updatedAt AS REAL) AS updatedAt
  FROM leases LEFT JOIN leases_v2 USING (thread) LEFT JOIN threads ON id = thread WHERE thread = ?`

export const hasEpoch = (db: Database, id: string, epoch: number): boolean =>
  db.all("SELECT 1 FROM leases_v2 WHERE thread = ? AND epoch = ?", id, epoch).length > 0

export const leaseRecords = ({ query, change }: Connection): LeaseRecords => ({
  take: (id) =>
    change((db) => {
      db.exec(TERMS_TABLE)
      const [last] = db.all(HOLDER, id)
      const holder = last && jsonOrNothing(bytesOf(last.owner).toString())
      if (last && Schema.is(Owner.Owner)(holder) && isHeld(holder, [Number(last.renewedAt), Number(last.updatedAt)]))
        throw heldBy(id, holder)
      const { host, pid, began } = Owner.self()
      const epoch = epochAfter(last?.epoch)
      db.run("INSERT OR REPLACE INTO leases VALUES (?, ?, ?, ?)", id, host, pid, began)
      db.run("INSERT OR REPLACE INTO leases_v2 VALUES (?, ?, ?)", id, epoch, Date.now())
      return epoch
    }),

  renew: (id, epoch) =>
    query(
      (db) => db.run("UPDATE leases_v2 SET renewedAt = ? WHERE thread = ? AND epoch = ?", Date.now(), id, epoch) > 0,
    ),

  release: (id, epoch) =>
    change((db) => {
      const wasOurs = db.run("DELETE FROM leases_v2 WHERE thread = ? AND epoch = ?", id, epoch) > 0
      if (wasOurs) db.run("DELETE FROM leases WHERE thread = ?", id)
    }),

  revoke: (id) =>
    change((db) => {
      db.exec(TERMS_TABLE)
      db.run("DELETE FROM leases_v2 WHERE thread = ?", id)
      db.run("DELETE FROM leases WHERE thread = ?", id)
    }).pipe(Effect.zipLeft(untilNextEpoch)),
})
