/** The events for what changes around the agent: its shell's folder, watched files, and settings. */
import { join, resolve } from "node:path"
import { Array, Effect, Predicate, type Scope } from "effect"
import { SessionEvents } from "../../core/agent/events.ts"
import { Role } from "../../core/agent/role.ts"
import type { Failure } from "../../core/protocol/sessions.ts"
import type { Announce, HookEvent, Occasion } from "../../layers/claude/hook-events.ts"
import { Settings } from "../../layers/settings/settings.ts"
import { projectPlaces } from "../../layers/settings/sources.ts"
import { stat } from "../../layers/system/disk.ts"
import { Environment } from "../../layers/system/environment.ts"
import { ShellSetup } from "../../layers/system/shell-setup.ts"
import { type JsonObject } from "../../layers/text/json.ts"
import { type Handler, namesIn } from "./config.ts"

export interface Lookout {
  /** Announces whatever has changed since the last look. */
  readonly look: Effect.Effect<void>
  /** Watches the `watchPaths` among handlers' outputs too. */
  readonly watchAlso: (outputs: ReadonlyArray<JsonObject>) => void
}

const BETWEEN_LOOKS = "1 second"
const MAX_WATCHED = 1000

/** Absent while there is no such file. */
const stampOf = (path: string) => {
  const stats = stat(path)
  return stats && `${stats.ino} ${stats.size} ${stats.mtimeMs}`
}

const changeOf = (before: string | undefined, after: string | undefined) => {
  if (before === undefined) return "add"
  return after === undefined ? "unlink" : "change"
}

/** With the name that Claude Code has for each one's scope. Files that do not exist yet are among them. */
const settingsFiles = Effect.gen(function* () {
  const { project, sources } = yield* Settings
  const { claudeHome, periHome, managedDirectory } = yield* Environment
  const managed = sources.filter(({ scope }) => scope === "managed").map(({ path }) => path)
  return new Map([
    ...projectPlaces(project).map(({ path, scope }) => [path, `${scope}_settings`] as const),
    ...[claudeHome, periHome].map((folder) => [join(folder, "settings.json"), "user_settings"] as const),
    ...[join(managedDirectory, "managed-settings.json"), ...managed].map((path) => [path, "policy_settings"] as const),
  ])
})

/** Looks every second until the scope closes. `fileHandlers` gives those of `FileChanged`. */
export const keepLookout = (
  announce: Announce,
  fileHandlers: Effect.Effect<ReadonlyArray<Handler>>,
): Effect.Effect<Lookout, never, Role | Settings | Environment | ShellSetup | SessionEvents | Scope.Scope> =>
  Effect.gen(function* () {
    const role = yield* Role
    const shell = yield* ShellSetup
    const { warn } = yield* SessionEvents
    const settings = yield* settingsFiles
    const settingsStamps = new Map(Array.fromIterable(settings.keys()).map((path) => [path, stampOf(path)]))
    const fileStamps = new Map<string, string | undefined>()
    let folder = role.cwd

    const watch = (names: ReadonlyArray<unknown>) => {
      for (const path of names.filter(Predicate.isString).map((name) => resolve(folder, name)))
        if (!fileStamps.has(path) && fileStamps.size < MAX_WATCHED) fileStamps.set(path, stampOf(path))
    }
    const watchAlso: Lookout["watchAlso"] = (outputs) =>
      watch(outputs.flatMap(({ watchPaths = [] }) => Array.ensure(watchPaths)))
    const watchNamed = Effect.map(fileHandlers, (handlers) =>
      watch(handlers.flatMap(({ matcher }) => namesIn(matcher))),
    )

    const tell = (event: HookEvent, occasion: Occasion) =>
      Effect.flatMap(announce(event, occasion), ({ block, outputs }) => {
        watchAlso(outputs)
        return block === undefined ? Effect.void : warn(block)
      })

    const lookAtFolder = Effect.suspend(() => {
      const before = folder
      folder = shell.folderOf(role.agentId) ?? role.cwd
      return folder === before ? Effect.void : tell("CwdChanged", { fields: { old_cwd: before, new_cwd: folder } })
    })

    const lookAt = (
      stamps: Map<string, string | undefined>,
      onChange: (path: string, change: string) => Effect.Effect<void, Failure>,
    ) =>
      Effect.gen(function* () {
        for (const [path, before] of stamps) {
          const after = stampOf(path)
          stamps.set(path, after)
          if (after !== before) yield* onChange(path, changeOf(before, after))
        }
      })

    const lookAtFiles = lookAt(fileStamps, (path, event) =>
      tell("FileChanged", { subjects: [path], fields: { file_path: path, event } }),
    )
    const lookAtSettings = lookAt(settingsStamps, (path) => {
      const source = settings.get(path) ?? ""
      return tell("ConfigChange", { subjects: [source], fields: { source, file_path: path } })
    })

    // Files belong to the whole session, so only the main agent tells of them.
    const isMain = role.depth === 0
    const look = Effect.all(isMain ? [lookAtFolder, watchNamed, lookAtFiles, lookAtSettings] : [lookAtFolder], {
      discard: true,
    }).pipe(
      Effect.catchAll(({ message }) => warn(message)),
      (yield* Effect.makeSemaphore(1)).withPermits(1),
    )
    yield* watchNamed
    if (isMain) yield* look.pipe(Effect.delay(BETWEEN_LOOKS), Effect.forever, Effect.interruptible, Effect.forkScoped)
    return { look, watchAlso }
  })
