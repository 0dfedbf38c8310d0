/** Carries out a draft. One path that cannot be changed does not stop the others. */
import { chmodSync, mkdirSync, renameSync, rmdirSync, rmSync, symlinkSync, unlinkSync, writeFileSync } from "node:fs"
import { dirname } from "node:path"
import { Effect } from "effect"
import * as Disk from "../../../layers/system/disk.ts"
import { replaceBytes, temporaryBeside } from "../../../layers/system/files/replace.ts"
import type { Change, Move, State, Step } from "../store/format.ts"
import { onDisk } from "../store/names.ts"
import type { Packs } from "../store/packs.ts"
import { ABSENT, isSame, type Version } from "../store/states.ts"
import { versionOnDisk } from "./disk.ts"
import { type Draft, isPending, type Target } from "./draft.ts"
import { applySafeguards, holdBack } from "./safeguards.ts"

/** Steps that happen before the moves, the moves, and those that happen after. */
export interface Work {
  readonly early: ReadonlyArray<Change>
  readonly moves: ReadonlyArray<Move>
  readonly late: ReadonlyArray<Change>
}

export const stepsOf = ({ early, moves, late }: Work): ReadonlyArray<Step> => [...early, ...moves, ...late]

/** Copies all that the draft overwrites or deletes, so that it can be undone. What cannot be copied is not touched. */
export const secure = (packs: Packs, draft: Draft): Work => {
  const kept = (version: Version): State => {
    if (version.kind !== "file") return version
    const { content } = version
    const bytes = packs.read(content)
    return { ...version, content: "load" in content ? packs.keep(bytes) : content }
  }
  const changes = new Map<Target, Change>()
  for (const target of draft.targets.filter(isPending)) {
    try {
      changes.set(target, { path: target.path, before: kept(target.found), after: kept(target.wanted) })
    } catch (cause) {
      holdBack(draft, target, Disk.messageOf(cause))
    }
  }
  applySafeguards(packs, draft)
  const those = (followsMoves: boolean) =>
    [...changes].flatMap(([target, change]) =>
      isPending(target) && target.followsMoves === followsMoves ? change : [],
    )
  return { early: those(false), moves: draft.moves(), late: those(true) }
}

const expectOnDisk = (path: string, expected: Version) => {
  if (!isSame(versionOnDisk(path), expected)) throw new Error("it changed a moment ago")
}

/** Makes the folders that lead to a path, but never through a link. */
const makeParent = (path: string) => {
  const parent = dirname(path)
  const { kind } = versionOnDisk(parent)
  if (kind === "folder") return
  if (kind !== "absent") throw new Error("a file or a link stands where its folder was")
  makeParent(parent)
  mkdirSync(onDisk(parent))
}

const remove = ({ path, before }: Change) =>
  Disk.attempt(path, () => {
    if (before.kind === "folder") return rmdirSync(onDisk(path))
    expectOnDisk(path, before)
    unlinkSync(onDisk(path))
  })

/** The path gets the whole file or none, on a full disk or if Peri is killed. */
const writeNew = (path: string, bytes: Buffer, mode: number) => {
  const temporary = onDisk(temporaryBeside(path))
  try {
    writeFileSync(temporary, bytes, { flag: "wx", mode: 0o600 })
    chmodSync(temporary, mode)
    expectOnDisk(path, ABSENT)
    renameSync(temporary, onDisk(path))
  } finally {
    rmSync(temporary, { force: true })
  }
}

const create = (packs: Packs, { path, after }: Change) =>
  Disk.attempt(path, () => {
    makeParent(path)
    if (after.kind === "folder") mkdirSync(onDisk(path), { mode: after.mode | 0o700 })
    if (after.kind === "link") symlinkSync(onDisk(after.target), onDisk(path))
    if (after.kind === "file") writeNew(path, packs.read(after.content), after.mode)
  })

const rewrite = (packs: Packs, { path, before, after }: Change) =>
  Effect.gen(function* () {
    if (before.kind !== "file" || after.kind !== "file") return
    yield* Disk.attempt(path, () => expectOnDisk(path, before))
    if (before.content.hash !== after.content.hash) {
      const bytes = yield* Disk.attempt(path, () => ({
        old: packs.read(before.content),
        new: packs.read(after.content),
      }))
      const isWritable = (before.mode & 0o200) !== 0
      if (!isWritable) yield* Disk.attempt(path, () => chmodSync(onDisk(path), before.mode | 0o200))
      if (onDisk(path) === path) yield* replaceBytes(path, bytes.old, bytes.new)
      else yield* Disk.attempt(path, () => writeFileSync(onDisk(path), bytes.new))
      if (isWritable && before.mode === after.mode) return
    }
    yield* Disk.attempt(path, () => chmodSync(onDisk(path), after.mode))
  })

const move = ({ from, path }: Move) =>
  Disk.attempt(path, () => {
    if (versionOnDisk(path).kind !== "absent") throw new Error("another file has taken its place")
    makeParent(path)
    renameSync(onDisk(from), onDisk(path))
  })

/** A folder that the agent made read-only has to be written in all the same. */
const unlockFolder = ({ path, before }: Change) =>
  Disk.attempt(path, () => {
    if (before.kind !== "folder" || (before.mode & 0o700) === 0o700) return
    expectOnDisk(path, before)
    chmodSync(onDisk(path), before.mode | 0o700)
  })

const setFolderMode = ({ path, after }: Change) =>
  Disk.attempt(path, () => after.kind === "folder" && chmodSync(onDisk(path), after.mode))

const staysAFile = ({ before, after }: Change) => before.kind === "file" && after.kind === "file"
const isInPlace = (change: Change) =>
  staysAFile(change) || (change.before.kind === "folder" && change.after.kind === "folder")
const needsRemoval = (change: Change) => !isInPlace(change) && change.before.kind !== "absent"
const needsCreation = (change: Change) => !isInPlace(change) && change.after.kind !== "absent"
const topFirst = (changes: ReadonlyArray<Change>) =>
  changes.toSorted((one, other) => one.path.length - other.path.length)

/** Gives the steps that failed, with the reason. */
export const apply = (packs: Packs, { early, moves, late }: Work): Effect.Effect<ReadonlyMap<Step, string>> =>
  Effect.gen(function* () {
    const failures = new Map<Step, string>()
    const each = <S extends Step>(steps: ReadonlyArray<S>, act: (step: S) => Effect.Effect<unknown, Disk.FileError>) =>
      Effect.forEach(
        steps.filter((step) => !failures.has(step)),
        (step) =>
          Effect.catchAll(act(step), ({ path, message }) =>
            Effect.succeed(failures.set(step, message.replace(`${path}: `, ""))),
          ),
        { discard: true },
      )

    // A folder that a move leaves can be removed only after it.
    const leftByMoves = new Set(moves.flatMap(({ from }) => Disk.ancestors(dirname(from))))
    const first = topFirst(early.filter(({ path }) => !leftByMoves.has(path)))
    const second = topFirst([...early.filter(({ path }) => leftByMoves.has(path)), ...late])
    const change = (changes: ReadonlyArray<Change>) =>
      Effect.gen(function* () {
        yield* each(changes.filter(needsRemoval).reverse(), remove)
        yield* each(changes.filter(needsCreation), (step) => create(packs, step))
        yield* each(changes.filter(staysAFile), (step) => rewrite(packs, step))
      })

    yield* each([...first, ...second], unlockFolder)
    yield* change(first)
    yield* each(moves, move)
    yield* change(second)
    // A folder gets its mode last, since that may forbid writing in it.
    yield* each(topFirst([...first, ...second]).reverse(), setFolderMode)
    return failures
  })
