/** Changes a JSON file that others may be changing too. */
import { Effect, Predicate } from "effect"
import * as Disk from "../system/disk.ts"
import { lock } from "../system/lock.ts"
import { type JsonObject, objectAt } from "../text/json.ts"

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
