/** Keeps one page up to date: with the list of sessions, and with the session that it shows. */
import { Clock, Effect, Schedule, type Scope, Stream } from "effect"
import type { WebSocket } from "ws"
import { isStoreError } from "../../../core/thread/thread-store.ts"
import type { Environment } from "../../../layers/system/environment.ts"
import { HEARTBEAT_MS } from "../limits.ts"
import type { Listing, Push, Watch } from "../messages.ts"
import { type Feeds, feedOf } from "./feeds.ts"

const ASK_AGAIN = Schedule.spaced("1 second")
const LIST_AGAIN = "400 millis"
/** Changes that come within this time of an update go out together in the next. */
const FRAME = "40 millis"

type Send = (push: Push) => Effect.Effect<void>

const pushListings = (send: Send, listing: Effect.Effect<Listing>) =>
  Effect.gen(function* () {
    let sent = { json: "", at: 0 }
    while (true) {
      const latest = yield* listing
      const next = { json: JSON.stringify(latest), at: yield* Clock.currentTimeMillis }
      if (next.json !== sent.json || next.at - sent.at >= HEARTBEAT_MS) {
        yield* send({ _tag: "Listing", listing: latest })
        sent = next
      }
      yield* Effect.sleep(LIST_AGAIN)
    }
  })

const pushUpdates = (send: Send, { session, cursor }: Watch) =>
  Effect.gen(function* () {
    // A fleet's database that is away does not mean that the session is gone.
    const { view, changes } = yield* Effect.retry(feedOf(session), { schedule: ASK_AGAIN, while: isStoreError })
    const next = view.reader(cursor)
    const catchUp = Effect.gen(function* () {
      for (let update = next(); update; update = next()) {
        yield* send({ _tag: "Update", update })
        yield* Effect.sleep(FRAME)
      }
    })
    yield* Stream.runForEach(Stream.buffer(changes, { capacity: 1, strategy: "sliding" }), () => catchUp)
  }).pipe(Effect.catchAll(() => send({ _tag: "Missing" })))

/** Returns once the socket has closed. */
export const serveSocket = (
  socket: WebSocket,
  watch: Watch | undefined,
  listing: Effect.Effect<Listing>,
): Effect.Effect<void, never, Environment | Feeds | Scope.Scope> =>
  Effect.gen(function* () {
    // It waits until the text has left, so a page that stops reading holds up only its own updates.
    const send: Send = (push) => Effect.async((resume) => socket.send(JSON.stringify(push), () => resume(Effect.void)))
    yield* Effect.addFinalizer(() => Effect.sync(() => socket.terminate()))
    yield* Effect.forkScoped(pushListings(send, listing))
    if (watch) yield* Effect.forkScoped(pushUpdates(send, watch))
    yield* Effect.async<void>((resume) => {
      if (socket.readyState !== socket.OPEN) resume(Effect.void)
      // A page says nothing on its socket, so whoever does is not the page.
      for (const event of ["close", "message"]) socket.once(event, () => resume(Effect.void))
    })
  })
