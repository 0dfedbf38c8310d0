/** The Anthropic Messages wire, for whichever client sends it. */
import type * as Api from "@anthropic-ai/sdk/resources/messages/messages"
import { Predicate } from "effect"
import {
  type AssistantMessage,
  type Content,
  type Message,
  type ToolMessage,
  text,
} from "../../../core/conversation/message.ts"
import type { Effort } from "../../../core/protocol/choices.ts"
import type { Target } from "../target.ts"
import type { Draft } from "./draft.ts"
import { failedWith } from "./errors.ts"
import { bodyWriter, type Group, type Preamble } from "./history.ts"
import { Tap } from "./tap.ts"
import { type Reader, USUAL_OUTPUT_TOKENS, type Wire } from "./wire.ts"

type Events = AsyncIterable<Api.RawMessageStreamEvent>

const MARKER = { cache_control: { type: "ephemeral" } } as const
const BUDGETS: Record<Effort, number> = { low: 1024, medium: 4096, high: 12_000, xhigh: 24_000, max: 48_000 }

const contentBlock = (block: Content): Api.TextBlockParam | Api.ImageBlockParam =>
  block.type === "text"
    ? { type: "text", text: block.text }
    : { type: "image", source: { type: "base64", media_type: block.mediaType, data: block.data } }

const replyBlocks = (block: AssistantMessage["content"][number]): Array<Api.ContentBlockParam> => {
  if (block.type === "text") return [contentBlock(block)]
  if (block.type === "tool_call") return [{ type: "tool_use", id: block.id, name: block.name, input: block.input }]
  const { signature, data } = Predicate.isRecord(block.native) ? block.native : {}
  if (typeof data === "string") return [{ type: "redacted_thinking", data }]
  return typeof signature === "string" ? [{ type: "thinking", thinking: block.text, signature }] : []
}

const resultBlock = ({ callId, content, isError }: ToolMessage): Api.ToolResultBlockParam => {
  if (!isError) return { type: "tool_result", tool_use_id: callId, content: content.map(contentBlock) }
  const words = content.filter(({ type }) => type === "text").map(contentBlock)
  const said = words.length > 0 ? words : [contentBlock(text("The call failed. Its image follows."))]
  return { type: "tool_result", tool_use_id: callId, content: said, is_error: true }
}

const blocksOf = (message: Message): Array<Api.ContentBlockParam> => {
  if (message.role === "assistant") return message.content.flatMap(replyBlocks)
  return message.role === "user" ? message.content.map(contentBlock) : [resultBlock(message)]
}

/** A failed call's result may hold text alone, so its images follow the step's results. */
const imagesOfFailure = (message: Message) =>
  message.role === "tool" && message.isError ? message.content.filter(({ type }) => type === "image") : []

const toMessage = ({ messages, isMarked }: Group): Api.MessageParam => {
  const content = [...messages.flatMap(blocksOf), ...messages.flatMap(imagesOfFailure).map(contentBlock)]
  const last = content.at(-1)
  if (isMarked && last && !last.type.endsWith("thinking")) Object.assign(last, MARKER)
  return { role: messages[0]?.role === "assistant" ? "assistant" : "user", content }
}

const thinkingOf = ({ thinking, quirks, wishes = {} }: Target, wanted: Effort | undefined, maxTokens: number) => {
  const effort = quirks.has("no-effort") ? undefined : wanted
  const isOff = wishes.thinking === "disabled" || wishes.maxThinkingTokens === 0
  if (thinking === "adaptive") {
    return {
      // A model that always thinks refuses `disabled`, so it is only not asked to think.
      ...(!isOff && { thinking: { type: "adaptive", display: wishes.thinkingDisplay ?? "summarized" } as const }),
      ...(effort && { output_config: { effort } }),
    }
  }
  const level = effort ?? (wishes.thinking && "medium")
  const budget = wishes.maxThinkingTokens ?? (level && BUDGETS[level])
  if (isOff || !budget) return {}
  const budget_tokens = Math.min(Math.max(budget, BUDGETS.low), Math.floor(maxTokens * 0.75))
  if (budget_tokens < BUDGETS.low) return {}
  const display = wishes.thinkingDisplay && { display: wishes.thinkingDisplay }
  return { thinking: { type: "enabled", budget_tokens, ...display } as const }
}

const domainsOf = ({ allowed, blocked }: NonNullable<Preamble["webSearch"]>) => {
  if (allowed.length > 0) return { allowed_domains: [...allowed] }
  return blocked.length > 0 ? { blocked_domains: [...blocked] } : {}
}

const toolsOf = ({ tools, webSearch }: Preamble): Array<Api.ToolUnion> => {
  if (!webSearch)
    return tools.map(({ name, description, parameters }) => ({
      name,
      description,
      input_schema: { ...parameters, type: "object" },
    }))
  return [{ type: "web_search_20250305", name: "web_search", max_uses: 5, ...domainsOf(webSearch) }]
}

const fieldsOf = (target: Target, request: Preamble): Omit<Api.MessageCreateParamsStreaming, "messages"> => {
  const { system, effort, maxTokens = USUAL_OUTPUT_TOKENS } = request
  const cached = request.cacheKey !== undefined
  const tools = toolsOf(request)
  const zones = [system.static, system.session].filter(Boolean)
  return {
    model: target.model,
    max_tokens: maxTokens,
    stream: true,
    ...thinkingOf(target, effort, maxTokens),
    ...(tools.length > 0 && { tools }),
    ...(zones.length > 0 && { system: zones.map((text) => ({ type: "text", text, ...(cached && MARKER) })) }),
  }
}

const STOPS: Readonly<Record<string, AssistantMessage["stop"]>> = {
  max_tokens: "max_tokens",
  model_context_window_exceeded: "max_tokens",
  pause_turn: "pause_turn",
  refusal: "refusal",
}

const count = (draft: Draft, usage: Partial<Api.MessageDeltaUsage> | undefined) => {
  draft.usage = {
    input: usage?.input_tokens || (draft.usage?.input ?? 0),
    output: usage?.output_tokens ?? 0,
    cacheRead: usage?.cache_read_input_tokens || (draft.usage?.cacheRead ?? 0),
    cacheWrite: usage?.cache_creation_input_tokens || (draft.usage?.cacheWrite ?? 0),
  }
}

const begin = (draft: Draft, index: number, block: Api.ContentBlock) => {
  if (block.type === "text") draft.add(draft.block(index, "text"), block.text)
  if (block.type === "tool_use") draft.block(index, "tool_call", block)
  if (block.type === "redacted_thinking") draft.block(index, "thinking").native = { data: block.data }
  if (block.type === "thinking") {
    draft.add(draft.block(index, "thinking"), block.thinking)
    draft.block(index, "thinking").native = { signature: block.signature ?? "" }
  }
  if (block.type === "web_search_tool_result") {
    const found = Array.isArray(block.content)
      ? block.content.map(({ title, url }) => `- ${title}: ${url}`).join("\n")
      : `The search failed: ${block.content.error_code}`
    draft.add(draft.block(index, "text"), found)
  }
}

const read =
  (events: Events, draft: Draft, tap: Tap): Reader =>
  async (heard) => {
    for await (const event of events) {
      if (event.type === "message_start") {
        draft.id = event.message.id
        count(draft, event.message.usage)
      } else if (event.type === "content_block_start") {
        begin(draft, event.index, event.content_block)
      } else if (event.type === "content_block_delta") {
        const { delta } = event
        const block = draft.blocks.get(event.index)
        if (delta.type === "text_delta") draft.add(block, delta.text)
        if (delta.type === "thinking_delta") draft.add(block, delta.thinking)
        if (delta.type === "input_json_delta") draft.add(block, delta.partial_json)
        if (delta.type === "signature_delta" && block) block.native = { signature: delta.signature }
      } else if (event.type === "message_delta") {
        count(draft, event.usage)
        if (event.delta.stop_reason === "schema_enforcement_failed")
          throw failedWith("The reply did not fit its schema, and was discarded.")
        if (event.delta.stop_reason) draft.stop = STOPS[event.delta.stop_reason] ?? "end_turn"
      } else if (event.type === "message_stop") {
        draft.stop ??= "end_turn"
      }
      heard()
    }
    if (!draft.stop) tap.throwIfNoStream()
  }

/** Peri has its own retries, deadlines and tracing. */
export const QUIET_CLIENT = { maxRetries: 0, streamIdleTimeout: null, openTelemetry: false, logLevel: "off" } as const

/** Sends `body`, of which `params` are all but the messages. */
export type Create = (
  params: Api.MessageCreateParamsStreaming,
  body: Buffer,
  signal: AbortSignal,
  tap: Tap,
) => PromiseLike<Events>

export const messagesWire = (target: Target, create: Create): Wire => {
  const write = bodyWriter(target, {
    fieldsOf: (request) => fieldsOf(target, request),
    listName: "messages",
    itemsOf: (group) => [toMessage(group)],
  })
  return async (request, draft, signal) => {
    const { fields, body } = write(request)
    const tap = new Tap()
    return read(await create({ ...fields, messages: [] }, body, signal, tap), draft, tap)
  }
}
