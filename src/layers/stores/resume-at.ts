/** Finds where to cut a thread that is resumed at one of its messages. */
import { Effect } from "effect"
import type { Message } from "../../core/conversation/message.ts"
import { effective } from "../../core/conversation/transcript.ts"
import type { Options } from "../../core/protocol/options.ts"
import { type StoredThread, StoreError } from "../../core/thread/thread-store.ts"
import { messageUuid, namesMessage } from "../claude/message-ids.ts"
import { adoptionIn } from "../claude/transcripts/adoption.ts"

const isTurnOf = (promptKey: string, messages: ReadonlyArray<Message>): boolean => {
  const [first, ...rest] = messages.filter((message) => message.role !== "user" || message.kind !== "info")
  return first?.role === "user" && first.key === promptKey && rest.every(({ role }) => role !== "user")
}

/** The length of the log up to and including that message. */
export const lengthUpTo = (
  { header, entries }: StoredThread,
  { uuid, dropping }: NonNullable<Options["resumeAt"]>,
): Effect.Effect<number, StoreError> => {
  const said = effective(entries).flatMap((at) => {
    const entry = entries[at]
    return entry?.type === "message" ? [{ at, message: entry.message }] : []
  })
  const adopted = adoptionIn(entries)?.lines
  const isMeant = (message: Message, position: number) =>
    namesMessage(uuid, message, position, header.id) ||
    adopted?.[messageUuid(message, position, header.id)]?.includes(uuid)
  const position = said.findIndex(({ message }, position) => isMeant(message, position))
  const last = said[position]
  if (!last) return new StoreError({ reason: "missing", message: `The thread ${header.id} has no message ${uuid}.` })

  const dropped = said.slice(position + 1).map(({ message }) => message)
  if (dropping === undefined || isTurnOf(dropping, dropped)) return Effect.succeed(last.at + 1)
  const message = `Resume rejected by --resume-drops-turn: what follows ${uuid} is not just the turn of ${dropping}.`
  return new StoreError({ reason: "conflict", message })
}
