/** Reads a transcript of Claude Code's. Its lines form a tree, and a reply is spread over one line for each block. */

import { Array, Effect } from "effect"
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
import { typedIn } from "./transcripts/command-lines.ts"
import { WRITER } from "./transcripts/file.ts"
import { isModeLine } from "./transcripts/mode-line.ts"

const listIn = (value: unknown) =>
  (typeof value === "string" ? [{ type: "text", text: value }] : Array.isArray(value) ? value : []).map(objectAt)
const blocksOf = (line: JsonObject) => listIn(objectAt(line.message).content)
const idOf = (line: JsonObject) => objectAt(line.message).id ?? line.uuid

/** Peri writes a whole reply on one line, and some of its providers give the same ids to several replies or calls. */
const standsAlone = ({ writer }: JsonObject) => writer === WRITER

/** What the lines of one reply have in common. */
const replyOf = (line: JsonObject) => {
  if (line.type !== "assistant") return undefined
  return standsAlone(line) ? line.uuid : idOf(line)
}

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
  const hangsBeside = (line: JsonObject) =>
    replies.has(replyOf(line)) || blocksOf(line).some(({ tool_use_id }) => calls.has(tool_use_id ?? ""))
  return messages.filter((line) => branch.has(line) || (!standsAlone(line) && hangsBeside(line)))
}

/** A message, and the UUIDs of the lines that hold it. */
export interface Said {
  readonly message: Message
  readonly uuids: ReadonlyArray<string>
}

const uuidsOf = (lines: ReadonlyArray<JsonObject>) =>
  lines.flatMap(({ uuid }) => (typeof uuid === "string" ? [uuid] : []))

/** Thinking is left out: it is signed for Claude Code's own system prompt. */
const replyBlockOf = ({ type, id, name, input, text: words }: JsonObject): AssistantMessage["content"] => {
  if (type === "text") return [text(String(words))]
  return type === "tool_use" ? [{ type: "tool_call", id: String(id), name: String(name), input: objectAt(input) }] : []
}

const replyIn = (lines: Array.NonEmptyReadonlyArray<JsonObject>): Said => ({
  message: {
    role: "assistant",
    id: String(idOf(lines[0])),
    origin: { provider: "claude-code", model: String(objectAt(lines[0].message).model) },
    content: lines.flatMap(blocksOf).flatMap(replyBlockOf),
    stop: "end_turn",
    usage: noUsage,
  },
  uuids: uuidsOf(lines),
})

/** The results in a `user` line, then its own words. */
const inputIn = (line: JsonObject) =>
  Effect.gen(function* () {
    const blocks = blocksOf(line)
    const messages: Array<Message> = []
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
    return messages.map((message): Said => ({ message, uuids: uuidsOf([line]) }))
  })

/** The one prompt that two lines are, if the first is a slash command and the second is what it stood for. */
const commandIn = (first: Said | undefined, second: JsonObject) =>
  Effect.gen(function* () {
    if (!second.isMeta || first?.message.role !== "user") return undefined
    const typed = typedIn(textOf(first.message))
    if (typed === undefined || second.parentUuid !== first.uuids.at(-1)) return undefined
    const message = { ...prompt(yield* contentOf(blocksOf(second))), typed }
    return { message, uuids: [...first.uuids, ...uuidsOf([second])] }
  })

const saidIn = (branch: ReadonlyArray<JsonObject>) =>
  Effect.gen(function* () {
    const replies = Array.groupBy(
      branch.filter(({ type }) => type === "assistant"),
      (line) => String(replyOf(line)),
    )
    const byFirstLine = new Map(Object.values(replies).map((lines) => [lines[0], lines]))
    const said: Array<Said> = []
    for (const line of branch) {
      const reply = byFirstLine.get(line)
      if (reply) said.push(replyIn(reply))
      if (line.type !== "user") continue
      const command = yield* commandIn(said.at(-1), line)
      if (command) said.splice(-1, 1, command)
      else said.push(...(yield* inputIn(line)))
    }
    return wellFormed(said)
  })

export const conversationIn = (texts: ReadonlyArray<string>): Effect.Effect<ReadonlyArray<Said>> =>
  saidIn(latestBranch(texts.map(parseObject)))

export const fromClaudeTranscript = (
  texts: ReadonlyArray<string>,
  fallbackId: string,
): Effect.Effect<StoredThread | undefined> =>
  Effect.gen(function* () {
    const lines = latestBranch(texts.map(parseObject))
    const messages = (yield* saidIn(lines)).map(({ message }) => message)
    const { sessionId, cwd, timestamp } = lines.at(-1) ?? {}
    if (messages.length === 0 || typeof cwd !== "string") return undefined
    const header = {
      id: typeof sessionId === "string" ? sessionId : fallbackId,
      cwd,
      createdAt: Date.parse(String(lines[0]?.timestamp ?? timestamp)) || Date.now(),
    }
    return { header, entries: messages.map(messageEntry) }
  })
