/** The input of the Workflow tool. */
import * as Schema from "effect/Schema"
import { onDemand } from "../../core/schema/lazy.ts"

export const Input = onDemand(() =>
  Schema.Struct({
    script: Schema.optional(Schema.String.pipe(Schema.maxLength(1_000_000))),
    scriptPath: Schema.optional(Schema.String),
    name: Schema.optional(Schema.String),
    args: Schema.optional(Schema.Unknown),
    maxConcurrency: Schema.optional(Schema.Int.pipe(Schema.between(1, 50))),
    resumeFromRunId: Schema.optional(Schema.String),
  }),
)
export type Input = ReturnType<typeof Input>["Type"]
