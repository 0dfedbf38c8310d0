/** Messages in the shapes of Anthropic's API, which is how Claude Code's JSON output shows them for any model. */
import {
  type AssistantMessage,
  type Content,
  noUsage,
  type ToolMessage,
  textOf,
  type Usage,
} from "../../core/message.ts"
import type { Delta } from "../../core/model.ts"

export const usageShape = (usage: Usage) => ({
  input_tokens: usage.input,
  cache_creation_input_tokens: usage.cacheWrite,
  cache_read_input_tokens: usage.cacheRead,
  output_tokens: usage.output,
  ...(usage.estimated ? { estimated: true } : {}),
})

export const stopShape = ({ stop }: AssistantMessage) => (stop === "interrupted" ? null : stop)

const blockShape = (block: Content | AssistantMessage["content"][number]) => {
  switch (block.type) {
    case "text":
      return { type: "text", text: block.text }
    case "image":
      return { type: "image", source: { type: "base64", media_type: block.mediaType, data: block.data } }
    case "thinking":
      return { type: "thinking", thinking: block.text, signature: "" }
    case "tool_call":
      return { type: "tool_use", id: block.id, name: block.name, input: block.input }
  }
}

const envelope = (id: string, model: string, content: ReadonlyArray<unknown>, usage: Usage) => ({
  id,
  type: "message",
  role: "assistant",
  model,
  content,
  stop_reason: null,
  stop_sequence: null,
  usage: usageShape(usage),
})

/** One message for each block, all with the reply's id. */
export const replyShapes = ({ id, origin, content, usage }: AssistantMessage) =>
  content.map((block) => envelope(id, origin.model, [blockShape(block)], usage))

export const resultShape = (message: ToolMessage) => {
  const content = message.content.every(({ type }) => type === "text")
    ? textOf(message)
    : message.content.map(blockShape)
  return {
    role: "user",
    content: [{ type: "tool_result", tool_use_id: message.callId, content, is_error: message.isError }],
  }
}

/** Turns one agent's deltas into the API's stream events. */
export const streamEvents = () => {
  let open: number | undefined
  const close = () => {
    const events = open === undefined ? [] : [{ type: "content_block_stop", index: open }]
    open = undefined
    return events
  }
  const begin = (index: number, content_block: object) => {
    if (open === index) return []
    const events = [...close(), { type: "content_block_start", index, content_block }]
    open = index
    return events
  }
  const grow = (index: number, delta: object) => ({ type: "content_block_delta", index, delta })

  return {
    delta: (delta: Delta): ReadonlyArray<object> => {
      switch (delta.type) {
        case "start":
          return [...close(), { type: "message_start", message: envelope(delta.id, delta.model, [], noUsage) }]
        case "text":
          return [
            ...begin(delta.index, { type: "text", text: "" }),
            grow(delta.index, { type: "text_delta", text: delta.text }),
          ]
        case "thinking":
          return [
            ...begin(delta.index, { type: "thinking", thinking: "" }),
            grow(delta.index, { type: "thinking_delta", thinking: delta.text }),
          ]
        case "tool_call":
          return begin(delta.index, { type: "tool_use", id: delta.id, name: delta.name, input: {} })
        case "tool_input":
          return [grow(delta.index, { type: "input_json_delta", partial_json: delta.text })]
      }
    },
    end: (reply: AssistantMessage): ReadonlyArray<object> => [
      ...close(),
      {
        type: "message_delta",
        delta: { stop_reason: stopShape(reply), stop_sequence: null },
        usage: usageShape(reply.usage),
      },
      { type: "message_stop" },
    ],
  }
}
