/** A ThreadStore in Redis: a hash and a list for each thread, and sorted sets to list them by. */
import { Effect, type Scope } from "effect"
import * as Schema from "effect/Schema"
import type { Entry } from "../../../core/conversation/entry.ts"
import type { StoredThread, StoreError, ThreadStore } from "../../../core/thread/thread-store.ts"
import { jsonOrNothing, parseObject } from "../../text/json.ts"
import { HEADER_DAMAGED, isHeaderOf, parseEntry, salvageHeader, timeOrZero, withDamage } from "../damage.ts"
import { heldBy, leaseLost, missing, overtaken, storeFailed, taken } from "../errors.ts"
import * as Leases from "../leases.ts"
import * as Owner from "../owner.ts"
import { titleOf } from "../title.ts"
import * as Connection from "./connection.ts"
import * as Keyspace from "./keyspace.ts"
import * as Scripts from "./scripts.ts"

type RunScript = <A, I>(
  script: string,
  reply: Schema.Schema<A, I>,
  args: ReadonlyArray<string>,
) => Effect.Effect<A, StoreError>

/** A lost connection fails the call that finds it so, and the next call connects again. */
const scriptRunner = (url: string, name: string): Effect.Effect<RunScript, never, Scope.Scope> =>
  Effect.gen(function* () {
    let current: { readonly connection: Connection.Connection; readonly prefix: Promise<string> } | undefined
    yield* Effect.addFinalizer(() => Effect.sync(() => current?.connection.close()))

    const connected = () => {
      if (current?.connection.isOpen()) return current
      current?.connection.close()
      const connection = Connection.make(url)
      const prefix = Keyspace.prepare(connection, name)
      prefix.catch(connection.close)
      current = { connection, prefix }
      return current
    }

    return (script, reply, args) =>
      Effect.tryPromise({
        try: async () => {
          const { connection, prefix } = connected()
          return Schema.decodeUnknownSync(reply)(await Scripts.evaluate(connection, await prefix, script, args))
        },
        catch: (cause) => storeFailed(name, cause),
      })
  })

const leaseRecords = (run: RunScript): Leases.LeaseRecords => {
  const terms = (epoch: number) => [
    JSON.stringify({ version: Leases.LEASE_VERSION, ...Owner.self(), epoch }),
    String(Leases.LEASE_MS),
  ]

  const take = (id: string, replaced: string): Effect.Effect<number, StoreError> =>
    Effect.gen(function* () {
      const epoch = Leases.epochAfter(parseObject(replaced).epoch)
      const inTheWay = yield* run(Scripts.TAKE_LEASE, Schema.String, [id, ...terms(epoch), replaced])
      if (inTheWay === "") return epoch
      const holder = jsonOrNothing(inTheWay)
      // Redis itself removes a lease that is not renewed, so one that is there is fresh.
      if (Schema.is(Owner.Owner)(holder) && Leases.isHeld(holder, [Date.now()])) return yield* heldBy(id, holder)
      return yield* take(id, inTheWay)
    })

  return {
    take: (id) => take(id, ""),
    renew: (id, epoch) => Effect.map(run(Scripts.RENEW_LEASE, Schema.Number, [id, ...terms(epoch)]), Boolean),
    release: (id, epoch) => run(Scripts.RELEASE_LEASE, Schema.Number, [id, String(epoch)]),
    revoke: (id) =>
      Effect.zipRight(run(Scripts.REVOKE_LEASE, Schema.Number, [id, String(Leases.LEASE_MS)]), Leases.untilNextEpoch),
  }
}

const Outcome = Schema.Literal("ok", "taken", "missing", "overtaken", "lost")
const REFUSALS = { taken, missing, overtaken, lost: leaseLost }
const Found = Schema.NullOr(Schema.Tuple(Schema.String, Schema.NullOr(Schema.Array(Schema.String))))
const Listed = Schema.Array(Schema.Tuple(Schema.String, Schema.String, Schema.String, Schema.String))

const parseHeader = (id: string, text: string) => {
  const header = jsonOrNothing(text)
  if (isHeaderOf(id, header)) return { header, faults: [] }
  return { header: salvageHeader(id, text), faults: [HEADER_DAMAGED] }
}

const parseThread = (name: string, id: string, [headerText, log]: NonNullable<typeof Found.Type>): StoredThread => {
  const { header, faults } = parseHeader(id, headerText)
  if (!log) return withDamage({ header, entries: [] }, name, [...faults, "its log is no list"])
  return withDamage({ header, entries: log.map(parseEntry) }, name, faults)
}

export const make = (url: string): Effect.Effect<ThreadStore["Type"], never, Scope.Scope> =>
  Effect.gen(function* () {
    // The URL may hold a password.
    const name = `redis://${URL.parse(url)?.host ?? ""}`
    const run = yield* scriptRunner(url, name)
    const leases = Leases.make(leaseRecords(run))

    const change = (script: string, id: string, args: ReadonlyArray<string>) =>
      leases.fence(id, (epoch) =>
        Effect.gen(function* () {
          const outcome = yield* run(script, Outcome, [id, String(epoch ?? ""), ...args])
          if (outcome !== "ok") return yield* REFUSALS[outcome](id)
        }),
      )

    const write = (script: string, id: string, args: ReadonlyArray<string>, entries: ReadonlyArray<Entry>) =>
      Effect.suspend(() => {
        const texts = entries.map((entry) => JSON.stringify(entry))
        return change(script, id, [String(Date.now()), titleOf(entries), ...args, ...texts])
      })

    return {
      create: ({ header, entries }) => {
        const indexes = [Scripts.indexOf(header), Scripts.indexOf({ parentId: header.parentId })]
        return write(Scripts.CREATE, header.id, [JSON.stringify(header), ...indexes], entries)
      },

      append: (id, length, entries) => write(Scripts.APPEND, id, [String(length)], entries),

      read: (id) =>
        Effect.flatMap(run(Scripts.READ, Found, [id]), (found) =>
          found ? Effect.succeed(parseThread(name, id, found)) : missing(id),
        ),

      list: (filter) =>
        Effect.map(run(Scripts.LIST, Listed, ["", Scripts.indexOf(filter), String((filter.limit ?? 0) - 1)]), (rows) =>
          rows.map(([id, headerText, title, time]) => ({
            ...parseHeader(id, headerText).header,
            title,
            updatedAt: timeOrZero(Number(time)),
          })),
        ),

      delete: (id) => change(Scripts.DELETE, id, []),

      lease: leases.lease,
      epochOf: leases.epochOf,
      revoke: leases.revoke,
    }
  })
