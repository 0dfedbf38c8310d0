/** What a wire protocol must supply, and how one request is driven over any of them. */
import { Effect } from "effect"
import type { AssistantMessage, Usage } from "../../core/message.ts"
import { type Delta, ModelError, type ModelRequest } from "../../core/model.ts"
import * as Tokens from "../../core/tokens.ts"
import type { HttpClient } from "../http/http.ts"
import type { Facts } from "./catalog.ts"
import { Draft } from "./draft.ts"
import { classify } from "./errors.ts"
import type { Provider } from "./providers.ts"

export interface Target extends Facts {
  readonly provider: Provider
  readonly model: string
}

/** Sends a request, and resolves at its headers. Each step of the result has put one more event in the draft. */
export type Wire = (request: ModelRequest, draft: Draft, signal: AbortSignal) => Promise<AsyncIterator<void>>
export type Connect = (target: Target, http: HttpClient) => Wire

export interface Deadlines {
  readonly headers: number
  readonly firstData: number
  readonly gap: number
}

/** The server's counts, unless they are missing or could not be true. */
const believable = (
  usage: Usage | undefined,
  request: ModelRequest,
  reply: AssistantMessage,
  window: number,
): Usage => {
  const total = usage ? Tokens.ofUsage(usage) : 0
  const isSane = usage && Object.values(usage).every((count) => Number(count) >= 0) && total > usage.output
  if (isSane && total <= window) return usage
  const input = Tokens.ofRequest(request)
  // The window may be the figure that is wrong.
  if (isSane && total < input * 2) return usage
  return { input, output: Tokens.ofMessages([reply]), cacheRead: 0, cacheWrite: 0, estimated: true }
}

export const drive = (
  wire: Wire,
  { provider, model, contextWindow }: Target,
  deadlines: Deadlines,
  request: ModelRequest,
  onDelta: (delta: Delta) => Effect.Effect<void>,
): Effect.Effect<AssistantMessage, ModelError> =>
  Effect.suspend(() => {
    const controller = new AbortController()
    const draft = new Draft()
    let timer: NodeJS.Timeout | undefined
    let finished = false

    /** The SDKs swallow keep-alives, so a gateway that sends nothing else runs into these deadlines too. */
    const within = <A>(ms: number, what: string, step: () => Promise<A>) =>
      Effect.async<A, ModelError>((resume) => {
        timer = setTimeout(() => {
          const message = `${provider.id} sent ${what} for ${ms / 1000} s.`
          resume(Effect.fail(new ModelError({ reason: "transient", message })))
        }, ms)
        step()
          .finally(() => clearTimeout(timer))
          .then(
            (value) => resume(Effect.succeed(value)),
            (cause) => resume(Effect.fail(classify(cause, provider))),
          )
      })

    return Effect.gen(function* () {
      const events = yield* within(deadlines.headers, "no answer", () => wire(request, draft, controller.signal))
      let step = yield* within(deadlines.firstData, "no data", () => events.next())
      const id = draft.id || `reply_${Math.random().toString(36).slice(2)}`
      yield* onDelta({ type: "start", id, model })
      while (!step.done) {
        for (const delta of draft.takeDeltas()) yield* onDelta(delta)
        step = yield* within(deadlines.gap, "nothing more", () => events.next())
      }
      finished = true
      if (draft.stop === undefined) {
        return yield* new ModelError({ reason: "transient", message: `The reply from ${provider.id} broke off.` })
      }
      const usage = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 }
      const origin = { provider: provider.id, model }
      const reply: AssistantMessage = { role: "assistant", id, origin, ...draft.finish(draft.stop), usage }
      return { ...reply, usage: believable(draft.usage, request, reply, contextWindow) }
    }).pipe(
      Effect.ensuring(
        Effect.sync(() => {
          clearTimeout(timer)
          if (!finished) controller.abort()
        }),
      ),
    )
  })
