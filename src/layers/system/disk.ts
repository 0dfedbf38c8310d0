/**
 * Small files: settings, instructions, records. The calls are synchronous, since start-up makes dozens of them
 * and each would spend longer crossing to the thread pool than in the kernel.
 */
import { isUtf8 } from "node:buffer"
import {
  accessSync,
  constants,
  lstatSync,
  mkdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  renameSync,
  rmSync,
  type Stats,
  statSync,
  writeFileSync,
} from "node:fs"
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path"
import { Data, Effect, Predicate } from "effect"

export class FileError extends Data.TaggedError("FileError")<{
  readonly path: string
  /** The system's code, such as `ENOENT`. */
  readonly code?: string | undefined
  /** Names the file and the cause. */
  readonly message: string
}> {}

export const codeOf = (cause: unknown): string | undefined =>
  Predicate.hasProperty(cause, "code") && typeof cause.code === "string" ? cause.code : undefined

/** Node's recursive `mkdir` says ENOENT where the truth is a read-only disk. The nearest folder that exists tells. */
const truthOf = (cause: unknown): unknown => {
  const isOfMkdir = Predicate.hasProperty(cause, "syscall") && cause.syscall === "mkdir" && codeOf(cause) === "ENOENT"
  if (!isOfMkdir || !Predicate.hasProperty(cause, "path")) return cause
  try {
    accessSync(ancestors(resolve(String(cause.path))).find(stat) ?? "/", constants.W_OK)
    return cause
  } catch (refusal) {
    return refusal
  }
}

export const messageOf = (cause: unknown): string => {
  const truth = truthOf(cause)
  return truth instanceof Error ? truth.message : String(truth)
}

export const fileError = (path: string, cause: unknown): FileError =>
  new FileError({
    path,
    code: codeOf(truthOf(cause)),
    // Node words it "EACCES: permission denied, open '/path'".
    message: `${path}: ${messageOf(cause).replace(/^E[A-Z]+: (.*?), \w+(?: '.*)?$/s, "$1")}`,
  })

/** Runs a synchronous file operation. A failure names `path`. */
export const attempt = <A>(path: string, operation: () => A): Effect.Effect<A, FileError> =>
  Effect.try({ try: operation, catch: (cause) => fileError(path, cause) })

/** Follows links. Absent when nothing can be reached at the path. */
export const stat = (path: string): Stats | undefined => {
  try {
    return statSync(path, { throwIfNoEntry: false })
  } catch {
    return undefined
  }
}

/** Whether the folder has an entry of this name, even a link that leads nowhere. */
export const isEntry = (path: string): boolean => {
  try {
    return lstatSync(path, { throwIfNoEntry: false }) !== undefined
  } catch {
    return false
  }
}

/** Unlike with `isEntry`, what cannot be looked at is not taken to be absent. */
export const isSurelyAbsent = (path: string): boolean => {
  try {
    return lstatSync(path, { throwIfNoEntry: false }) === undefined
  } catch {
    return false
  }
}

export const MAX_SMALL_FILE_BYTES = 4 * 1024 * 1024

const utf8 = new TextDecoder()

/** Absent if there is no such file. */
const readBytes = (path: string, maxBytes: number): Effect.Effect<Buffer | undefined, FileError> =>
  attempt(path, () => {
    const stats = statSync(path, { throwIfNoEntry: false })
    if (!stats) return undefined
    if (!stats.isFile()) throw new Error("it is not a regular file")
    if (stats.size > maxBytes) throw new Error(`it is larger than the limit of ${maxBytes / 1024 / 1024} MiB`)
    const bytes = readFileSync(path)
    if (bytes.includes(0)) throw new Error("it is not UTF-8 text (UTF-16, perhaps); save it as UTF-8")
    return bytes
  }).pipe(
    Effect.catchIf(
      ({ code }) => code === "ENOTDIR",
      () => Effect.succeed(undefined),
    ),
  )

export interface Decoded {
  /** Without its BOM. */
  readonly text: string
  /** Names the file and the line, if some of it is not UTF-8. */
  readonly flaw: string | undefined
}

export const readDecoded = (
  path: string,
  maxBytes = MAX_SMALL_FILE_BYTES,
): Effect.Effect<Decoded | undefined, FileError> =>
  Effect.map(readBytes(path, maxBytes), (bytes) => {
    if (!bytes) return undefined
    const text = utf8.decode(bytes)
    if (isUtf8(bytes)) return { text, flaw: undefined }
    const line = text.slice(0, text.indexOf("\ufffd")).split("\n").length
    return { text, flaw: `${path}: line ${line} is not UTF-8 text (Windows-1252, perhaps); save it as UTF-8` }
  })

/** The text, with U+FFFD for whatever is not UTF-8; absent if there is no such file. */
export const readText = (path: string, maxBytes?: number): Effect.Effect<string | undefined, FileError> =>
  Effect.map(readDecoded(path, maxBytes), (decoded) => decoded?.text)

/** For a file that the user wrote, in which every character counts. */
export const readExactText = (path: string, maxBytes?: number): Effect.Effect<string | undefined, FileError> =>
  Effect.flatMap(readDecoded(path, maxBytes), (decoded) =>
    decoded?.flaw ? new FileError({ path, message: decoded.flaw }) : Effect.succeed(decoded?.text),
  )

/** Parses JSON. The error names `path`, and never quotes the text, which may hold a key. */
export const parseJson = (path: string, text: string): Effect.Effect<unknown, FileError> =>
  Effect.try({
    try: (): unknown => JSON.parse(text),
    catch: (cause) => {
      const [, problem, position] = /^(.*?)(?: in JSON)? at position (\d+)/.exec(messageOf(cause)) ?? []
      const line = text.slice(0, Number(position)).split("\n").length
      const detail = problem ? `${problem} on line ${line}` : messageOf(cause).replace(/, (?:\.\.\.)?".*/s, "")
      const hint = "Comments, trailing commas and single quotes are not allowed."
      return new FileError({ path, message: `${path} is not valid JSON: ${detail}. ${hint}` })
    },
  })

/** Absent if there is no such file, or if it is blank. */
export const readJson = (path: string, maxBytes?: number): Effect.Effect<unknown, FileError> =>
  Effect.flatMap(readExactText(path, maxBytes), (text) => (text?.trim() ? parseJson(path, text) : Effect.void))

/** Replaces a file's text in one step, through a link if it is one. A new file is owner-only by default. */
export const writeAtomically = (path: string, text: string, newMode = 0o600): Effect.Effect<void, FileError> =>
  attempt(path, () => {
    const target = realTarget(path)
    const temporary = join(dirname(target), `.${basename(target)}.${process.pid}.tmp`)
    mkdirSync(dirname(target), { recursive: true, ...(newMode === 0o600 ? { mode: 0o700 } : {}) })
    try {
      writeFileSync(temporary, text, { mode: stat(target)?.mode ?? newMode, flush: true })
      renameSync(temporary, target)
    } finally {
      rmSync(temporary, { force: true })
    }
  })

const MAX_LINK_HOPS = 40

/** Where a path really leads: through every link, a dangling one too, whether or not the file exists yet. */
export const realTarget = (path: string, hops = 0): string => {
  try {
    return realpathSync.native(path)
  } catch {
    if (dirname(path) === path || hops > MAX_LINK_HOPS) return path
    const parent = realTarget(dirname(path), hops)
    const here = join(parent, basename(path))
    try {
      return realTarget(resolve(parent, readlinkSync(here)), hops + 1)
    } catch {
      return here
    }
  }
}

/** Whether `path` is `folder` or lies below it. Both are absolute. */
export const isWithin = (folder: string, path: string): boolean => {
  const route = relative(folder, path)
  return route !== ".." && !route.startsWith(`..${sep}`) && !isAbsolute(route)
}

/** A path as a person writes it, with `~` for their home. */
export const withTilde = (path: string, home: string): string =>
  isAbsolute(path) && isWithin(home, path) ? join("~", relative(home, path)) : path

/** An absolute path, from one that may be relative to `base` or start with `~`. */
export const absolute = (path: string, base: string, home: string): string =>
  path === "~" || path.startsWith("~/") ? join(home, path.slice(1)) : resolve(base, path)

/** The folder and all above it, nearest first. */
export const ancestors = (folder: string): ReadonlyArray<string> =>
  dirname(folder) === folder ? [folder] : [folder, ...ancestors(dirname(folder))]

/** The time of change by which the sandbox's empty stand-ins are known. Whatever is put into one changes it. */
export const STAND_IN_TIME_MS = Date.UTC(2001, 0, 1, 0, 0, 14)

/** Whether this only holds a path's place while a sandboxed command runs. */
export const isStandIn = (stats: Stats | undefined): boolean => stats?.mtimeMs === STAND_IN_TIME_MS

/** The top of the git work tree that holds the folder. */
export const repositoryRoot = (folder: string): string | undefined =>
  ancestors(folder).find((candidate) => {
    const marker = stat(join(candidate, ".git"))
    return marker && !isStandIn(marker)
  })
