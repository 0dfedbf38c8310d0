/** What lies between two looks, as steps. */
import { dirname } from "node:path"
import { ancestors, STAND_IN_TIME_MS } from "../../../layers/system/disk.ts"
import type { Doubt, Move, State, Step } from "../store/format.ts"
import { ABSENT, isSame, permissionsOf } from "../store/states.ts"
import { below, isFolder, type Node, TICK_MS } from "./tree.ts"

export interface Difference {
  readonly path: string
  readonly before: Node | undefined
  readonly after: Node | undefined
}

/** The sandbox's stand-ins come and go with its commands, and are nobody's work. */
const isStandIn = (node: Node): boolean =>
  node.modifiedAt === STAND_IN_TIME_MS && [...(node.children?.values() ?? [])].every(isStandIn)

const unlessStandIn = (node: Node | undefined) => (node && isStandIn(node) ? undefined : node)

/** Adds the paths whose nodes differ. */
export const compare = (difference: Difference, found: Array<Difference>): void => {
  const { path } = difference
  const before = unlessStandIn(difference.before)
  const after = unlessStandIn(difference.after)
  if (before === after) return
  const isStillFolder = isFolder(before) && isFolder(after)
  const isClosed = isStillFolder && !(before?.children && after?.children)
  // Of a folder that one of the looks did not enter, no more is known than whether it is the same folder.
  const isSameFolder = before?.inode === after?.inode && before?.bornAt === after?.bornAt
  if (isClosed && isSameFolder && before?.mode === after?.mode) return
  if (isClosed || !isStillFolder || before?.mode !== after?.mode) found.push({ path, before, after })
  if (isClosed) return
  for (const [name, child] of before?.children ?? [])
    compare({ path: below(path, name), before: child, after: after?.children?.get(name) }, found)
  for (const [name, child] of after?.children ?? [])
    if (!before?.children?.has(name)) compare({ path: below(path, name), before: undefined, after: child }, found)
}

const stateOf = (node: Node | undefined): State => {
  if (!node) return ABSENT
  const { content = "missed", size, target } = node
  const mode = permissionsOf(node.mode)
  if (node.children) return { kind: "folder", mode }
  if (target !== undefined) return { kind: "link", target }
  if (typeof content === "string") return { kind: "unkept", why: content, size }
  return "objectId" in content ? { kind: "unkept", why: "missed", size } : { kind: "file", mode, content }
}

const stampOf = (node: Node | undefined) => node && `${node.inode} ${node.size} ${node.modifiedAt}`

/**
 * What a rename keeps. An inode alone will not do, since the next new file gets that of the last deleted one. Not every
 * file system has birth times, and without them a file is recognised only while it is unchanged.
 */
const identitiesOf = (node: Node | undefined): ReadonlyArray<string | undefined> => {
  if (!node) return []
  return node.bornAt > 0 ? [stampOf(node), `${node.inode} ${node.bornAt}`] : [stampOf(node)]
}

export interface Sorted {
  readonly moves: ReadonlyArray<Move>
  /** What happened ahead of the moves, such as the end of what they replaced. */
  readonly earlier: ReadonlyArray<Difference>
  readonly others: ReadonlyArray<Difference>
}

/** Finds the moves of things that have no copy, such as an ignored `.env` in a renamed folder. Only a move restores those. */
export const findMoves = (differences: ReadonlyArray<Difference>): Sorted => {
  const departures = new Map<string | undefined, Difference>()
  for (const difference of differences.filter(({ before }) => typeof before?.content === "string")) {
    const identities = identitiesOf(difference.before)
    const isStillThere = identitiesOf(difference.after).some((identity) => identities.includes(identity))
    if (!isStillThere) for (const identity of identities) departures.set(identity, difference)
  }
  if (departures.size === 0) return { moves: [], earlier: [], others: differences }

  const moves: Array<Move> = []
  const earlier: Array<Difference> = []
  for (const { path, after } of differences) {
    const [departure] = identitiesOf(after).flatMap((identity) => departures.get(identity) ?? [])
    if (!departure || !after) continue
    for (const identity of identitiesOf(departure.before)) departures.delete(identity)
    moves.push({ from: departure.path, path })
    // If it was changed as well as moved, that change is reported under its old name.
    if (!isFolder(after)) earlier.push({ ...departure, after: { ...after, content: departure.before?.content } })
  }
  const sources = new Set(moves.map(({ from }) => from))
  const destinations = new Set(moves.map(({ path }) => path))
  const others: Array<Difference> = []
  for (const { path, before, after } of differences) {
    const stayed = sources.has(path) ? undefined : before
    const hasArrived = destinations.has(path) || ancestors(dirname(path)).some((folder) => destinations.has(folder))
    if (hasArrived) earlier.push({ path, before: stayed, after: undefined })
    else others.push({ path, before: stayed, after })
  }
  return { moves, earlier, others }
}

export interface Interval {
  /** When the earlier look began. */
  readonly startedAt: number
  /** When the call ended, if the later look did not follow at once. */
  readonly endedAt?: number | undefined
}

/** The differences must have their contents by now. */
export const stepsOf = ({ moves, earlier, others }: Sorted, { startedAt, endedAt }: Interval): ReadonlyArray<Step> => {
  const knownInodes = new Set([...earlier, ...others].map(({ before }) => before?.inode))
  const doubtOf = ({ after }: Difference): Doubt | undefined => {
    if (!after || isFolder(after)) return undefined
    if (endedAt !== undefined && after.changedAt > endedAt + TICK_MS) return "after-the-end"
    // It is older than the call, and came from where nobody looked. This may be the only copy.
    const isOlder = after.bornAt > 0 && after.bornAt < startedAt - TICK_MS
    return isOlder && !knownInodes.has(after.inode) ? "moved-in" : undefined
  }
  const changeOf = (difference: Difference): ReadonlyArray<Step> => {
    const before = stateOf(difference.before)
    const after = stateOf(difference.after)
    const isUnknown = before.kind === "unkept" || after.kind === "unkept"
    const hasSameMode = difference.before?.mode === difference.after?.mode
    const isUntouched = isUnknown && hasSameMode && stampOf(difference.before) === stampOf(difference.after)
    if (isUntouched || isSame(before, after)) return []
    return [{ path: difference.path, before, after, doubt: doubtOf(difference) }]
  }
  return [...earlier.flatMap(changeOf), ...moves, ...others.flatMap(changeOf)]
}
