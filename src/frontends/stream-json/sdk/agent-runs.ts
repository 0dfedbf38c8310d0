/**
 * To a host every sub-agent is a task, also one that its caller waits for. The `task_` lines are how it learns which
 * call an agent's approvals belong to, and how far the agent has come.
 */
import { noUsage } from "../../../core/conversation/message.ts"
import type { Published } from "../../../core/protocol/event.ts"
import type { TaskView } from "../../../core/protocol/features.ts"
import type { Outcome } from "../../../core/protocol/outcome.ts"
import type { CallView, ToolResult } from "../../../core/protocol/views.ts"
import type { JsonObject } from "../../../layers/text/json.ts"
import type { Line } from "../line.ts"
import { completedResponse, launchedResponse, lineOf, type Run, reportIn, totalsOf } from "./agent-run.ts"

export interface AgentRuns {
  /** The lines to add for this event. It must be shown each one, in order. */
  readonly linesFor: (event: Published, now: number) => ReadonlyArray<Line>
  /** What to add to the line of a background task that has just begun or ended. Its output will be in `file`. */
  readonly fieldsFor: (task: TaskView, callerId: string, file: string, now: number) => JsonObject
  /** What to change in the lines of this event, which `linesFor` has been shown. */
  readonly changesFor: (event: Published) => JsonObject
}

type Start = Pick<Run, "id" | "type" | "description" | "prompt" | "callerId" | "call" | "isInBackground">

const STATUSES: Partial<Record<Outcome["reason"], string>> = { completed: "completed", cancelled: "stopped" }

const textAt = ({ input }: CallView, key: string) => (typeof input[key] === "string" ? input[key] : undefined)

export const agentRuns = (): AgentRuns => {
  const openCalls = new Map<string, CallView>()
  const runs = new Map<string, Run>()
  /** What each agent was in its last run. A call that resumes one need not say. */
  const earlier = new Map<string, Pick<Run, "type" | "description">>()
  /** For the calls that started agents, until their results are printed. */
  const responses = new Map<string, JsonObject>()
  const keyOf = (agentId: string, callId: string) => `${agentId} ${callId}`

  const begin = (start: Start, now: number) => {
    const parent = runs.get(start.callerId)
    const depth = (parent?.depth ?? 0) + 1
    const run: Run = { ...start, depth, startedAt: now, usage: noUsage, toolUses: 0, ending: "cancelled" }
    runs.set(run.id, run)
    const fields = {
      tool_use_id: run.call.id,
      description: run.description,
      subagent_type: run.type,
      is_backgrounded: run.isInBackground,
      spawn_depth: depth,
      parent_task_id: parent?.id,
      prompt: run.prompt,
    }
    return { run, fields }
  }

  const end = ({ id, type, description }: Run) => {
    runs.delete(id)
    earlier.set(id, { type, description })
  }

  /** A call of `Agent` tells what the agent is for. One that a hook starts has no such call, and is no task. */
  const beginInForeground = ({ source: { agentId: id, parent } }: Published, now: number): ReadonlyArray<Line> => {
    const call = parent && openCalls.get(keyOf(parent.agentId, parent.callId))
    if (!parent || runs.has(id) || call?.name !== "Agent" || call.caller !== "model") return []
    const { agentType: type, agentId: callerId } = parent
    const description = textAt(call, "description") ?? earlier.get(id)?.description ?? type
    const prompt = textAt(call, "prompt")
    const { run, fields } = begin({ id, type, description, prompt, callerId, call, isInBackground: false }, now)
    return [lineOf("task_started", run, { ...fields, task_type: "local_agent" })]
  }

  const endInForeground = (callerId: string, callId: string, result: ToolResult, now: number): ReadonlyArray<Line> => {
    const run = [...runs.values()].find((run) => run.callerId === callerId && run.call.id === callId)
    if (!run || run.isInBackground) return []
    end(run)
    if (!result.isError) responses.set(keyOf(callerId, callId), completedResponse(run, result, now))
    const status = STATUSES[run.ending] ?? "failed"
    return [lineOf("task_notification", run, { status, summary: reportIn(result, run), usage: totalsOf(run, now) })]
  }

  /** `SendMessage` resumes an agent through a call of its own, which is not in the stream. */
  const messageTo = (id: string, callerId: string) =>
    [...openCalls].find(
      ([key, call]) => key === keyOf(callerId, call.id) && call.name === "SendMessage" && call.input.to === id,
    )?.[1]

  const typeOf = (task: TaskView, call: CallView) => {
    // A task that was given no description is named after its agent's type.
    if (textAt(call, "description") === undefined) return task.description
    return earlier.get(task.id)?.type ?? (textAt(call, "subagent_type") || "general-purpose")
  }

  const beginInBackground = (task: TaskView, callerId: string, file: string, now: number): JsonObject => {
    const { id } = task
    const launch = openCalls.get(keyOf(callerId, task.callId))
    if (!launch) return {}
    const call = messageTo(id, callerId) ?? launch
    const type = typeOf(task, launch)
    const description = textAt(launch, "description") ?? earlier.get(id)?.description ?? type
    const prompt = textAt(launch, "prompt")
    const { run, fields } = begin({ id, type, description, prompt, callerId, call, isInBackground: true }, now)
    responses.set(keyOf(callerId, call.id), launchedResponse(run, file))
    return fields
  }

  /** The calls of skills and workflows have no line for their results. */
  const forgetResponses = (callerId: string) => {
    for (const key of responses.keys()) if (key.startsWith(keyOf(callerId, ""))) responses.delete(key)
  }

  const progress = (run: Run, { name, title }: CallView, now: number): Line => {
    run.toolUses++
    const description = `${name} ${title}`.trim()
    const usage = totalsOf(run, now)
    return lineOf("task_progress", run, { description, subagent_type: run.type, last_tool_name: name, usage })
  }

  const linesFor: AgentRuns["linesFor"] = (event, now) => {
    const { agentId, parent } = event.source
    const run = runs.get(agentId)
    switch (event._tag) {
      case "TurnStarted":
        if (run) run.ending = "cancelled"
        if (run && parent) run.type = parent.agentType
        return beginInForeground(event, now)
      case "TurnEnded":
        if (run) run.ending = event.outcome.reason
        forgetResponses(agentId)
        return []
      case "MessageAdded":
        if (run && event.message.role === "assistant") run.usage = event.message.usage
        return []
      case "ToolStarted":
        openCalls.set(keyOf(agentId, event.call.id), event.call)
        return run ? [progress(run, event.call, now)] : []
      case "ToolFinished":
        openCalls.delete(keyOf(agentId, event.call.id))
        return endInForeground(agentId, event.call.id, event.result, now)
      default:
        return []
    }
  }

  const fieldsFor: AgentRuns["fieldsFor"] = (task, callerId, file, now) => {
    if (task.status === "running") return beginInBackground(task, callerId, file, now)
    const run = runs.get(task.id)
    if (!run) return {}
    end(run)
    return { tool_use_id: run.call.id, usage: totalsOf(run, now) }
  }

  const changesFor: AgentRuns["changesFor"] = (event) => {
    const { agentId } = event.source
    const run = runs.get(agentId)
    const ofParent = run && { parent_tool_use_id: run.call.id }
    if (event._tag !== "MessageAdded" || event.message.role !== "tool") return { ...ofParent }
    const key = keyOf(agentId, event.message.callId)
    const response = responses.get(key)
    responses.delete(key)
    return { ...ofParent, ...(response && { tool_use_result: response }) }
  }

  return { linesFor, fieldsFor, changesFor }
}
