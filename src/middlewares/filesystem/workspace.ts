/** An agent's view of files: from the editor or the disk, with a memory of what it has seen of each. */
import { readFileSync, statSync } from "node:fs"
import { relative } from "node:path"
import { crc32 } from "node:zlib"
import { Effect, Option } from "effect"
import { Role } from "../../core/agent/role.ts"
import type { Failure } from "../../core/protocol/sessions.ts"
import { Thread } from "../../core/thread/thread.ts"
import { type FileChange, ToolError } from "../../core/tool/tool.ts"
import * as Disk from "../../layers/system/disk.ts"
import { EditorFiles } from "../../layers/system/editor.ts"
import { Environment } from "../../layers/system/environment.ts"
import { replaceBytes } from "../../layers/system/files/replace.ts"
import { lock, lockPathFor } from "../../layers/system/lock.ts"
import * as TextFile from "./text-file.ts"

export const MAX_LOADED_BYTES = 32 * 1024 * 1024
const SEEN = "file:"

export interface Loaded {
  readonly path: string
  /** Absent when there is no such file. */
  readonly bytes: Buffer | undefined
  /** Absent for a binary file. */
  readonly file: TextFile.TextFile | undefined
}

export interface Changeable extends Loaded {
  readonly file: TextFile.TextFile
  /** What the agent knows of the text: nothing, all of it, or an earlier state. */
  readonly knowledge: "none" | "current" | "stale"
}

/** For a change that does not name the text that it replaces. */
export const unlessStale = (loaded: Changeable): Effect.Effect<Changeable, ToolError> =>
  loaded.knowledge === "stale"
    ? new ToolError({ message: `${loaded.path} has been modified since it was read. Read it again first.` })
    : Effect.succeed(loaded)

export interface Workspace {
  readonly cwd: string
  readonly resolve: (path: string) => string
  /** Relative, for what lies in the working directory. */
  readonly show: (path: string) => string
  readonly load: (path: string) => Effect.Effect<Loaded, Failure>
  /** Notes that the agent has seen this text. It is kept with the thread, so a change between two runs is noticed. */
  readonly remember: (path: string, text: string) => Effect.Effect<void, Failure>
  /** The files seen, the latest last. */
  readonly seen: Effect.Effect<ReadonlyArray<string>>
  readonly forChange: (path: string) => Effect.Effect<Changeable, Failure>
  readonly save: (loaded: Changeable, text: string) => Effect.Effect<void, Failure>
  /**
   * How the file last saved has changed since, if it has. Asked as soon as the hooks of that call have run, this is
   * their doing, and so it counts as the agent's own change.
   */
  readonly adoptChange: Effect.Effect<FileChange | undefined, Failure>
  /** For the end of a turn: what happens to the file after that is no hook's doing. */
  readonly forgetSave: () => void
}

const stampOf = (path: string) => {
  const stats = Disk.stat(path)
  return stats && `${stats.ino} ${stats.size} ${stats.ctimeMs}`
}

const digest = (text: string) => `${text.length}.${crc32(text)}`

const readBytes = (path: string) =>
  Disk.attempt(path, () => {
    const stats = statSync(path, { throwIfNoEntry: false })
    if (stats && !stats.isFile()) throw new Error(stats.isDirectory() ? "it is a folder" : "it is not a regular file")
    if (stats && stats.size > MAX_LOADED_BYTES) throw new Error("it is larger than the limit of 32 MiB. Use Bash.")
    return stats && readFileSync(path)
  })

export const makeWorkspace: Effect.Effect<Workspace, never, Role | Environment | Thread> = Effect.gen(function* () {
  const role = yield* Role
  const { home, periHome } = yield* Environment
  const thread = yield* Thread
  const editor = Option.getOrUndefined(yield* Effect.serviceOption(EditorFiles))

  const load = (path: string): Effect.Effect<Loaded, Failure> =>
    Effect.gen(function* () {
      const bytes = yield* readBytes(path)
      const file = bytes ? TextFile.decode(bytes) : TextFile.EMPTY
      if (!editor?.read || file?.encoding !== "utf8") return { path, bytes, file }
      // An editor serves only the files of its project.
      const text = Option.getOrUndefined(yield* Effect.option(editor.read(path)))?.replace(/^\ufeff/, "")
      return text === undefined || (!bytes && !text)
        ? { path, bytes, file }
        : { path, bytes: bytes ?? Buffer.alloc(0), file: { ...file, text } }
    })

  const remember = (path: string, text: string) =>
    thread.stage([{ type: "state", key: SEEN + Disk.realTarget(path), value: digest(text) }])

  const forChange = (path: string): Effect.Effect<Changeable, Failure> =>
    Effect.gen(function* () {
      const { bytes, file } = yield* load(path)
      if (!file) return yield* new ToolError({ message: `${path} is a binary file, and was left alone.` })
      const seen = (yield* thread.transcript).state.get(SEEN + Disk.realTarget(path))
      if (!bytes || seen === digest(file.text)) return { path, bytes, file, knowledge: "current" }
      return { path, bytes, file, knowledge: seen === undefined ? "none" : "stale" }
    })

  let lastSaved: { readonly path: string; readonly text: string; readonly stamp: string | undefined } | undefined

  /** Another Peri may be saving the same file. Where no lock can be made, as in a read-only home, the check must do. */
  const replaceAlone = (path: string, before: Buffer | undefined, after: Buffer) =>
    Effect.ignore(lock(lockPathFor(periHome, path))).pipe(
      Effect.zipRight(replaceBytes(path, before, after)),
      Effect.scoped,
      Effect.uninterruptible,
    )

  const save = ({ path, bytes, file, knowledge }: Changeable, text: string) =>
    Effect.gen(function* () {
      const after = TextFile.encode(file, text)
      if (!after) {
        return yield* new ToolError({
          message: `${path} is not UTF-8, and its encoding may not hold the new text. Nothing was changed. Use ASCII or escapes.`,
        })
      }
      yield* editor?.write && file.encoding === "utf8"
        ? editor.write(path, file.bom ? `\ufeff${text}` : text)
        : replaceAlone(path, bytes, after)
      // The agent has still not seen what changed elsewhere, so it must not come to overwrite that.
      if (knowledge === "stale") return
      lastSaved = { path, text, stamp: stampOf(path) }
      yield* remember(path, text)
    })

  const adoptChange = Effect.suspend(() => {
    const saved = lastSaved
    lastSaved = undefined
    if (!saved || saved.stamp === stampOf(saved.path)) return Effect.succeed(undefined)
    return Effect.gen(function* () {
      const { path, text: before } = saved
      const now = yield* Effect.orElseSucceed(load(path), () => undefined)
      if (!now?.bytes || !now.file || now.file.text === before) return undefined
      yield* remember(path, now.file.text)
      return { path, before, after: now.file.text }
    })
  })

  return {
    get cwd() {
      return role.cwd
    },
    resolve: (path) => Disk.absolute(path, role.cwd, home),
    show: (path) => (Disk.isWithin(role.cwd, path) ? relative(role.cwd, path) || "." : path),
    load,
    remember,
    seen: Effect.map(thread.transcript, ({ state }) =>
      [...state.keys()].flatMap((key) => (key.startsWith(SEEN) ? key.slice(SEEN.length) : [])),
    ),
    forChange,
    save,
    adoptChange,
    forgetSave: () => {
      lastSaved = undefined
    },
  }
})
