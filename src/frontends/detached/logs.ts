/** `peri logs`: a session's conversation so far, and what is added to it. */
import { Effect, Stream } from "effect"
import type { Message } from "../../core/conversation/message.ts"
import { conversation } from "../../core/conversation/transcript.ts"
import type { Published } from "../../core/protocol/event.ts"
import { type Failure, type SessionHandle, sessionGone } from "../../core/protocol/sessions.ts"
import { ThreadStore } from "../../core/thread/thread-store.ts"
import { sectionOf } from "../../layers/stores/markdown.ts"
import type { Environment } from "../../layers/system/environment.ts"
import { warningOf } from "../print/progress.ts"
import { printLine, report } from "../stdio.ts"
import { waitsForAnswer } from "./table.ts"
import { throughMoves } from "./through-moves.ts"

const printMessages = (messages: ReadonlyArray<Message>) => {
  const sections = messages.flatMap(sectionOf)
  return sections.length === 0 ? Effect.void : printLine(`${sections.join("\n\n")}\n`)
}

/** From the store, so that it needs no process of the session's. One that has had no prompt has no thread. */
export const printStored = (id: string): Effect.Effect<void, Failure, ThreadStore> =>
  Effect.flatMap(ThreadStore, ({ read }) => read(id)).pipe(
    Effect.flatMap(({ entries }) => printMessages(conversation(entries))),
    Effect.catchTag("StoreError", (error) => (error.reason === "missing" ? Effect.void : error)),
  )

const remarkOn = (event: Published, id: string): string | undefined => {
  if (event._tag === "Asked") return waitsForAnswer(id)
  if (event._tag !== "TurnEnded" || event.source.parent) return warningOf(event)
  // It goes on elsewhere.
  if (event.outcome.reason === "paused") return undefined
  return event.outcome.message && `peri: ${event.outcome.message}`
}

/** How many messages have been printed. It outlasts a connection. */
interface Place {
  printed: number
}

const followWhileOpen = (session: SessionHandle, place: Place): Effect.Effect<void, Failure> => {
  let printedUpTo = 0

  const remark = (event: Published) => {
    const text = remarkOn(event, session.id)
    return text ? report(text) : Effect.void
  }
  const catchUp = Effect.gen(function* () {
    const { messages, snapshot } = yield* session.replay
    yield* printMessages(messages.slice(place.printed))
    place.printed = messages.length
    printedUpTo = snapshot.seq
    const isWorking = snapshot.events.some(({ _tag }) => _tag === "TurnStarted")
    yield* Effect.forEach(
      snapshot.events.filter(({ _tag }) => _tag === "Asked" || (_tag === "TurnEnded" && !isWorking)),
      remark,
    )
  })

  return Stream.runForEach(session.subscribe(), (event) => {
    if (event._tag === "Snapshot" || event._tag === "Rewound") return catchUp
    if (event.seq <= printedUpTo) return Effect.void
    if (event._tag !== "MessageAdded" || event.source.parent) return remark(event)
    place.printed++
    return printMessages([event.message])
  })
}

/** Prints each message once, until the session ends. */
export const followLog = (id: string): Effect.Effect<void, Failure, Environment> =>
  Effect.suspend(() => {
    const place = { printed: 0 }
    const closed = sessionGone(id)
    return throughMoves(id, (session) => Effect.zipRight(followWhileOpen(session, place), closed)).pipe(
      Effect.catchIf(
        (error) => error === closed,
        () => Effect.void,
      ),
    )
  })
