/** Puts new bytes in a user's file, and keeps all else about it: its links, its mode and its owner. */
import {
  accessSync,
  chmodSync,
  chownSync,
  constants,
  existsSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  type Stats,
  statSync,
  truncateSync,
  writeFileSync,
} from "node:fs"
import { dirname, join } from "node:path"
import type { Effect } from "effect"
import { attempt, codeOf, type FileError, realTarget } from "../disk.ts"

/** Where to write a file of the user's before it is renamed into place. */
export const temporaryBeside = (path: string): string => join(dirname(path), `.peri-${process.pid}.tmp`)

const checkUnchanged = (path: string, before: Buffer | undefined) => {
  const isUnchanged = existsSync(path) ? before?.equals(readFileSync(path)) : before === undefined
  if (!isUnchanged) throw new Error("it changed a moment ago. Read it again.")
}

/** What it can of the old bytes goes back if the write fails, as on a full disk. */
const inPlace = (path: string, before: Buffer, after: Buffer) => {
  checkUnchanged(path, before)
  const put = (bytes: Buffer) => {
    writeFileSync(path, bytes, { flag: "r+" })
    truncateSync(path, bytes.length)
  }
  try {
    put(after)
  } catch (cause) {
    put(before)
    throw cause
  }
}

const byRename = (path: string, before: Buffer | undefined, after: Buffer, old: Stats | undefined) => {
  const temporary = temporaryBeside(path)
  try {
    writeFileSync(temporary, after, { mode: old ? 0o600 : 0o666, flag: "wx", flush: true })
    if (old) {
      chownSync(temporary, old.uid, old.gid)
      chmodSync(temporary, old.mode)
    }
    // As late as can be, since the user may have saved the file while the disk was busy.
    checkUnchanged(path, before)
    renameSync(temporary, path)
  } finally {
    rmSync(temporary, { force: true })
  }
}

/**
 * Fails unless the file still holds `before` (or still does not exist). Check and write are one synchronous step, so of
 * two racing edits in one process one fails. Between processes, that takes a lock around this.
 */
export const replaceBytes = (path: string, before: Buffer | undefined, after: Buffer): Effect.Effect<void, FileError> =>
  attempt(path, () => {
    const target = realTarget(path)
    const old = statSync(target, { throwIfNoEntry: false })
    if (!old || !before) {
      checkUnchanged(target, before)
      mkdirSync(dirname(target), { recursive: true })
      return byRename(target, before, after, undefined)
    }
    // A rename would get around a file's own protection.
    accessSync(target, constants.W_OK)
    if (old.nlink > 1) return inPlace(target, before, after)
    try {
      byRename(target, before, after, old)
    } catch (cause) {
      // The folder is not ours to write in, the owner cannot be kept, or the file is a mount point.
      if (!["EACCES", "EPERM", "EBUSY", "EROFS"].includes(codeOf(cause) ?? "")) throw cause
      inPlace(target, before, after)
    }
  })
