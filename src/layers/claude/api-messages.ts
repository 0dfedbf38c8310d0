/** Messages in the shapes of Anthropic's API, which is how Claude Code's JSON output shows them for any model. */
import {
  type AssistantMessage,
  type Content,
  type Message,
  type Thinking,
  type ToolMessage,
  textOf,
  type Usage,
} from "../../core/conversation/message.ts"
import type { Outcome } from "../../core/protocol/outcome.ts"
import { type JsonObject, objectAt } from "../text/json.ts"

export const usageShape = (usage: Usage): JsonObject => ({
  input_tokens: usage.input,
  cache_creation_input_tokens: usage.cacheWrite,
  cache_read_input_tokens: usage.cacheRead,
  output_tokens: usage.output,
  ...(usage.estimated ? { estimated: true } : {}),
})

export const stopShape = ({ stop }: AssistantMessage): string | null => (stop === "interrupted" ? null : stop)

/** Empty for a model that does not sign its thinking as Claude does. */
const signatureOf = ({ native }: Thinking) => {
  const { signature } = objectAt(native)
  return typeof signature === "string" ? signature : ""
}

const blockShape = (block: Content | AssistantMessage["content"][number]) => {
  switch (block.type) {
    case "text":
      return { type: "text", text: block.text }
    case "image":
      return { type: "image", source: { type: "base64", media_type: block.mediaType, data: block.data } }
    case "thinking":
      return { type: "thinking", thinking: block.text, signature: signatureOf(block) }
    case "tool_call":
      return { type: "tool_use", id: block.id, name: block.name, input: block.input }
  }
}

export const envelope = (id: string, model: string, content: ReadonlyArray<unknown>, usage: Usage): JsonObject => ({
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
export const replyShapes = ({ id, origin, content, usage }: AssistantMessage): ReadonlyArray<JsonObject> =>
  content.map((block) => envelope(id, origin.model, [blockShape(block)], usage))

export const resultShape = (message: ToolMessage): JsonObject => {
  const content = message.content.every(({ type }) => type === "text")
    ? textOf(message)
    : message.content.map(blockShape)
  return {
    role: "user",
    content: [{ type: "tool_result", tool_use_id: message.callId, content, is_error: message.isError }],
  }
}

export const apiMessage = (message: Message): JsonObject => {
  if (message.role === "tool") return resultShape(message)
  if (message.role === "assistant") {
    return {
      ...envelope(message.id, message.origin.model, message.content.map(blockShape), message.usage),
      stop_reason: stopShape(message),
    }
  }
  return {
    role: "user",
    content: message.content.every(({ type }) => type === "text") ? textOf(message) : message.content.map(blockShape),
  }
}

const ERROR_KINDS: Readonly<Record<string, string>> = {
  auth: "authentication_failed",
  quota: "billing_error",
  transient: "server_error",
  invalid: "invalid_request",
}

/** Claude Code's word for a model's failure. */
export const errorKind = ({ status, reason = "" }: NonNullable<Outcome["error"]>): string =>
  status === 429 ? "rate_limit" : (ERROR_KINDS[reason] ?? "unknown")
