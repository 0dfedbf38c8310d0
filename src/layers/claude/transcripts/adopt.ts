/** Makes a thread of a transcript in Claude Code's folder: a session of Claude Code's, or a copy that an SDK made. */
import { readdirSync } from "node:fs"
import { Clock, Effect } from "effect"
import type { Entry } from "../../../core/conversation/entry.ts"
import { messageEntry } from "../../../core/conversation/transcript.ts"
import { type StoreError, ThreadStore } from "../../../core/thread/thread-store.ts"
import { readLines } from "../../stores/transfer.ts"
import * as Disk from "../../system/disk.ts"
import { Environment } from "../../system/environment.ts"
import { conversationIn, type Said } from "../import-transcript.ts"
import { messageUuid } from "../message-ids.ts"
import { projectName } from "../project-name.ts"
import { type Adoption, PROJECT_NAME } from "./adoption.ts"
import { ADOPTION, nameOfThread, transcriptPath, transcriptsHome } from "./places.ts"

/** That of `cwd` comes first. An editor may also reopen a session from another folder. */
const projectsIn = (home: string, cwd: string) =>
  Disk.attempt(home, () => {
    const names = Disk.stat(home)?.isDirectory() ? readdirSync(home) : []
    return [projectName(cwd), ...names.filter((name) => PROJECT_NAME.test(name))]
  })

/** Without its line's UUID as its key, a prompt would share its UUID with the one that a rewind puts in its place. */
const keyed = ({ message, uuids }: Said): Said => ({
  message: message.role === "user" ? { ...message, key: uuids[0] } : message,
  uuids,
})

/** The adoption comes first, where no rewind takes it back. */
const entriesOf = (said: ReadonlyArray<Said>, sessionId: string, project: string): ReadonlyArray<Entry> => {
  const lines = Object.fromEntries(said.map(({ message, uuids }, at) => [messageUuid(message, at, sessionId), uuids]))
  const value: Adoption = { version: 1, sessionId, project, lines }
  return [{ type: "state", key: ADOPTION, value }, ...said.map(({ message }) => messageEntry(message))]
}

/** Gives whether there was a conversation of that id. The file is only read. */
export const adoptTranscript = (
  sessionId: string,
  cwd: string,
): Effect.Effect<boolean, StoreError | Disk.FileError, ThreadStore | Environment> =>
  Effect.gen(function* () {
    // Such an id would lead to the file of another.
    if (nameOfThread(sessionId) !== sessionId) return false
    const home = transcriptsHome((yield* Environment).claudeHome)
    const pathIn = (project: string) => transcriptPath(home, { sessionId, cwd, project })
    const project = (yield* projectsIn(home, cwd)).find((name) => Disk.stat(pathIn(name))?.isFile())
    if (project === undefined) return false
    const said = yield* Effect.flatMap(readLines(pathIn(project)), conversationIn)
    if (said.length === 0) return false

    const header = { id: sessionId, cwd, createdAt: yield* Clock.currentTimeMillis }
    const creation = (yield* ThreadStore).create({ header, entries: entriesOf(said.map(keyed), sessionId, project) })
    // Another process may have been quicker.
    yield* Effect.catchIf(
      creation,
      ({ reason }) => reason === "conflict",
      () => Effect.void,
    )
    return true
  })
