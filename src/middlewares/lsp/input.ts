/** The input of the LSP tool. */
import * as Schema from "effect/Schema"
import { onDemand } from "../../core/schema/lazy.ts"

const Count = () => Schema.optional(Schema.Int.pipe(Schema.positive()))
export const Input = onDemand(() =>
  Schema.Struct({
    operation: Schema.Literal(
      "goToDefinition",
      "findReferences",
      "hover",
      "documentSymbol",
      "workspaceSymbol",
      "goToImplementation",
      "prepareCallHierarchy",
      "incomingCalls",
      "outgoingCalls",
      "diagnostics",
    ),
    file_path: Schema.optional(Schema.String),
    /** Claude Code's spelling. */
    filePath: Schema.optional(Schema.String),
    line: Count(),
    character: Count(),
    query: Schema.optional(Schema.String),
  }),
)
export type Input = ReturnType<typeof Input>["Type"]
