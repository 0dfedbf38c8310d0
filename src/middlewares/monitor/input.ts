/** The input of the Monitor tool. */
import * as Schema from "effect/Schema"
import { onDemand } from "../../core/schema/lazy.ts"

export const Input = onDemand(() =>
  Schema.Struct({
    command: Schema.String,
    description: Schema.String,
    timeout_ms: Schema.optional(Schema.Positive.annotations({ description: "Default 300000, at most 1800000" })),
  }),
)
export type Input = ReturnType<typeof Input>["Type"]
