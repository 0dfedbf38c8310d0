/** `peri send`. */
import { Effect, Stream } from "effect"
import { text } from "../../core/conversation/message.ts"
import { parseCommand } from "../../core/conversation/typed-command.ts"
import { Command, eventQueue, watch } from "../../core/protocol/client.ts"
import type { Receipt } from "../../core/protocol/command.ts"
import type { Published } from "../../core/protocol/event.ts"
import type { Outcome } from "../../core/protocol/outcome.ts"
import { type Failure, SessionGone, type SessionHandle, sessionGone } from "../../core/protocol/sessions.ts"
import { attach } from "../../layers/detached/attach.ts"
import * as Directory from "../../layers/detached/directory.ts"
import type { Environment } from "../../layers/system/environment.ts"
import { warningOf } from "../print/progress.ts"
import { Exit, printLine, report } from "../stdio.ts"
import { waitsForAnswer } from "./table.ts"
import { throughMoves } from "./through-moves.ts"

export interface Sending {
  readonly prompt: string
  /** Of prompts with the same key, the thread gets only one. */
  readonly key: string | undefined
  readonly waits: boolean
}

const LEFT_IN_MAILBOX = "peri: The session's runner is down. The prompt waits for it, or for peri move."

const tell = (event: Published, id: string): Effect.Effect<void> => {
  const events = event._tag === "Snapshot" ? event.events : [event]
  if (events.some(({ _tag }) => _tag === "Asked")) return report(waitsForAnswer(id))
  const warning = warningOf(event)
  return warning ? report(warning) : Effect.void
}

const outcomeOfCommand = (problem: string | undefined): Outcome =>
  problem === undefined
    ? { reason: "completed", text: "", steps: 0 }
    : { reason: "failed", text: "", steps: 0, message: problem }

/** A slash command's answer is its own output, and not that of a turn or of background work that ran beside it. */
const answerTo = (
  { prompt, key }: { readonly prompt: string; readonly key: string },
  receipt: Receipt,
  nextEvent: Effect.Effect<Published>,
  { id, describe }: SessionHandle,
): Effect.Effect<Outcome, Failure> =>
  Effect.gen(function* () {
    if (receipt.outcome) return receipt.outcome
    const outcomeAt = watch(receipt, "done-or-stopped")
    const wanted = parseCommand(prompt)
    const commands = wanted ? (yield* describe).commands : []
    // Such a command runs beside the turn, and may outlast it.
    const isImmediate = commands.some(({ name, immediate }) => immediate && name === wanted?.name)
    while (true) {
      const event = yield* nextEvent
      if (event._tag === "Closed") return yield* sessionGone(id)
      if (event._tag === "CommandEnded" && event.key === key) return outcomeOfCommand(event.problem)
      // Output without a key comes from a command that is still running, as does the link of a login.
      const isOwnOutput = event._tag === "CommandOutput" && wanted && (event.key ?? key) === key
      yield* isOwnOutput ? printLine(event.text) : tell(event, id)
      const outcome = outcomeAt(event)
      const mayStillRun = isImmediate && event._tag !== "Snapshot" && outcome?.steps !== 0
      if (outcome && !mayStillRun) return outcome
    }
  })

const endedEarly = (key: string) =>
  new SessionGone({
    message: `The session ended before it answered. To have it go on, send the prompt again with --key ${key}`,
  })

const sendTo = (session: SessionHandle, { prompt, waits }: Sending, key: string) =>
  Effect.gen(function* () {
    const receipt = yield* session.submit(Command.Prompt({ content: [text(prompt)], key }))
    if (!waits) return
    const events = yield* eventQueue(session, receipt.seq)
    // A question from before the prompt holds it up too.
    yield* Stream.runForEach(Stream.take(session.subscribe(), 1), (event) =>
      tell(
        event._tag === "Snapshot" ? { ...event, events: event.events.filter(({ seq }) => seq <= receipt.seq) } : event,
        session.id,
      ),
    )
    const outcome = yield* answerTo({ prompt, key }, receipt, events.take, session).pipe(
      Effect.catchTag("SessionGone", () => endedEarly(key)),
    )
    if (outcome.reason === "paused") return yield* endedEarly(key)
    if (outcome.reason !== "completed")
      return yield* new Exit({ code: 1, message: outcome.message ?? "It was not answered." })
    const answer = outcome.output === undefined ? outcome.text : JSON.stringify(outcome.output)
    if (answer !== "") yield* printLine(answer)
  })

export const send = (id: string, sending: Sending): Effect.Effect<void, Failure, Environment> =>
  Effect.gen(function* () {
    const { prompt, waits, key = crypto.randomUUID() } = sending
    const use = (session: SessionHandle) => sendTo(session, sending, key)
    const once = Effect.scoped(Effect.flatMap(attach(id), use))
    const fleet = yield* Directory.fleetOf(id)
    // A slash command is never repeated on a guess. The key makes that safe for any other prompt.
    if (!fleet || parseCommand(prompt)) return yield* once
    const leaveIfDown = fleet.leaveIfDown(id, key, [text(prompt)])
    if (waits) return yield* Effect.zipRight(leaveIfDown, throughMoves(id, use))
    yield* Effect.catchIf(
      once,
      ({ _tag }) => _tag === "SessionGone",
      () => Effect.if(leaveIfDown, { onTrue: () => report(LEFT_IN_MAILBOX), onFalse: () => throughMoves(id, use) }),
    )
  })
