/** A tool call on its way through the gate, under its effective name: aliases and proxies are resolved. */

import { Context, Data, Either } from "effect"
import type { Caller, CallView, ToolInput } from "../protocol/views.ts"
import type { Invocation, Tool, ToolError } from "./tool.ts"

export interface Call extends Pick<Invocation, "access" | "title" | "display" | "preview"> {
  readonly id: string
  readonly tool: Tool
  readonly input: ToolInput
  readonly caller: Caller
  /** An earlier hook's opinion, for the permission check to weigh. */
  readonly advice?: { readonly verdict: "allow" | "ask"; readonly reason?: string | undefined } | undefined
  /** For `afterTool`: how long the tool itself ran, without hooks and approval. */
  readonly durationMs?: number
}

/** Refuses a call. The model reads `message`. With `halt`, the turn ends too. */
export class Denied extends Data.TaggedError("Denied")<{ readonly message: string; readonly halt?: boolean }> {}

/** Denies the call whose tool is running, whatever that tool goes on to return. Outside a call it does nothing. */
export class DenyRunning extends Context.Reference<DenyRunning>()("peri/DenyRunning", {
  defaultValue: (): ((denial: Denied) => void) => () => {},
}) {}

/** An approver's answer "yes, but with this input". The amended call is approved afresh, by everyone. */
export class Amended extends Data.TaggedError("Amended")<{ readonly input: ToolInput }> {}

/** The call with other input, checked against the tool's Schema. */
export const withInput = (
  call: Pick<Call, "id" | "tool" | "caller" | "advice">,
  input: ToolInput,
): Either.Either<Call, ToolError> =>
  Either.map(call.tool.bind(input), ({ input: understood = input, access, title, display, preview }) => ({
    ...call,
    input: understood,
    access,
    title,
    display,
    preview,
  }))

export const view = ({ id, tool, input, title, access, caller, display }: Call): CallView => ({
  id,
  name: tool.name,
  input,
  title,
  access,
  caller,
  display,
})
