/** The provider-neutral conversation: what is stored, and what every wire is translated from. */
import * as Schema from "effect/Schema"

/** The provider's own form of a block (a signature, an item id). Replayed untouched, to its origin only. */
const native = Schema.optional(Schema.Unknown)

export const Text = Schema.Struct({ type: Schema.Literal("text"), text: Schema.String, native })
export type Text = typeof Text.Type

export const Image = Schema.Struct({
  type: Schema.Literal("image"),
  mediaType: Schema.Literal("image/png", "image/jpeg", "image/gif", "image/webp"),
  /** Base64. */
  data: Schema.String,
})
export type Image = typeof Image.Type

export const Thinking = Schema.Struct({ type: Schema.Literal("thinking"), text: Schema.String, native })
export type Thinking = typeof Thinking.Type

export const ToolCall = Schema.Struct({
  type: Schema.Literal("tool_call"),
  id: Schema.String,
  name: Schema.String,
  input: Schema.Record({ key: Schema.String, value: Schema.Unknown }),
  /** Why the arguments could not be parsed. Such a call is answered with this text and never runs. */
  malformed: Schema.optional(Schema.String),
  native,
})
export type ToolCall = typeof ToolCall.Type

export const Content = Schema.Union(Text, Image)
export type Content = typeof Content.Type

/** Token counts of one reply. `input` excludes what was read from, or written to, the cache. */
export const Usage = Schema.Struct({
  input: Schema.Number,
  output: Schema.Number,
  cacheRead: Schema.Number,
  cacheWrite: Schema.Number,
  /** The server's figures were absent or impossible, so these are Peri's own. */
  estimated: Schema.optional(Schema.Boolean),
})
export type Usage = typeof Usage.Type

export const Origin = Schema.Struct({ provider: Schema.String, model: Schema.String })
export type Origin = typeof Origin.Type

export const UserMessage = Schema.Struct({
  role: Schema.Literal("user"),
  /** A `prompt` is the user's own words. A `wake` starts the loop as a prompt does; `info` never does. */
  kind: Schema.Literal("prompt", "wake", "info"),
  content: Schema.Array(Content),
  /** What the user typed, when a slash command expanded it into `content`. In an `info`, the last block is its output. */
  typed: Schema.optional(Schema.String),
  /** The key that a client sent the prompt with, by which the same prompt is known if it comes again. */
  key: Schema.optional(Schema.String),
})
export type UserMessage = typeof UserMessage.Type

export const AssistantMessage = Schema.Struct({
  role: Schema.Literal("assistant"),
  /** The provider's id for the reply. */
  id: Schema.String,
  origin: Origin,
  content: Schema.Array(Schema.Union(Text, Thinking, ToolCall)),
  stop: Schema.Literal("end_turn", "tool_use", "max_tokens", "pause_turn", "refusal", "interrupted"),
  usage: Usage,
})
export type AssistantMessage = typeof AssistantMessage.Type

export const ToolMessage = Schema.Struct({
  role: Schema.Literal("tool"),
  callId: Schema.String,
  content: Schema.Array(Content),
  isError: Schema.Boolean,
})
export type ToolMessage = typeof ToolMessage.Type

export const Message = Schema.Union(UserMessage, AssistantMessage, ToolMessage)
export type Message = typeof Message.Type

export const noUsage: Usage = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 }

export const addUsage = (a: Usage, b: Usage): Usage => ({
  input: a.input + b.input,
  output: a.output + b.output,
  cacheRead: a.cacheRead + b.cacheRead,
  cacheWrite: a.cacheWrite + b.cacheWrite,
  ...(a.estimated || b.estimated ? { estimated: true } : {}),
})

export const text = (text: string): Text => ({ type: "text", text })

const userMessage =
  (kind: UserMessage["kind"]) =>
  (content: string | ReadonlyArray<Content>): UserMessage => ({
    role: "user",
    kind,
    content: typeof content === "string" ? [text(content)] : content,
  })

export const prompt = userMessage("prompt")
export const wake = userMessage("wake")
export const info = userMessage("info")

export const isPrompt = (message: Message): boolean => message.role === "user" && message.kind === "prompt"

/** The text blocks of a message or a tool result, joined by newlines. */
export const textOf = (holder: { readonly content: ReadonlyArray<Content | Thinking | ToolCall> }): string =>
  holder.content.flatMap((block) => (block.type === "text" ? [block.text] : [])).join("\n")

export const callsOf = (message: AssistantMessage): ReadonlyArray<ToolCall> =>
  message.content.filter((block) => block.type === "tool_call")

/** The reply as any model can read it: no thinking, and nothing in the provider's own form. */
export const portable = (message: AssistantMessage): AssistantMessage => ({
  ...message,
  content: message.content.flatMap(({ native: _, ...block }) => (block.type === "thinking" ? [] : [block])),
})

/** The result for a call whose real result was never recorded. */
export const unanswered = (callId: string): ToolMessage => ({
  role: "tool",
  callId,
  isError: true,
  content: [text("This call was interrupted, so its effects are unknown. Check them before you repeat it.")],
})

/** The result of a call whose turn ended before its tool began. */
export const notRun = (callId: string): ToolMessage => ({
  role: "tool",
  callId,
  isError: true,
  content: [text("This call was not run: the turn was interrupted before it began.")],
})
