/** Puts the session's approvals, questions, plans and forms to the host. */
import { isDeepStrictEqual } from "node:util"
import { Effect, type Scope } from "effect"
import * as Schema from "effect/Schema"
import { Command, callFeature, send } from "../../../core/protocol/client.ts"
import type { Published } from "../../../core/protocol/event.ts"
import { JsonObject } from "../../../core/protocol/json.ts"
import type { Answer, ChoiceQuestion, Request } from "../../../core/protocol/request.ts"
import type { Failure, SessionHandle } from "../../../core/protocol/sessions.ts"
import type { CallView, ToolInput } from "../../../core/protocol/views.ts"
import { type Allow, answerOf, changesIn, Decision, modeIn } from "../../../layers/claude/decision.ts"
import { suggestionsFor } from "../../../layers/claude/suggestions.ts"
import { decodeIn } from "../../../layers/settings/setting.ts"
import { objectAt } from "../../../layers/text/json.ts"
import { type Asked, relayQuestions } from "../../questions.ts"
import { report } from "../../stdio.ts"
import type { HostFlags } from "./flags.ts"
import type { Link } from "./link.ts"
import { setMode } from "./requests.ts"

type Of<Kind> = Extract<Request, { readonly kind: Kind }>

export interface Asking {
  readonly session: SessionHandle
  readonly link: Link
  readonly flags: HostFlags
  /** Ends the run. */
  readonly abort: (failure: Failure) => Effect.Effect<void>
}

const FormAnswer = Schema.Struct({
  action: Schema.Literal("accept", "decline", "cancel"),
  content: Schema.optionalWith(JsonObject, { nullable: true, default: () => ({}) }),
})

const approvalFields = (request: Of<"approval">) => {
  const { name, input, id, title, access, display } = request.call
  return {
    tool_name: name,
    input,
    tool_use_id: id,
    display_name: display?.label ?? name,
    description: title,
    decision_reason: request.reason,
    blocked_path: "path" in access ? access.path : undefined,
    permission_suggestions: suggestionsFor(request),
  }
}

/** The host joins several choices with commas. Words of the user's own stay whole. */
const chosenIn = (given: unknown, { options }: ChoiceQuestion): ReadonlyArray<string> => {
  if (Array.isArray(given)) return given.map(String)
  if (typeof given !== "string") return []
  const parts = given.split(", ")
  return parts.every((part) => options.some(({ label }) => label === part)) ? parts : [given]
}

/** Gives the function that is to be shown each event. */
export const relayToHost = (
  asking: Asking,
): Effect.Effect<(event: Published) => Effect.Effect<void>, never, Scope.Scope> =>
  Effect.gen(function* () {
    const { session, link, abort } = asking
    const running = new Map<string, CallView>()
    /** A call with new input comes up for approval again, and the host has already said yes to that input. */
    const rewritten = new Map<string, ToolInput>()
    const keyOf = ({ source }: Published, { id }: CallView) => `${source.agentId} ${id}`

    /** The host is never told of a change that failed, and may rely on it. So the run ends. */
    const update = (decision: Allow) =>
      Effect.gen(function* () {
        const changes = changesIn(decision)
        if (changes.length > 0) yield* callFeature(session, { _tag: "ChangePermissions", changes }, "Done")
        const mode = modeIn(decision)
        if (mode) yield* setMode(asking, mode)
      }).pipe(Effect.tapError(abort))

    const decide = (fields: object) =>
      link
        .request({ subtype: "can_use_tool", ...fields })
        .pipe(Effect.flatMap((answer) => decodeIn("The answer to can_use_tool", [], Decision, answer)))

    const approve = (asked: Asked, request: Of<"approval">) =>
      Effect.gen(function* () {
        const key = keyOf(asked, request.call)
        if (isDeepStrictEqual(rewritten.get(key), request.call.input))
          return { kind: "approval", scope: "once" } as const
        const agent_id = asked.source.parent && asked.source.agentId
        const decision = yield* decide({ ...approvalFields(request), agent_id })
        if (decision.behavior === "allow") yield* update(decision)
        const answer = answerOf(decision)
        if (answer.kind === "approval" && answer.input) rewritten.set(key, answer.input)
        return answer
      })

    /** Claude Code asks these as the approval of the tool that asks them. A command's question has no call. */
    const interact = (tool_name: string, input: object, { id }: Asked) =>
      Effect.gen(function* () {
        const call = [...running.values()].findLast(({ name }) => name === tool_name)
        const decision = yield* decide({
          tool_name,
          display_name: tool_name,
          input,
          tool_use_id: call?.id ?? id,
          requires_user_interaction: true,
        })
        // A refusal ends the turn through the call that it refuses.
        if (!call && decision.behavior === "deny" && decision.interrupt) yield* send(session, Command.Cancel())
        return decision
      })

    const choose = (asked: Asked, { questions }: Of<"questions">) =>
      Effect.gen(function* () {
        const decision = yield* interact("AskUserQuestion", { questions }, asked)
        if (decision.behavior === "deny") return answerOf(decision)
        yield* update(decision)
        const given = objectAt(decision.updatedInput?.answers)
        return { kind: "questions", answers: questions.map((one) => chosenIn(given[one.question], one)) } as const
      })

    const review = (asked: Asked, { plan }: Of<"plan">) =>
      Effect.gen(function* () {
        const decision = yield* interact("ExitPlanMode", { plan }, asked)
        if (decision.behavior === "deny") return answerOf(decision)
        yield* update(decision)
        // The host may have chosen the mode with its answer, or with a request of its own before it.
        const { mode } = (yield* session.describe).controls
        return { kind: "plan", mode: mode === "plan" ? "default" : mode } as const
      })

    const fillIn = ({ server, message, schema, url }: Of<"elicitation">) =>
      Effect.gen(function* () {
        const wanted = url === undefined ? { mode: "form", requested_schema: schema } : { mode: "url", url }
        const answer = yield* link.request({ subtype: "elicitation", mcp_server_name: server, message, ...wanted })
        const { action, content } = yield* decodeIn("The answer to elicitation", [], FormAnswer, answer)
        return action === "accept" ? ({ kind: "elicitation", content } as const) : ({ kind: "refusal" } as const)
      })

    const ask = (asked: Asked): Effect.Effect<Answer, Failure> => {
      const { request } = asked
      if (request.kind === "approval") return approve(asked, request)
      if (request.kind === "questions") return choose(asked, request)
      return request.kind === "plan" ? review(asked, request) : fillIn(request)
    }

    const relay = yield* relayQuestions(session, (asked) =>
      Effect.catchAll(ask(asked), ({ message }) =>
        Effect.as(report(`peri: The host gave no decision. ${message}`), { kind: "refusal", message } as const),
      ),
    )

    return (event) => {
      if (event._tag === "ToolStarted") running.set(keyOf(event, event.call), event.call)
      if (event._tag === "ToolFinished") {
        running.delete(keyOf(event, event.call))
        rewritten.delete(keyOf(event, event.call))
      }
      return relay(event)
    }
  })
