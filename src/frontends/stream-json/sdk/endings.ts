/** How a turn ended, in the terms that programs on the SDKs go by. They raise an error for a result that failed. */
import { noUsage } from "../../../core/conversation/message.ts"
import type { Published } from "../../../core/protocol/event.ts"
import type { Outcome } from "../../../core/protocol/outcome.ts"
import { envelope, errorKind } from "../../../layers/claude/api-messages.ts"
import type { Line } from "../line.ts"

/** How far a turn has come. */
export interface Stage {
  /** `refused` is final: the host has refused a call, and asked for the turn to end. */
  readonly phase: "prompt" | "reply" | "tools" | "refused"
  /** The calls of the latest reply that the host was asked about. */
  readonly asked: ReadonlyArray<string>
  /** The call that began to run last. A question or a plan is that call's. */
  readonly running?: string
}

export const AT_PROMPT: Stage = { phase: "prompt", asked: [] }
const AT_REPLY: Stage = { phase: "reply", asked: [] }

export const stageAfter = (stage: Stage, event: Published): Stage => {
  if (event.source.parent) return stage
  if (event._tag === "TurnStarted") return AT_PROMPT
  if (event._tag === "Streamed") return AT_REPLY
  if (stage.phase === "refused") return stage
  if (event._tag === "ToolStarted") return { ...stage, phase: "tools" }
  if (event._tag === "ToolRunning") return { ...stage, running: event.callId }
  if (event._tag === "Asked") {
    const callId = event.request.kind === "approval" ? event.request.call.id : stage.running
    return callId === undefined ? stage : { ...stage, asked: [...stage.asked, callId] }
  }
  if (event._tag !== "ToolFinished" || !stage.asked.includes(event.call.id)) return stage
  return event.result.denied && event.result.halt !== undefined ? { ...stage, phase: "refused" } : stage
}

/** A hook that ends a turn has done its job. A refusal that ends one is an interruption. */
export const endedWell = ({ reason }: Outcome, { phase }: Stage): boolean =>
  reason === "completed" || (reason === "halted" && phase !== "refused")

const terminalReason = ({ reason, error }: Outcome, { phase }: Stage): string => {
  if (reason === "max_budget") return "budget_exhausted"
  if (error?.tag === "ModelError") return "api_error"
  if (reason === "cancelled") return phase === "tools" ? "aborted_tools" : "aborted_streaming"
  if (reason !== "halted") return reason
  if (phase === "refused") return "aborted_tools"
  return phase === "reply" ? "stop_hook_prevented" : "hook_stopped"
}

/** By these words `claude-agent-acp` tells a turn that its own refusal ended from one that failed. */
const ENDED_AT_REFUSAL = "[ede_diagnostic] result_type=user stop_reason=tool_use"

/** The fields in which a `result` for an SDK differs from one for a script. */
export const resultFields = (outcome: Outcome, stage: Stage): Line => {
  const fields = { terminal_reason: terminalReason(outcome, stage) }
  if (outcome.reason !== "halted") return fields
  if (stage.phase === "refused") return { ...fields, errors: [outcome.message, ENDED_AT_REFUSAL] }
  const result = stage.phase === "reply" ? outcome.text : outcome.message
  return { ...fields, subtype: "success", is_error: false, errors: undefined, result }
}

/** A model's failure also comes as a reply, whose `error` is where programs look for its kind. */
export const failureLines = ({ error, message: text }: Outcome): ReadonlyArray<Line> => {
  if (error?.tag !== "ModelError") return []
  const message = envelope(crypto.randomUUID(), "<synthetic>", [{ type: "text", text }], noUsage)
  return [{ type: "assistant", message, parent_tool_use_id: null, error: errorKind(error) }]
}
