/** A `SessionHandle` on a session on a runner. It lasts through lost connections, until the session closes or moves. */
import { Chunk, Effect, Option, Stream } from "effect"
import { type Content, textOf } from "../../../core/conversation/message.ts"
import { parseCommand } from "../../../core/conversation/typed-command.ts"
import type { Command } from "../../../core/protocol/command.ts"
import type { Published } from "../../../core/protocol/event.ts"
import { type Failure, Rejected, SessionGone, type SessionHandle } from "../../../core/protocol/sessions.ts"
import type { Opened } from "../engine/entity.ts"
import { hasReason } from "../error.ts"
import { MAX_WAITING_PROMPTS } from "../tables/mailbox.ts"
import { Fleet, placementOf } from "./fleet.ts"
import type { EntityClient, Place } from "./link.ts"

const MAX_PROMPT_BYTES = 64 * 1024 * 1024

export interface OpenSession {
  readonly place: Place
  readonly opened: Opened
}

/** Has the session's runner open it, if it is not open. */
export const openSession = (id: string): Effect.Effect<OpenSession, Failure, Fleet> =>
  Effect.gen(function* () {
    const { reach, ask } = yield* (yield* Fleet).link
    const place = yield* placementOf(id)
    yield* reach(place.runner)
    return { place, opened: yield* ask(place, (client) => client.Open()) }
  }).pipe(Effect.retry({ times: 5, while: (error) => hasReason(error, "moved") }))

/** Puts a prompt in the mailbox. From then on it reaches the thread, whatever becomes of the runner. */
export const post = (place: Place, key: string, content: ReadonlyArray<Content>): Effect.Effect<void, Failure, Fleet> =>
  Effect.gen(function* () {
    const { link, mailbox, database } = yield* Fleet
    if (Buffer.byteLength(JSON.stringify(content)) > MAX_PROMPT_BYTES) {
      return yield* new Rejected({ message: "The prompt is over 64 MiB." })
    }
    if (yield* mailbox.isFull(place.id)) {
      return yield* new Rejected({
        message: `${MAX_WAITING_PROMPTS} prompts are waiting already. Send this one later.`,
      })
    }
    const stored = (yield* link).clientOf(place).Deliver({ key, content }, { discard: true })
    yield* Effect.mapError(stored, () => new Rejected({ message: `${database.name} did not take the prompt.` }))
  })

/** Has the session's runner open it as soon as it can, and so read its mailbox. A move does that too. */
const wake = (id: string) =>
  Effect.gen(function* () {
    const { runner } = yield* placementOf(id)
    yield* (yield* Fleet).placements.want(id, runner, true)
  })

/** The session opens and reads the prompt when its runner is back, or when it is moved. */
export const leaveIfDown = (
  id: string,
  key: string,
  content: ReadonlyArray<Content>,
): Effect.Effect<boolean, Failure, Fleet> =>
  Effect.gen(function* () {
    const { roster } = yield* Fleet
    const place = yield* placementOf(id)
    if ((yield* roster.find(place.runner))?.state === "up") return false
    yield* post(place, key, content)
    yield* wake(id)
    return true
  })

const asGone = ({ message }: Failure) => new SessionGone({ message })

export const handleOf = ({ place, opened }: OpenSession): Effect.Effect<SessionHandle, Failure, Fleet> =>
  Effect.gen(function* () {
    const { id } = place
    const { opening, cwd } = opened
    const fleet = yield* Fleet
    const { ask } = yield* fleet.link
    const query = <A>(request: (client: EntityClient) => Effect.Effect<A, Failure>) =>
      Effect.mapError(ask(place, request), asGone)

    const submit = (command: Command) =>
      Effect.mapError(
        Effect.suspend(() => {
          const once = crypto.randomUUID()
          return ask(place, (client) => client.Submit({ opening, once, command }))
        }),
        (error) => (error._tag === "Rejected" ? new Rejected({ message: error.message }) : asGone(error)),
      )

    /** The session may have stopped just now, and then nothing else would open it for the prompt. */
    const leaveWaiting = (gone: SessionGone) =>
      Effect.provideService(wake(id), Fleet, fleet).pipe(
        Effect.match({
          onSuccess: () => "The prompt is stored, and will reach it.",
          onFailure: ({ message }) => `The prompt is stored, and waits until the session is opened. ${message}`,
        }),
        Effect.flatMap((prospect) => new SessionGone({ message: `${gone.message} ${prospect}` })),
      )

    const submitPrompt = (prompt: Extract<Command, { _tag: "Prompt" }>) =>
      Effect.gen(function* () {
        const key = prompt.key ?? crypto.randomUUID()
        // A slash command may act and leave nothing in the thread, so it is never run again on a guess.
        if (parseCommand(textOf(prompt))) return yield* submit({ ...prompt, key })
        yield* post(place, key, prompt.content).pipe(
          Effect.mapError(({ message }) => new Rejected({ message })),
          Effect.provideService(Fleet, fleet),
        )
        return yield* Effect.catchTag(submit({ ...prompt, key }), "SessionGone", leaveWaiting)
      })

    const batchAfter = (reader: string, after: number | undefined) => {
      const last: Published = { _tag: "Closed", seq: (after ?? 0) + 1, source: { agentId: id } }
      return ask(place, (client) => client.Events({ opening, reader, after })).pipe(
        Effect.catchIf(
          (error) => hasReason(error, "closed", "moved"),
          () => Effect.succeed([last]),
        ),
        Effect.mapError(asGone),
      )
    }

    const subscribe = (start: number | undefined) =>
      Stream.suspend(() => {
        const reader = crypto.randomUUID()
        return Stream.paginateChunkEffect(start, (after) =>
          Effect.map(batchAfter(reader, after), (events) => {
            const last = events.at(-1)
            return [
              Chunk.unsafeFromArray(events),
              last?._tag === "Closed" ? Option.none() : Option.some(last?.seq ?? after),
            ]
          }),
        )
      })

    return {
      id,
      cwd,
      submit: (command) => (command._tag === "Prompt" ? submitPrompt(command) : submit(command)),
      subscribe,
      describe: query((client) => client.Describe()),
      history: query((client) => client.History()),
      replay: query((client) => client.Replay()),
      diagnose: query((client) => client.Diagnose()),
      models: (provider) => query((client) => client.Models({ provider })),
    }
  })
