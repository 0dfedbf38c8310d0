/** An administrator's limits on where plugins come from. */
import * as Schema from "effect/Schema"
import * as Setting from "../settings/setting.ts"

export const StrictMarketplaces = Setting.make({
  key: "strictKnownMarketplaces",
  description: "In managed settings: the only marketplaces that plugins may come from.",
  schema: () => Schema.Array(Setting.AnyObject),
})

export const BlockedMarketplaces = Setting.make({
  key: "blockedMarketplaces",
  description: "In managed settings: marketplaces that no plugin may come from.",
  schema: () => Schema.Array(Setting.AnyObject),
})
