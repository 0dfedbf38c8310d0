/** What recording and rewinding need to know of the session. */
import { Effect, type Scope } from "effect"
import { ThreadStore } from "../../../core/thread/thread-store.ts"
import { holds } from "../../../layers/permissions/paths.ts"
import { SessionOptions } from "../../../layers/settings/session-options.ts"
import { Settings } from "../../../layers/settings/settings.ts"
import * as Disk from "../../../layers/system/disk.ts"
import { Environment, type Variables } from "../../../layers/system/environment.ts"
import { withoutRepository } from "../../../layers/system/processes/git.ts"
import { openPacks, type Packs } from "../store/packs.ts"

export interface Surroundings {
  readonly workspace: string
  readonly home: string
  readonly gitVariables: Variables
  readonly packs: Packs
  /** Peri's own files, which change all the time, and the system's, which are no files. */
  readonly isExcluded: (path: string) => boolean
}

export type SurroundingServices = Settings | SessionOptions | Environment | ThreadStore

const storeMatcher = (store: string, workspace: string) => (path: string) => {
  if (!path.startsWith(store)) return false
  const rest = path.slice(store.length)
  if (Disk.isWithin(store, workspace)) return /^\/[^/]+\.(?:jsonl|lease)$/.test(rest)
  // SQLite keeps files beside its own, such as name-wal.
  return /^(?:$|\/|-(?:wal|shm|journal)$)/.test(rest)
}

export const openSurroundings: Effect.Effect<Surroundings, never, SurroundingServices | Scope.Scope> = Effect.gen(
  function* () {
    const workspace = Disk.realTarget((yield* SessionOptions).cwd)
    const { home, periHome } = yield* Environment
    const { location } = yield* ThreadStore
    const packs = yield* openPacks(periHome, workspace)
    const ownFolders = [periHome, packs.folder].map((folder) => Disk.realTarget(folder))
    const folders = [...ownFolders, "/dev", "/proc", "/sys"].filter((folder) => !Disk.isWithin(folder, workspace))
    const isOfStore = location ? storeMatcher(Disk.realTarget(location), workspace) : () => false
    return {
      workspace,
      home,
      packs,
      gitVariables: withoutRepository((yield* Settings).variables),
      isExcluded: (path) => isOfStore(path) || folders.some((folder) => holds(folder, path)),
    }
  },
)
