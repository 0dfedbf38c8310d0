/** Has the rules judge each call. What they do not plainly allow goes on to `asking.ts`. */

import { Effect } from "effect"
import { Controls } from "../../core/agent/controls.ts"
import type { Hooks } from "../../core/chain/middleware.ts"
import { type Call, Denied, view } from "../../core/tool/call.ts"
import { Policy } from "../../layers/permissions/policy.ts"
import { insist } from "../../layers/permissions/verdict.ts"
import { MASKED, Secrets } from "../../layers/settings/secrets.ts"
import type { AskingServices } from "./asking.ts"
import { makeRequester, type RequesterServices } from "./requester.ts"

export type ApprovalServices = AskingServices | RequesterServices | Controls | Secrets

/** A model that has seen a file with a key masked would write the mask back in the key's place. */
const keepSecrets = (call: Call, { mask }: Secrets["Type"]) =>
  Effect.gen(function* () {
    if (!JSON.stringify(call.input).includes(MASKED)) return
    const { before = "" } = (yield* call.preview) ?? {}
    if (mask(before) === before) return
    const message = `The file holds a secret, which you saw as ${MASKED}. This would overwrite it. Edit around it.`
    return yield* new Denied({ message })
  })

const asking = Effect.promise(() => import("./asking.ts"))

export const makeApproval: Effect.Effect<Hooks["approveTool"], never, ApprovalServices> = Effect.gen(function* () {
  const policy = yield* Policy
  const controls = yield* Controls
  const secrets = yield* Secrets
  const requester = yield* makeRequester
  const services = yield* Effect.context<AskingServices>()

  return (call) =>
    Effect.gen(function* () {
      const mode = policy.effectiveMode((yield* controls.get).mode)
      const ruled = yield* policy.judge(view(call), mode, requester)
      if (ruled.kind === "deny") {
        const { refuse } = yield* asking
        return yield* Effect.provide(refuse(call, `${call.tool.name} was refused. ${ruled.reason}`), services)
      }
      if (call.access.kind === "edit") yield* keepSecrets(call, secrets)
      const { advice } = call
      const verdict = advice?.verdict === "ask" ? insist(advice.reason ?? "A hook asks for approval.") : ruled
      if (verdict.kind === "allow") return
      const { settle } = yield* asking
      yield* Effect.provide(settle(call, verdict, mode), services)
    })
})
