/** `peri --bg --on`. */
import { randomInt } from "node:crypto"
import { Clock, Effect, Fiber } from "effect"
import { text } from "../../../core/conversation/message.ts"
import { parseCommand } from "../../../core/conversation/typed-command.ts"
import { Command } from "../../../core/protocol/client.ts"
import type { Options } from "../../../core/protocol/options.ts"
import type { Failure } from "../../../core/protocol/sessions.ts"
import { ThreadStore } from "../../../core/thread/thread-store.ts"
import type { Started } from "../../detached/launcher.ts"
import { optionsToKeep } from "../../detached/store-password.ts"
import { ownSetting } from "../../settings/sources.ts"
import { taken } from "../../stores/errors.ts"
import { latestIn } from "../../stores/thread-source.ts"
import type { Environment } from "../../system/environment.ts"
import type { Processes } from "../../system/processes/processes.ts"
import * as Travel from "../../travel/travel.ts"
import { FleetError } from "../error.ts"
import { chooseRunner } from "./choose-runner.ts"
import { abandon } from "./ending.ts"
import { Fleet } from "./fleet.ts"
import { handleOf, type OpenSession, openSession } from "./handle.ts"

/** The epoch of the tree that the user sends. The runners' begin at 1. */
const FROM_HOME = 0
/** Each start draws its tree's number from so many. Its ref is then its own, though another start has the same id. */
const TREE_NUMBERS = 1_000_000_000
const UNDO_DEADLINE = "30 seconds"

const threadFor = ({ cwd, resume, fork, sessionId }: Options) =>
  Effect.gen(function* () {
    const { store, placements } = yield* Fleet
    const resumed = resume === "latest" ? yield* latestIn(cwd).pipe(Effect.provideService(ThreadStore, store)) : resume
    if (sessionId !== undefined && (yield* Effect.isSuccess(store.read(sessionId)))) return yield* taken(sessionId)
    const id = resumed && !fork ? resumed.id : (sessionId ?? crypto.randomUUID())
    if (yield* placements.standing(id)) return yield* inFleetAlready(id)
    return { id, resume: resumed && { id: resumed.id } }
  })

const inFleetAlready = (id: string) =>
  new FleetError({ message: `The session ${id} is on a runner already. Use peri send, or peri move.` })

/** `peri rm` keeps a ref that is the only copy of some work. A new session of the same id would replace it. */
const refuseIfWorkIsKept = (sent: Travel.SentTree, cwd: string, remote: string) =>
  Effect.gen(function* () {
    const kept = (yield* Travel.listRefs(sent, cwd)).find(({ epoch }) => epoch !== FROM_HOME)
    if (!kept) return
    yield* new FleetError({
      message:
        `The remote still has ${kept.name}, with the work of an earlier run of this session. ` +
        `Save it with git fetch ${remote} ${kept.name}:kept-work, and then delete it with ` +
        `git push ${remote} :${kept.name}. Or start a copy of the session, with --fork-session.`,
    })
  })

const launch = (on: string, options: Options, sent: Travel.SentTree) =>
  Effect.gen(function* () {
    const { placements } = yield* Fleet
    const { cwd } = options
    const id = sent.session
    yield* Travel.push(sent, cwd)
    // Chosen again, since others may have started sessions during the push.
    const { name: runner } = yield* chooseRunner(on)
    const status = { state: "idle", title: "", cwd, createdAt: yield* Clock.currentTimeMillis, costUsd: 0 } as const
    // A statement that is given up may still take effect, after the undoing has looked for its row.
    const add = Effect.uninterruptible(placements.add({ id, runner, options, status, tree: { sent, entries: 0 } }))
    if (!(yield* add)) return yield* inFleetAlready(id)
    return yield* openSession(id)
  })

/** In a fiber of its own, since one that has been interrupted can keep no deadline. */
const undo = (sent: Travel.SentTree, cwd: string) =>
  abandon(sent, cwd).pipe(
    Effect.timeout(UNDO_DEADLINE),
    Effect.ignore,
    Effect.interruptible,
    Effect.forkDaemon,
    Effect.flatMap(Fiber.join),
  )

/** Gives a warning if the session has stopped meanwhile. The prompt then waits in its mailbox, unless it is a command. */
const sendFirst = (session: OpenSession, prompt: string) =>
  Effect.flatMap(handleOf(session), ({ submit }) =>
    submit(Command.Prompt({ content: [text(prompt)] })).pipe(
      Effect.as<ReadonlyArray<string>>([]),
      Effect.catchTag("SessionGone", (gone) => (parseCommand(prompt) ? gone : Effect.succeed([gone.message]))),
    ),
  )

/** `on` is a runner's name, or `any`. If the session cannot start, or Ctrl+C comes first, nothing of it is left. */
export const startOnRunner = (
  on: string,
  given: Options,
  prompt: string,
): Effect.Effect<Started, Failure, Fleet | Environment | Processes> =>
  Effect.gen(function* () {
    const { cwd } = given
    const { id, resume } = yield* threadFor(given)
    const options = optionsToKeep({ ...given, resume })
    yield* chooseRunner(on)
    const remote = (yield* ownSetting(Travel.TravelRemote, cwd, undefined))?.value
    const packed = yield* Travel.pack({ cwd, session: id, epoch: FROM_HOME, remote })
    const sent = { ...packed, number: randomInt(TREE_NUMBERS) }
    const isIdReused = id === resume?.id || id === given.sessionId
    if (isIdReused) yield* refuseIfWorkIsKept(sent, cwd, remote ?? "origin")
    const notices = yield* Travel.notices(cwd, sent)
    const session = yield* Effect.onError(launch(on, options, sent), () => undo(sent, cwd))
    const delays = prompt ? yield* sendFirst(session, prompt) : []
    return { id, warnings: [...notices, ...session.opened.warnings, ...delays] }
  })
