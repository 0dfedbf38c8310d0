/**
 * The UUIDs by which Claude Code's formats name messages. None is stored: each follows from the message and its place
 * in the conversation, so the stream, the transcript and a later process all agree on it.
 */
import { createHash } from "node:crypto"
import type { Message } from "../../core/conversation/message.ts"

const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i
/** The last digits number the lines of a reply, which the stream shows a block at a time. */
const LINE_DIGITS = 4

const uuidOf = (parts: ReadonlyArray<string | number>, line = 0): string => {
  const hash = createHash("sha256").update(JSON.stringify(parts)).digest("hex")
  const end = hash.slice(18, 30 - LINE_DIGITS) + line.toString(16).padStart(LINE_DIGITS, "0")
  return `${hash.slice(0, 8)}-${hash.slice(8, 12)}-4${hash.slice(12, 15)}-8${hash.slice(15, 18)}-${end}`
}

/** It is known as soon as the reply begins. That of the first line is the message's own. */
export const replyUuid = (replyId: string, position: number, line: number): string => uuidOf([position, replyId], line)

/** `position` counts the messages before it, with those that compaction has hidden. A fork keeps the streamed ones. */
export const messageUuid = (message: Message, position: number, threadId: string): string => {
  if (message.role === "assistant") return replyUuid(message.id, position, 0)
  if (message.role === "tool") return uuidOf([position, message.callId])
  return message.key !== undefined && UUID.test(message.key) ? message.key : uuidOf([position, threadId])
}

/** That of the line with what a slash command stood for, which follows the prompt's own. */
export const expansionUuid = (promptUuid: string): string => uuidOf([promptUuid, "expansion"])

/** Whether the UUID is the message's, or that of one of its lines. */
export const namesMessage = (uuid: string, message: Message, position: number, threadId: string): boolean => {
  const own = messageUuid(message, position, threadId)
  if (message.role === "user") return uuid === own || uuid === message.key
  return uuid.slice(0, -LINE_DIGITS) === own.slice(0, -LINE_DIGITS)
}
