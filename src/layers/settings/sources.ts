/** The files that settings come from. */

import { readdirSync } from "node:fs"
import { dirname, join } from "node:path"
import { Array, Effect, Predicate } from "effect"
import * as Disk from "../system/disk.ts"
import { Environment } from "../system/environment.ts"
import { type Project, projectOf } from "../system/project.ts"
import { type JsonObject } from "../text/json.ts"
import type { Setting } from "./setting.ts"
import { SettingsError } from "./setting.ts"

export interface SettingsSource {
  readonly scope: "user" | "project" | "local" | "flag" | "managed"
  /** Whose file it is. */
  readonly format: "claude" | "peri"
  /** The file, or `--settings` for inline JSON. */
  readonly path: string
  /** What a relative path in it is relative to. */
  readonly base: string
  readonly values: Readonly<Record<string, unknown>>
  /** Keys that stand twice in one object of the file. JSON keeps the last alone. */
  readonly repeatedKeys?: ReadonlyArray<string>
}

export type Place = Omit<SettingsSource, "values">

/** Whether it comes from the folder that is worked in, and so from whoever can change that. */
export const isOfProject = ({ scope }: Place): boolean => scope === "project" || scope === "local"

/** Keys may sit at the top level, or under `config`. */
export const valuesIn = (json: JsonObject): JsonObject => {
  const { config, ...top } = json
  return Predicate.isRecord(config) ? { ...top, ...config } : json
}

export const userPlaces = ({ claudeHome, periHome }: Environment["Type"]): ReadonlyArray<Place> => [
  { scope: "user", format: "claude", path: join(claudeHome, "settings.json"), base: claudeHome },
  { scope: "user", format: "peri", path: join(periHome, "settings.json"), base: periHome },
]

export const localFileOf = (folder: string): string => join(folder, ".claude", "settings.local.json")

/** Shared settings come from the start folder alone. Local ones are not checked out, so a worktree gets the main checkout's. */
export const projectPlaces = ({ start, root, mainCheckout }: Project): ReadonlyArray<Place> => [
  { scope: "project", format: "claude", path: join(start, ".claude", "settings.json"), base: start },
  { scope: "project", format: "peri", path: join(start, ".peri", "settings.json"), base: start },
  ...Array.dedupe([mainCheckout, root, start]).map(
    (folder): Place => ({ scope: "local", format: "claude", path: localFileOf(folder), base: start }),
  ),
]

/** A file that cannot be read is an error, not an empty file: it may hold deny rules. */
const load = (place: Place, json: Effect.Effect<unknown, Disk.FileError>) =>
  Effect.gen(function* () {
    const value = yield* Effect.mapError(json, ({ message }) => new SettingsError({ message }))
    if (value === undefined) return []
    if (!Predicate.isRecord(value))
      return yield* new SettingsError({ message: `${place.path} must hold a JSON object.` })
    return [{ ...place, values: valuesIn(value) }]
  })

const repeatedKeysIn = (json: string): ReadonlyArray<string> => {
  const open: Array<Set<string>> = []
  const repeated = new Set<string>()
  for (const [token, key = "", colon] of json.matchAll(/[{}]|"([^"\\]*(?:\\.[^"\\]*)*)"\s*(:)?/g)) {
    if (token === "{") open.push(new Set())
    if (token === "}") open.pop()
    if (colon && open.at(-1)?.has(key)) repeated.add(key)
    if (colon) open.at(-1)?.add(key)
  }
  return [...repeated]
}

const fromFile = (place: Place) =>
  Disk.readExactText(place.path).pipe(
    Effect.mapError(({ message }) => new SettingsError({ message })),
    Effect.flatMap((text) =>
      text?.trim()
        ? load({ ...place, repeatedKeys: repeatedKeysIn(text) }, Disk.parseJson(place.path, text))
        : Effect.succeed([]),
    ),
  )

const fromFlag = (given: string, cwd: string, home: string) => {
  const place = { scope: "flag", format: "peri" } as const
  if (given.trimStart().startsWith("{")) {
    return load({ ...place, path: "--settings", base: cwd }, Disk.parseJson("--settings", given))
  }
  const path = Disk.absolute(given, cwd, home)
  return Disk.stat(path)
    ? fromFile({ ...place, path, base: dirname(path) })
    : Effect.fail(new SettingsError({ message: `--settings: there is no file ${path}.` }))
}

const managedFiles = (folder: string): Effect.Effect<ReadonlyArray<string>, SettingsError> => {
  const fragments = join(folder, "managed-settings.d")
  return Disk.attempt(fragments, () => {
    const names = Disk.stat(fragments)?.isDirectory() ? readdirSync(fragments).sort() : []
    return [
      join(folder, "managed-settings.json"),
      ...names.filter((name) => name.endsWith(".json")).map((name) => join(fragments, name)),
    ]
  }).pipe(Effect.mapError(({ message }) => new SettingsError({ message })))
}

/** The managed settings. */
export const administratorSources: Effect.Effect<
  ReadonlyArray<SettingsSource>,
  SettingsError,
  Environment
> = Effect.gen(function* () {
  const { managedDirectory: base } = yield* Environment
  const paths = yield* managedFiles(base)
  return (yield* Effect.forEach(paths, (path) => fromFile({ scope: "managed", format: "claude", path, base }))).flat()
})

/** The sources that exist, weakest first. */
export const read = (
  cwd: string,
  flag: string | undefined,
  isWanted: (scope: Place["scope"]) => boolean = () => true,
): Effect.Effect<ReadonlyArray<SettingsSource>, SettingsError, Environment> =>
  Effect.gen(function* () {
    const environment = yield* Environment
    const user = userPlaces(environment).filter(({ scope }) => isWanted(scope))
    const folder = projectPlaces(projectOf(cwd)).filter(({ scope }) => isWanted(scope))
    const found = yield* Effect.all([
      ...user.map(fromFile),
      // In the home folder, the project's files are the user's.
      ...folder.filter(({ path }) => !user.some((place) => place.path === path)).map(fromFile),
      ...(flag === undefined ? [] : [fromFlag(flag, cwd, environment.home)]),
      administratorSources,
    ])
    return found.flat()
  })

interface OwnValue<A> {
  readonly value: A
  readonly base: string
}

/** The strongest value outside the project's files. */
export const ownSettingIn = <A>(
  sources: ReadonlyArray<SettingsSource>,
  setting: Setting<A>,
): Effect.Effect<OwnValue<A> | undefined, SettingsError> =>
  Effect.gen(function* () {
    const source = sources.findLast(
      (source) => !isOfProject(source) && Predicate.isNotNullable(source.values[setting.key]),
    )
    return source && { value: yield* setting.decode(source.values[setting.key], source.path), base: source.base }
  })

/** For a key that is needed before any session opens. A project has no say in such a key. */
export const ownSetting = <A>(
  setting: Setting<A>,
  cwd: string,
  flag: string | undefined,
): Effect.Effect<OwnValue<A> | undefined, SettingsError, Environment> =>
  Effect.flatMap(read(cwd, flag), (sources) => ownSettingIn(sources, setting))
