/** Leaves each conversation in Claude Code's transcript format, for the programs that read those. */

import { Effect, Layer } from "effect"
import { Controls } from "../../core/agent/controls.ts"
import { SessionEvents } from "../../core/agent/events.ts"
import { Role } from "../../core/agent/role.ts"
import { Middleware } from "../../core/chain/middleware.ts"
import { Thread } from "../../core/thread/thread.ts"
import { ThreadStore } from "../../core/thread/thread-store.ts"
import { Transcripts, TURN } from "../../layers/claude/transcripts/transcripts.ts"
import type { WriterServices } from "../../layers/claude/transcripts/writer.ts"
import * as Slot from "../../layers/host/slot.ts"

/** The file is written when a turn ends, and in a long turn whenever this many replies and results wait for it. */
const MAX_WAITING = 500

const layer = Layer.effect(
  Middleware,
  Effect.gen(function* () {
    if ((yield* ThreadStore).isEphemeral) return {}
    const thread = yield* Thread
    const { warn } = yield* SessionEvents
    const services = yield* Effect.context<WriterServices>()
    const moments = (yield* Transcripts).momentsOf((yield* Role).agentId)
    const writer = yield* Effect.promise(() => import("../../layers/claude/transcripts/writer.ts")).pipe(
      Effect.flatMap(({ makeWriter }) => makeWriter),
      Effect.provide(services),
      Effect.cached,
    )

    let hasWarned = false
    const warnOnce = ({ message }: { readonly message: string }) => {
      if (hasWarned) return Effect.void
      hasWarned = true
      return warn(`The thread is stored, but its transcript was not written. ${message}`)
    }

    const controls = yield* Controls
    let modeAtLastWrite = (yield* controls.lasting).mode

    const catchUp = Effect.gen(function* () {
      if ((yield* thread.transcript).messages.length === 0) return
      modeAtLastWrite = (yield* controls.lasting).mode
      yield* (yield* writer).write
    }).pipe(
      // A store that is lost fails the turn, which says so. The next write catches up.
      Effect.catchTag("StoreError", () => Effect.void),
      Effect.catchAll(warnOnce),
      Effect.uninterruptible,
    )
    // Only between steps: during one, a result that is noted may not be stored yet.
    const write = Effect.ensuring(
      catchUp,
      Effect.sync(() => moments.clear()),
    )

    const note = (id: string, details?: unknown) =>
      Effect.sync(() => void moments.set(id, { time: Date.now(), details }))
    const noteStart = Effect.as(note(TURN), [])
    const noNotes = Effect.succeed([])

    // An editor reopens a session in its transcript's mode, so a change does not wait for an end that may never come.
    const writeIfDue = Effect.flatMap(controls.lasting, ({ mode }) =>
      moments.size > MAX_WAITING || mode !== modeAtLastWrite ? Effect.zipRight(write, noteStart) : noNotes,
    )

    return {
      beforeAgent: noteStart,
      beforeModel: writeIfDue,
      afterModel: ({ id }) => note(id),
      afterTool: ({ id }, result) => Effect.as(note(id, result.details), result),
      afterConfigure: ({ mode }) => (mode === undefined ? Effect.void : catchUp),
      afterTurn: () => write,
    }
  }),
)

export const TranscriptFiles: Slot.Slot = Slot.make({ name: "transcripts", layer })
