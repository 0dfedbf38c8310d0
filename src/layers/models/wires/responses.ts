/** The OpenAI Responses wire. Nothing is stored on the server, so each output item is replayed as it came. */
import { Predicate } from "effect"
import type * as Api from "openai/resources/responses/responses"
import { type AssistantMessage, type Content, type Message, textOf } from "../../../core/conversation/message.ts"
import type { Target } from "../target.ts"
import type { Draft } from "./draft.ts"
import { failedWith } from "./errors.ts"
import { bodyWriter, type Preamble, sending } from "./history.ts"
import { dataUrl, makeClient, systemText, toUsage } from "./openai-client.ts"
import { Tap } from "./tap.ts"
import type { Connect, Reader } from "./wire.ts"

const part = (block: Content): Api.ResponseInputText | Api.ResponseInputImage =>
  block.type === "text"
    ? { type: "input_text", text: block.text }
    : { type: "input_image", detail: "auto", image_url: dataUrl(block) }

const isItem = (
  native: unknown,
): native is Api.ResponseOutputMessage | Api.ResponseReasoningItem | Api.ResponseFunctionToolCall =>
  Predicate.hasProperty(native, "type")

const replyItems = ({ content }: AssistantMessage): Array<Api.ResponseInputItem> => {
  // Reasoning without its payload cannot be replayed, and the server would then miss it beside the other ids.
  const keepsIds = content.every(
    ({ native }) => !isItem(native) || native.type !== "reasoning" || native.encrypted_content,
  )
  // Nor is a call's id taken without the reasoning that led to it, which shortening drops.
  const hasReasoning = content.some(({ type }) => type === "thinking")
  return content.flatMap((block): Array<Api.ResponseInputItem> => {
    const item = isItem(block.native) ? block.native : undefined
    if (block.type === "tool_call") {
      const id = keepsIds && hasReasoning && item?.id ? { id: item.id } : {}
      return [
        { type: "function_call", ...id, call_id: block.id, name: block.name, arguments: JSON.stringify(block.input) },
      ]
    }
    if (item && keepsIds) return [item]
    const phase = item?.type === "message" && item.phase ? { phase: item.phase } : {}
    return block.type === "text" ? [{ role: "assistant", content: block.text, ...phase }] : []
  })
}

const toItems = (message: Message): Array<Api.ResponseInputItem> => {
  if (message.role === "assistant") return replyItems(message)
  if (message.role === "user") return [{ role: "user", content: message.content.map(part) }]
  const output = message.content.every(({ type }) => type === "text") ? textOf(message) : message.content.map(part)
  return [{ type: "function_call_output", call_id: message.callId, output }]
}

const toolsOf = ({ tools, webSearch }: Preamble): Array<Api.Tool> =>
  webSearch
    ? [
        {
          type: "web_search",
          ...(webSearch.allowed.length > 0 && { filters: { allowed_domains: [...webSearch.allowed] } }),
        },
      ]
    : tools.map((spec) => ({ type: "function", ...spec, strict: false }))

const fieldsOf = ({ model, thinking, quirks }: Target, request: Preamble): Api.ResponseCreateParamsStreaming => {
  const { effort, cacheKey, maxTokens } = request
  const reasoning: NonNullable<Api.ResponseCreateParams["reasoning"]> = {
    ...(effort && !quirks.has("no-effort") && { effort }),
    ...(thinking && !quirks.has("no-reasoning-summary") && { summary: "auto" }),
  }
  return {
    model,
    stream: true,
    store: false,
    ...(!quirks.has("reasoning-never") && { include: ["reasoning.encrypted_content"] }),
    ...(Object.keys(reasoning).length > 0 && { reasoning }),
    ...(maxTokens && !quirks.has("no-output-limit") && { max_output_tokens: maxTokens }),
    ...(cacheKey && !quirks.has("no-cache-key") && { prompt_cache_key: cacheKey }),
    tools: toolsOf(request),
    instructions: systemText(request),
  }
}

const blockFor = (draft: Draft, index: number, item: Api.ResponseOutputItem) => {
  if (item.type === "function_call") return draft.block(index, "tool_call", { id: item.call_id, name: item.name })
  if (item.type === "reasoning") return draft.block(index, "thinking")
  return item.type === "message" ? draft.block(index, "text") : undefined
}

/** The finished item is the truth: a server need not have sent deltas for it. */
const complete = (draft: Draft, index: number, item: Api.ResponseOutputItem) => {
  const block = blockFor(draft, index, item)
  if (!block) return
  block.native = item.type === "function_call" ? { type: item.type, id: item.id } : item
  if (item.type === "function_call") block.text = item.arguments
  if (item.type !== "message") return
  const whole = item.content.map((piece) => (piece.type === "refusal" ? piece.refusal : piece.text)).join("")
  if (block.text === "") draft.add(block, whole)
}

const STOPS = { max_output_tokens: "max_tokens", content_filter: "refusal" } as const

const read =
  (events: AsyncIterable<Api.ResponseStreamEvent>, draft: Draft, tap: Tap): Reader =>
  async (heard) => {
    for await (const event of events) {
      switch (event.type) {
        case "response.created":
          draft.id = event.response.id
          break
        case "response.output_item.added":
          blockFor(draft, event.output_index, event.item)
          break
        case "response.output_text.delta":
        case "response.refusal.delta":
        case "response.reasoning_text.delta":
        case "response.reasoning_summary_text.delta":
        case "response.function_call_arguments.delta":
          draft.add(draft.blocks.get(event.output_index), event.delta)
          break
        case "response.output_item.done":
          complete(draft, event.output_index, event.item)
          break
        case "response.completed":
        case "response.incomplete": {
          const { usage, incomplete_details: details } = event.response
          if (usage) draft.usage = toUsage(usage.input_tokens, usage.output_tokens, [usage.input_tokens_details])
          draft.stop = (details?.reason && STOPS[details.reason]) ?? "end_turn"
          break
        }
        case "response.failed":
          throw failedWith(event.response.error ?? "The response failed, and the server gave no reason.")
        case "error":
          throw failedWith(event)
      }
      heard()
    }
    if (!draft.stop) tap.throwIfNoStream()
  }

export const connect: Connect = (target, http) => {
  const { responses } = makeClient(target, http)
  const write = bodyWriter(target, {
    fieldsOf: (request) => fieldsOf(target, request),
    listName: "input",
    itemsOf: ({ messages }) => messages.flatMap(toItems),
  })
  return async (request, draft, signal) => {
    const { fields, body } = write(request)
    const tap = new Tap()
    return read(await responses.create(fields, sending(body, signal, tap.watch)), draft, tap)
  }
}
