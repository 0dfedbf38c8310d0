/** Gives the lines of the main agent's messages the UUIDs by which `--resume-session-at` finds them again. */
import { isDeepStrictEqual } from "node:util"
import { Effect } from "effect"
import type { Published } from "../../core/protocol/event.ts"
import type { Failure, SessionHandle } from "../../core/protocol/sessions.ts"
import { messageUuid, replyUuid } from "../../layers/claude/message-ids.ts"
import { objectAt } from "../../layers/text/json.ts"
import type { Line } from "./line.ts"

/** Must be shown every event in order, with the lines that were made of it. */
export type WithUuids = (event: Published, lines: ReadonlyArray<Line>) => Effect.Effect<ReadonlyArray<Line>, Failure>

export const lineUuids = (session: SessionHandle): Effect.Effect<WithUuids, Failure> =>
  Effect.map(session.replay, (first) => {
    let known = first
    let count = known.messages.length
    let reply = { id: "", lines: 0 }

    /** The conversation may have been read after the event was published. */
    const positionOf = (event: Published): number =>
      event._tag === "MessageAdded" && event.seq <= known.snapshot.seq
        ? known.messages.findLastIndex((message) => isDeepStrictEqual(message, event.message))
        : count

    const named = (event: Published, line: Line): Line => {
      if (line.type === "user" && event._tag === "MessageAdded")
        return { ...line, uuid: messageUuid(event.message, positionOf(event), session.id) }
      if (line.type !== "assistant") return line
      const id = String(objectAt(line.message).id)
      reply = { id, lines: id === reply.id ? reply.lines + 1 : 1 }
      return { ...line, uuid: replyUuid(id, positionOf(event), reply.lines - 1) }
    }

    const readAgain = Effect.map(session.replay, (replay) => {
      known = replay
      count = replay.messages.length
    })

    return (event, lines) => {
      if (event.source.parent) return Effect.succeed(lines)
      if (event._tag === "Rewound" || event._tag === "Snapshot") return Effect.as(readAgain, lines)
      const withUuids = lines.map((line) => named(event, line))
      if (event._tag === "MessageAdded") {
        reply = { id: "", lines: 0 }
        if (event.seq > known.snapshot.seq) count++
      }
      return Effect.succeed(withUuids)
    }
  })
