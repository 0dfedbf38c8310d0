/**
 * To a host every sub-agent is a task, also one that its caller waits for. The `task_` lines are how it learns which
 * call an agent's approvals belong to, and how far the agent has come.
 */
import { textOf } from "../../../core/conversation/message.ts"
import type { Published } from "../../../core/protocol/event.ts"
import type { TaskView } from "../../../core/protocol/features.ts"
import type { Outcome } from "../../../core/protocol/outcome.ts"
import type { CallView } from "../../../core/protocol/views.ts"
import type { JsonObject } from "../../../layers/text/json.ts"
import type { Line } from "../line.ts"

interface Run {
  readonly id: string
  readonly type: string
  readonly callerId: string
  readonly call: CallView
  readonly isInBackground: boolean
  readonly depth: number
  readonly startedAt: number
  /** The size of its context, with its last reply. */
  tokens: number
  toolUses: number
  ending: Outcome["reason"]
}

export interface AgentRuns {
  /** The lines to add for this event. It must be shown each one, in order. */
  readonly linesFor: (event: Published, now: number) => ReadonlyArray<Line>
  /** What to add to the line of a background task that has just begun or ended. */
  readonly fieldsFor: (task: TaskView, callerId: string, now: number) => JsonObject
}

const STATUSES: Partial<Record<Outcome["reason"], string>> = { completed: "completed", cancelled: "stopped" }

const textAt = ({ input }: CallView, key: string) => (typeof input[key] === "string" ? input[key] : undefined)

const usageOf = ({ tokens, toolUses, startedAt }: Run, now: number) => ({
  total_tokens: tokens,
  tool_uses: toolUses,
  duration_ms: now - startedAt,
})

const lineOf = (subtype: string, { id, call }: Run, fields: JsonObject): Line => ({
  type: "system",
  subtype,
  task_id: id,
  tool_use_id: call.id,
  ...fields,
})

export const agentRuns = (): AgentRuns => {
  const openCalls = new Map<string, CallView>()
  const runs = new Map<string, Run>()
  const keyOf = (agentId: string, callId: string) => `${agentId} ${callId}`

  const begin = (start: Pick<Run, "id" | "type" | "callerId" | "call" | "isInBackground">, now: number) => {
    const parent = runs.get(start.callerId)
    const depth = (parent?.depth ?? 0) + 1
    const run: Run = { ...start, depth, startedAt: now, tokens: 0, toolUses: 0, ending: "cancelled" }
    runs.set(run.id, run)
    const fields = {
      subagent_type: run.type,
      is_backgrounded: run.isInBackground,
      spawn_depth: depth,
      parent_task_id: parent?.id,
      prompt: textAt(run.call, "prompt"),
    }
    return { run, fields }
  }

  /** The agents of hooks, skills and workflows are no tasks. */
  const beginInForeground = ({ source: { agentId: id, parent } }: Published, now: number): ReadonlyArray<Line> => {
    const call = parent && openCalls.get(keyOf(parent.agentId, parent.callId))
    if (!parent || runs.has(id) || call?.name !== "Agent" || call.caller !== "model") return []
    const { agentType: type, agentId: callerId } = parent
    const { run, fields } = begin({ id, type, callerId, call, isInBackground: false }, now)
    const description = textAt(call, "description") ?? type
    return [lineOf("task_started", run, { ...fields, description, task_type: "local_agent" })]
  }

  const endInForeground = (callerId: string, callId: string, summary: string, now: number): ReadonlyArray<Line> => {
    const run = [...runs.values()].find((run) => run.callerId === callerId && run.call.id === callId)
    if (!run || run.isInBackground) return []
    runs.delete(run.id)
    const status = STATUSES[run.ending] ?? "failed"
    return [lineOf("task_notification", run, { status, summary, usage: usageOf(run, now) })]
  }

  const progress = (run: Run, { name, title }: CallView, now: number): Line => {
    run.toolUses++
    const description = `${name} ${title}`.trim()
    const usage = usageOf(run, now)
    return lineOf("task_progress", run, { description, subagent_type: run.type, last_tool_name: name, usage })
  }

  const linesFor: AgentRuns["linesFor"] = (event, now) => {
    const { agentId } = event.source
    const run = runs.get(agentId)
    switch (event._tag) {
      case "TurnStarted":
        if (run) run.ending = "cancelled"
        return beginInForeground(event, now)
      case "TurnEnded":
        if (run) run.ending = event.outcome.reason
        return []
      case "MessageAdded": {
        if (!run || event.message.role !== "assistant") return []
        const { input, output, cacheRead, cacheWrite } = event.message.usage
        run.tokens = input + output + cacheRead + cacheWrite
        return []
      }
      case "ToolStarted":
        openCalls.set(keyOf(agentId, event.call.id), event.call)
        return run ? [progress(run, event.call, now)] : []
      case "ToolFinished":
        openCalls.delete(keyOf(agentId, event.call.id))
        return endInForeground(agentId, event.call.id, textOf(event.result), now)
      default:
        return []
    }
  }

  const fieldsFor: AgentRuns["fieldsFor"] = ({ id, kind, callId, status }, callerId, now) => {
    if (kind !== "agent") return {}
    if (status !== "running") {
      const run = runs.get(id)
      runs.delete(id)
      return { usage: run && usageOf(run, now) }
    }
    const call = openCalls.get(keyOf(callerId, callId))
    if (!call) return {}
    const type = textAt(call, "subagent_type") || "general-purpose"
    return begin({ id, type, callerId, call, isInBackground: true }, now).fields
  }

  return { linesFor, fieldsFor }
}
