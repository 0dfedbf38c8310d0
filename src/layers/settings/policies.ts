/** The settings that tune the core's loop. */
import { Effect } from "effect"
import * as Schema from "effect/Schema"
import { CompactionPolicy } from "../../core/agent/compaction.ts"
import { RetryPolicy } from "../../core/model/inference.ts"
import { Effort } from "../../core/protocol/choices.ts"
import * as Setting from "./setting.ts"
import { Settings } from "./settings.ts"

export const MaxRetries = Setting.make({
  key: "maxRetries",
  description: "How often a request to a model is tried again after a passing failure.",
  schema: () => Schema.Int.pipe(Schema.between(0, 100)),
})

export const EffortLevel = Setting.make({
  key: "effortLevel",
  description: "How hard the model thinks, unless --effort says otherwise.",
  schema: Effort,
})

export const FallbackModel = Setting.make({
  key: "fallbackModel",
  description: "The models to try in turn while the chosen one is unavailable, unless --fallback-model names others.",
  schema: () => Schema.Union(Schema.String, Schema.Array(Schema.String)),
})

export const AutoCompactEnabled = Setting.make({
  key: "autoCompactEnabled",
  description: "Whether the history is compacted as the window fills. compact.auto_compact_enabled wins over it.",
  schema: Schema.Boolean,
})

const Share = () => Schema.Number.pipe(Schema.between(0.01, 1))

export const Compact = Setting.make({
  key: "compact",
  description: "When the history is compacted. Thresholds are shares of the context window.",
  schema: () =>
    Schema.partialWith(
      Schema.Struct({
        auto_compact_enabled: Schema.Boolean,
        micro_compact_threshold: Share(),
        auto_compact_threshold: Share(),
        micro_compact_stale_steps: Schema.Int.pipe(Schema.positive()),
        micro_excluded_tools: Schema.Array(Schema.String),
      }),
      { exact: true },
    ),
})

export const retry: Effect.Effect<RetryPolicy["Type"], Setting.SettingsError, Settings> = Effect.gen(function* () {
  const usual = yield* RetryPolicy
  return { ...usual, maxRetries: (yield* (yield* Settings).get(MaxRetries)) ?? usual.maxRetries }
})

export const compaction: Effect.Effect<CompactionPolicy["Type"], Setting.SettingsError, Settings> = Effect.gen(
  function* () {
    const settings = yield* Settings
    const usual = yield* CompactionPolicy
    const compact = (yield* settings.all(Compact)).reduce(
      (merged: Effect.Effect.Success<ReturnType<typeof Compact.decode>>, { value }) => ({ ...merged, ...value }),
      {},
    )
    const isAutomatic = compact.auto_compact_enabled ?? (yield* settings.get(AutoCompactEnabled)) ?? usual.automatic
    return {
      automatic: isAutomatic && !settings.variables.DISABLE_AUTO_COMPACT,
      microThreshold: compact.micro_compact_threshold ?? usual.microThreshold,
      fullThreshold: compact.auto_compact_threshold ?? usual.fullThreshold,
      freshSteps: compact.micro_compact_stale_steps ?? usual.freshSteps,
      keptTools: compact.micro_excluded_tools,
    }
  },
)
