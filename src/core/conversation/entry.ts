/** A thread is stored as a header and an append-only log of entries. Nothing in the log is ever rewritten. */
import * as Schema from "effect/Schema"
import { Message } from "./message.ts"

export const ThreadHeader = Schema.Struct({
  id: Schema.String,
  cwd: Schema.String,
  /** Milliseconds since the epoch. */
  createdAt: Schema.Number,
  /** Set on a sub-agent's thread, which listings leave out. */
  parentId: Schema.optional(Schema.String),
})
export type ThreadHeader = typeof ThreadHeader.Type

/** `static` has the same bytes in every project, so that its cache entry is shared; `session` follows it. */
export const SystemPrompt = Schema.Struct({ static: Schema.String, session: Schema.String })
export type SystemPrompt = typeof SystemPrompt.Type

/** A tool as the model sees it. */
export const ToolSpec = Schema.Struct({
  name: Schema.String,
  description: Schema.String,
  parameters: Schema.Record({ key: Schema.String, value: Schema.Unknown }),
})
export type ToolSpec = typeof ToolSpec.Type

/** What to leave out of the messages so far, after a provider refused them. */
export const Repair = Schema.Literal("thinking", "old-images", "images")
export type Repair = typeof Repair.Type

export const Entry = Schema.Union(
  Schema.Struct({ type: Schema.Literal("message"), message: Message }),
  Schema.Struct({ type: Schema.Literal("system"), system: SystemPrompt }),
  Schema.Struct({ type: Schema.Literal("tools"), tools: Schema.Array(ToolSpec) }),
  /** A middleware's own durable value. The last one of a key wins. */
  Schema.Struct({ type: Schema.Literal("state"), key: Schema.String, value: Schema.Unknown }),
  Schema.Struct({ type: Schema.Literal("repair"), drop: Repair }),
  /** Shortens the tool results at these places among the messages. `tokens` is the size of the context after it. */
  Schema.Struct({ type: Schema.Literal("shorten"), results: Schema.Array(Schema.Number), tokens: Schema.Number }),
  /** These messages take the place of all before them. */
  Schema.Struct({ type: Schema.Literal("summary"), messages: Schema.Array(Message), tokens: Schema.Number }),
  /** Puts the thread back as it was when its log held `length` entries. It can undo another rewind, too. */
  Schema.Struct({ type: Schema.Literal("rewind"), length: Schema.Number }),
)
export type Entry = typeof Entry.Type
