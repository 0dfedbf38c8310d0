/** Knows a prompt that is sent again by its key, also after the session was killed and opened anew. */
import { Effect } from "effect"
import { callsOf, type Message, textOf } from "../conversation/message.ts"
import type { Receipt } from "../protocol/command.ts"
import type { Outcome } from "../protocol/outcome.ts"
import type { Thread } from "../thread/thread.ts"
import type { StoreError } from "../thread/thread-store.ts"

export type Sighting =
  | { readonly _tag: "New" }
  /** It is queued, or its turn is running. */
  | { readonly _tag: "Unsettled"; readonly receipt: Receipt }
  | { readonly _tag: "Settled"; readonly outcome: Outcome }
  /** It was stored, and its turn failed or the session ended before the model had answered it. */
  | { readonly _tag: "Abandoned" }

export interface PromptKeys {
  /** What has become of the prompt with this key. From now on it is known under `receipt`, if it had none. */
  readonly sight: (key: string, receipt: Receipt) => Effect.Effect<Sighting, StoreError>
  /** The turn that took in the prompts with these receipts has ended. */
  readonly endTurn: (receipts: ReadonlyArray<string>, outcome: Outcome) => void
  /** Every prompt so far has been dealt with. */
  readonly settleAll: () => void
}

const UNANSWERED: Outcome = { reason: "cancelled", text: "", steps: 0 }

const keyOf = (message: Message) => (message.role === "user" ? message.key : undefined)

/** The first reply without a call after the prompt. */
const answerTo = (key: string, messages: ReadonlyArray<Message>): Outcome | undefined => {
  const at = messages.findIndex((message) => keyOf(message) === key)
  const replies = at < 0 ? [] : messages.slice(at).filter((message) => message.role === "assistant")
  const last = replies.findIndex((reply) => callsOf(reply).length === 0 && reply.stop === "end_turn")
  const answer = replies[last]
  return answer && { reason: "completed", text: textOf(answer), steps: last + 1 }
}

export const makePromptKeys = (thread: Thread["Type"]): PromptKeys => {
  const unsettled = new Map<string, Receipt>()
  /** How each prompt since the session opened has ended. One that no turn took in stays unanswered. */
  const outcomes = new Map<string, Outcome>()
  /** Read when the first key comes, so that a session without keys pays nothing. */
  let beforeOpening: ReadonlySet<string | undefined> | undefined
  const messages = thread.conversation

  const sightFirst = (key: string): Effect.Effect<Sighting, StoreError> =>
    Effect.gen(function* () {
      beforeOpening ??= new Set((yield* messages).map(keyOf))
      if (!beforeOpening.has(key)) return { _tag: "New" }
      const outcome = answerTo(key, yield* messages)
      return outcome ? { _tag: "Settled", outcome } : { _tag: "Abandoned" }
    })

  /** A turn that failed gets another try. One that was cancelled, or met a limit, ended on purpose. */
  const sightEnded = (key: string, ended: Outcome): Effect.Effect<Sighting, StoreError> =>
    Effect.gen(function* () {
      if (ended.reason === "completed") return { _tag: "Settled", outcome: ended }
      const stored = yield* messages
      const answer = answerTo(key, stored)
      const mayGoOn = !answer && ended.reason === "failed" && stored.some((message) => keyOf(message) === key)
      return mayGoOn ? { _tag: "Abandoned" } : { _tag: "Settled", outcome: answer ?? ended }
    })

  const sight = (key: string, receipt: Receipt): Effect.Effect<Sighting, StoreError> =>
    Effect.gen(function* () {
      const earlier = unsettled.get(key)
      if (earlier) return { _tag: "Unsettled", receipt: earlier }
      const ended = outcomes.get(key)
      const sighting = yield* ended ? sightEnded(key, ended) : sightFirst(key)
      if (sighting._tag === "Settled") return sighting
      outcomes.set(key, UNANSWERED)
      unsettled.set(key, receipt)
      return sighting
    })

  const endTurn = (receipts: ReadonlyArray<string>, outcome: Outcome) => {
    const taken = new Set(receipts)
    for (const [key, { id }] of unsettled) if (taken.has(id)) outcomes.set(key, outcome)
  }

  return { sight, endTurn, settleAll: () => unsettled.clear() }
}
