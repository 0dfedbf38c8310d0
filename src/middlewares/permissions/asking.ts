/** Takes a call that the rules refuse, or leave in doubt, to a yes or a no. */

import { Array, Effect } from "effect"
import { SessionEvents } from "../../core/agent/events.ts"
import type { Role } from "../../core/agent/role.ts"
import type { Inference } from "../../core/model/inference.ts"
import type { PermissionMode } from "../../core/protocol/choices.ts"
import type { Answer, Request } from "../../core/protocol/request.ts"
import type { Failure } from "../../core/protocol/sessions.ts"
import { Broker } from "../../core/session/broker.ts"
import type { Thread } from "../../core/thread/thread.ts"
import { Amended, type Call, Denied, view } from "../../core/tool/call.ts"
import { Toolbox } from "../../core/tool/toolbox.ts"
import { announcer, type HookEvents } from "../../layers/claude/hook-events.ts"
import { Policy } from "../../layers/permissions/policy.ts"
import { GRANTED } from "../../layers/permissions/rule.ts"
import type { Question } from "../../layers/permissions/verdict.ts"
import { editJson } from "../../layers/settings/edit.ts"
import { SessionOptions } from "../../layers/settings/session-options.ts"
import { localFileOf } from "../../layers/settings/sources.ts"
import * as Trust from "../../layers/settings/trust.ts"
import type { Environment } from "../../layers/system/environment.ts"
import { quote } from "../../layers/system/shell-setup.ts"
import { objectAt } from "../../layers/text/json.ts"
import { seemsSafe } from "./classifier.ts"

export type AskingServices =
  Policy | Broker | Toolbox | SessionEvents | SessionOptions | Environment | Role | Thread | Inference | HookEvents

const save = (rules: ReadonlyArray<string>) =>
  Effect.gen(function* () {
    const { cwd } = yield* SessionOptions
    yield* editJson(localFileOf(Trust.subjectOf(cwd)), (json) => {
      const permissions = objectAt(json.permissions)
      return {
        ...json,
        permissions: { ...permissions, allow: Array.union(Array.ensure(permissions.allow ?? []), rules) },
      }
    })
    yield* Trust.approve(cwd, rules)
  }).pipe(
    Effect.catchAll(({ message }) =>
      Effect.flatMap(SessionEvents, ({ warn }) => warn(`The rule holds for this session only. ${message}`)),
    ),
  )

/** A refusal that no person made. The user's hooks hear of it. */
export const refuse = (call: Call, reason: string): Effect.Effect<never, Failure, AskingServices> =>
  Effect.gen(function* () {
    const fields = { tool_name: call.tool.name, tool_input: call.input, tool_use_id: call.id, reason }
    const occasion = { subjects: [call.tool.name], call: view(call), fields }
    const { outputs } = yield* (yield* announcer)("PermissionDenied", occasion)
    const mayRetry = outputs.some(({ retry }) => retry === true)
    return yield* new Denied({ message: mayRetry ? `${reason} A hook says that you may try it again.` : reason })
  })

const cannotAsk = (call: Call, { reason, suggestions, insists, isLocked }: Question) =>
  Effect.gen(function* () {
    const narrower = suggestions
      .filter((rule) => rule !== call.tool.name)
      .map((rule) => ` ${quote(rule)}`)
      .join("")
    const flag = suggestions.some((rule) => rule.startsWith("Read("))
      ? "--add-dir, or --allowedTools"
      : "--allowedTools"
    const advice =
      insists || isLocked ? "" : ` Allow it with ${flag} ${call.tool.name}${narrower && `, or just${narrower}`}.`
    const message = `${call.tool.name} needs approval, which this run cannot ask for. ${reason}${advice}`
    if (call.caller === "model") yield* (yield* SessionEvents).warn(message)
    return yield* refuse(call, message)
  })

const applyAnswer = (call: Call, answer: Answer, rules: ReadonlyArray<string>) =>
  Effect.gen(function* () {
    if (answer.kind === "refusal" && answer.verbatim && answer.message)
      return yield* new Denied({ message: answer.message, halt: answer.halts === true })
    if (answer.kind !== "approval") {
      const why = answer.kind === "refusal" ? answer.message : ""
      return yield* new Denied({
        message: why ? `The call was refused: ${why}` : "The user refused this call. Do not try it another way.",
      })
    }
    if (answer.scope !== "once") yield* (yield* Policy).add("allow", rules, GRANTED)
    if (answer.scope === "always" && rules.length > 0) yield* save(rules)
    if (answer.input && JSON.stringify(answer.input) !== JSON.stringify(call.input))
      return yield* new Amended({ input: answer.input })
  })

export const settle = (
  call: Call,
  verdict: Question,
  mode: PermissionMode,
): Effect.Effect<void, Failure | Amended, AskingServices> =>
  Effect.gen(function* () {
    const { advice } = call
    // Whoever typed the command or the path has approved it by doing so.
    if (call.caller === "user" && !verdict.insists) return
    if (!verdict.insists && (advice?.verdict === "allow" || (mode === "auto" && (yield* seemsSafe(view(call)))))) return
    if (mode === "dontAsk" || call.caller === "unattended") return yield* cannotAsk(call, verdict)

    const { reason, suggestions: rules } = verdict
    const request = { kind: "approval", call: view(call), change: yield* call.preview, reason, rules } satisfies Request
    const standIns = yield* (yield* (yield* Toolbox).chain).beforeAsking(request)
    const standIn = standIns.find(({ kind }) => kind === "refusal") ?? standIns[0]
    const broker = yield* Broker
    if (!standIn && !broker.attended) return yield* cannotAsk(call, verdict)
    const answer: Answer =
      standIn ??
      (yield* Effect.catchAll(broker.ask(request), ({ message, answer }) =>
        Effect.succeed<Answer>(answer ?? { kind: "refusal", message }),
      ))
    yield* applyAnswer(call, answer, rules)
  })
