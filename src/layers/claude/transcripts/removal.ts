/** Takes transcripts away: with their thread, or once they are old. Other files in their folders stay. */
import { readdirSync, readFileSync, readlinkSync, rmdirSync, rmSync } from "node:fs"
import { basename, dirname, join } from "node:path"
import { Effect, Either } from "effect"
import * as Disk from "../../system/disk.ts"
import { Environment } from "../../system/environment.ts"
import { parseObject } from "../../text/json.ts"
import { WRITER } from "./file.ts"
import { metaPath, nameOfThread, SHARED_SUFFIX, transcriptsHome } from "./places.ts"

type IsDue = (path: string) => boolean

/** This fails, as it should, if the folder holds more. */
const removeIfEmpty = (folder: string) => Either.try(() => rmdirSync(folder))

/** A line without a UUID, such as a title that an SDK added, is no part of a conversation. */
const holdsOnlyOwnMessages = (path: string) =>
  readFileSync(path, "utf8")
    .split("\n")
    .map(parseObject)
    .every(({ uuid, writer }) => uuid === undefined || writer === WRITER)

const removeOwnMeta = (transcript: string) => {
  const path = metaPath(transcript)
  if (Disk.stat(path)?.isFile() && parseObject(readFileSync(path, "utf8")).writer === WRITER) rmSync(path)
}

/** Takes the link to a transcript in Claude Code's folder. One that Claude Code has carried on is left to it. */
const removeShared = (link: string) => {
  const path = readlinkSync(link)
  if (Disk.stat(path)?.isFile() && holdsOnlyOwnMessages(path)) rmSync(path)
  const folder = dirname(path)
  if (basename(folder) === "subagents" && Disk.isSurelyAbsent(path)) {
    removeOwnMeta(path)
    for (const each of [folder, dirname(folder)]) removeIfEmpty(each)
  }
  rmSync(link, { force: true })
}

/** Removes the transcripts at any depth that `isDue` picks, and the folders that this leaves empty. */
const removeBelow = (folder: string, isDue: IsDue): boolean => {
  let hasRemoved = false
  for (const entry of Disk.stat(folder) ? readdirSync(folder, { withFileTypes: true }) : []) {
    const path = join(folder, entry.name)
    if (entry.isDirectory() && removeBelow(path, isDue)) removeIfEmpty(path)
    else if (entry.isFile() && entry.name.endsWith(".jsonl") && isDue(path)) rmSync(path, { force: true })
    else if (entry.isSymbolicLink() && entry.name.endsWith(SHARED_SUFFIX) && isDue(path)) removeShared(path)
    else continue
    hasRemoved = true
  }
  return hasRemoved
}

const remove = (isDue: IsDue) =>
  Effect.flatMap(Environment, ({ periHome }) => {
    const home = transcriptsHome(periHome)
    return Effect.asVoid(Disk.attempt(home, () => removeBelow(home, isDue)))
  })

/** Those of a thread and of its sub-agents, from whichever folders it ran in. */
export const removeTranscriptsOf = (threadId: string): Effect.Effect<void, Disk.FileError, Environment> => {
  const name = nameOfThread(threadId)
  const marks = [`/${name}.jsonl`, `/${name}/subagents/`, `/subagents/agent-${name}.jsonl`]
  return remove((path) => marks.some((mark) => path.includes(mark)))
}

/** Those that have not changed since the time, and links whose transcript is gone. */
export const removeTranscriptsUpTo = (time: number): Effect.Effect<void, Disk.FileError, Environment> =>
  remove((path) => Math.floor(Disk.stat(path)?.mtimeMs ?? 0) <= time)
