/** The one way to ask a person. The question goes out as an event, and its answer comes back as a command. */
import { Context, Data, Deferred, Effect } from "effect"
import { SessionEvent, SessionEvents } from "../agent/events.ts"
import type { Answer, Request } from "../protocol/request.ts"
import { Denied, DenyRunning } from "../tool/call.ts"

export class Refused extends Data.TaggedError("Refused")<{
  /** `unattended`: the front end has nobody to ask. */
  readonly by: "user" | "unattended"
  /** The user's reason; empty if they gave none. */
  readonly message: string
  readonly answer?: Answer | undefined
}> {}

type AnswerTo<R extends Request> = Extract<Answer, { readonly kind: R["kind"] }>

export class Broker extends Context.Tag("peri/Broker")<
  Broker,
  {
    readonly attended: boolean
    /** Interruption withdraws the question. */
    readonly ask: <R extends Request>(request: R) => Effect.Effect<AnswerTo<R>, Refused>
  }
>() {}

/** The open questions of all the agents of a session. */
export class Questions extends Context.Tag("peri/Questions")<
  Questions,
  {
    readonly attended: boolean
    readonly open: Effect.Effect<{ readonly id: string; readonly answer: Effect.Effect<Answer> }>
    /** Says whether the question was still open. If it was not, nothing happens. */
    readonly settle: (id: string, answer: Answer) => Effect.Effect<boolean>
  }
>() {}

export const makeQuestions = (attended: boolean): Effect.Effect<Questions["Type"]> =>
  Effect.sync(() => {
    const waiting = new Map<string, Deferred.Deferred<Answer>>()
    return {
      attended,
      open: Effect.map(Deferred.make<Answer>(), (answer) => {
        // Random, so that an answer meant for an earlier run of the session fits no question of this one.
        const id = crypto.randomUUID()
        waiting.set(id, answer)
        return { id, answer }
      }),
      settle: (id, answer) =>
        Effect.suspend(() => {
          const deferred = waiting.get(id)
          waiting.delete(id)
          return deferred ? Deferred.succeed(deferred, answer) : Effect.succeed(false)
        }),
    }
  })

const answers = <R extends Request>(request: R, answer: Answer): answer is AnswerTo<R> => answer.kind === request.kind

export const make: Effect.Effect<Broker["Type"], never, Questions | SessionEvents> = Effect.gen(function* () {
  const { attended, open, settle } = yield* Questions
  const events = yield* SessionEvents

  const exchange = (request: Request) =>
    Effect.acquireUseRelease(
      Effect.tap(open, ({ id }) => events.publish(SessionEvent.Asked({ id, request }))),
      ({ answer }) => answer,
      ({ id }) => Effect.zipRight(settle(id, { kind: "refusal" }), events.publish(SessionEvent.Settled({ id }))),
    )

  return {
    attended,
    ask: (request) => {
      if (!attended) return new Refused({ by: "unattended", message: "Nobody is there to ask in this run." })
      return Effect.gen(function* () {
        const answer = yield* exchange(request)
        if (answers(request, answer)) return answer
        const { message = "", halts = false } = answer.kind === "refusal" ? answer : {}
        const deny = yield* DenyRunning
        // An approval comes before its tool runs, and is denied by whoever asked for it.
        if (halts && request.kind !== "approval") deny(new Denied({ message, halt: true }))
        return yield* new Refused({ by: "user", message, answer })
      })
    },
  }
})
