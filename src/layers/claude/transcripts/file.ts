/**
 * A conversation as a file in Claude Code's transcript format, for the programs that read one. The file is only ever
 * appended to, since other programs add lines too. Each line names its parent, so a rewind begins a new branch.
 */
import { createHash } from "node:crypto"
import { appendFileSync, closeSync, fstatSync, mkdirSync, openSync, readSync, writeFileSync } from "node:fs"
import { dirname } from "node:path"
import { isDeepStrictEqual } from "node:util"
import { type Effect } from "effect"
import { type Message, textOf } from "../../../core/conversation/message.ts"
import type { PermissionMode } from "../../../core/protocol/choices.ts"
import * as Disk from "../../system/disk.ts"
import { VERSION } from "../../system/environment.ts"
import { branchOf, projectOf } from "../../system/project.ts"
import { type JsonObject, parseObject } from "../../text/json.ts"
import { apiMessage } from "../api-messages.ts"
import { expansionUuid, messageUuid } from "../message-ids.ts"
import type { Adoption } from "./adoption.ts"
import { taggedCommand } from "./command-lines.ts"
import { isModeLine, modeLine, recordedMode } from "./mode-line.ts"
import { type Subject, transcriptPath } from "./places.ts"
import type { Moment } from "./transcripts.ts"

/** The `writer` of each line, which tells Peri's lines from Claude Code's. */
export const WRITER = "peri"

const NEWLINE = 0x0a

/** Older files hold the same thinking with an empty signature, which must not be written again. */
const withoutSignature = (key: string, value: unknown) => (key === "signature" ? undefined : value)

const digestOf = (message: unknown) =>
  createHash("sha256")
    .update(JSON.stringify(message ?? null, withoutSignature))
    .digest("base64")

/** What an earlier run or another writer has left, from a byte on: the digest of each message, by its UUID. */
const linesFrom = (descriptor: number, from: number, size: number) => {
  const bytes = Buffer.alloc(size - from)
  readSync(descriptor, bytes, 0, bytes.length, from)
  const digests = new Map<unknown, string>()
  let lastMode: unknown
  let lastSaid: unknown
  let start = 0
  for (let end = bytes.indexOf(NEWLINE); end >= 0; end = bytes.indexOf(NEWLINE, start)) {
    const line = parseObject(bytes.toString("utf8", start, end))
    const { uuid, message, type, permissionMode } = line
    if (message && !isModeLine(line)) lastSaid = uuid
    digests.set(uuid, digestOf(message))
    if (type === "user") lastMode = permissionMode ?? lastMode
    start = end + 1
  }
  return { digests, lastMode, lastSaid, isTorn: start < bytes.length }
}

type Digests = ReadonlyMap<unknown, string>

/** What one line holds of a message. */
interface Part {
  readonly message: JsonObject
  readonly uuid: string
}

const holds = (digests: Digests, { message, uuid }: Part) =>
  digests.has(uuid) && digests.get(uuid) === digestOf(message)

const partsOf = (message: Message, uuid: string, digests: Digests): ReadonlyArray<Part> => {
  const whole = { message: apiMessage(message), uuid }
  const content = taggedCommand(message)
  // Older files hold a command's prompt on one line, which must not be written again.
  if (content === undefined || holds(digests, whole)) return [whole]
  return [
    { message: { role: "user", content }, uuid },
    { message: whole.message, uuid: expansionUuid(uuid) },
  ]
}

const HIDDEN = { type: "user", isMeta: true }

const fieldsOf = (
  message: Message,
  uuid: string,
  details: unknown,
  permissionMode: PermissionMode | undefined,
): JsonObject => {
  // A fork repeats its origin's replies. Programs that add up usage count those with the same two ids once.
  if (message.role === "assistant") return { type: "assistant", requestId: uuid }
  if (message.role === "tool") return { type: "user", toolUseResult: details ?? textOf(message) }
  return message.kind === "prompt" ? { type: "user", permissionMode } : HIDDEN
}

/** The start of the conversation that the file is known to hold, and the file's size then. */
interface Written {
  readonly count: number
  readonly bytes: number
  readonly last?: Message | undefined
  readonly lastUuid: string | null
  /** The last permission mode that the file names. */
  readonly mode?: unknown
  /** The UUID of the file's last message, whoever wrote it. */
  readonly tip?: unknown
}

const NOTHING: Written = { count: 0, bytes: 0, lastUuid: null }

/** What the file should hold besides the messages. */
export interface Facts {
  /** The mode in which an editor is to reopen the session. */
  readonly mode?: PermissionMode | undefined
  /** The message whose line names no parent, so that a reader who follows the parents begins there. */
  readonly root?: Message | undefined
  /** The lines of another writer that hold the first messages already. */
  readonly adopted?: Adoption["lines"] | undefined
}

/** Takes the whole conversation, with what compaction has hidden, and gives the path of the file that now holds it. */
export type UpdateTranscript = (
  home: string,
  messages: ReadonlyArray<Message>,
  facts?: Facts,
) => Effect.Effect<string, Disk.FileError>

/** The line by which Claude Code's listings know a name that the user gave. The last one counts. */
export const appendTitle = (
  path: string,
  sessionId: string,
  customTitle: string,
): Effect.Effect<void, Disk.FileError> =>
  Disk.attempt(path, () =>
    appendFileSync(path, `${JSON.stringify({ type: "custom-title", customTitle, sessionId, writer: WRITER })}\n`),
  )

/** `takeMoment` is asked once for each line that is written. */
export const transcriptFile = (
  subject: Subject,
  takeMoment: (message: Message) => Moment | undefined = () => undefined,
): UpdateTranscript => {
  const { sessionId, cwd, agentId } = subject
  const common = { isSidechain: agentId !== undefined, agentId, sessionId, cwd, version: VERSION, writer: WRITER }
  let written = NOTHING

  const catchUp = (descriptor: number, messages: ReadonlyArray<Message>, { mode, adopted, root }: Facts) => {
    const { size } = fstatSync(descriptor)
    const goesOn = size >= written.bytes && isDeepStrictEqual(messages[written.count - 1], written.last)
    const from = goesOn ? written : NOTHING
    const { digests, lastMode, lastSaid, isTorn } = linesFrom(descriptor, from.bytes, size)
    if (isTorn) writeFileSync(descriptor, "\n")
    const gitBranch = branchOf(projectOf(cwd))
    const permissionMode = mode && recordedMode(mode)
    let modeInFile = lastMode ?? from.mode
    let parentUuid = from.lastUuid
    let tip = lastSaid ?? from.tip

    const append = (line: JsonObject, time: number) => {
      const place = { timestamp: new Date(time).toISOString(), gitBranch }
      writeFileSync(descriptor, `${JSON.stringify({ ...line, ...place, ...common })}\n`)
      modeInFile = line.permissionMode ?? modeInFile
    }

    let time = 0
    for (const [offset, message] of messages.slice(from.count).entries()) {
      const uuid = messageUuid(message, from.count + offset, agentId ?? sessionId)
      const theirs = adopted?.[uuid]?.at(-1)
      if (theirs !== undefined && digests.has(theirs)) {
        parentUuid = theirs
        continue
      }
      if (message === root) parentUuid = null
      for (const part of partsOf(message, uuid, digests)) {
        if (!holds(digests, part)) {
          // All that follows belongs to the new branch.
          digests.clear()
          const moment = takeMoment(message)
          time = Math.max(time, moment?.time ?? (time || Date.now()))
          const fields = part.uuid === uuid ? fieldsOf(message, uuid, moment?.details, permissionMode) : HIDDEN
          append({ ...fields, ...part, parentUuid }, time)
          tip = part.uuid
        }
        parentUuid = part.uuid
      }
    }
    const isModeUntold = permissionMode !== undefined && permissionMode !== modeInFile
    // Claude Code may have gone on in this file. A line on an earlier message would begin a branch that hides its turns.
    if (isModeUntold && messages.length > 0) append({ ...modeLine(permissionMode), parentUuid: tip }, Date.now())
    const bytes = fstatSync(descriptor).size
    written = { count: messages.length, bytes, last: messages.at(-1), lastUuid: parentUuid, mode: modeInFile, tip }
  }

  return (home, messages, facts = {}) => {
    const path = transcriptPath(home, subject)
    return Disk.attempt(path, () => {
      mkdirSync(dirname(path), { recursive: true, mode: 0o700 })
      const descriptor = openSync(path, "a+", 0o600)
      try {
        catchUp(descriptor, messages, facts)
        return path
      } finally {
        closeSync(descriptor)
      }
    })
  }
}
