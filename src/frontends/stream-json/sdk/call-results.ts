/** What the line of a call's result tells a host, beyond what it tells a script. */
import { type ToolMessage, textOf } from "../../../core/conversation/message.ts"
import type { Published } from "../../../core/protocol/event.ts"
import type { ToolResult } from "../../../core/protocol/views.ts"
import { type JsonObject, objectAt } from "../../../layers/text/json.ts"
import type { Line } from "../line.ts"

/** It must be shown each event in order, with the lines that were made of it. */
export type WithResultFields = (event: Published, lines: ReadonlyArray<Line>) => ReadonlyArray<Line>

const refusalFields = (id: string, { halt }: ToolResult): JsonObject => {
  const non_execution_kind = halt === undefined ? "permission-rule" : "user-rejected"
  return { tool_result_meta: [{ id, non_execution_kind }] }
}

/** Hosts take a structured response for a success, and look for a failed command's exit code only in its absence. */
const failureFields = (message: ToolMessage): JsonObject =>
  message.isError ? { tool_use_result: `Error: ${textOf(message)}` } : {}

/** A code other than 0 can be an answer, as from `grep`. Unless they are told so, hosts show a success as code 0. */
const withCodeExplained = (line: Line): Line => {
  const response = objectAt(line.tool_use_result)
  const { exitCode, stdout } = response
  if (typeof stdout !== "string" || typeof exitCode !== "number" || exitCode === 0) return line
  const returnCodeInterpretation = `Exit code ${exitCode} is this command's answer, and no failure.`
  return { ...line, tool_use_result: { ...response, returnCodeInterpretation } }
}

/** Stateful: a call finishes in one event, and its result is stored in a later one. */
export const callResults = (): WithResultFields => {
  const refusals = new Map<string, JsonObject>()

  return (event, lines) => {
    const keyOf = (callId: string) => `${event.source.agentId} ${callId}`
    if (event._tag === "ToolFinished" && event.result.denied)
      refusals.set(keyOf(event.call.id), refusalFields(event.call.id, event.result))
    if (event._tag !== "MessageAdded" || event.message.role !== "tool") return lines
    const key = keyOf(event.message.callId)
    const fields = { ...failureFields(event.message), ...refusals.get(key) }
    refusals.delete(key)
    return lines.map((line) => withCodeExplained({ ...line, ...fields }))
  }
}
