/** The OpenAI Chat Completions wire, with the habits of the servers that imitate it: the request. */
import { createHash } from "node:crypto"
import { Predicate } from "effect"
import type * as Api from "openai/resources/chat/completions"
import {
  type AssistantMessage,
  type Content,
  callsOf,
  type Thinking,
  type ToolCall,
  text,
  textOf,
} from "../../../core/conversation/message.ts"
import type { Target } from "../target.ts"
import { read } from "./chat-reply.ts"
import { bodyWriter, type Group, type Preamble, sending } from "./history.ts"
import { dataUrl, makeClient, systemText } from "./openai-client.ts"
import { Tap } from "./tap.ts"
import type { Connect } from "./wire.ts"

const MARKER = { cache_control: { type: "ephemeral" } }
/** Gemini takes this in place of the signature of a call that it did not make. */
const NO_SIGNATURE = "skip_thought_signature_validator"

const nativeOf = (block: Thinking | ToolCall | undefined) => (Predicate.isRecord(block?.native) ? block.native : {})

/** Plain text, which every server takes, unless an image or a cache mark needs parts. */
const contentOf = (content: ReadonlyArray<Content>, { quirks }: Target, isMarked: boolean) => {
  const takesMarks = quirks.has("cache-marks")
  if (!takesMarks && content.every(({ type }) => type === "text")) return textOf({ content })
  return content.map((block, at) => ({
    ...(block.type === "text"
      ? { type: "text", text: block.text }
      : { type: "image_url", image_url: { url: dataUrl(block) } }),
    ...(takesMarks && isMarked && at === content.length - 1 && MARKER),
  }))
}

const callId = (id: string, { quirks }: Target) =>
  quirks.has("short-call-ids") && !/^[a-z0-9]{9}$/i.test(id)
    ? createHash("sha256").update(id).digest("hex").slice(0, 9)
    : id

/** Reasoning goes back in the fields that it came in. */
const reasoningOf = (reply: AssistantMessage) => {
  const thinking = reply.content.find((block) => block.type === "thinking")
  if (!thinking) {
    // What is left of a reply whose thinking was dropped to save room.
    const { reasoning_details } = nativeOf(callsOf(reply)[0])
    return reasoning_details ? { reasoning_details } : {}
  }
  if (thinking.native === "content") {
    const answer = textOf(reply)
    const thought = { type: "thinking", thinking: [text(thinking.text)] }
    return { content: answer ? [thought, text(answer)] : [thought] }
  }
  const { reasoning_details, thinking_blocks } = nativeOf(thinking)
  if (reasoning_details || thinking_blocks) return { reasoning_details, thinking_blocks }
  return { [Predicate.isString(thinking.native) ? thinking.native : "reasoning_content"]: thinking.text }
}

/** The call that needs `NO_SIGNATURE`. Only the first of a step is signed. */
const unsignedCall = (reply: AssistantMessage, reasoning: object, { quirks }: Target) => {
  const [first] = callsOf(reply)
  const isSigned = Reflect.get(reasoning, "reasoning_details") || nativeOf(first).extra_content
  return quirks.has("signed-calls") && !isSigned ? first : undefined
}

const replyMessage = (reply: AssistantMessage, target: Target) => {
  const { quirks, model } = target
  const sendsReasoning = !quirks.has("reasoning-never")
  const reasoning = sendsReasoning ? reasoningOf(reply) : {}
  const unsigned = unsignedCall(reply, reasoning, target)
  const tool_calls = callsOf(reply).map((call) => ({
    id: callId(call.id, target),
    type: "function",
    function: { name: call.name, arguments: JSON.stringify(call.input) },
    extra_content: call === unsigned ? { google: { thought_signature: NO_SIGNATURE } } : nativeOf(call).extra_content,
  }))
  // OpenRouter, whose ids name the maker, looks for the signature here.
  const skipping = { type: "reasoning.encrypted", data: NO_SIGNATURE, id: unsigned?.id, format: "google-gemini-v1" }
  return {
    role: "assistant",
    content: textOf(reply) || null,
    ...(sendsReasoning && quirks.has("reasoning-always") && { reasoning_content: "" }),
    ...reasoning,
    ...(sendsReasoning && unsigned && model.startsWith("google/") && { reasoning_details: [skipping] }),
    ...(tool_calls.length > 0 && { tool_calls }),
  }
}

const toMessages = ({ messages, before, isMarked }: Group, target: Target): ReadonlyArray<unknown> => {
  const fromUser = (content: ReadonlyArray<Content>, followsResults: boolean) => [
    ...(followsResults && target.quirks.has("reply-after-results") ? [{ role: "assistant", content: "Noted." }] : []),
    { role: "user", content: contentOf(content, target, isMarked) },
  ]
  const [first] = messages
  if (first?.role === "assistant") return [replyMessage(first, target)]
  if (first?.role === "user") return fromUser(first.content, before?.role === "tool")

  // A tool message can hold text alone, so a step's images follow its last result, as the user's.
  const results = messages.filter((message) => message.role === "tool")
  const images = results.flatMap(({ content }) => content.filter((block) => block.type === "image"))
  const answers = results.map((result) => ({
    role: "tool",
    tool_call_id: callId(result.callId, target),
    content: contentOf(
      [text(textOf(result) || "The image follows.")],
      target,
      isMarked && images.length === 0 && result === results.at(-1),
    ),
  }))
  if (images.length === 0) return answers
  return [...answers, ...fromUser([text("Images from the results above:"), ...images], true)]
}

const fieldsOf = ({ model, quirks }: Target, request: Preamble) => {
  const { tools, effort, cacheKey, maxTokens } = request
  const limitField = quirks.has("max-completion-tokens") ? "max_completion_tokens" : "max_tokens"
  return {
    model,
    stream: true,
    ...(!quirks.has("no-stream-options") && { stream_options: { include_usage: true } }),
    ...(maxTokens && !quirks.has("no-output-limit") && { [limitField]: maxTokens }),
    ...(effort && !quirks.has("no-effort") && { reasoning_effort: effort }),
    ...(cacheKey && !quirks.has("no-cache-key") && { prompt_cache_key: cacheKey }),
    ...(quirks.has("keep-thinking") && { thinking: { type: "enabled", clear_thinking: false } }),
    ...(tools.length > 0 && { tools: tools.map((spec) => ({ type: "function", function: spec })) }),
  } satisfies Omit<Api.ChatCompletionCreateParamsStreaming, "messages">
}

const systemMessages = (target: Target, request: Preamble) => {
  const system = systemText(request)
  return system ? [{ role: "system", content: contentOf([text(system)], target, request.cacheKey !== undefined) }] : []
}

export const connect: Connect = (target, http) => {
  const { completions } = makeClient(target, http).chat
  const write = bodyWriter(target, {
    fieldsOf: (request) => fieldsOf(target, request),
    listName: "messages",
    firstItemsOf: (request) => systemMessages(target, request),
    itemsOf: (group) => toMessages(group, target),
  })
  return async (request, draft, signal) => {
    const { fields, body } = write(request)
    const tap = new Tap()
    return read(await completions.create({ ...fields, messages: [] }, sending(body, signal, tap.watch)), draft, tap)
  }
}
