/** Deltas as the stream events of Anthropic's API, for `--include-partial-messages`. */
import { Either } from "effect"
import { type AssistantMessage, noUsage } from "../../core/conversation/message.ts"
import type { Delta } from "../../core/protocol/views.ts"
import { envelope, replyShapes, stopShape, usageShape } from "../../layers/claude/api-messages.ts"
import type { Line } from "./line.ts"

export interface StreamEvents {
  readonly delta: (delta: Delta) => ReadonlyArray<Line>
  /** The reply's `assistant` lines that are still due, and the events that end it. */
  readonly end: (reply: AssistantMessage) => ReadonlyArray<Line>
}

type Start = Extract<Delta, { readonly type: "start" }>

interface OpenBlock {
  readonly index: number
  readonly type: AssistantMessage["content"][number]["type"]
  readonly shape: object
  text: string
}

const streamed = (event: object): Line => ({ type: "stream_event", event })
const assistant = (message: object): Line => ({ type: "assistant", message })

/** Absent for a call whose arguments are not whole. */
const finishedShape = ({ type, shape, text }: OpenBlock): object | undefined => {
  if (type === "text") return { ...shape, text }
  if (type === "thinking") return { ...shape, thinking: text, signature: "" }
  return Either.getOrUndefined(Either.try(() => ({ ...shape, input: JSON.parse(text) })))
}

/**
 * For one agent. With `showsBlocksEarly`, each block's `assistant` line comes just before its `content_block_stop`,
 * and the request's usage comes with `message_start`.
 */
export const streamEvents = (showsBlocksEarly: boolean): StreamEvents => {
  let start: Start | undefined
  let open: OpenBlock | undefined
  let shown: Array<OpenBlock["type"]> = []
  let isInOrder = true

  const usageAt = ({ usage = noUsage }: Start) => (showsBlocksEarly ? usage : noUsage)

  const close = (): ReadonlyArray<Line> => {
    const lines = open ? [streamed({ type: "content_block_stop", index: open.index })] : []
    open = undefined
    return lines
  }

  const showEarly = (nextIndex: number): ReadonlyArray<Line> => {
    if (!showsBlocksEarly || !start || !open) return []
    const shape = finishedShape(open)
    // Some servers go back and forth between blocks. The rest of such a reply waits for its end.
    isInOrder &&= shape !== undefined && nextIndex > open.index
    if (!isInOrder) return []
    shown.push(open.type)
    return [assistant(envelope(start.id, start.model, [shape], usageAt(start)))]
  }

  const begin = (index: number, type: OpenBlock["type"], shape: object): ReadonlyArray<Line> => {
    if (open?.index === index) return []
    const lines = [
      ...showEarly(index),
      ...close(),
      streamed({ type: "content_block_start", index, content_block: shape }),
    ]
    open = { index, type, shape, text: "" }
    return lines
  }

  const grow = (index: number, text: string, delta: object): Line => {
    if (showsBlocksEarly && open?.index === index) open.text += text
    return streamed({ type: "content_block_delta", index, delta })
  }

  const notYetShown = (reply: AssistantMessage) =>
    reply.content.filter(({ type }) => {
      const at = shown.indexOf(type)
      if (at >= 0) shown.splice(at, 1)
      return at < 0
    })

  return {
    delta: (delta) => {
      switch (delta.type) {
        case "start":
          start = delta
          shown = []
          isInOrder = true
          return [
            ...close(),
            streamed({ type: "message_start", message: envelope(delta.id, delta.model, [], usageAt(delta)) }),
          ]
        case "text":
          return [
            ...begin(delta.index, "text", { type: "text", text: "" }),
            grow(delta.index, delta.text, { type: "text_delta", text: delta.text }),
          ]
        case "thinking":
          return [
            ...begin(delta.index, "thinking", { type: "thinking", thinking: "" }),
            grow(delta.index, delta.text, { type: "thinking_delta", thinking: delta.text }),
          ]
        case "tool_call":
          return begin(delta.index, "tool_call", { type: "tool_use", id: delta.id, name: delta.name, input: {} })
        case "tool_input":
          return [grow(delta.index, delta.text, { type: "input_json_delta", partial_json: delta.text })]
      }
    },
    end: (reply) => [
      ...replyShapes({ ...reply, content: notYetShown(reply) }).map(assistant),
      ...close(),
      streamed({
        type: "message_delta",
        delta: { stop_reason: stopShape(reply), stop_sequence: null },
        usage: usageShape(reply.usage),
      }),
      streamed({ type: "message_stop" }),
    ],
  }
}
