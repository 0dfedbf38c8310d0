/** The core's spans in Langfuse's terms, and in those of OpenTelemetry's conventions for models. */

import * as Schema from "effect/Schema"
import { asText } from "../../core/agent/summarise.ts"
import { AssistantMessage, Content, Message, noUsage, textOf } from "../../core/conversation/message.ts"
import { abridge } from "../../core/conversation/unicode.ts"
import { type JsonObject, objectAt } from "../text/json.ts"

export interface Observation {
  readonly name: string
  /** The conversation's own words, which a setting can leave out. */
  readonly input: unknown
  readonly output: unknown
  readonly problem: string | undefined
  readonly attributes: Readonly<Record<string, unknown>>
}

/** A generation's input is the end of the history: the rest is in the generations before it. */
const LATEST_MESSAGES = 10
const MAX_TEXT = 10_000

const isMessage = Schema.is(Message)
const said = (messages: unknown) => (Array.isArray(messages) ? messages.slice(-LATEST_MESSAGES).filter(isMessage) : [])
const textIn = (value: unknown) => (typeof value === "string" ? value : undefined)

/** `clean` is applied before anything is shortened, which could cut a key in two. */
export const observe = (name: string, facts: JsonObject, clean: (text: string) => string): Observation => {
  const brief = (text: string | undefined) => text && abridge(clean(text), MAX_TEXT)
  const typed = (type: string) => ({ "langfuse.observation.type": type })
  if (name === "turn") {
    const { reason, text, message } = objectAt(facts.outcome)
    const type = textIn(objectAt(facts.parent).agentType)
    const attributes = {
      ...typed("agent"),
      "peri.agent_id": facts.agentId,
      "peri.outcome": reason,
      ...(!type && { "langfuse.trace.name": "turn" }),
    }
    return {
      name: type ? `subagent ${type}` : name,
      input: brief(said(facts.inputs).map(textOf).join("\n")),
      output: brief(textIn(text)),
      problem: reason === "failed" ? textIn(message) : undefined,
      attributes,
    }
  }
  if (name === "tool") {
    const call = objectAt(facts.call)
    const { content, isError } = objectAt(facts.result)
    const output = brief(Schema.is(Schema.Array(Content))(content) ? textOf({ content }) : "")
    return {
      name: String(call.name),
      input: brief(JSON.stringify(call.input)),
      output,
      problem: isError ? "The call failed." : undefined,
      attributes: typed("tool"),
    }
  }
  if (name !== "generation") {
    const { summary, focus, ...figures } = facts
    return {
      name,
      input: brief(textIn(focus)),
      output: brief(textIn(summary)),
      problem: undefined,
      attributes: { ...typed("span"), "langfuse.observation.metadata": JSON.stringify(figures) },
    }
  }
  const reply = Schema.is(AssistantMessage)(facts.reply) ? facts.reply : undefined
  const { input, output, cacheRead, cacheWrite } = reply?.usage ?? noUsage
  return {
    name,
    input: said(objectAt(facts.request).messages).map((message) => ({
      role: message.role,
      content: brief(asText(message)),
    })),
    output: reply && brief(asText(reply)),
    problem: undefined,
    attributes: {
      ...typed("generation"),
      "langfuse.observation.model.name": facts.model,
      "langfuse.observation.usage_details": JSON.stringify({
        input,
        output,
        cache_read_input_tokens: cacheRead,
        cache_creation_input_tokens: cacheWrite,
      }),
      "langfuse.observation.cost_details":
        facts.costUsd === undefined ? undefined : JSON.stringify({ total: facts.costUsd }),
      "langfuse.observation.completion_start_time":
        typeof facts.firstTokenAt === "number" ? JSON.stringify(new Date(facts.firstTokenAt)) : undefined,
      "gen_ai.provider.name": facts.provider,
      "gen_ai.request.model": facts.model,
      "gen_ai.usage.input_tokens": input + cacheRead + cacheWrite,
      "gen_ai.usage.output_tokens": output,
    },
  }
}
