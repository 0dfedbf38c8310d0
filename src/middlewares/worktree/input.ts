/** The inputs of the two tools, under the names that Claude Code's have. */
import * as Schema from "effect/Schema"
import { onDemand } from "../../core/schema/lazy.ts"

export const Enter = onDemand(() =>
  Schema.Struct({ name: Schema.optional(Schema.String), path: Schema.optional(Schema.String) }),
)
export type Enter = ReturnType<typeof Enter>["Type"]

export const Exit = onDemand(() =>
  Schema.Struct({
    action: Schema.Literal("keep", "remove"),
    discard_changes: Schema.optional(Schema.Boolean),
  }),
)
export type Exit = ReturnType<typeof Exit>["Type"]
