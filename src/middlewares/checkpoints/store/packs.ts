/** The copies. Each session appends to a pack of its own, so none waits for another and a torn one costs only its end. */
import { createHash, randomUUID } from "node:crypto"
import {
  closeSync,
  constants,
  fstatSync,
  ftruncateSync,
  mkdirSync,
  openSync,
  readFileSync,
  readSync,
  statfsSync,
  writeFileSync,
} from "node:fs"
import { join, resolve } from "node:path"
import { deflateRawSync, inflateRawSync } from "node:zlib"
import { Effect, type Scope } from "effect"
import * as Schema from "effect/Schema"
import { type Step, Steps, type Stored, type StoredRecord, VERSION } from "./format.ts"
import { onDisk } from "./names.ts"
import type { Loose } from "./states.ts"

const MIB = 1024 * 1024
export const MAX_FILE_BYTES = 32 * MIB
/** Copies leave this much of the disk free, or half of a smaller disk. */
const RESERVE_BYTES = 128 * MIB
/** Smaller files gain nothing, and larger ones are mostly compressed already. */
const DEFLATED = { minBytes: 256, maxBytes: MIB }

export interface Packs {
  /** Holds `packs`, and what else this version stores. */
  readonly folder: string
  /** The folder that the session works in now. */
  readonly workspace: string
  /** Throws if the bytes do not fit. */
  readonly keep: (bytes: Buffer) => Stored
  /** Throws if the copy is gone or damaged. */
  readonly read: (content: Stored | Loose) => Buffer
  readonly keepSteps: (steps: ReadonlyArray<Step>) => StoredRecord
  readonly readSteps: (record: StoredRecord) => ReadonlyArray<Step>
}

export const hashOf = (bytes: Buffer): string => createHash("sha256").update(bytes).digest("base64url").slice(0, 22)

export const looseOf = (bytes: Buffer): Loose => ({ hash: hashOf(bytes), size: bytes.length, load: () => bytes })

const withFile = <A>(path: string | Buffer, use: (descriptor: number) => A): A => {
  // A link or a pipe may have taken the file's place since it was looked at.
  const descriptor = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK)
  try {
    return use(descriptor)
  } finally {
    closeSync(descriptor)
  }
}

export const readPlainFile = (path: string): Buffer => withFile(onDisk(path), (descriptor) => readFileSync(descriptor))

const smallerOf = (bytes: Buffer): Buffer => {
  const deflated = deflateRawSync(bytes, { level: 1, memLevel: 4, chunkSize: Math.max(bytes.length, 64) })
  return deflated.length < bytes.length ? deflated : bytes
}

const checkRoom = (folder: string, size: number) => {
  const { bavail, blocks, bsize } = statfsSync(folder)
  const reserve = Math.min(RESERVE_BYTES, (blocks * bsize) / 2)
  if (bavail * bsize - size < reserve) throw new Error(`the disk that holds ${folder} is nearly full`)
}

const readFrom = (packs: string, { pack, offset, length, size, hash }: Stored): Buffer => {
  try {
    const stored = Buffer.alloc(length)
    withFile(join(packs, pack), (descriptor) => readSync(descriptor, stored, 0, length, offset))
    const bytes = length < size ? inflateRawSync(stored) : stored
    if (hashOf(bytes) === hash) return bytes
  } catch {}
  throw new Error("the copy is no longer kept")
}

const withPaths = (step: Step, change: (path: string) => string): Step =>
  "from" in step ? { ...step, from: change(step.from), path: change(step.path) } : { ...step, path: change(step.path) }

/** Touches the disk only once something is kept. */
export const openPacks = (periHome: string, workspace: string): Effect.Effect<Packs, never, Scope.Scope> =>
  Effect.gen(function* () {
    const folder = join(periHome, "checkpoints", `v${VERSION}`)
    const packs = join(folder, "packs")
    const byHash = new Map<string, Stored>()
    let own: { readonly name: string; readonly descriptor: number } | undefined
    const close = () => {
      if (own) closeSync(own.descriptor)
      own = undefined
      byHash.clear()
    }
    yield* Effect.addFinalizer(() => Effect.ignore(Effect.try(close)))

    const ownPack = () => {
      const wasDeleted = own !== undefined && fstatSync(own.descriptor).nlink === 0
      if (wasDeleted) close()
      if (own) return own
      mkdirSync(packs, { recursive: true, mode: 0o700 })
      const name = randomUUID()
      own = { name, descriptor: openSync(join(packs, name), "ax", 0o600) }
      return own
    }

    const append = (bytes: Buffer, stored: Buffer, hash: string): Stored => {
      const { name, descriptor } = ownPack()
      const offset = fstatSync(descriptor).size
      try {
        writeFileSync(descriptor, stored)
      } catch (cause) {
        ftruncateSync(descriptor, offset)
        throw cause
      }
      return { hash, size: bytes.length, pack: name, offset, length: stored.length }
    }

    const keep = (bytes: Buffer): Stored => {
      ownPack()
      const hash = hashOf(bytes)
      const known = byHash.get(hash)
      if (known) return known
      const isWorthDeflating = bytes.length >= DEFLATED.minBytes && bytes.length <= DEFLATED.maxBytes
      const stored = isWorthDeflating ? smallerOf(bytes) : bytes
      checkRoom(packs, stored.length)
      const content = append(bytes, stored, hash)
      byHash.set(hash, content)
      return content
    }

    const read = (content: Stored | Loose) => ("load" in content ? content.load() : readFrom(packs, content))
    const shortened = (path: string) => (path.startsWith(`${workspace}/`) ? path.slice(workspace.length + 1) : path)

    return {
      folder,
      workspace,
      keep,
      read,
      // A record may use the reserve: without it, not even the names of the changed files would be known.
      keepSteps: (steps) => {
        const bytes = Buffer.from(JSON.stringify(steps.map((step) => withPaths(step, shortened))))
        return { ...append(bytes, smallerOf(bytes), hashOf(bytes)), folder: workspace }
      },
      readSteps: (record) =>
        Schema.decodeUnknownSync(Steps)(read(record).toString()).map((step) =>
          withPaths(step, (path) => resolve(record.folder, path)),
        ),
    }
  })
