/** The model reaches a deferred tool through a proxy. A host knows only the tool, so the stream shows its call. */
import { Predicate } from "effect"
import { type JsonObject, objectAt } from "../../../layers/text/json.ts"
import type { Line } from "../line.ts"

const PROXY = "ExecuteExtraTool"

const isProxied = ({ type, name }: JsonObject) => type === "tool_use" && name === PROXY

const unwrapped = (block: JsonObject): JsonObject => {
  const { tool_name: name, params: input = {} } = objectAt(block.input)
  return typeof name === "string" && Predicate.isRecord(input) ? { ...block, name, input } : block
}

/** Stateful: the pieces of such a call are held back, since its name comes among its arguments. */
export const realCalls = (): ((line: Line) => ReadonlyArray<Line>) => {
  /** The line that began the block which is held back, for each agent. */
  const held = new Map<unknown, Line>()

  const ofEvent = (line: Line): ReadonlyArray<Line> => {
    const { type, content_block } = objectAt(line.event)
    const agent = line.source_agent_id
    if (type === "content_block_start" && isProxied(objectAt(content_block))) held.set(agent, line)
    if (!held.has(agent)) return [line]
    if (type === "content_block_stop") held.delete(agent)
    return []
  }

  const piecesOf = (start: Line, block: JsonObject): ReadonlyArray<Line> => {
    const event = objectAt(start.event)
    const delta = { type: "input_json_delta", partial_json: JSON.stringify(block.input) }
    return [
      { ...start, event: { ...event, content_block: { ...block, input: {} } } },
      { ...start, event: { type: "content_block_delta", index: event.index, delta } },
    ]
  }

  const ofReply = (line: Line): ReadonlyArray<Line> => {
    const message = objectAt(line.message)
    const given = objectAt([message.content].flat()[0])
    if (!isProxied(given)) return [line]
    const block = unwrapped(given)
    const shown = { ...line, message: { ...message, content: [block] } }
    const start = held.get(line.source_agent_id)
    if (!start || objectAt(objectAt(start.event).content_block).id !== block.id) return [shown]
    held.delete(line.source_agent_id)
    return [...piecesOf(start, block), shown]
  }

  return (line) => {
    if (line.type === "stream_event") return ofEvent(line)
    return line.type === "assistant" ? ofReply(line) : [line]
  }
}
