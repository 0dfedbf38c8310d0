/** A tool: a name, a Schema for its input, and an Effect. */

import { Data, Effect, Either, ParseResult, Predicate } from "effect"
import * as Schema from "effect/Schema"
import type { ToolSpec } from "../conversation/entry.ts"
import { text } from "../conversation/message.ts"
import { shorten } from "../conversation/unicode.ts"
import type { Failure } from "../protocol/sessions.ts"
import type { Access, Caller, Display, FileChange, ToolInput, ToolResult } from "../protocol/views.ts"
import { type LazySchema, onDemand } from "../schema/lazy.ts"
import { withoutNulls, withStringsParsed } from "./loose-input.ts"
import { parametersOf } from "./tool-parameters.ts"

export type { Access, Failure, FileChange, ToolInput, ToolResult }

export const success = (message: string): ToolResult => ({ content: [text(message)], isError: false })
export const failure = (message: string): ToolResult => ({ content: [text(message)], isError: true })

/** A failure that the model can act on. Any error with a `message` serves as well. */
export class ToolError extends Data.TaggedError("ToolError")<{ readonly message: string }> {}

export interface ToolContext {
  readonly callId: string
  readonly caller: Caller
  /** Shows more output while the tool runs. */
  readonly progress: (output: string) => Effect.Effect<void>
  /** Should the call be interrupted, its result ends with what `soFar` then gives. */
  readonly onInterrupt: (soFar: () => string) => void
}

/** A tool bound to valid input. */
export interface Invocation {
  /** The input as the tool understood it, such as 2 for `"2"`. Hooks and approvers are shown this one. */
  readonly input?: ToolInput | undefined
  readonly access: Access
  /** One line for a person: the path, the command, the query. */
  readonly title: string
  readonly display?: Display | undefined
  /** The change that the call would make, for whoever approves it. */
  readonly preview: Effect.Effect<FileChange | undefined>
  /** Set by a proxy: the call that this one stands for. */
  readonly target: { readonly name: string; readonly input: ToolInput } | undefined
  readonly run: (context: ToolContext) => Effect.Effect<ToolResult, Failure>
}

/** What other features need to know of a tool, so that none of them has to know its name. All are off by default. */
export interface Traits {
  /** No second call would bring its result back, so compaction never shortens it. */
  readonly keepsResult?: boolean | undefined
  /** How many characters of its result reach the model, if not the usual number. */
  readonly resultLimit?: number | undefined
  /**
   * Stays on offer although a list of tools leaves it out.
   * - `session`: the list of `--tools`, which chooses among the built-in tools.
   * - `every-agent`: a sub-agent's list too, since the agent could not finish without it.
   */
  readonly alwaysOffered?: "session" | "every-agent" | undefined
  /** What the user types can still call it where a list of tools has taken it from the model. Rules hold as ever. */
  readonly staysForUser?: boolean | undefined
  /** It is a way to the deferred tools, so it stays as long as one of them may be needed. */
  readonly reachesDeferred?: boolean | undefined
}

export interface Tool extends Traits {
  readonly name: string
  readonly aliases: ReadonlyArray<string>
  /** A deferred tool stays out of the request's tool array. It is found by search, and called like any other. */
  readonly visibility: "direct" | "deferred"
  /** Whether it may run beside the calls next to it. */
  readonly concurrent: boolean
  readonly description: string
  readonly parameters: () => ToolSpec["parameters"]
  readonly bind: (input: ToolInput) => Either.Either<Invocation, ToolError>
}

interface Declaration<A, I> extends Traits {
  readonly name: string
  readonly description: string
  readonly input: LazySchema<A, I>
  /** A JSON Schema to show in place of the one derived from `input`. */
  readonly parameters?: ToolSpec["parameters"]
  readonly aliases?: ReadonlyArray<string>
  /** `direct` by default. */
  readonly visibility?: Tool["visibility"]
  readonly concurrent?: boolean
}

export interface Definition<A, I> extends Declaration<A, I> {
  /** `external` by default, so that a tool which says nothing needs approval. */
  readonly access?: (input: A) => Access
  readonly title?: (input: A) => string
  readonly display?: (input: A) => Display
  readonly preview?: (input: A) => Effect.Effect<FileChange, Failure>
  readonly run: (input: A, context: ToolContext) => Effect.Effect<string | ToolResult, Failure>
}

export const make = <A, I>(definition: Definition<A, I>): Tool =>
  declare(definition, (input) => ({
    access: definition.access?.(input) ?? { kind: "external" },
    title: definition.title?.(input) ?? "",
    display: definition.display?.(input),
    preview: Effect.suspend(() => definition.preview?.(input) ?? Effect.succeed(undefined)).pipe(
      Effect.orElseSucceed(() => undefined),
    ),
    target: undefined,
    run: (context) =>
      Effect.map(definition.run(input, context), (output) => (typeof output === "string" ? success(output) : output)),
  }))

/** A tool that stands for another. The gate unwraps it first, so hooks, rules and events see only its target. */
export const proxy = <A, I>(
  definition: Declaration<A, I> & { readonly target: (input: A) => NonNullable<Invocation["target"]> },
): Tool =>
  declare(definition, (input) => ({
    access: { kind: "session" },
    title: "",
    preview: Effect.succeed(undefined),
    target: definition.target(input),
    run: () => new ToolError({ message: `${definition.name} is nested too deeply. Name the real tool.` }),
  }))

export const specOf = ({ name, description, parameters }: Tool): ToolSpec => ({
  name,
  description,
  parameters: parameters(),
})

/** Says which fields decoding dropped, since the model would otherwise believe that they had their effect. */
const notingDropped = (invocation: Invocation, input: ToolInput, decoded: unknown): Invocation => {
  const isDropped = (key: string) => input[key] !== null && Predicate.isRecord(decoded) && !(key in decoded)
  const dropped = Object.keys(input).filter(isDropped)
  if (dropped.length === 0) return invocation
  const note = text(`(Ignored, since this tool has no such parameter: ${shorten(dropped.join(", "), 300)})`)
  const withNote = (result: ToolResult) => ({ ...result, content: [...result.content, note] })
  return { ...invocation, run: (context) => Effect.map(invocation.run(context), withNote) }
}

const declare = <A, I>(declaration: Declaration<A, I>, invoke: (input: A) => Invocation): Tool => {
  const schema = onDemand(declaration.input)
  const decode = (input: ToolInput) => Schema.decodeUnknownEither(schema(), { errors: "all" })(input)
  const bindExactly = (input: ToolInput) =>
    Either.map(decode(input), (decoded) => notingDropped({ ...invoke(decoded), input }, input, decoded))
  const bind = (sent: ToolInput) => {
    // With a JSON Schema of its own, a tool may decode anything and leave the checking to a server.
    const input = declaration.parameters ? withStringsParsed(sent, declaration.parameters) : sent
    return bindExactly(input).pipe(
      Either.orElse(() => bindExactly(withoutNulls(withStringsParsed(input, parametersOf(schema()))))),
      Either.mapLeft((error) => invalidInput(declaration.name, error)),
    )
  }
  return {
    name: declaration.name,
    aliases: declaration.aliases ?? [],
    visibility: declaration.visibility ?? "direct",
    concurrent: declaration.concurrent ?? false,
    keepsResult: declaration.keepsResult,
    resultLimit: declaration.resultLimit,
    alwaysOffered: declaration.alwaysOffered,
    staysForUser: declaration.staysForUser,
    reachesDeferred: declaration.reachesDeferred,
    description: declaration.description.trim(),
    parameters: () => declaration.parameters ?? parametersOf(schema()),
    bind,
  }
}

const invalidInput = (name: string, error: ParseResult.ParseError) => {
  const problems = ParseResult.ArrayFormatter.formatErrorSync(error)
    .filter(({ message }) => !message.startsWith("Expected undefined"))
    .slice(0, 10)
    .map(({ path, message }) => `- ${path.join(".") || "input"}: ${shorten(message, 300)}`)
  return new ToolError({ message: `Invalid arguments for ${name}; nothing was run.\n${problems.join("\n")}` })
}
