/** Leases as files: `<id>.lease` names the holder and the epoch, and its modification time is the last renewal. */
import { readFileSync, rmSync, utimesSync } from "node:fs"
import { Effect } from "effect"
import * as Schema from "effect/Schema"
import * as Disk from "../../system/disk.ts"
import { lock } from "../../system/lock.ts"
import { parseObject } from "../../text/json.ts"
import { busy, heldBy, storeFailed } from "../errors.ts"
import { epochAfter, isHeld, LEASE_VERSION, type LeaseRecords, untilNextEpoch } from "../leases.ts"
import * as Owner from "../owner.ts"
import { createFile, pathOf } from "./folder.ts"

const recordText = (epoch: number): string => JSON.stringify({ version: LEASE_VERSION, ...Owner.self(), epoch })

/** Absent if there is no such file, and empty if it is damaged. */
const readRecord = (path: string): Readonly<Record<string, unknown>> | undefined => {
  try {
    return parseObject(readFileSync(path, "utf8"))
  } catch (cause) {
    if (Disk.codeOf(cause) === "ENOENT") return undefined
    throw cause
  }
}

export const hasEpoch = (folder: string, id: string, epoch: number): boolean =>
  readRecord(pathOf(folder, id, "lease"))?.epoch === epoch

export const leaseRecords = (folder: string): LeaseRecords => {
  const failed = (cause: unknown) => storeFailed(folder, cause)
  const attempt = <A>(operation: () => A) => Effect.try({ try: operation, catch: failed })

  /** Gives the epoch, if there was no lease. */
  const create = (path: string) =>
    attempt(() => {
      const epoch = epochAfter(undefined)
      return createFile(path, recordText(epoch)) ? epoch : undefined
    })

  /** Under a lock, so that of two who find the same lease ended, one alone replaces it. */
  const takeOver = (id: string, path: string) =>
    Effect.gen(function* () {
      yield* lock(path)
      const last = yield* attempt(() => readRecord(path))
      if (!last) return (yield* create(path)) ?? (yield* busy(id, "another process"))
      // A lease of the first version was never renewed, so the thread's last change counts as a sign of life too.
      const changedAt = [path, pathOf(folder, id, "jsonl")].map((file) => Disk.stat(file)?.mtimeMs ?? 0)
      const epoch = epochAfter(last.epoch)
      if (Schema.is(Owner.Owner)(last) && isHeld(last, changedAt)) return yield* heldBy(id, last)
      yield* Disk.writeAtomically(path, recordText(epoch))
      return epoch
    }).pipe(Effect.scoped, Effect.mapError(failed))

  return {
    take: (id) =>
      Effect.gen(function* () {
        const path = pathOf(folder, id, "lease")
        return (yield* create(path)) ?? (yield* takeOver(id, path))
      }),

    // It writes no content, so even in a race it cannot undo a takeover.
    renew: (id, epoch) =>
      attempt(() => {
        if (!hasEpoch(folder, id, epoch)) return false
        utimesSync(pathOf(folder, id, "lease"), new Date(), new Date())
        return true
      }),

    release: (id, epoch) =>
      attempt(() => {
        if (hasEpoch(folder, id, epoch)) rmSync(pathOf(folder, id, "lease"))
      }),

    revoke: (id) =>
      Effect.zipLeft(
        attempt(() => rmSync(pathOf(folder, id, "lease"), { force: true })),
        untilNextEpoch,
      ),
  }
}
