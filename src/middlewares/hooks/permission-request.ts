/** `PermissionRequest`: hooks answer an approval in the user's place. */
import { Array, Effect, Predicate } from "effect"
import { SessionEvents } from "../../core/agent/events.ts"
import type { Answer } from "../../core/protocol/request.ts"
import { Denied } from "../../core/tool/call.ts"
import { carryOut, type DecisionServices } from "../../layers/permissions/decided.ts"
import { approvesForUser } from "../../layers/permissions/settings.ts"
import { objectAt } from "../../layers/text/json.ts"
import { type Reply, textIn } from "./reply.ts"

const REFUSED = "A hook refused it."

const decisionIn = ({ specific }: Reply) => objectAt(specific.decision)

const refusalIn = (reply: Reply): ReadonlyArray<Answer> => {
  if (reply.block !== undefined) return [{ kind: "refusal", message: reply.block }]
  const { behavior, message } = decisionIn(reply)
  return behavior === "deny" ? [{ kind: "refusal", message: textIn(message) ?? REFUSED }] : []
}

/** The approval stands, even if what came with it cannot be carried out. */
const approve = (reply: Reply) =>
  Effect.gen(function* () {
    const { warn } = yield* SessionEvents
    const { behavior, updatedInput, updatedPermissions: wanted } = decisionIn(reply)
    // A hook may be a project's, and no project can choose such a mode.
    const [updatedPermissions, overreaching] = Array.partition(Array.ensure(wanted ?? []), (update) =>
      approvesForUser(objectAt(update).mode),
    )
    for (const update of overreaching) yield* warn(`A hook cannot switch to ${String(objectAt(update).mode)}.`)
    yield* Effect.catchAll(carryOut("A PermissionRequest hook", { behavior, updatedPermissions }), ({ message }) =>
      warn(message),
    )
    return {
      kind: "approval",
      scope: "once",
      ...(Predicate.isRecord(updatedInput) && { input: updatedInput }),
    } satisfies Answer
  })

/** A refusal wins, and then no permission changes. */
export const answersOf = (
  replies: ReadonlyArray<Reply>,
): Effect.Effect<ReadonlyArray<Answer>, Denied, DecisionServices | SessionEvents> => {
  const interrupting = replies.map(decisionIn).find(({ behavior, interrupt }) => behavior === "deny" && interrupt)
  if (interrupting) return new Denied({ message: textIn(interrupting.message) ?? REFUSED, halt: true })
  const refusals = replies.flatMap(refusalIn)
  if (refusals.length > 0) return Effect.succeed(refusals)
  return Effect.forEach(
    replies.filter((reply) => decisionIn(reply).behavior === "allow"),
    approve,
  )
}
