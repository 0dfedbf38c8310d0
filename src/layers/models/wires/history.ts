/** Writes a request's body. What is settled of a conversation is encoded once, so a step costs the same all along. */
import { Struct } from "effect"
import { type Message, text } from "../../../core/conversation/message.ts"
import type { ModelRequest } from "../../../core/model/model.ts"
import type { Watch } from "../lean-fetch.ts"
import type { Target } from "../target.ts"

/** One message, or all the results of one step. */
export interface Group {
  readonly messages: ReadonlyArray<Message>
  readonly before: Message | undefined
  /** The prompt cache should end here. */
  readonly isMarked: boolean
}

/** How one wire lays out a body: as some fields, and then one list that holds the conversation. */
export interface Layout<Fields> {
  readonly fieldsOf: (request: Preamble) => Fields
  readonly listName: string
  /** What the list holds ahead of the conversation. */
  readonly firstItemsOf?: (request: Preamble) => ReadonlyArray<unknown>
  readonly itemsOf: (group: Group) => ReadonlyArray<unknown>
}

/** All of a request but its conversation. It seldom changes from one step to the next. */
export type Preamble = Omit<ModelRequest, "messages">

export type BodyWriter<Fields> = (request: ModelRequest) => {
  readonly fields: Fields
  readonly body: Buffer<ArrayBuffer>
}

/** The start of a body, up to the conversation. */
interface Head<Fields> {
  readonly preamble: Readonly<Record<keyof Preamble, unknown>>
  readonly fields: Fields
  readonly bytes: Buffer
}

/** The start of a conversation, encoded. A repair or a compaction may replace any message of it. */
interface Settled {
  readonly messages: ReadonlyArray<Message>
  readonly bytes: Buffer
  readonly size: number
}

const NOTHING: Settled = { messages: [], bytes: Buffer.alloc(0), size: 0 }
const UNSEEN_IMAGE = text("[An image was left out here, because this model cannot see images.]")

const withoutImages = (message: Message): Message =>
  message.role === "assistant"
    ? message
    : { ...message, content: message.content.map((block) => (block.type === "image" ? UNSEEN_IMAGE : block)) }

/** Each item is followed by a comma. */
const encodeItems = (items: ReadonlyArray<unknown>) =>
  Buffer.from(items.length > 0 ? `${JSON.stringify(items).slice(1, -1)},` : "")

/** The room doubles, so that appending copies each byte twice at most. */
const extended = ({ bytes, size }: Settled, more: Buffer, messages: ReadonlyArray<Message>): Settled => {
  const total = size + more.length
  const room = total <= bytes.length ? bytes : Buffer.concat([bytes.subarray(0, size)], total * 2)
  more.copy(room, size)
  return { messages, bytes: room, size: total }
}

/** Gives a request's head, and keeps it for as long as the preamble stays. With many tools it is large. */
const headWriter = <Fields>({ fieldsOf, listName, firstItemsOf }: Layout<Fields>) => {
  const byTools = new WeakMap<Preamble["tools"], Head<Fields>>()

  return (request: Preamble): Head<Fields> => {
    const { system, tools, effort, maxTokens, cacheKey, webSearch } = request
    const preamble = { system, tools, effort, maxTokens, cacheKey, webSearch }
    const last = byTools.get(tools)
    if (last && Struct.keys(preamble).every((key) => preamble[key] === last.preamble[key])) return last

    const fields = fieldsOf(request)
    const opening = Buffer.from(`${JSON.stringify(fields).slice(0, -1)},"${listName}":[`)
    const head = { preamble, fields, bytes: Buffer.concat([opening, encodeItems(firstItemsOf?.(request) ?? [])]) }
    byTools.set(tools, head)
    return head
  }
}

/** The marks go where this request ends and where the last one did, so the cache is found however much a step adds. */
export const bodyWriter = <Fields>({ images }: Target, layout: Layout<Fields>): BodyWriter<Fields> => {
  const headOf = headWriter(layout)
  /** By a conversation's first message, since sub-agents share a model. */
  const known = new WeakMap<Message, Settled>()

  return (request) => {
    const { messages: history, cacheKey } = request
    const head = headOf(request)
    const lastReply = history.findLastIndex(({ role }) => role === "assistant")
    const sharesWithNext = (at: number) => history[at]?.role === "tool" && history[at + 1]?.role === "tool"

    const encode = (from: number, to: number) => {
      const items: Array<unknown> = []
      for (let at = from, start = from; at < to; at++) {
        if (sharesWithNext(at)) continue
        const group = history.slice(start, at + 1)
        const isMarked = cacheKey !== undefined && (at === lastReply - 1 || at === history.length - 1)
        const messages = images === false ? group.map(withoutImages) : group
        items.push(...layout.itemsOf({ messages, before: history[start - 1], isMarked }))
        start = at + 1
      }
      return encodeItems(items)
    }

    let count = Math.max(0, lastReply - 1)
    while (sharesWithNext(count - 1)) count--
    const messages = history.slice(0, count)
    const earlier = history[0] && known.get(history[0])
    const start = earlier?.messages.every((message, at) => message === messages[at]) ? earlier : NOTHING
    const settled = extended(start, encode(start.messages.length, count), messages)
    if (history[0]) known.set(history[0], settled)

    const body = Buffer.concat([
      head.bytes,
      settled.bytes.subarray(0, settled.size),
      encode(count, history.length),
      Buffer.from("}"),
    ])
    // In place of the last comma.
    body.write("]", body.length - 2)
    return { fields: head.fields, body }
  }
}

interface Sending<Body> {
  readonly body: Body
  readonly signal: AbortSignal
  readonly headers: Record<string, string>
  readonly fetchOptions: { readonly redirect: "manual"; readonly watch: Watch | undefined }
}

/** For an SDK's `create`, which then sends these bytes in place of its first argument. */
export const sending = <Body>(body: Body, signal: AbortSignal, watch?: Watch): Sending<Body> => ({
  body,
  signal,
  headers: { "content-type": "application/json" },
  fetchOptions: { redirect: "manual", watch },
})
