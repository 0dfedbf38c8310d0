/** A session's events, and a stored thread, as `session/update` notifications. */

import type * as Acp from "@agentclientprotocol/sdk/unstable"
import { text, textOf } from "../../core/conversation/message.ts"
import { tail } from "../../core/conversation/unicode.ts"
import { callViewer } from "../../core/protocol/client.ts"
import type { Published } from "../../core/protocol/event.ts"
import type { Replay } from "../../core/protocol/replay.ts"
import type { CallView, SessionInfo } from "../../core/protocol/views.ts"
import { commandsWith } from "../own-command.ts"
import { storedChange } from "../stored-change.ts"
import { configOptions } from "./controls.ts"
import { RELOAD } from "./reload.ts"
import * as ToolCalls from "./tool-calls.ts"

type Updates = ReadonlyArray<Acp.SessionUpdate>

const LIVE_OUTPUT = 8000

const chunk = (sessionUpdate: "agent_message_chunk" | "agent_thought_chunk", text: string): Updates =>
  text === "" ? [] : [{ sessionUpdate, content: { type: "text", text } }]

export const commands = (info: SessionInfo): Acp.SessionUpdate => ({
  sessionUpdate: "available_commands_update",
  availableCommands: commandsWith(info, RELOAD).map(({ name, description, argumentHint: hint }) => ({
    name,
    description,
    input: hint ? { hint } : null,
  })),
})

/** The updates that follow from the session's state, for the events that change it. */
export const fromState = (event: Published): ((info: SessionInfo) => Updates) | undefined => {
  if (event.source.parent) return undefined
  if (event._tag === "InventoryChanged") return (info) => [commands(info)]
  if (event._tag === "ControlsChanged") {
    return (info) => [
      { sessionUpdate: "current_mode_update", currentModeId: event.controls.mode },
      { sessionUpdate: "config_option_update", configOptions: configOptions(info) },
    ]
  }
  if (event._tag !== "Compacted" && !(event._tag === "MessageAdded" && event.message.role === "assistant"))
    return undefined
  return ({ contextTokens: used, model, spend }) =>
    model
      ? [
          {
            sessionUpdate: "usage_update",
            used,
            size: model.contextWindow,
            cost: { amount: spend.costUsd, currency: "USD" },
          },
        ]
      : []
}

/** `terminals` has the editor's terminal for each call that runs in one. */
export const translator = (capabilities: Acp.ClientCapabilities, terminals: Map<string, string>) => {
  const live = new Map<string, string>()
  let isSpeaking = false
  const change = (toolCallId: string, fields: Omit<Acp.ToolCallUpdate, "toolCallId">): Updates => [
    { sessionUpdate: "tool_call_update", toolCallId, ...fields },
  ]
  // Without notices, a thought is the one place for words that are no part of the reply.
  const notice = (severity: string, title: string): Updates =>
    capabilities.session?.notices
      ? [{ sessionUpdate: "notice", severity, title }]
      : chunk("agent_thought_chunk", `\n${title}\n`)

  const translate = (event: Published): Updates => {
    const { parent } = event.source
    switch (event._tag) {
      case "Streamed":
        if (!parent && event.delta.type === "start" && isSpeaking) {
          // Chunks cannot be taken back.
          isSpeaking = false
          return chunk("agent_message_chunk", "\n\n*(The reply broke off, and starts again.)*\n\n")
        }
        isSpeaking ||= !parent && event.delta.type === "text"
        if (parent || (event.delta.type !== "text" && event.delta.type !== "thinking")) return []
        return chunk(event.delta.type === "text" ? "agent_message_chunk" : "agent_thought_chunk", event.delta.text)
      case "MessageAdded": {
        if (!parent) isSpeaking = false
        // A sub-agent's words belong under the call that started it, not in its parent's reply.
        const said = parent && event.message.role === "assistant" && textOf(event.message)
        return said ? change(parent.callId, { content: [ToolCalls.prose(said)] }) : []
      }
      case "ToolStarted":
        return [{ sessionUpdate: "tool_call", status: "pending", ...ToolCalls.describe(event.call, parent?.agentType) }]
      case "ToolRunning":
        return change(event.callId, { status: "in_progress" })
      case "ToolProgress": {
        if (terminals.has(event.callId)) return []
        const output = tail((live.get(event.callId) ?? "") + event.output, LIVE_OUTPUT)
        live.set(event.callId, output)
        return change(event.callId, { content: [ToolCalls.verbatim(output)] })
      }
      case "ToolFinished": {
        const { call, result } = event
        live.delete(call.id)
        const content = result.change ? [ToolCalls.diff(result.change)] : ToolCalls.output(result.content)
        const shown = terminals.delete(call.id) ? {} : { content }
        return change(call.id, { status: result.isError ? "failed" : "completed", rawOutput: textOf(result), ...shown })
      }
      case "TodosChanged":
        return parent
          ? []
          : [
              {
                sessionUpdate: "plan",
                entries: event.todos.map(({ content, status }) => ({ content, status, priority: "medium" })),
              },
            ]
      case "CommandOutput":
        return chunk("agent_message_chunk", event.text)
      case "Notice":
        return notice(event.level, event.message)
      case "Retrying":
        return notice(
          "warning",
          `${event.message} Retry ${event.attempt} of ${event.maxRetries} in ${Math.ceil(event.delayMs / 1000)} s.`,
        )
      case "TurnEnded": {
        const { reason, message } = event.outcome
        return !parent && message && reason !== "cancelled" && reason !== "failed" ? notice("warning", message) : []
      }
      default:
        return []
    }
  }

  return (event: Published): Updates => {
    const { agentId: source_agent_id, parent } = event.source
    const _meta = { source_agent_id, ...(parent ? { parent_tool_use_id: parent.callId } : {}) }
    return translate(event).map((update) => ({ ...update, _meta }))
  }
}

export const replayed = (replay: Replay): Updates => {
  const { messages } = replay
  const viewOf = callViewer(replay)
  const calls = new Map<string, CallView>()
  return messages.flatMap((message): Updates => {
    switch (message.role) {
      case "user": {
        const content = message.kind !== "prompt" ? [] : message.typed ? [text(message.typed)] : message.content
        return content.map((part) => ({ sessionUpdate: "user_message_chunk", content: ToolCalls.block(part) }))
      }
      case "assistant":
        return message.content.flatMap((part): Updates => {
          if (part.type !== "tool_call")
            return chunk(part.type === "text" ? "agent_message_chunk" : "agent_thought_chunk", part.text)
          const call = viewOf(part)
          calls.set(call.id, call)
          // Until its result says otherwise: a call that a crash left open never finished.
          return [{ sessionUpdate: "tool_call", status: "failed", ...ToolCalls.describe(call) }]
        })
      case "tool": {
        const call = calls.get(message.callId)
        if (!call) return []
        const change = message.isError ? undefined : storedChange(call)
        const content = change ? [ToolCalls.diff(change)] : ToolCalls.output(message.content)
        return [
          {
            sessionUpdate: "tool_call_update",
            toolCallId: call.id,
            status: message.isError ? "failed" : "completed",
            content,
          },
        ]
      }
    }
  })
}
