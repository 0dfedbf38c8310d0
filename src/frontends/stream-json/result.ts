/** The `result` line: what came of a prompt. */
import { Record } from "effect"
import type { Usage } from "../../core/conversation/message.ts"
import { addUsage, noUsage } from "../../core/conversation/message.ts"
import { noSpend } from "../../core/protocol/client.ts"
import type { Published } from "../../core/protocol/event.ts"
import type { Outcome } from "../../core/protocol/outcome.ts"
import { type Spend } from "../../core/protocol/views.ts"
import { stopShape, usageShape } from "../../layers/claude/api-messages.ts"
import type { Line } from "./line.ts"

export interface Tally {
  readonly startedAt: number
  /** The session's spend when the prompt came, and now. */
  readonly before: Spend
  readonly spend: Spend
  /** That of the main agent's replies. */
  readonly mainUsage: Usage
  readonly steps: number
  readonly stopReason: string | null
  readonly denials: ReadonlyArray<Line>
}

export const begin = (startedAt: number, spend: Spend = noSpend): Tally => ({
  startedAt,
  before: spend,
  spend,
  mainUsage: noUsage,
  steps: 0,
  stopReason: null,
  denials: [],
})

export const count = (tally: Tally, event: Published): Tally => {
  if (event._tag === "Spent") return { ...tally, spend: event.spend }
  if (event._tag === "ToolFinished" && event.result.denied) {
    const { name: tool_name, id: tool_use_id, input: tool_input } = event.call
    return { ...tally, denials: [...tally.denials, { tool_name, tool_use_id, tool_input }] }
  }
  if (event._tag === "MessageAdded" && event.message.role === "assistant" && !event.source.parent) {
    const mainUsage = addUsage(tally.mainUsage, event.message.usage)
    return { ...tally, mainUsage, steps: tally.steps + 1, stopReason: stopShape(event.message) }
  }
  return tally
}

const negated = ({ input, output, cacheRead, cacheWrite }: Usage): Usage => ({
  input: -input,
  output: -output,
  cacheRead: -cacheRead,
  cacheWrite: -cacheWrite,
})

const errorSubtype = (reason: Outcome["reason"], tag: string | undefined): string => {
  if (reason === "max_turns") return "error_max_turns"
  if (reason === "max_budget") return "error_max_budget_usd"
  if (tag === "StructuredOutputError") return "error_max_structured_output_retries"
  return "error_during_execution"
}

const verdict = ({ reason, text, output, message = "", error }: Outcome): Line => {
  if (reason === "completed") return { subtype: "success", is_error: false, result: text, structured_output: output }
  // Claude Code reports a provider's failure in this odd way, and scripts look for it.
  if (error?.tag === "ModelError") {
    return { subtype: "success", is_error: true, result: message, api_error_status: error.status ?? null }
  }
  return { subtype: errorSubtype(reason, error?.tag), is_error: true, errors: [message] }
}

export const resultLine = (
  { startedAt, before, spend, steps, stopReason, denials }: Tally,
  outcome: Outcome,
  now: number,
): Line => ({
  type: "result",
  ...verdict(outcome),
  duration_ms: now - startedAt,
  duration_api_ms: spend.apiMs - before.apiMs,
  num_turns: steps,
  stop_reason: stopReason,
  total_cost_usd: spend.costUsd,
  usage: usageShape(addUsage(spend.usage, negated(before.usage))),
  modelUsage: Record.map(spend.models, ({ usage, costUsd = 0, contextWindow, maxOutputTokens }) => ({
    inputTokens: usage.input,
    outputTokens: usage.output,
    cacheReadInputTokens: usage.cacheRead,
    cacheCreationInputTokens: usage.cacheWrite,
    costUSD: costUsd,
    contextWindow,
    maxOutputTokens,
  })),
  permission_denials: denials,
  terminal_reason: outcome.reason,
})
