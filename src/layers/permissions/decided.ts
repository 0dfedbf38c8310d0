/** Carries out all that comes with the approval of a hook or an approval tool: changes to rules, folders and the mode. */
import { Effect } from "effect"
import { Controls } from "../../core/agent/controls.ts"
import type { Answer } from "../../core/protocol/request.ts"
import type { Failure } from "../../core/protocol/sessions.ts"
import { answerOf, changesIn, Decision, modeIn } from "../claude/decision.ts"
import { decodeIn } from "../settings/setting.ts"
import { applyChanges, type ChangeServices } from "./changes.ts"

export type DecisionServices = Controls | ChangeServices

/** `place` names the JSON in messages. */
export const carryOut = (place: string, json: unknown): Effect.Effect<Answer, Failure, DecisionServices> =>
  Effect.gen(function* () {
    const decision = yield* decodeIn(place, [], Decision, json)
    if (decision.behavior === "allow") {
      yield* applyChanges(changesIn(decision))
      const mode = modeIn(decision)
      if (mode) yield* (yield* Controls).set({ mode })
    }
    return answerOf(decision)
  })
