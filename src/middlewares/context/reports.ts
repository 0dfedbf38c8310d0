/** The Markdown of `/cost` and `/context`. */
import type { Policy } from "../../core/agent/compaction.ts"
import { isPrompt, type Message } from "../../core/conversation/message.ts"
import * as Tokens from "../../core/conversation/tokens.ts"
import type { Transcript } from "../../core/conversation/transcript.ts"
import type { ModelSpend } from "../../core/protocol/views.ts"

const count = (value: number) => String(Math.round(value)).replace(/\B(?=(\d{3})+$)/g, ",")
const percent = (part: number, whole: number) => `${(whole > 0 ? (100 * part) / whole : 0).toFixed(1)}%`

const table = (heads: ReadonlyArray<string>, rows: ReadonlyArray<ReadonlyArray<string>>) =>
  [heads, heads.map((_, column) => (column === 0 ? "---" : "--:")), ...rows]
    .map((row) => `| ${row.join(" | ")} |`)
    .join("\n")

export const costReport = (
  title: string,
  models: Readonly<Record<string, Pick<ModelSpend, "usage" | "costUsd">>>,
): string => {
  const spends = Object.entries(models)
  if (spends.length === 0) return `${title}: no requests.`
  const total = spends.reduce((sum, [, { costUsd = 0 }]) => sum + costUsd, 0)
  const lines = spends.flatMap(([name, { usage, costUsd }]) => [
    `- ${name}${usage.estimated ? " (estimated)" : ""}: ${costUsd === undefined ? "price unknown" : `$${costUsd.toFixed(4)}`}`,
    `  - tokens: ${count(usage.input)} in, ${count(usage.output)} out`,
    `  - cache: ${count(usage.cacheRead)} read, ${count(usage.cacheWrite)} written, hit rate ${percent(usage.cacheRead, usage.input + usage.cacheWrite + usage.cacheRead)}`,
  ])
  return `${title}: **$${total.toFixed(4)}**\n\n${lines.join("\n")}`
}

/** What the context is made of. */
export const partsOf = (transcript: Transcript): ReadonlyArray<{ readonly name: string; readonly tokens: number }> => {
  const { system, tools = [], messages } = transcript
  const of = (wanted: (message: Message) => boolean) => Tokens.ofMessages(messages.filter(wanted))
  const parts = Object.entries({
    "System prompt": Tokens.ofText(system?.static ?? ""),
    "Instructions, skills and environment": Tokens.ofText(system?.session ?? ""),
    "Tool definitions": tools.length > 0 ? Tokens.ofText(JSON.stringify(tools)) : 0,
    "Your prompts": of(isPrompt),
    "Notes and summaries": of((message) => message.role === "user" && message.kind !== "prompt"),
    "Replies and calls": of(({ role }) => role === "assistant"),
    "Tool results": of(({ role }) => role === "tool"),
  })
  const used = Tokens.inContext(transcript)
  // The provider reports only the whole, so the estimates share it out.
  const scale =
    used /
    Math.max(
      1,
      parts.reduce((sum, [, tokens]) => sum + tokens, 0),
    )
  return parts.map(([name, tokens]) => ({ name, tokens: Math.round(tokens * scale) }))
}

export const contextReport = (transcript: Transcript, window: number, policy: Policy): string => {
  const used = Tokens.inContext(transcript)
  const rows = partsOf(transcript).map(({ name, tokens }) => [name, count(tokens), percent(tokens, window)])
  const next = policy.automatic
    ? `A summary is written at ${percent(policy.fullThreshold, 1)}.`
    : "Automatic compaction is off."
  const headline = `**${count(used)}** of ${count(window)} tokens (${percent(used, window)}). ${next}`
  return `${headline}\n\n${table(["Part (estimated)", "Tokens", "Of the window"], rows)}`
}
