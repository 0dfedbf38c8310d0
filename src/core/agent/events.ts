/** How an agent, or a middleware in its chain, tells the session's clients what happens. */
import { Context, Data, Effect } from "effect"
import type * as Protocol from "../protocol/event.ts"
import { Journal } from "../session/journal.ts"

export type SessionEvent = Protocol.SessionEvent
export const SessionEvent = Data.taggedEnum<SessionEvent>()

/** Publishes in the name of one agent. */
export class SessionEvents extends Context.Tag("peri/SessionEvents")<
  SessionEvents,
  {
    readonly publish: (event: SessionEvent) => Effect.Effect<void>
    /** Short for publishing a warning `Notice`. */
    readonly warn: (message: string) => Effect.Effect<void>
  }
>() {}

export const make = (source: Protocol.Source): Effect.Effect<SessionEvents["Type"], never, Journal> =>
  Effect.map(Journal, (journal) => ({
    publish: (event) => journal.publish(event, source),
    warn: (message) => journal.publish(SessionEvent.Notice({ level: "warning", message }), source),
  }))
