/** Reads a transcript of Claude Code's. Its lines form a tree, and a reply is spread over one line for each block. */

import { Effect } from "effect"
import {
  type AssistantMessage,
  type Content,
  info,
  type Message,
  noUsage,
  prompt,
  text,
  textOf,
} from "../../core/conversation/message.ts"
import { messageEntry } from "../../core/conversation/transcript.ts"
import { wellFormed } from "../../core/conversation/unicode.ts"
import type { StoredThread } from "../../core/thread/thread-store.ts"
import { toImage } from "../system/files/images.ts"
import { type JsonObject, objectAt, parseObject } from "../text/json.ts"
import { isModeLine } from "./transcripts/mode-line.ts"

const listIn = (value: unknown) =>
  (typeof value === "string" ? [{ type: "text", text: value }] : Array.isArray(value) ? value : []).map(objectAt)
const blocksOf = (line: JsonObject) => listIn(objectAt(line.message).content)
const replyOf = (line: JsonObject) => (line.type === "assistant" ? (objectAt(line.message).id ?? line.uuid) : undefined)

const contentOf = (blocks: ReadonlyArray<JsonObject>): Effect.Effect<ReadonlyArray<Content>> =>
  Effect.forEach(blocks, ({ type, text: words, source }): Effect.Effect<ReadonlyArray<Content>> => {
    if (type !== "image") return Effect.succeed(type === "text" ? [text(String(words))] : [])
    const image = toImage("An image", Buffer.from(String(objectAt(source).data), "base64"))
    return Effect.match(image, { onSuccess: (block) => [block], onFailure: ({ message }) => [text(`[${message}]`)] })
  }).pipe(Effect.map((lists) => lists.flat()))

const isSaid = (line: JsonObject) =>
  (line.type === "user" || line.type === "assistant") &&
  !line.isSidechain &&
  !line.isApiErrorMessage &&
  !isModeLine(line)

/** The branch that ends in the last message, with the blocks and results that hang beside it. */
const latestBranch = (lines: ReadonlyArray<JsonObject>) => {
  const byId = new Map(lines.flatMap((line) => (line.uuid ? [[line.uuid, line]] : [])))
  const messages = lines.filter(isSaid)
  const branch = new Set<JsonObject>()
  for (let line = messages.at(-1); line && !branch.has(line); line = byId.get(line.parentUuid ?? "")) branch.add(line)
  const replies = new Set([...branch].map(replyOf).filter(Boolean))
  const calls = new Set(
    messages.flatMap((line) => (replies.has(replyOf(line)) ? blocksOf(line).flatMap(({ id }) => id ?? []) : [])),
  )
  return messages.filter(
    (line) =>
      branch.has(line) ||
      replies.has(replyOf(line)) ||
      blocksOf(line).some(({ tool_use_id }) => calls.has(tool_use_id ?? "")),
  )
}

/** Thinking is left out: it is signed for Claude Code's own system prompt. */
export const fromClaudeTranscript = (
  texts: ReadonlyArray<string>,
  fallbackId: string,
): Effect.Effect<StoredThread | undefined> =>
  Effect.gen(function* () {
    const lines = latestBranch(texts.map(parseObject))
    const messages: Array<Message> = []
    const replies = new Map<unknown, Array<AssistantMessage["content"][number]>>()
    for (const line of lines) {
      const blocks = blocksOf(line)
      if (line.type === "assistant") {
        const content = replies.get(replyOf(line)) ?? []
        const origin = { provider: "claude-code", model: String(objectAt(line.message).model) }
        if (!replies.has(replyOf(line)))
          messages.push({
            role: "assistant",
            id: String(replyOf(line)),
            origin,
            content,
            stop: "end_turn",
            usage: noUsage,
          })
        replies.set(replyOf(line), content)
        for (const { type, id, name, input, text: words } of blocks) {
          if (type === "text") content.push(text(String(words)))
          if (type === "tool_use")
            content.push({ type: "tool_call", id: String(id), name: String(name), input: objectAt(input) })
        }
        continue
      }
      for (const { tool_use_id, content, is_error } of blocks.filter(({ type }) => type === "tool_result"))
        messages.push({
          role: "tool",
          callId: String(tool_use_id),
          content: yield* contentOf(listIn(content)),
          isError: is_error === true,
        })
      const content = yield* contentOf(blocks)
      const isNote = line.isMeta || line.isCompactSummary || /^<(?:local-)?command-/.test(textOf({ content }))
      if (content.length > 0) messages.push((isNote ? info : prompt)(content))
    }
    const { sessionId, cwd, timestamp } = lines.at(-1) ?? {}
    if (messages.length === 0 || typeof cwd !== "string") return undefined
    const header = {
      id: typeof sessionId === "string" ? sessionId : fallbackId,
      cwd,
      createdAt: Date.parse(String(lines[0]?.timestamp ?? timestamp)) || Date.now(),
    }
    return { header, entries: wellFormed(messages).map(messageEntry) }
  })
