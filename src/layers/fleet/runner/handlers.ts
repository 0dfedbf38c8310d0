/** The entity of each session. It holds nothing itself, so the engine may end an idle one and start it again. */
import { CurrentAddress } from "@effect/cluster/Entity"
import type { Sharding } from "@effect/cluster/Sharding"
import { Effect, type Layer } from "effect"
import type { Command } from "../../../core/protocol/command.ts"
import type { Failure } from "../../../core/protocol/sessions.ts"
import { toPlain } from "../../detached/launch-messages.ts"
import { SessionEntity, sessionOf } from "../engine/entity.ts"
import { closed } from "../error.ts"
import type { Hosted } from "./hosted.ts"
import type { Hosting } from "./hosting.ts"
import type { KeyedPrompt } from "./prompts.ts"
import { ThisRunner } from "./this-runner.ts"

/** What a client sends to end a turn, which a user can do even while the database is away. */
const ENDS_TURN: ReadonlySet<Command["_tag"]> = new Set(["Withdraw", "Retract", "Cancel"])

const handlersOf = (hosting: Hosting) =>
  Effect.gen(function* () {
    const id = sessionOf((yield* CurrentAddress).entityId)
    const { inTouch, mailbox, log } = yield* ThisRunner
    const plain = <A>(effect: Effect.Effect<A, Failure>) => Effect.mapError(effect, toPlain)

    const inSession = <A>(request: (hosted: Hosted) => Effect.Effect<A, Failure>, opening?: string) =>
      Effect.suspend(() => {
        const hosted = hosting.current(id)
        const isMeant = hosted && (opening === undefined || opening === hosted.opened.opening)
        return plain(isMeant ? hosted.whileOpen(request(hosted)) : closed(id))
      })
    const answer: typeof inSession = (request, opening) =>
      Effect.zipRight(
        inTouch,
        inSession((hosted) => Effect.zipLeft(request(hosted), inTouch), opening),
      )

    /**
     * Any reply takes the prompt out of the mailbox. So there is none while the session is stopped or on another
     * runner, until somebody else has taken the prompt out.
     */
    const deliver = (prompt: KeyedPrompt, requestId: bigint) => {
      const once = Effect.zipRight(hosting.whenOpen(id), inTouch).pipe(
        Effect.zipRight(inSession((hosted) => hosted.deliver(prompt))),
        Effect.catchIf(
          ({ _tag }) => _tag === "Rejected",
          ({ message }) => log(`${id} refused a prompt. ${message}`),
        ),
      )
      const isWaiting = Effect.orElseSucceed(mailbox.holds(requestId), () => true)
      const untilTakenOut = Effect.repeat(Effect.delay(isWaiting, "1 minute"), { while: Boolean })
      return Effect.asVoid(Effect.raceFirst(Effect.eventually(once), untilTakenOut))
    }

    return SessionEntity.of({
      Deliver: ({ payload, requestId }) => deliver(payload, requestId),
      Submit: ({ payload: { command, opening, once } }) => {
        const serve = ENDS_TURN.has(command._tag) ? inSession : answer
        return serve(({ submit }) => submit(once, command), opening)
      },
      Events: ({ payload: { reader, after, opening } }) => answer(({ events }) => events(reader, after), opening),
      Describe: () => answer(({ session }) => session.describe),
      History: () => answer(({ session }) => session.history),
      Replay: () => answer(({ session }) => session.replay),
      Models: ({ payload }) => answer(({ session }) => session.models(payload.provider)),
      Diagnose: () => answer(({ session }) => session.diagnose),
      Open: () => plain(Effect.map(Effect.zipRight(inTouch, hosting.open(id)), ({ opened }) => opened)),
      Stop: () => plain(hosting.stop(id)),
      Move: ({ payload: { epoch, to } }) => plain(hosting.move(id, epoch, to)),
      RecordTree: () => plain(hosting.recordTree(id)),
      Remove: () => plain(hosting.remove(id)),
    })
  })

export const entities = (hosting: Hosting): Layer.Layer<never, never, Sharding | ThisRunner> =>
  // With the engine's defaults, a Cancel would wait behind other requests, and one defect would run them all again.
  SessionEntity.toLayer(handlersOf(hosting), { concurrency: "unbounded", disableFatalDefects: true })
