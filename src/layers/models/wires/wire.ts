/** What a wire protocol must supply, and how one request is driven over any of them. */
import { Effect, Exit } from "effect"
import { type AssistantMessage, noUsage, type Usage } from "../../../core/conversation/message.ts"
import * as Tokens from "../../../core/conversation/tokens.ts"
import { ModelError, type ModelRequest } from "../../../core/model/model.ts"
import type { Delta } from "../../../core/protocol/views.ts"
import type { Variables } from "../../system/environment.ts"
import type { HttpClient } from "../../system/http/http.ts"
import type { Provider } from "../providers.ts"
import type { Target } from "../target.ts"
import { Draft } from "./draft.ts"
import { failureOf } from "./errors.ts"

/** The output limit of a model whose own is not known, where a wire demands one. */
export const USUAL_OUTPUT_TOKENS = 32_000

/** Sends a request, and resolves at its headers, with what reads the reply into the draft. */
export type Wire = (request: ModelRequest, draft: Draft, signal: AbortSignal) => Promise<Reader>
/** Calls `heard` after each event, and resolves at the end of the stream. */
export type Reader = (heard: () => void) => Promise<void>
export type Connect = (target: Target, http: HttpClient, variables: Variables) => Wire

export interface Deadlines {
  readonly headers: number
  readonly firstData: number
  readonly gap: number
}

const areCounts = (usage: Usage) => Object.values(usage).every((count) => Number(count) >= 0)

/** The server's counts, unless they are missing or could not be true. */
const believable = (
  usage: Usage | undefined,
  request: ModelRequest,
  reply: AssistantMessage,
  window: number,
): Usage => {
  const total = usage ? Tokens.ofUsage(usage) : 0
  const isSane = usage && areCounts(usage) && total > usage.output
  if (isSane && total - usage.output <= window && usage.output <= window) return usage
  const input = Tokens.ofRequest(request)
  // The window may be the figure that is wrong.
  if (isSane && total < input * 2) return usage
  return { input, output: Tokens.ofMessages([reply]), cacheRead: 0, cacheWrite: 0, estimated: true }
}

/** What the request took up, if the server has said so already and it could be true. */
const ofRequestSoFar = ({ usage }: Draft, window: number): { readonly usage?: Usage } => {
  const ofRequest = { ...noUsage, ...usage, output: 0 }
  const total = Tokens.ofUsage(ofRequest)
  return areCounts(ofRequest) && total > 0 && total <= window ? { usage: ofRequest } : {}
}

/** Begins to read a reply into the draft. `next` waits for news, and says whether more is to come. */
const receive = (wire: Wire, provider: Provider, deadlines: Deadlines, request: ModelRequest, draft: Draft) => {
  const controller = new AbortController()
  const news = Effect.unsafeMakeLatch()
  let timer: NodeJS.Timeout | undefined
  let ending: Exit.Exit<false, ModelError> | undefined
  let isWaking = false

  const end = (exit: Exit.Exit<false, ModelError>) => {
    clearTimeout(timer)
    ending ??= exit
    news.unsafeOpen()
  }
  /** The SDKs swallow keep-alives, so a gateway that sends nothing else runs into these deadlines too. */
  const expect = (ms: number, what: string) => {
    clearTimeout(timer)
    if (ending) return
    const message = `${provider.id} sent ${what} for ${ms / 1000} s.`
    timer = setTimeout(() => end(Exit.fail(new ModelError({ reason: "transient", message }))), ms)
  }
  const wake = () => {
    isWaking = false
    expect(deadlines.gap, "nothing more")
    news.unsafeOpen()
  }
  /** The fiber wakes once for all the events that came together. */
  const heard = () => {
    if (!isWaking) process.nextTick(wake)
    isWaking = true
  }

  expect(deadlines.headers, "no answer")
  wire(request, draft, controller.signal)
    .then((read) => {
      expect(deadlines.firstData, "no data")
      return read(heard)
    })
    .then(
      () => end(Exit.succeed(false)),
      (cause) => end(Exit.fail(failureOf(cause, provider))),
    )

  return {
    next: Effect.flatMap(news.await, (): Effect.Effect<boolean, ModelError> => {
      news.unsafeClose()
      return ending ?? Effect.succeed(true)
    }),
    stop: Effect.sync(() => {
      if (ending?._tag !== "Success") controller.abort()
      end(Exit.succeed(false))
    }),
  }
}

export const drive = (
  wire: Wire,
  { provider, model, contextWindow }: Target,
  deadlines: Deadlines,
  request: ModelRequest,
  onDelta: (delta: Delta) => Effect.Effect<void>,
): Effect.Effect<AssistantMessage, ModelError> =>
  Effect.suspend(() => {
    const draft = new Draft()
    const follow = (next: Effect.Effect<boolean, ModelError>) =>
      Effect.gen(function* () {
        let more = yield* next
        const id = draft.id || `reply_${Math.random().toString(36).slice(2)}`
        yield* onDelta({ type: "start", id, model, ...ofRequestSoFar(draft, contextWindow) })
        while (true) {
          for (const delta of draft.takeDeltas()) yield* onDelta(delta)
          if (!more) break
          more = yield* next
        }
        if (draft.stop === undefined) {
          return yield* new ModelError({ reason: "transient", message: `The reply from ${provider.id} broke off.` })
        }
        const origin = { provider: provider.id, model }
        const reply: AssistantMessage = { role: "assistant", id, origin, ...draft.finish(draft.stop), usage: noUsage }
        return { ...reply, usage: believable(draft.usage, request, reply, contextWindow) }
      })

    return Effect.acquireUseRelease(
      Effect.sync(() => receive(wire, provider, deadlines, request, draft)),
      ({ next }) => follow(next),
      ({ stop }) => stop,
    )
  })
