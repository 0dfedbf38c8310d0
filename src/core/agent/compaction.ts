/** Making room in the context window. Both kinds hide messages behind one log entry, and delete nothing. */

import { Context, Effect } from "effect"
import { Chain } from "../chain/chain.ts"
import type { Compaction } from "../chain/middleware.ts"
import type { Entry } from "../conversation/entry.ts"
import { callsOf, info, isPrompt, type Message, prompt, textOf } from "../conversation/message.ts"
import * as Tokens from "../conversation/tokens.ts"
import * as Transcript from "../conversation/transcript.ts"
import { abridge } from "../conversation/unicode.ts"
import type { Inference } from "../model/inference.ts"
import { type Model, type ModelError, Models } from "../model/model.ts"
import type { Failure } from "../protocol/sessions.ts"

import { record, Thread } from "../thread/thread.ts"
import type { StoreError } from "../thread/thread-store.ts"
import { Controls } from "./controls.ts"
import { SessionEvent, SessionEvents } from "./events.ts"
import { annotate, traced } from "./span.ts"
import { CompactionError, summarise } from "./summarise.ts"

export interface Policy {
  readonly automatic: boolean
  /** The shares of the window at which old results are shortened, and at which a summary is written. */
  readonly microThreshold: number
  readonly fullThreshold: number
  /** Results of this many of the latest steps are never shortened. */
  readonly freshSteps: number
  /** The names of the tools whose results are never shortened. When absent, those that have `keepsResult`. */
  readonly keptTools: ReadonlyArray<string> | undefined
}

export class CompactionPolicy extends Context.Reference<CompactionPolicy>()("peri/CompactionPolicy", {
  defaultValue: (): Policy => ({
    automatic: true,
    microThreshold: 0.75,
    fullThreshold: 0.9,
    freshSteps: 3,
    keptTools: undefined,
  }),
}) {}

/** Shortening costs the whole prompt cache, so it must free this share of the window to be worth it. */
const MICRO_MIN_GAIN = 0.15
/** An automatic summary must bring the context below this share of its threshold. */
const FULL_MAX_REMAINDER = 0.9
const PROMPTS_SHARE = 0.1
const MAX_PROMPT_CHARACTERS = 80_000
const SHORTEST_PROMPT = 500

export const currentModel: Effect.Effect<Model, ModelError, Controls | Models> = Effect.gen(function* () {
  return yield* (yield* Models).get((yield* (yield* Controls).get).model)
})

const staleResults = (messages: ReadonlyArray<Message>, freshSteps: number, keptTools: ReadonlyArray<string>) => {
  const replies = messages.flatMap((message, at) => (message.role === "assistant" ? [at] : []))
  const kept = new Set<string>()
  return messages.slice(0, replies.at(-freshSteps) ?? 0).flatMap((message, at) => {
    if (message.role === "assistant") {
      kept.clear()
      for (const { id, name } of callsOf(message)) if (keptTools.includes(name)) kept.add(id)
    }
    if (message.role !== "tool" || message.isError || kept.has(message.callId)) return []
    const gain = Tokens.ofMessages([message]) - Tokens.ofMessages([Transcript.shortened(message)])
    return gain > 0 ? [{ at, gain }] : []
  })
}

/** Shortens all old tool results in one batch, if that frees enough. Gives the size of the context afterwards. */
const shortenResults = (
  before: number,
  window: number,
): Effect.Effect<number, StoreError, Chain | SessionEvents | Thread> =>
  Effect.gen(function* () {
    const thread = yield* Thread
    const { messages } = yield* thread.transcript
    const policy = yield* CompactionPolicy
    const tools = yield* (yield* Chain).collectTools
    const keptTools = policy.keptTools ?? tools.filter(({ keepsResult }) => keepsResult).map(({ name }) => name)
    const results = staleResults(messages, policy.freshSteps, keptTools)
    const gain = results.reduce((sum, { gain }) => sum + gain, 0)
    if (gain < window * MICRO_MIN_GAIN) return before
    const after = Math.max(0, before - gain)
    yield* thread.append([{ type: "shorten", results: results.map(({ at }) => at), tokens: after }])
    yield* (yield* SessionEvents).publish(SessionEvent.Compacted({ trigger: "micro", before, after }))
    return after
  })

/** The user's own words. Past the budget, the longest prompts lose their middle, and then the oldest go. */
const earlierPrompts = (messages: ReadonlyArray<Message>, budget: number): ReadonlyArray<Message> => {
  const prompts = messages.filter(isPrompt)
  // The latest prompt keeps what a slash command expanded it into. Of the others, what was typed is enough.
  const texts = prompts.map((message, at) => {
    const typed = "typed" in message ? message.typed : undefined
    return at < prompts.length - 1 && typed ? typed : textOf(message)
  })
  const size = (each: number) => texts.reduce((sum, { length }) => sum + Math.min(length, each), 0)
  let each = budget
  while (each > SHORTEST_PROMPT && size(each) > budget) each = Math.max(SHORTEST_PROMPT, Math.floor(each / 2))
  for (let total = size(each); total > budget && texts.length > 2; ) {
    // The first prompt usually states the task, so it stays.
    const [dropped = ""] = texts.splice(1, 1)
    total -= Math.min(dropped.length, each)
  }
  return texts.map((text) => prompt(abridge(text, each)))
}

/** A prompt that the model has not answered yet is no part of the past: it follows the summary, whole. */
const pendingFrom = (messages: ReadonlyArray<Message>): number => {
  const at = messages.findLastIndex(isPrompt)
  return at > messages.findLastIndex(({ role }) => role === "assistant") ? at : messages.length
}

const TOO_LITTLE =
  "Compaction cannot free enough of the context window. Send a shorter prompt, start a new thread, or use a model with a larger window."

const tooLittle = ({ raiseWindow }: Model) =>
  new CompactionError({ message: raiseWindow ? `${TOO_LITTLE} ${raiseWindow}` : TOO_LITTLE })

export type CompactionServices = Chain | Controls | Inference | Models | SessionEvents | Thread

/** Of the context, in tokens. */
export interface Sizes {
  readonly before: number
  readonly after: number
}

/** Replaces the history with a summary, in one entry. If anything fails before that, nothing has changed. */
export const compact = (
  compaction: Compaction,
  overflowed = false,
): Effect.Effect<Sizes, Failure, CompactionServices> =>
  Effect.gen(function* () {
    const chain = yield* Chain
    const thread = yield* Thread
    const model = yield* currentModel
    const transcript = yield* thread.transcript
    const before = Tokens.inContext(transcript)
    const cut = compaction.trigger === "auto" ? pendingFrom(transcript.messages) : transcript.messages.length
    const past = transcript.messages.slice(0, cut)
    if (past.length === 0) {
      if (compaction.trigger === "auto") return yield* tooLittle(model)
      return yield* new CompactionError({ message: "There is nothing to compact yet." })
    }

    yield* chain.beforeCompact(compaction)
    const summary = yield* summarise(past, compaction.focus, model, !overflowed && before < model.contextWindow)
    const messages = [
      ...earlierPrompts(past, Math.min(MAX_PROMPT_CHARACTERS, Math.floor(model.contextWindow * PROMPTS_SHARE * 4))),
      info(
        `The conversation was compacted. Above are the user's earlier prompts. This is what has happened since the first:\n\n${summary}`,
      ),
      ...(yield* chain.carryOver),
      ...transcript.messages.slice(cut),
    ]
    const after = Tokens.ofRequest({ ...transcript, messages })
    const room = model.contextWindow * (yield* CompactionPolicy).fullThreshold * FULL_MAX_REMAINDER
    if (compaction.trigger === "auto" && after > room) return yield* tooLittle(model)

    yield* thread.append([{ type: "summary", messages, tokens: after } satisfies Entry])
    yield* (yield* SessionEvents).publish(SessionEvent.Compacted({ trigger: compaction.trigger, before, after }))
    yield* annotate({ ...compaction, before, after, summary })
    yield* record(yield* chain.afterCompact({ ...compaction, summary }))
    return { before, after }
  }).pipe(traced("compaction"))

/** Summaries this few steps apart mean that the work does not fit in the window. */
const RUSHED_STEPS = 3
const MAX_RUSHED = 3
const MAX_FAILURES = 3

/** The loop's compaction stage, for one turn. Run the effect that it gives before each model call. */
export const stage = (): Effect.Effect<void, Failure, CompactionServices> => {
  let stepsSince = Infinity
  let rushed = 0
  let failures = 0
  return Effect.gen(function* () {
    const policy = yield* CompactionPolicy
    if (!policy.automatic) return
    const { contextWindow: window } = yield* currentModel
    let tokens = Tokens.inContext(yield* (yield* Thread).transcript)
    stepsSince++
    if (tokens >= window * policy.microThreshold) tokens = yield* shortenResults(tokens, window)
    if (tokens < window * policy.fullThreshold || failures === MAX_FAILURES) return

    rushed = stepsSince < RUSHED_STEPS ? rushed + 1 : 1
    if (rushed > MAX_RUSHED) {
      const message = `The context filled up again right after each of ${MAX_RUSHED} compactions. Split the task, or use a model with a larger window.`
      return yield* new CompactionError({ message })
    }
    const result = yield* Effect.either(compact({ trigger: "auto", focus: "" }))
    if (result._tag === "Right") {
      stepsSince = 0
      failures = 0
      return
    }
    // While the history still fits, the turn can go on without a summary.
    if (tokens >= window && result.left._tag === "CompactionError") return yield* Effect.fail(result.left)
    failures = result.left.message.startsWith(TOO_LITTLE) ? MAX_FAILURES : failures + 1
    yield* (yield* SessionEvents).warn(`The history was not compacted. ${result.left.message}`)
  })
}
