/** What a session has spent, over all of its agents and side questions. */

import { Context, Effect, Ref } from "effect"
import { addUsage, noUsage, type Usage } from "../conversation/message.ts"
import { noSpend } from "../protocol/client.ts"
import type { ModelSpend, Prices, Spend } from "../protocol/views.ts"
import { costOf, type Model } from "./model.ts"

export class Ledger extends Context.Tag("peri/Ledger")<
  Ledger,
  {
    readonly budgetUsd: number | undefined
    readonly spend: Effect.Effect<Spend>
    readonly isOverBudget: Effect.Effect<boolean>
    readonly charge: (model: Model, usage: Usage, apiMs: number) => Effect.Effect<Spend>
  }
>() {}

type Tally = Pick<ModelSpend, "usage" | "costUsd">

/** What one model has cost, after one more reply. */
export const tallied = (earlier: Tally | undefined, usage: Usage, prices: Prices | undefined): Tally => ({
  usage: addUsage(earlier?.usage ?? noUsage, usage),
  costUsd: prices ? (earlier?.costUsd ?? 0) + costOf(usage, prices) : earlier?.costUsd,
})

const charged = (spend: Spend, model: Model, usage: Usage, apiMs: number): Spend => {
  const { origin, prices, contextWindow, maxOutputTokens } = model
  const tally = tallied(spend.models[origin.model], usage, prices)
  return {
    usage: addUsage(spend.usage, usage),
    costUsd: spend.costUsd + (prices ? costOf(usage, prices) : 0),
    apiMs: spend.apiMs + apiMs,
    models: { ...spend.models, [origin.model]: { ...tally, contextWindow, maxOutputTokens } },
  }
}

/** `spentUsd` is the part of the budget that was used before the session opened. */
export const make = (budgetUsd: number | undefined, spentUsd = 0): Effect.Effect<Ledger["Type"]> =>
  Effect.map(Ref.make(noSpend), (ref) => ({
    budgetUsd,
    spend: Ref.get(ref),
    isOverBudget: Effect.map(ref, ({ costUsd }) => spentUsd + costUsd >= (budgetUsd ?? Infinity)),
    charge: (model, usage, apiMs) => Ref.updateAndGet(ref, (spend) => charged(spend, model, usage, apiMs)),
  }))
