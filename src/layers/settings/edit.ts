/** Changes a JSON file that others may be changing too. */
import { mkdirSync } from "node:fs"
import { dirname } from "node:path"
import { Effect, Predicate, type Scope } from "effect"
import * as Disk from "../system/disk.ts"
import { type JsonObject, objectAt } from "../text/json.ts"

/** Holds a lock that other processes respect. That of a dead process is broken after ten seconds. */
export const lock = (path: string): Effect.Effect<void, Disk.FileError, Scope.Scope> =>
  Effect.acquireRelease(
    Effect.tryPromise({
      try: async () => {
        mkdirSync(dirname(path), { recursive: true, mode: 0o700 })
        const retries = { retries: 400, minTimeout: 10, maxTimeout: 150 }
        return (await import("proper-lockfile")).lock(path, { realpath: false, retries, onCompromised: () => {} })
      },
      catch: (cause) => Disk.fileError(path, cause),
    }),
    (release) => Effect.ignore(Effect.tryPromise(release)),
  ).pipe(Effect.asVoid)

/** Keys that `change` does not know survive. A file that does not parse is left as it is. */
export const editJson = <E = never>(
  path: string,
  change: (json: JsonObject) => JsonObject | Effect.Effect<JsonObject, E>,
): Effect.Effect<void, Disk.FileError | E> =>
  Effect.gen(function* () {
    yield* lock(path)
    const json = (yield* Disk.readJson(path)) ?? {}
    if (!Predicate.isRecord(json))
      return yield* new Disk.FileError({ path, message: `${path} must hold a JSON object.` })
    const changed = change(json)
    yield* Disk.writeAtomically(
      path,
      `${JSON.stringify(Effect.isEffect(changed) ? yield* changed : changed, null, 2)}\n`,
    )
  }).pipe(Effect.scoped)

/** Changes one key of Peri's settings, under `config` if that is where the file keeps it. */
export const editSetting = (
  path: string,
  key: string,
  change: (value: unknown) => unknown,
): Effect.Effect<void, Disk.FileError> =>
  editJson(path, (json) => {
    const config = objectAt(json.config)
    return key in config
      ? { ...json, config: { ...config, [key]: change(config[key]) } }
      : { ...json, [key]: change(json[key]) }
  })
