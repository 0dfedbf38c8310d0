/**
 * The runners, for people to see and to choose from. The engine routes by a list of its own, but forgets a runner as
 * soon as it is gone, which is when a user most wants to know of it.
 */
import { Effect } from "effect"
import * as Schema from "effect/Schema"
import type { StoreError } from "../../../core/thread/thread-store.ts"
import type { Database } from "../../stores/postgres/database.ts"
import { VERSION } from "../../system/environment.ts"
import { rowsOf, run } from "./query.ts"

/** Raise it when a client of the last release could no longer talk to this runner, or the other way round. */
export const FLEET_PROTOCOL = 1

/** A runner gives a sign of life every two seconds. */
const SILENT_AFTER_SECONDS = 10

const Phase = Schema.Literal("up", "draining", "stopped")
export type Phase = typeof Phase.Type

const Runner = Schema.Struct({
  name: Schema.String,
  state: Schema.Union(Phase, Schema.Literal("silent")),
  address: Schema.String,
  /** How many of its sessions are open, and how many of those are working. */
  sessions: Schema.Number,
  working: Schema.Number,
  /** By the database's clock. */
  secondsSinceSeen: Schema.Number,
  version: Schema.String,
  protocol: Schema.Number,
})
export type Runner = typeof Runner.Type

/** `process` tells apart the processes that have run under one name. */
export interface Self {
  readonly name: string
  readonly process: string
}

export interface Roster {
  readonly list: Effect.Effect<ReadonlyArray<Runner>, StoreError>
  readonly find: (name: string) => Effect.Effect<Runner | undefined, StoreError>
  /** Takes the name from whichever process had it. */
  readonly enrol: (self: Self, address: string) => Effect.Effect<unknown, StoreError>
  /** False if another process has taken the name, or the runner has been forgotten. */
  readonly showLife: (self: Self, phase: Phase) => Effect.Effect<boolean, StoreError>
  /** False, with nothing changed, if the runner is alive or has a session. */
  readonly forget: (name: string) => Effect.Effect<boolean, StoreError>
}

export const makeRoster = (database: Database): Roster => {
  const { sql } = database
  const runners = rowsOf(database, Runner)
  const isSilent = sql`seen_at < now() - make_interval(secs => ${SILENT_AFTER_SECONDS})`
  const select = (name: string | null) =>
    runners(sql`
      SELECT name, address, version, protocol,
        CASE WHEN phase <> 'stopped' AND ${isSilent} THEN 'silent' ELSE phase END AS state,
        floor(extract(epoch FROM now() - seen_at))::int AS "secondsSinceSeen",
        count(id)::int AS sessions,
        (count(id) FILTER (WHERE unfinished))::int AS working
      FROM peri_fleet_runners LEFT JOIN peri_fleet_sessions ON runner = name AND wanted
      WHERE name = coalesce(${name}, name)
      GROUP BY name ORDER BY name`)

  return {
    list: select(null),
    find: (name) => Effect.map(select(name), ([runner]) => runner),
    enrol: ({ name, process }, address) =>
      run(
        database,
        sql`INSERT INTO peri_fleet_runners (name, address, process, phase, protocol, version)
            VALUES (${name}, ${address}, ${process}, 'up', ${FLEET_PROTOCOL}, ${VERSION})
            ON CONFLICT (name) DO UPDATE SET (address, process, phase, protocol, version, seen_at) =
              (excluded.address, excluded.process, excluded.phase, excluded.protocol, excluded.version, now())`,
      ),
    showLife: ({ name, process }, phase) =>
      run(
        database,
        sql`UPDATE peri_fleet_runners SET phase = ${phase}, seen_at = now()
            WHERE name = ${name} AND process = ${process} RETURNING name`,
      ),
    forget: (name) =>
      run(
        database,
        sql`DELETE FROM peri_fleet_runners WHERE name = ${name} AND (phase = 'stopped' OR ${isSilent})
              AND NOT EXISTS (SELECT FROM peri_fleet_sessions WHERE runner = ${name})
            RETURNING name`,
      ),
  }
}
