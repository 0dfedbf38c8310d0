/** The one gate. Every tool call passes here, whether a model, a proxy, a skill or a mention made it. */

import { Cause, Clock, Effect, Either, Exit, Option } from "effect"
import { SessionEvent, SessionEvents } from "../agent/events.ts"
import { annotate, traced } from "../agent/span.ts"
import { Chain } from "../chain/chain.ts"
import type { FinishedCall, Hooks } from "../chain/middleware.ts"
import { notRun, text, textOf, unanswered } from "../conversation/message.ts"
import { unknownCall } from "../protocol/client.ts"
import { type Failure } from "../protocol/sessions.ts"
import type { CallView } from "../protocol/views.ts"
import { type ToolInput, type ToolResult } from "../protocol/views.ts"
import * as Call from "./call.ts"
import { Mask, maskResult } from "./mask.ts"
import { OutputLimiter } from "./output-limiter.ts"
import { failure, type Tool, type ToolContext, ToolError } from "./tool.ts"

export interface CallRequest {
  readonly id: string
  readonly name: string
  readonly input: ToolInput
  readonly malformed?: string | undefined
  readonly caller: Call.Call["caller"]
}

const MAX_PROXY_DEPTH = 4
const MAX_AMENDMENTS = 3

/** The tools that this agent has, direct and deferred. */
export const catalog = (chain: Hooks): Effect.Effect<ReadonlyArray<Tool>> =>
  Effect.map(chain.collectTools, (tools) => {
    const firstOfName = new Map<string, Tool>()
    for (const tool of tools) if (!firstOfName.has(tool.name)) firstOfName.set(tool.name, tool)
    return [...firstOfName.values()].filter((tool) => !chain.hidesTool(tool))
  })

/** By its name, or else by an alias or in another case. */
const named = (tools: ReadonlyArray<Tool>, name: string): Tool | undefined =>
  tools.find((tool) => tool.name === name) ??
  tools.find((tool) => [tool.name, ...tool.aliases].some((known) => known.toLowerCase() === name.toLowerCase()))

const lookUp = (chain: Hooks, { name, caller }: CallRequest) =>
  Effect.gen(function* () {
    const known = named(yield* catalog(chain), name)
    if (known) return known
    yield* chain.awaitName(name)
    const tools = yield* catalog(chain)
    const late = named(tools, name)
    if (late) return late
    const hidden = named(yield* chain.collectTools, name)
    if (hidden?.staysForUser && caller === "user") return hidden
    if (hidden) return yield* new Call.Denied({ message: `${name} is not allowed in this session. Do without it.` })
    const direct = tools.filter(({ visibility }) => visibility === "direct").map((tool) => tool.name)
    return yield* new ToolError({ message: `There is no tool named "${name}". Tools: ${direct.join(", ")}.` })
  })

/** Finds the effective tool behind an alias or a proxy, and checks the input against its Schema. */
export const resolve = (request: CallRequest, depth = 0): Effect.Effect<Call.Call, Failure, Chain> =>
  Effect.gen(function* () {
    if (request.malformed !== undefined) return yield* new ToolError({ message: request.malformed })
    const { id, caller } = request
    const tool = yield* lookUp(yield* Chain, request)
    const { input = request.input, target, access, title, display, preview } = yield* tool.bind(request.input)
    if (target && depth < MAX_PROXY_DEPTH) return yield* resolve({ id, caller, ...target }, depth + 1)
    return { id, tool, input, caller, access, title, display, preview }
  }).pipe(Effect.catchAllDefect((defect) => new ToolError({ message: explain(Cause.die(defect)) })))

/** How a stored call looks to a person, as far as today's tools can tell. Nothing runs, and nothing is awaited. */
export const viewOf = (
  tools: ReadonlyArray<Tool>,
  { id, name, input }: Pick<CallRequest, "id" | "name" | "input">,
): CallView => {
  const tool = named(tools, name)
  const bound = tool && Either.getOrUndefined(tool.bind(input))
  if (!tool || !bound) return unknownCall({ id, name, input })
  if (bound.target)
    return viewOf(
      tools.filter((other) => other !== tool),
      { id, ...bound.target },
    )
  const { title, access, display } = bound
  return { id, name: tool.name, input: bound.input ?? input, title, access, caller: "model", display }
}

const approve = (chain: Hooks, call: Call.Call, amendments = 0): Effect.Effect<Call.Call, Failure> =>
  chain.approveTool(call).pipe(
    Effect.as(call),
    Effect.catchAll((error) => {
      if (!(error instanceof Call.Amended)) return Effect.fail(error)
      if (amendments === MAX_AMENDMENTS) return new Call.Denied({ message: "The call kept being amended." })
      return Effect.flatMap(Call.withInput(call, error.input), (next) => approve(chain, next, amendments + 1))
    }),
  )

const explain = (cause: Cause.Cause<Failure>): string => {
  const error = Cause.squash(cause)
  const message = error instanceof Error ? error.message : String(error)
  return Option.match(Cause.failureOption(cause), {
    onSome: (expected) => expected.message,
    onNone: () => `Unexpected error: ${message}`,
  })
}

const resultOf = (cause: Cause.Cause<Failure>): ToolResult => {
  const error = Option.getOrUndefined(Cause.failureOption(cause))
  if (!(error instanceof Call.Denied)) return failure(explain(cause))
  return { ...failure(error.message), denied: true, ...(error.halt ? { halt: error.message } : {}) }
}

const execute = (chain: Hooks, call: Call.Call, onInterrupt: ToolContext["onInterrupt"]) =>
  Effect.gen(function* () {
    const events = yield* SessionEvents
    const { run } = yield* call.tool.bind(call.input)
    const mask = yield* Mask
    const progress = (output: string) =>
      events.publish(SessionEvent.ToolProgress({ callId: call.id, output: mask(output) }))
    yield* events.publish(SessionEvent.ToolRunning({ callId: call.id }))
    const began = yield* Clock.currentTimeMillis
    let denial: Call.Denied | undefined
    const result = yield* Effect.suspend(() =>
      run({ callId: call.id, caller: call.caller, progress, onInterrupt }),
    ).pipe(
      Effect.provideService(Call.DenyRunning, (given) => {
        denial = given
      }),
      Effect.tap(() => denial ?? Effect.void),
      Effect.catchAllCause((cause) => Effect.succeed(resultOf(cause))),
    )
    const durationMs = (yield* Clock.currentTimeMillis) - began
    // The tool has run, so a failing hook must not cost the model its result.
    return yield* Effect.catchAllCause(chain.afterTool({ ...call, durationMs }, result), (cause) =>
      Effect.succeed({ ...result, content: [...result.content, text(explain(cause))] }),
    )
  })

/**
 * Takes a resolved call through hooks, approval and its tool. Whatever goes wrong becomes its result.
 * An interrupted call cannot return one, so `keepPartial` is given it, if anything is known of what it did.
 */
export const pass = (
  request: CallRequest,
  resolved: Either.Either<Call.Call, Failure>,
  keepPartial: (result: ToolResult) => void = () => {},
): Effect.Effect<FinishedCall, never, Chain | SessionEvents | OutputLimiter> =>
  Effect.gen(function* () {
    const chain = yield* Chain
    const events = yield* SessionEvents
    const limiter = yield* OutputLimiter
    const mask = yield* Mask
    let view = Either.match(resolved, {
      onLeft: (): CallView => ({ ...unknownCall(request), caller: request.caller }),
      onRight: Call.view,
    })
    const resultLimit = Either.getOrUndefined(resolved)?.tool.resultLimit
    let soFar = () => ""
    let hasBegun = false

    const attempt = Effect.gen(function* () {
      const rewritten = yield* chain.beforeTool(yield* resolved)
      // Bound afresh, so that what approvers are told is derived from the input that will run.
      const call = yield* approve(chain, yield* Call.withInput(rewritten, rewritten.input))
      view = Call.view(call)
      hasBegun = true
      return yield* execute(chain, call, (given) => {
        soFar = given
      })
    }).pipe(
      Effect.catchAllCause((cause) => Effect.succeed(resultOf(cause))),
      Effect.map((result) => maskResult(mask, result)),
      Effect.flatMap((result) =>
        Effect.map(limiter.limit(result.content, resultLimit), (content) => ({ ...result, content })),
      ),
    )

    const interrupted = Effect.gen(function* () {
      if (!hasBegun) {
        const result = failure(textOf(notRun(request.id)))
        keepPartial(result)
        return result
      }
      const notice = textOf(unanswered(request.id))
      const output = mask(soFar())
      if (!output) return failure(notice)
      const result = { content: yield* limiter.limit([text(`${notice} Its output so far:\n${output}`)]), isError: true }
      keepPartial(result)
      return result
    })

    const finish = (exit: Exit.Exit<ToolResult>) =>
      Effect.gen(function* () {
        const result = Exit.isSuccess(exit) ? exit.value : yield* interrupted
        yield* annotate({ call: view, result })
        yield* events.publish(SessionEvent.ToolFinished({ call: view, result }))
      })

    const result = yield* Effect.acquireUseRelease(
      events.publish(SessionEvent.ToolStarted({ call: view })),
      () => attempt,
      (_, exit) => finish(exit),
    )
    return { call: view, result }
  }).pipe(traced("tool"))
