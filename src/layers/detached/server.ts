/** The process of a detached session: one session, served on a socket, until it is stopped or has long been idle. */

import { join } from "node:path"
import * as RpcServer from "@effect/rpc/RpcServer"
import { Duration, Effect, ExecutionStrategy, Queue, Schedule, Scope, Stream } from "effect"
import { text, textOf } from "../../core/conversation/message.ts"
import { Command, eventQueue } from "../../core/protocol/client.ts"
import type { Published } from "../../core/protocol/event.ts"
import type { Failure, SessionHandle, Sessions } from "../../core/protocol/sessions.ts"
import { ownSetting } from "../settings/sources.ts"
import * as Owner from "../stores/owner.ts"
import { Environment, VERSION } from "../system/environment.ts"
import type { ActivityTracker } from "./activity.ts"
import { DetachedError, type Launch, toPlain } from "./launch-messages.ts"
import type { Started } from "./launcher.ts"
import { type Listener, listen } from "./listener.ts"
import { begin, openingWarnings, reopen } from "./opening.ts"
import { makePromptQueue } from "./prompt-queue.ts"
import { makeRecorder } from "./recorder.ts"
import { records } from "./records.ts"
import { SessionRpcs } from "./rpcs.ts"
import { DetachedIdleMinutes, USUAL_IDLE_MINUTES } from "./settings.ts"
import { socketPath } from "./socket-path.ts"
import { RECORDED } from "./status-keeper.ts"
import { PROTOCOL_VERSION } from "./wire.ts"

/** How long clients are given to hear that the session has closed. */
const FAREWELL = "1 second"

const serveRpcs = (session: SessionHandle, { protocol }: Listener) => {
  const plain = <A>(effect: Effect.Effect<A, Failure>) => Effect.mapError(effect, toPlain)
  const handlers = SessionRpcs.toLayer({
    Submit: ({ command }) => plain(session.submit(command)),
    Subscribe: ({ after }) => Stream.mapError(session.subscribe(after), toPlain),
    Describe: () => plain(session.describe),
    History: () => plain(session.history),
    Replay: () => plain(session.replay),
    Models: ({ provider }) => plain(session.models(provider)),
    Diagnose: () => plain(session.diagnose),
  })
  return RpcServer.make(SessionRpcs, { disableTracing: true, disableFatalDefects: true }).pipe(
    Effect.provide(handlers),
    Effect.provideService(RpcServer.Protocol, protocol),
  )
}

/** Returns once nothing has happened for the whole time, and nothing is left that could make something happen. */
const untilUnneeded = (
  session: SessionHandle,
  tracker: ActivityTracker,
  listener: Listener,
  changes: Queue.Dequeue<void>,
  idleTime: Duration.Duration,
) =>
  Effect.gen(function* () {
    while (true) {
      const hasChanged = yield* Effect.race(Effect.as(changes.take, true), Effect.as(Effect.sleep(idleTime), false))
      if (hasChanged) continue
      const { inventory } = yield* session.describe
      const { state, hasTasks } = tracker.now()
      const isScheduled = inventory.some(({ kind }) => kind === "scheduled_job")
      const isNeeded = state !== "idle" || hasTasks || isScheduled || listener.clientCount() > 0
      // In the same tick as the count, so that nobody gets in between.
      if (!isNeeded) return listener.refuseNewcomers()
    }
  })

const hearLastEvents = ({ hasOpenRequests }: Listener) =>
  Effect.sync(hasOpenRequests).pipe(
    Effect.repeat({ schedule: Schedule.spaced(5), while: Boolean }),
    Effect.interruptible,
    Effect.timeoutOption(FAREWELL),
  )

/** `onStarted` runs once the session serves. */
export const serve = (
  order: Launch,
  onStarted: (started: Started) => Effect.Effect<void, Failure>,
): Effect.Effect<void, Failure, Sessions | Environment> =>
  Effect.gen(function* () {
    // Forked first and so closed last, so that clients hear of the session's end before the socket goes.
    const serving = yield* Scope.fork(yield* Effect.scope, ExecutionStrategy.sequential)
    const idleMinutes = yield* ownSetting(DetachedIdleMinutes, order.options.cwd, order.options.settings)
    const { home, prepare, folderOf } = yield* records
    // The permission rules guard the folder if it exists when the session opens.
    yield* prepare(home)
    const opened = yield* order.revives === undefined ? begin(order.options) : reopen(order.revives, order.options)
    const events = yield* eventQueue(opened, 0)
    const { modelProblem } = yield* opened.describe
    if (modelProblem) return yield* new DetachedError({ message: modelProblem, reason: "unconfigured" })
    const warnings = yield* openingWarnings(opened)

    const folder = folderOf(opened.id)
    yield* prepare(folder)
    const changes = yield* Queue.dropping<void>(1)
    const token = crypto.randomUUID()
    const socket = yield* Scope.extend(socketPath(folder), serving)
    const listener = yield* Scope.extend(
      listen(socket, token, () => changes.unsafeOffer()),
      serving,
    )
    const address = { owner: Owner.self(), socket, token, protocol: PROTOCOL_VERSION, periVersion: VERSION }
    const { tracker, save: record } = yield* makeRecorder(order, opened, address)

    // A record that cannot be written, on a full disk say, must not end the work. The next event tries again.
    const tryToRecord = Effect.ignore(record)
    const submitAndRecord: SessionHandle["submit"] = (command) =>
      Effect.tap(opened.submit(command), (receipt) => {
        if (command._tag === "Prompt") tracker.accepted(receipt, textOf(command))
        return tryToRecord
      })
    const queue = yield* makePromptQueue(join(folder, "queue"), { ...opened, submit: submitAndRecord })
    const session: SessionHandle = { ...opened, submit: queue.submit }
    // A session closes by itself when it loses its lease.
    const closed = yield* Effect.makeLatch()
    const onEvent = (event: Published) =>
      Effect.gen(function* () {
        if (event._tag === "Closed") yield* closed.open
        tracker.see(event)
        yield* queue.see(event)
        if (!RECORDED.has(event._tag)) return
        yield* tryToRecord
        yield* changes.offer()
      })

    yield* record
    yield* Effect.forkIn(Effect.forever(Effect.flatMap(events.take, onEvent)), serving)
    const unreadable = yield* queue.resubmit
    if (order.continues) yield* session.submit(Command.Continue())
    if (order.prompt) yield* session.submit(Command.Prompt({ content: [text(order.prompt)] }))
    // Its shutdown waits for every client, even one that hangs, so nothing waits for its shutdown.
    yield* Effect.forkIn(Effect.disconnect(serveRpcs(session, listener)), serving)
    yield* Scope.addFinalizer(serving, hearLastEvents(listener))
    yield* Effect.addFinalizer(() => Effect.sync(listener.refuseNewcomers))
    yield* onStarted({ id: session.id, warnings: [...warnings, ...unreadable] })

    const idleTime = Duration.minutes(idleMinutes?.value ?? USUAL_IDLE_MINUTES)
    yield* Effect.raceFirst(untilUnneeded(session, tracker, listener, changes, idleTime), closed.await)
  }).pipe(Effect.scoped)
