/** What a thread's log amounts to: a pure fold over its entries. */
import type { Entry, Repair, SystemPrompt, ToolSpec } from "./entry.ts"
import {
  type AssistantMessage,
  callsOf,
  type Message,
  portable,
  type ToolCall,
  type ToolMessage,
  text,
} from "./message.ts"
import { abridge } from "./unicode.ts"

export interface Transcript {
  readonly system: SystemPrompt | undefined
  /** The request's tool array, fixed by the first request. */
  readonly tools: ReadonlyArray<ToolSpec> | undefined
  /** The messages that the model still sees. */
  readonly messages: ReadonlyArray<Message>
  readonly state: ReadonlyMap<string, unknown>
  /** A compaction or a repair has changed `messages`, so they are no longer all that was said. */
  readonly isEdited?: boolean | undefined
  /** The number of messages, and of tokens, right after the last compaction. */
  readonly compacted?: { readonly length: number; readonly tokens: number } | undefined
}

export const empty: Transcript = { system: undefined, tools: undefined, messages: [], state: new Map() }

export const messageEntry = (message: Message): Entry => ({ type: "message", message })

/** The positions in a whole log of the entries that no rewind has taken back, in order. */
export const effective = (log: ReadonlyArray<Entry>): ReadonlyArray<number> => {
  const kept: Array<number> = []
  for (let at = log.length - 1; at >= 0; at--) {
    const entry = log[at]
    if (entry?.type === "rewind") at = Math.min(at, entry.length)
    else kept.push(at)
  }
  return kept.reverse()
}

export const fromLog = (log: ReadonlyArray<Entry>): Transcript =>
  apply(
    empty,
    effective(log).flatMap((at) => log[at] ?? []),
  )

/** Goes on from a transcript. A rewind needs the whole log: see `fromLog`. */
export const apply = (transcript: Transcript, entries: Iterable<Entry>): Transcript => {
  let { system, tools, compacted, isEdited } = transcript
  let state: Map<string, unknown> | undefined
  let messages = [...transcript.messages]
  for (const entry of entries) {
    isEdited ||= entry.type === "repair" || entry.type === "shorten" || entry.type === "summary"
    switch (entry.type) {
      case "message":
        messages.push(entry.message)
        break
      case "system":
        system = entry.system
        break
      case "tools":
        tools = entry.tools
        break
      case "state":
        // Keys stay in the order of their last change.
        state ??= new Map(transcript.state)
        state.delete(entry.key)
        state.set(entry.key, entry.value)
        break
      case "repair":
        messages = repaired(messages, entry.drop)
        break
      case "shorten": {
        const results = new Set(entry.results)
        messages = messages.map((message, at) => {
          if (message.role === "assistant") return withoutThinking(message)
          return message.role === "tool" && results.has(at) ? shortened(message) : message
        })
        compacted = { length: messages.length, tokens: entry.tokens }
        break
      }
      case "summary":
        messages = [...entry.messages]
        compacted = { length: messages.length, tokens: entry.tokens }
        break
    }
  }
  return { system, tools, messages, state: state ?? transcript.state, compacted, isEdited }
}

/** All that was said, with what compaction has hidden, and without what a rewind took back. */
export const conversation = (log: ReadonlyArray<Entry>): ReadonlyArray<Message> =>
  effective(log).flatMap((at) => (log[at]?.type === "message" ? [log[at].message] : []))

/** Whether the last word, news aside, is not the model's. */
export const owesReply = ({ messages }: Pick<Transcript, "messages">): boolean => {
  const last = messages.findLast((message) => message.role !== "user" || message.kind !== "info")
  return last !== undefined && (last.role !== "assistant" || callsOf(last).length > 0)
}

/** The calls of the last reply that have no result yet. */
export const openCalls = ({ messages }: Transcript): ReadonlyArray<ToolCall> => {
  const at = messages.findLastIndex((message) => message.role === "assistant")
  const reply = messages[at]
  if (reply?.role !== "assistant") return []
  const answered = new Set(messages.slice(at).map((message) => message.role === "tool" && message.callId))
  return callsOf(reply).filter((call) => !answered.has(call.id))
}

const SHORTENED_LENGTH = 500

export const shortened = (result: ToolMessage): ToolMessage => ({
  ...result,
  content: result.content.map((block) =>
    text(block.type === "text" ? abridge(block.text, SHORTENED_LENGTH) : "[An image was left out to save room.]"),
  ),
})

const REMOVED_IMAGE = text("[An image was removed here because the provider refused the request.]")

/** Thinking is bound to all that came before it, so every change takes it along. A call keeps its own signature. */
const withoutThinking = (reply: AssistantMessage): AssistantMessage => ({
  ...reply,
  content: reply.content
    .filter((block) => block.type !== "thinking")
    .map((block) => (block.type === "text" ? text(block.text) : block)),
})

const repaired = (messages: ReadonlyArray<Message>, drop: Repair): Array<Message> => {
  const lastReply = messages.findLastIndex((message) => message.role === "assistant")
  return messages.map((message, index) => {
    if (message.role === "assistant") return drop === "thinking" ? portable(message) : withoutThinking(message)
    if (drop === "thinking" || (drop === "old-images" && index > lastReply)) return message
    return { ...message, content: message.content.map((block) => (block.type === "image" ? REMOVED_IMAGE : block)) }
  })
}
