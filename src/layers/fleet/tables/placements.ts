/** The table that names each session's runner. */
import { Effect, Record } from "effect"
import { type StoreError, ThreadStore } from "../../../core/thread/thread-store.ts"
import { revokeLeases } from "../../stores/family.ts"
import type { Database } from "../../stores/postgres/database.ts"
import type { SentTree } from "../../travel/travel.ts"
import type { Leftovers } from "./leftovers.ts"
import { Placement, Standing, Summary } from "./placement.ts"
import { rowsOf, run } from "./query.ts"
import type { Self } from "./roster.ts"

type Query<A> = Effect.Effect<A, StoreError>

export type Changes = Partial<Pick<Placement, "options" | "status" | "tree" | "folder" | "arrivals" | "unfinished">>

export interface Placements {
  readonly list: Query<ReadonlyArray<Summary>>
  readonly find: (id: string) => Query<Placement | undefined>
  readonly standing: (id: string) => Query<Standing | undefined>
  /** Those of a runner's sessions that are open, or should be. */
  readonly activeOn: (runner: string) => Query<ReadonlyArray<Standing>>
  /** False if the id is taken. */
  readonly add: (placement: Pick<Placement, "id" | "runner" | "options" | "status" | "tree">) => Query<boolean>
  readonly remove: (id: string) => Query<unknown>
  readonly notePulled: (id: string, tree: SentTree) => Query<unknown>
  /** False if the session is not on that runner. A turn that is stopped does not go on by itself. */
  readonly want: (id: string, runner: string, isWanted: boolean) => Query<boolean>
  /**
   * Stops wanting a session, if `ends` ends it. The row is locked meanwhile, so whoever finds the session ended and
   * wants it again has the last word.
   */
  readonly retire: (held: Standing, ends: Effect.Effect<boolean>) => Query<boolean>
  /** Makes this process the holder of a session that is wanted on its runner, and ends the leases of any before it. */
  readonly claim: (id: string, self: Self) => Query<Placement | undefined>
  /** False, with nothing written, if the session has moved or has another holder than `held` names. */
  readonly update: (held: Standing, changes: Changes) => Query<boolean>
  readonly release: (held: Standing, failure: string | null) => Query<unknown>
  /** Gives the session to another runner. From then on its last holder can append nothing. False if it has moved. */
  readonly reassign: (from: Standing, to: string) => Query<boolean>
}

export const makePlacements = (database: Database, store: ThreadStore["Type"], leftovers: Leftovers): Placements => {
  const { sql } = database
  const placements = rowsOf(database, Placement)
  const summaries = rowsOf(database, Summary)
  const standings = rowsOf(database, Standing)
  const table = sql("peri_fleet_sessions")
  const standingColumns = sql.literal("id, runner, epoch, wanted, holder")
  const first = <A>(rows: Query<ReadonlyArray<A>>) => Effect.map(rows, ([row]) => row)
  const isHeld = ({ id, epoch, holder }: Standing) =>
    sql`id = ${id} AND epoch = ${epoch} AND holder IS NOT DISTINCT FROM ${holder}`

  /** A commit that fails is a defect to the client. */
  const atomically = <A>(steps: Query<A>): Query<A> =>
    sql
      .withTransaction(steps)
      .pipe(Effect.catchTag("SqlError", database.failed), Effect.catchAllDefect(database.failed))

  /** A session with no holder was closed in good order, so a lease on its thread is a user's `peri -r`, and stays. */
  const dispossess = ({ id, holder }: Standing) =>
    holder === null ? Effect.void : Effect.provideService(revokeLeases(id), ThreadStore, store)

  const want = (id: string, runner: string, isWanted: boolean) =>
    run(
      database,
      sql`UPDATE ${table} SET wanted = ${isWanted}, unfinished = unfinished AND ${isWanted}
          WHERE id = ${id} AND runner = ${runner} RETURNING id`,
    )

  const retire = (held: Standing, ends: Effect.Effect<boolean>) =>
    Effect.gen(function* () {
      const isOwn = yield* run(database, sql`SELECT id FROM ${table} WHERE ${isHeld(held)} FOR UPDATE`)
      if (!isOwn || !(yield* ends)) return false
      return yield* want(held.id, held.runner, false)
    })

  const claim = (id: string, { name, process }: Self) =>
    Effect.gen(function* () {
      const [placement] = yield* placements(sql`
        SELECT * FROM ${table} WHERE id = ${id} AND runner = ${name} AND wanted
          AND EXISTS (SELECT FROM peri_fleet_runners WHERE name = ${name} AND process = ${process})
        FOR UPDATE`)
      if (!placement) return undefined
      yield* dispossess(placement)
      yield* run(database, sql`UPDATE ${table} SET holder = ${process} WHERE id = ${id}`)
      return { ...placement, holder: process }
    })

  const update = (held: Standing, { unfinished, ...values }: Changes) => {
    const columns = Object.entries(values).map(([name, value]) => sql`${sql(name)} = ${JSON.stringify(value)}`)
    const turn = sql`unfinished = coalesce(${unfinished ?? null}, unfinished) AND wanted`
    return run(
      database,
      sql`UPDATE ${table} SET ${sql.csv([...columns, turn])}, failure = NULL WHERE ${isHeld(held)} RETURNING id`,
    )
  }

  const leaveFolder = ({ runner, folder }: Placement, tree: SentTree) =>
    folder ? leftovers.add({ runner, root: folder.root, tree }) : Effect.void

  const reassign = ({ id, epoch }: Standing, to: string) =>
    Effect.gen(function* () {
      const [before] = yield* placements(sql`SELECT * FROM ${table} WHERE id = ${id} AND epoch = ${epoch} FOR UPDATE`)
      if (!before) return false
      yield* run(
        database,
        sql`UPDATE ${table} SET runner = ${to}, epoch = epoch + 1, wanted = true, folder = NULL, failure = NULL
            WHERE id = ${id}`,
      )
      yield* dispossess(before)
      yield* leaveFolder(before, before.tree.sent)
      return true
    })

  const remove = (id: string) =>
    Effect.gen(function* () {
      const [removed] = yield* placements(sql`DELETE FROM ${table} WHERE id = ${id} RETURNING *`)
      if (removed) yield* leaveFolder(removed, removed.homeTree)
    })

  return {
    list: summaries(sql`SELECT ${standingColumns}, failure, status, tree FROM ${table}`),
    find: (id) => first(placements(sql`SELECT * FROM ${table} WHERE id = ${id}`)),
    standing: (id) => first(standings(sql`SELECT ${standingColumns} FROM ${table} WHERE id = ${id}`)),
    activeOn: (runner) =>
      standings(
        sql`SELECT ${standingColumns} FROM ${table} WHERE runner = ${runner} AND (wanted OR holder IS NOT NULL)`,
      ),
    add: ({ id, runner, ...values }) => {
      const json = Record.map({ ...values, home_tree: values.tree.sent }, (value) => JSON.stringify(value))
      return run(
        database,
        sql`INSERT INTO ${table} ${sql.insert({ id, runner, ...json })} ON CONFLICT DO NOTHING RETURNING id`,
      )
    },
    remove: (id) => atomically(remove(id)),
    notePulled: (id, tree) =>
      run(database, sql`UPDATE ${table} SET home_tree = ${JSON.stringify(tree)} WHERE id = ${id}`),
    want,
    retire: (held, ends) => atomically(retire(held, ends)),
    claim: (id, self) => atomically(claim(id, self)),
    update,
    release: (held, failure) =>
      run(database, sql`UPDATE ${table} SET holder = NULL, failure = ${failure} WHERE ${isHeld(held)}`),
    reassign: (from, to) => atomically(reassign(from, to)),
  }
}
