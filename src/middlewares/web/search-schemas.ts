/** The setting that names a search service, and the input of a search. */
import * as Schema from "effect/Schema"
import { onDemand } from "../../core/schema/lazy.ts"
import * as Setting from "../../layers/settings/setting.ts"

const SearchService = () =>
  Schema.Struct({
    provider: Schema.Literal("searxng", "brave", "tavily"),
    url: Schema.optional(Schema.String),
    apiKey: Schema.optional(Schema.String),
  })
export type SearchService = ReturnType<typeof SearchService>["Type"]

export const WebSearch = Setting.make({
  key: "webSearch",
  description: "A search service for WebSearch, in place of the provider's own.",
  schema: SearchService,
})

const Domains = () => Schema.optional(Schema.Array(Schema.String))
export const SearchInput = onDemand(() =>
  Schema.Struct({ query: Schema.String, allowed_domains: Domains(), blocked_domains: Domains() }),
)
export type SearchInput = ReturnType<typeof SearchInput>["Type"]
