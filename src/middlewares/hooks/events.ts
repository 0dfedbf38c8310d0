/** Which point of the loop is which event, and what a handler's reply does there. */
import { Context, Effect, Predicate } from "effect"
import { SessionEvents } from "../../core/agent/events.ts"
import { Role } from "../../core/agent/role.ts"
import { Stopped } from "../../core/agent/stopped.ts"
import type { Hooks, Notes } from "../../core/chain/middleware.ts"
import { info, text, textOf } from "../../core/conversation/message.ts"
import type { Failure } from "../../core/protocol/sessions.ts"
import type { CallView, ToolResult } from "../../core/protocol/views.ts"
import { Broker } from "../../core/session/broker.ts"
import { type Call, Denied, view, withInput } from "../../core/tool/call.ts"
import { errorKind } from "../../layers/claude/api-messages.ts"
import type { HookEvent, Occasion, Reaction } from "../../layers/claude/hook-events.ts"
import { suggestionsFor } from "../../layers/claude/suggestions.ts"
import type { MiddlewareServices } from "../../layers/host/slot.ts"
import { Settings } from "../../layers/settings/settings.ts"
import { withJoinedEdits } from "../../layers/system/files/joined-edits.ts"
import { objectAt } from "../../layers/text/json.ts"
import { type Reply, textIn } from "./reply.ts"

/** The occasion is worked out only if the event has a handler. */
export type Fire = (event: HookEvent, occasion: () => Occasion) => Effect.Effect<ReadonlyArray<Reply>, Failure>

/** A Stop hook that keeps blocking is overruled after this many times in a row with no tool call in between. */
const USUAL_IDLE_BLOCKS = 8
const IDLE_BLOCKS_VARIABLE = "CLAUDE_CODE_STOP_HOOK_BLOCK_CAP"

const all = (replies: ReadonlyArray<Reply>, key: "block" | "halt" | "context") =>
  replies.flatMap((reply) => reply[key] ?? [])

export const notesOf = (replies: ReadonlyArray<Reply>): Notes => all(replies, "context").map(info)

export const reactionOf = (replies: ReadonlyArray<Reply>): Reaction => ({
  block: [...all(replies, "halt"), ...all(replies, "block")].join("\n") || undefined,
  outputs: replies.map(({ specific }) => specific),
})

const unlessHalted = (replies: ReadonlyArray<Reply>) => {
  const [message] = all(replies, "halt")
  return message === undefined ? Effect.succeed(replies) : new Stopped({ reason: "halted", message })
}

const unlessBlocked = (replies: ReadonlyArray<Reply>) => {
  const [halts, blocks] = [all(replies, "halt"), all(replies, "block")]
  return halts.length + blocks.length === 0
    ? Effect.succeed(replies)
    : new Denied({ message: [...halts, ...blocks].join("\n"), halt: halts.length > 0 })
}

const toolFields = ({ id, name, input, access }: CallView) => ({
  tool_name: name,
  // A hook that checks `new_string` must see all that a call with several edits writes.
  tool_input: "file_path" in input && "path" in access ? { ...withJoinedEdits(input), file_path: access.path } : input,
  tool_use_id: id,
})

/** With the names that Claude Code once had for the call, which matchers still use. */
const namesOf = ({ name, input }: CallView) => {
  if (name === "Agent") return [name, "Task"]
  return name === "Edit" && "edits" in input ? [name, "MultiEdit"] : [name]
}

const about = (call: CallView, more: object = {}): Occasion => ({
  subjects: namesOf(call),
  call,
  fields: { ...toolFields(call), ...more },
})

const responseOf = (result: ToolResult) => result.details ?? textOf(result)

const outputIn = (value: unknown) =>
  Predicate.isString(value) ? value : (textIn(objectAt(value).stdout) ?? JSON.stringify(value))

type LoopHooks = Partial<Hooks> & Pick<Hooks, "beforePrompt" | "afterTool" | "afterTurn">

export const hooksFor = (
  fire: Fire,
  remind: (notes: Notes) => Effect.Effect<void>,
  services: Context.Context<MiddlewareServices>,
): LoopHooks => {
  const { parent } = Context.get(services, Role)
  const { attended } = Context.get(services, Broker)
  const { warn } = Context.get(services, SessionEvents)
  const maxIdleBlocks = Number(Context.get(services, Settings).variables[IDLE_BLOCKS_VARIABLE]) || USUAL_IDLE_BLOCKS
  let idleBlocks = 0
  const resetIdleBlocks = Effect.sync(() => {
    idleBlocks = 0
  })

  const notify = (type: string, message: string) =>
    Effect.ignore(fire("Notification", () => ({ subjects: [type], fields: { notification_type: type, message } })))

  const answersOf = (replies: ReadonlyArray<Reply>) =>
    Effect.flatMap(
      Effect.promise(() => import("./permission-request.ts")),
      ({ answersOf }) => Effect.provide(answersOf(replies), services),
    )

  /** Why the agent must go on, unless the hooks have kept it idling for too long. */
  const reasonsToGoOn = (replies: ReadonlyArray<Reply>) =>
    Effect.gen(function* () {
      const reasons = [...all(replies, "block"), ...all(replies, "context")]
      if (reasons.length === 0) return []
      idleBlocks++
      if (idleBlocks <= maxIdleBlocks) return reasons
      yield* warn(
        `A Stop hook was overruled: it had kept the agent going ${maxIdleBlocks} times with no tool call in between. ${IDLE_BLOCKS_VARIABLE} sets that limit.`,
      )
      return []
    })

  const beforeTool = (call: Call) =>
    Effect.gen(function* () {
      const replies = yield* Effect.flatMap(
        fire("PreToolUse", () => about(view(call))),
        unlessBlocked,
      )
      if (replies.length === 0) return call
      yield* remind(notesOf(replies))
      const outputs = replies.map(({ specific }) => specific)
      const asking = outputs.find(
        ({ permissionDecision }) => permissionDecision === "ask" || permissionDecision === "defer",
      )
      const allows = outputs.some(({ permissionDecision }) => permissionDecision === "allow")
      const advice: Call["advice"] = asking
        ? { verdict: "ask", reason: textIn(asking.permissionDecisionReason) }
        : allows
          ? { verdict: "allow" }
          : call.advice
      return yield* withInput(
        { ...call, advice },
        outputs.map(({ updatedInput }) => updatedInput).findLast(Predicate.isRecord) ?? call.input,
      )
    })

  const afterTool = (call: Call, result: ToolResult) =>
    Effect.map(
      result.isError
        ? fire("PostToolUseFailure", () =>
            about(view(call), { error: textOf(result), is_interrupt: false, duration_ms: call.durationMs }),
          )
        : fire("PostToolUse", () =>
            about(view(call), { tool_response: responseOf(result), duration_ms: call.durationMs }),
          ),
      (replies): ToolResult => {
        if (replies.length === 0) return result
        const updated = replies
          .map(({ specific }) => specific.updatedToolOutput ?? specific.updatedMCPToolOutput)
          .findLast(Predicate.isNotNullable)
        const remarks = [...all(replies, "block"), ...all(replies, "context")].map((remark) =>
          text(`A hook says: ${remark}`),
        )
        const [halt] = all(replies, "halt")
        return {
          ...result,
          content: [...(updated === undefined ? result.content : [text(outputIn(updated))]), ...remarks],
          ...(halt !== undefined && { halt }),
        }
      },
    )

  return {
    beforeTool,
    afterTool,
    beforeAgent: Effect.as(resetIdleBlocks, []),
    beforePrompt: (prompt) =>
      parent
        ? Effect.succeed([])
        : fire("UserPromptSubmit", () => ({ fields: { prompt: prompt.typed ?? textOf(prompt) } })).pipe(
            Effect.flatMap(unlessBlocked),
            Effect.map(notesOf),
          ),

    beforeAsking: (request) =>
      Effect.gen(function* () {
        if (request.kind !== "approval") return []
        const replies = yield* fire("PermissionRequest", () =>
          about(request.call, { tool_use_id: undefined, permission_suggestions: suggestionsFor(request) }),
        )
        const answers = replies.length === 0 ? [] : yield* answersOf(replies)
        if (answers.length === 0 && attended)
          yield* notify("permission_prompt", `Peri needs your permission to use ${request.call.name}`)
        return answers
      }),

    afterToolBatch: (batch) =>
      fire("PostToolBatch", () => ({
        fields: {
          tool_calls: batch.map(({ call, result }) => ({ ...toolFields(call), tool_response: responseOf(result) })),
        },
      })).pipe(Effect.zipLeft(resetIdleBlocks), Effect.flatMap(unlessBlocked), Effect.map(notesOf)),

    beforeCompact: ({ trigger, focus }) =>
      Effect.asVoid(
        Effect.flatMap(
          fire("PreCompact", () => ({ subjects: [trigger], fields: { trigger, custom_instructions: focus } })),
          unlessBlocked,
        ),
      ),

    afterCompact: ({ trigger, summary }) =>
      fire("PostCompact", () => ({ subjects: [trigger], fields: { trigger, compact_summary: summary } })).pipe(
        Effect.zipRight(
          parent
            ? Effect.succeed([])
            : fire("SessionStart", () => ({ subjects: ["compact"], fields: { source: "compact" } })),
        ),
        Effect.map(notesOf),
      ),

    afterAgent: (ending) => {
      // A reply that an earlier slot has sent back is no attempt to stop.
      if (ending.feedback.length > 0) return Effect.succeed(ending)
      return fire(parent ? "SubagentStop" : "Stop", () => ({
        ...(parent && { subjects: [parent.agentType] }),
        fields: { stop_hook_active: ending.continuations > 0, last_assistant_message: textOf(ending.reply) },
      })).pipe(
        Effect.flatMap(unlessHalted),
        Effect.flatMap(reasonsToGoOn),
        Effect.map((reasons) => ({ ...ending, feedback: reasons.map((reason) => `A Stop hook says: ${reason}`) })),
      )
    },

    afterTurn: ({ error, message, text }) => {
      if (parent || error?.tag !== "ModelError") return Effect.void
      const kind = errorKind(error)
      return Effect.ignore(
        fire("StopFailure", () => ({
          subjects: [kind],
          fields: { error: kind, error_details: message, last_assistant_message: text },
        })),
      )
    },
  }
}
