/** The input of the Monitor tool. */
import * as Schema from "effect/Schema"

export const Input = Schema.Struct({
  command: Schema.String,
  description: Schema.String,
  timeout_ms: Schema.optional(Schema.Positive.annotations({ description: "Default 300000, at most 1800000" })),
})
export type Input = typeof Input.Type
