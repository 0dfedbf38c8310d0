/** A server's question. The user's hooks may answer in their place, and may change the answer before it is sent. */
import { Effect, Predicate } from "effect"
import { SessionEvents } from "../../core/agent/events.ts"
import { Broker } from "../../core/session/broker.ts"
import type { Announce, Reaction } from "../../layers/claude/hook-events.ts"
import type { Surroundings } from "../../layers/mcp/surroundings.ts"
import { type JsonObject } from "../../layers/text/json.ts"

/** Without content, the question is declined. */
interface Answer {
  readonly content: JsonObject | undefined
}

const DECLINED: Answer = { content: undefined }

/** A refusal wins. `given` is what an acceptance without content of its own stands for. */
const answerIn = ({ block, outputs }: Reaction, given: JsonObject = {}): Answer | undefined => {
  if (block !== undefined || outputs.some(({ action }) => action === "decline" || action === "cancel")) return DECLINED
  const accepting = outputs.findLast(({ action }) => action === "accept")
  return accepting && { content: Predicate.isRecord(accepting.content) ? accepting.content : given }
}

export const makeElicit = (announce: Announce): Effect.Effect<Surroundings["elicit"], never, Broker | SessionEvents> =>
  Effect.zipWith(
    Broker,
    SessionEvents,
    (broker, { warn }) =>
      (question) =>
        Effect.gen(function* () {
          const { server, message, schema, url } = question
          const common = { mcp_server_name: server, mode: url === undefined ? "form" : "url" }
          const askUser = Effect.match(broker.ask({ kind: "elicitation", ...question }), {
            onSuccess: ({ content = {} }): Answer => ({ content }),
            onFailure: () => DECLINED,
          })
          const asked = { ...common, message, url, requested_schema: schema }
          const { content } =
            answerIn(yield* announce("Elicitation", { subjects: [server], fields: asked })) ?? (yield* askUser)
          const answered = { ...common, action: content ? "accept" : "decline", content }
          const amended = answerIn(
            yield* announce("ElicitationResult", { subjects: [server], fields: answered }),
            content,
          )
          return amended ? amended.content : content
        }).pipe(Effect.catchAll(({ message }) => Effect.as(warn(message), undefined))),
  )
