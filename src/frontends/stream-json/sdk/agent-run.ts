/** One run of a sub-agent, and the shapes in which a host is told of it. */
import { textOf, type Usage } from "../../../core/conversation/message.ts"
import * as Tokens from "../../../core/conversation/tokens.ts"
import type { Outcome } from "../../../core/protocol/outcome.ts"
import type { CallView, ToolResult } from "../../../core/protocol/views.ts"
import { usageShape } from "../../../layers/claude/api-messages.ts"
import { type JsonObject, objectAt } from "../../../layers/text/json.ts"
import type { Line } from "../line.ts"

export interface Run {
  readonly id: string
  type: string
  readonly description: string
  readonly prompt: string | undefined
  readonly callerId: string
  /** The call that started it, as the host saw it in the stream. */
  readonly call: CallView
  readonly isInBackground: boolean
  readonly depth: number
  readonly startedAt: number
  /** That of its last reply, which gives the size of its context. */
  usage: Usage
  toolUses: number
  ending: Outcome["reason"]
}

export const totalsOf = ({ usage, toolUses, startedAt }: Run, now: number): JsonObject => ({
  total_tokens: Tokens.ofUsage(usage),
  tool_uses: toolUses,
  duration_ms: now - startedAt,
})

export const lineOf = (subtype: string, { id, call }: Run, fields: JsonObject): Line => ({
  type: "system",
  subtype,
  task_id: id,
  tool_use_id: call.id,
  ...fields,
})

/** The result without its closing lines, which tell the model how to resume the agent. */
export const reportIn = (result: ToolResult, { id }: Run): string =>
  textOf(result).replace(`action: resume\nthread_id: ${id}`, "").replace(`thread_id: ${id}`, "").trim()

/** The SDK's `AgentOutput` for an agent that its caller waited for. */
export const completedResponse = (run: Run, result: ToolResult, now: number): JsonObject => ({
  ...objectAt(result.details),
  agentType: run.type,
  prompt: run.prompt ?? "",
  content: [{ type: "text", text: reportIn(result, run) }],
  usage: { ...usageShape(run.usage), server_tool_use: null, service_tier: null, cache_creation: null },
  totalTokens: Tokens.ofUsage(run.usage),
  totalToolUseCount: run.toolUses,
  totalDurationMs: now - run.startedAt,
})

/** The response of a call that has set an agent to work in the background. */
export const launchedResponse = ({ id, call, description, prompt = "" }: Run, outputFile: string): JsonObject =>
  call.name === "SendMessage"
    ? { success: true, message: `The agent ${id} goes on in the background.`, resumedAgentId: id }
    : { status: "async_launched", isAsync: true, agentId: id, description, prompt, outputFile }
