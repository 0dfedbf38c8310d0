/** The settings that choose providers and models. */
import * as Schema from "effect/Schema"
import { optional, String as Text } from "effect/Schema"
import { Effort } from "../../core/protocol/choices.ts"
import * as Setting from "../settings/setting.ts"

const Count = () => Schema.Int.pipe(Schema.positive())
const Price = Schema.NonNegative
const rates = () => ({ input: Price, output: Price, cacheRead: optional(Price), cacheWrite: optional(Price) })

export const TIERS = ["opus", "sonnet", "haiku", "fable"] as const
export type Tier = (typeof TIERS)[number]
export const tierOf = (name: string): Tier | undefined => TIERS.find((tier) => tier === name)

const byTier = <A, I>(value: Schema.Schema<A, I>) =>
  Schema.Struct({ opus: optional(value), sonnet: optional(value), haiku: optional(value), fable: optional(value) })

/** The ways in which a server departs from its wire. Each is explained in docs/providers.md. */
const Quirk = () =>
  Schema.Literal(
    "key-header",
    "cache-marks",
    "no-cache-key",
    "no-stream-options",
    "no-effort",
    "no-reasoning-summary",
    "no-output-limit",
    "max-completion-tokens",
    "reasoning-always",
    "reasoning-never",
    "keep-thinking",
    "signed-calls",
    "short-call-ids",
    "reply-after-results",
  )
export type Quirk = ReturnType<typeof Quirk>["Type"]

/** The registry's entries have this shape too. One with no `type` changes the registry's entry of the same `id`. */
const ProviderEntry = () =>
  Schema.Struct({
    id: Text,
    type: optional(Schema.Literal("anthropic", "openai")),
    api: optional(Schema.Literal("chat", "responses")),
    baseUrl: optional(Text),
    baseUrlEnv: optional(Schema.Array(Text)),
    apiKey: optional(Text),
    apiKeyEnv: optional(Text),
    apiKeyHelper: optional(Text),
    authToken: optional(Text),
    headers: optional(Schema.Record({ key: Text, value: Text })),
    models: optional(byTier(Text)),
    webSearch: optional(Schema.Boolean),
    quirks: optional(Schema.Array(Quirk())),
  })
export type ProviderEntry = ReturnType<typeof ProviderEntry>["Type"]

export const Providers = Setting.make({
  key: "providers",
  description: "Where models are served. The first is the default.",
  schema: () => Schema.Array(ProviderEntry()),
})

export const DefaultModel = Setting.make({
  key: "model",
  aliases: ["active_alias"],
  description: "The model to use: an id, an alias, or provider/id.",
  schema: Text,
})

const Profile = () =>
  Schema.Struct({
    provider: optional(Text),
    model: optional(Text),
    effort: optional(Effort),
    max_tokens: optional(Count()),
    context_1m: optional(Schema.Boolean),
  })
export type Profile = ReturnType<typeof Profile>["Type"]

export const Profiles = Setting.make({
  key: "profiles",
  description: "What the aliases opus, sonnet, haiku and fable stand for.",
  schema: () => byTier(Profile()),
})

const OwnFacts = () =>
  Schema.Struct({
    contextWindow: optional(Count()),
    maxOutputTokens: optional(Count()),
    thinking: optional(Schema.Literal("adaptive", "budget")),
    images: optional(Schema.Boolean),
    prices: optional(
      Schema.Struct({ ...rates(), tiers: optional(Schema.Array(Schema.Struct({ above: Count(), ...rates() }))) }),
    ),
  })
export type OwnFacts = ReturnType<typeof OwnFacts>["Type"]

export const ModelFacts = Setting.make({
  key: "models",
  description: "Windows, output limits and prices by model id, in place of Peri's own table.",
  schema: () => Schema.Record({ key: Text, value: OwnFacts() }),
})

export const ApiKeyHelper = Setting.make({
  key: "apiKeyHelper",
  description: "A shell command that prints the key for Anthropic, or for the gateway in ANTHROPIC_BASE_URL.",
  schema: Text,
})

export const AvailableModels = Setting.make({
  key: "availableModels",
  description: "The only models that may be used: families such as sonnet, versions such as opus-5, or ids.",
  schema: () => Schema.Array(Text),
})

export const ModelTimeouts = Setting.make({
  key: "modelTimeouts",
  description: "Milliseconds to wait for a reply's headers, for its first data, and between its pieces.",
  schema: () => Schema.Struct({ headers: optional(Count()), firstData: optional(Count()), gap: optional(Count()) }),
})

export const AlwaysThinking = Setting.make({
  key: "alwaysThinkingEnabled",
  description: "Whether Claude models think, unless a flag says otherwise.",
  schema: Schema.Boolean,
})
