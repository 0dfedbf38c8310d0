/** Locks that other Peri processes respect. */
import { accessSync, constants, mkdirSync } from "node:fs"
import { dirname, join } from "node:path"
import { crc32 } from "node:zlib"
import { Effect, type Scope } from "effect"
import * as Disk from "./disk.ts"

/** Fails at once where no lock can be made, since the library would go on trying for a minute. */
export const prepareFolder = (folder: string): void => {
  mkdirSync(folder, { recursive: true, mode: 0o700 })
  accessSync(folder, constants.W_OK)
}

/** Holds a lock beside the path. That of a dead process is broken after ten seconds. */
export const lock = (path: string): Effect.Effect<void, Disk.FileError, Scope.Scope> =>
  Effect.acquireRelease(
    Effect.tryPromise({
      try: async () => {
        prepareFolder(dirname(path))
        const retries = { retries: 400, minTimeout: 10, maxTimeout: 150 }
        return (await import("proper-lockfile")).lock(path, { realpath: false, retries, onCompromised: () => {} })
      },
      catch: (cause) => Disk.fileError(path, cause),
    }),
    (release) => Effect.ignore(Effect.tryPromise(release)),
  ).pipe(Effect.asVoid)

export const locksFolder = (periHome: string): string => join(periHome, "locks")

/** What to lock in place of a path of the user's, where no lock should lie about. Two paths may share one. */
export const lockPathFor = (periHome: string, path: string): string =>
  join(locksFolder(periHome), crc32(Disk.realTarget(path)).toString(16))
