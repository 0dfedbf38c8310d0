/** The terminal UI: a client of one session after another, in this process or detached. */

import { writeSync } from "node:fs"
import { Deferred, Effect, Either, ExecutionStrategy, Exit, Scope } from "effect"
import { Command, eventQueue, initialPromptOf, resumedOptions } from "../../core/protocol/client.ts"
import type { Published } from "../../core/protocol/event.ts"
import type { Options } from "../../core/protocol/options.ts"
import { type Failure, type SessionHandle, Sessions } from "../../core/protocol/sessions.ts"
import { isStoreError } from "../../core/thread/thread-store.ts"
import type { OwnWorktree } from "../../layers/detached/launch-messages.ts"
import { SessionOptions } from "../../layers/settings/session-options.ts"
import * as Settings from "../../layers/settings/settings.ts"
import * as Trust from "../../layers/settings/trust.ts"
import { Environment } from "../../layers/system/environment.ts"
import { Problem } from "../problem.ts"
import { needsTrust, trustQuestion } from "../trust-question.ts"
import type { Attachment, Next, Services } from "./attachment.ts"
import { makeClearedSessions } from "./cleared-sessions.ts"
import { historyOf } from "./history.ts"
import { bindInput } from "./input.ts"
import { mayEnd, mayRestart } from "./may-end.ts"
import { pickModel, remember } from "./models.ts"
import { makeOutbox } from "./outbox.ts"
import { askForTrust } from "./requests.ts"
import { openScreen, pick } from "./screen.ts"
import { screenSettings } from "./screen-settings.ts"
import { setUp } from "./setup.ts"
import { showEvents, showHistory } from "./show-events.ts"
import { statusFactsOf } from "./status-facts.ts"
import { toDraft } from "./text.ts"
import { pickThread } from "./thread-picker.ts"
import * as View from "./view.ts"

export interface Launch {
  readonly prompt: string
  readonly inline: boolean
  /** As `--store` takes it, for a process that takes a session over. */
  readonly store: string | undefined
  readonly persists: boolean
  /** The worktree that the session was started in, for such a process too. */
  readonly worktree?: OwnWorktree | undefined
  /** `--resume` with no id. */
  readonly picksThread: boolean
  /** The detached session to begin with. */
  readonly attach?: string | undefined
}

/** The variables of the user's settings, for the programs that the screen starts on their own machine. */
const localVariables = (options: Options) =>
  Effect.map(Settings.Settings, ({ variables }) => variables).pipe(
    Effect.provide(Settings.layer),
    Effect.provideService(SessionOptions, options),
  )

const attaching = Effect.promise(() => import("../../layers/detached/attach.ts"))
const directory = Effect.promise(() => import("../../layers/detached/directory.ts"))

const isClear = (next: Next) => next !== undefined && "open" in next && next.open.cleared === true

const READ_AGAIN = "Plugins, settings and instructions were read again."

const wayBack = (id: string) => `The session goes on. Come back with: peri attach ${id.slice(0, 8)}`

export const runTui = (given: Options, launch: Launch): Effect.Effect<void, Failure, Services | Sessions> =>
  Effect.gen(function* () {
    const { variables, periHome } = yield* Environment
    const sessions = yield* Sessions
    const { cwd } = given
    const screen = yield* openScreen(yield* screenSettings(given, launch.inline))
    const sitting = yield* Effect.scope
    const clearedSessions = yield* makeClearedSessions(screen)
    screen.editor.disableSubmit = true
    for (const text of yield* historyOf(periHome, cwd).read) screen.editor.addToHistory(toDraft(text))

    const { resume, resumeAt, fork, sessionId, name, setup, ...lasting } = given
    let base: Options = { ...lasting, attended: true }
    let firstPrompt = launch.prompt
    let mayAskForTrust = true
    let storedId: string | undefined
    /** Said in place of the way to resume. */
    let farewell: string | undefined
    // At exit, so that it is the last line even after a crash.
    process.once("exit", () => {
      const resuming = storedId && launch.persists ? `Resume with: peri -r ${storedId}` : undefined
      const line = farewell ?? resuming
      if (line) Either.try(() => writeSync(1, `${line}\n`))
    })

    /** Lets the user work in a session, until they leave it or it closes. */
    const interact = (
      session: SessionHandle,
      nextEvent: Effect.Effect<Published>,
      ways: {
        readonly isDetached: boolean
        /** Said below the history, once that is shown. */
        readonly opening?: string | undefined
        readonly reopen: Effect.Effect<Next, Failure, Services>
        readonly detach: Effect.Effect<Next | "stay", Failure>
        /** Those of the session's tasks that end if the user goes there. */
        readonly endedBy: (next: Next) => View.View["tasks"]
      },
    ) =>
      Effect.gen(function* () {
        const next = yield* Deferred.make<Next>()
        const go = (to: Next) => Effect.asVoid(Deferred.succeed(next, to))
        const leave = (to: Next) =>
          Effect.suspend(() => {
            const ending = [...ways.endedBy(to), ...(to ? [] : clearedSessions.tasks())]
            return Effect.asVoid(
              Effect.whenEffect(go(to), mayEnd(screen, ending, to ? "Leaving this thread" : "Leaving")),
            )
          })
        const attachment: Attachment = {
          screen,
          session,
          outbox: yield* makeOutbox(screen, session),
          leave,
          variables: yield* localVariables(base),
          otherTasks: clearedSessions.tasks,
          refreshSettings: Effect.map(screenSettings(given, launch.inline), screen.applySettings),
          reopen: (model) =>
            Effect.gen(function* () {
              if (!(yield* mayRestart(screen, ways.isDetached))) return false
              if (model) yield* session.submit(Command.Configure({ change: { model } }))
              yield* go(yield* ways.reopen)
              return true
            }),
          detach: Effect.gen(function* () {
            if (!(yield* mayEnd(screen, clearedSessions.tasks(), "Detaching"))) return
            const to = yield* ways.detach
            if (to !== "stay") yield* go(to)
          }),
        }
        const info = yield* session.describe
        const { submit } = yield* bindInput(attachment, info.controls.mode)
        for (const problem of screen.settings().keys.problems) yield* screen.say("warning", problem)
        const opening = firstPrompt || initialPromptOf(info)
        if (opening) submit(opening)
        firstPrompt = ""
        return yield* Effect.raceFirst(
          next,
          Effect.as(Effect.scoped(showEvents(attachment, nextEvent, ways.opening)), "closed" as const),
        )
      })

    const open = (thread: Partial<Options>) =>
      Effect.gen(function* () {
        const wanted = typeof thread.resume === "object" && !thread.fork ? thread.resume.id : undefined
        const takenBack = wanted ? yield* clearedSessions.takeBack(wanted) : undefined
        const scope = takenBack?.scope ?? (yield* Scope.fork(sitting, ExecutionStrategy.sequential))
        let isKept = false
        yield* Effect.addFinalizer(() => (isKept ? Effect.void : Scope.close(scope, Exit.void)))
        const session = takenBack?.session ?? (yield* Scope.extend(sessions.open({ ...base, ...thread }), scope))
        const { id } = session
        const queue = yield* eventQueue(session, takenBack ? undefined : 0)
        const info = yield* session.describe
        screen.setStatusFacts(yield* statusFactsOf(session, ""))

        if (mayAskForTrust && needsTrust(info)) {
          mayAskForTrust = false
          const choice = yield* askForTrust(screen, trustQuestion(Trust.subjectOf(cwd), info))
          if (choice === "always") yield* Trust.grant(cwd)
          if (choice === "always" || choice === "once") {
            base = { ...base, trust: true }
            return { open: thread }
          }
        }
        if (info.modelProblem) {
          yield* screen.say("info", info.modelProblem)
          const picked = yield* pickModel(screen, session)
          if (picked) yield* remember(picked)
          const model = picked ?? (yield* setUp(screen, cwd))
          if (model) {
            base = { ...base, model }
            return { open: thread }
          }
        }

        screen.update(() => View.empty)
        yield* showHistory({ screen, session })
        if (farewell) yield* screen.say("info", farewell)
        else if (thread.cleared && storedId)
          yield* screen.say("info", "This is a new thread. /resume goes back to the last.")
        else if (thread.fork) yield* screen.say("info", "This is a copy. /resume goes back to the original.")
        else if (thread.grants) yield* screen.say("info", READ_AGAIN)
        farewell = undefined
        storedId = thread.resume && !thread.fork ? id : undefined
        const nextEvent = Effect.map(queue.take, (event) => {
          if (event._tag === "MessageAdded") storedId = id
          return event
        })

        const sameThread = () => (storedId === id ? { resume: { id } } : thread)
        const detach = Effect.gen(function* () {
          if (!launch.persists)
            return yield* new Problem({ message: "A session that stores nothing cannot be detached." })
          const { pauseForHandover } = yield* Effect.promise(() => import("./pause.ts"))
          const handover = yield* pauseForHandover(screen, session)
          if (!handover) return "stay" as const
          const options = { ...resumedOptions(base, yield* session.describe), ...sameThread() }
          return { handOver: { ...handover, options } }
        })
        const next = yield* interact(session, nextEvent, {
          isDetached: false,
          reopen: Effect.map(session.describe, ({ grants }) => ({ open: { ...sameThread(), grants } })),
          detach,
          endedBy: (to) => screen.view().tasks.filter(({ kind }) => kind !== "command" || !isClear(to)),
        })
        isKept = next !== "closed" && isClear(next) && screen.view().tasks.some(({ kind }) => kind === "command")
        if (isKept) yield* clearedSessions.keep({ session, scope })
        // /clear and /resume keep what the user has chosen.
        const { mode: permissionMode, model, effort } = (yield* session.describe).controls
        base = { ...base, permissionMode, model, effort }
        if (next !== "closed") return next
        // Nothing else closes a session of this process, and its own warning goes with the screen.
        farewell = `Another process has taken over thread ${id}. Once that has ended, resume with: peri -r ${id}`
        return undefined
      }).pipe(Effect.scoped)

    const attach = (id: string, restarts: boolean) =>
      Effect.gen(function* () {
        if (restarts) yield* Effect.ignore((yield* directory).stop(id))
        const session = yield* (yield* attaching).attach(id)
        const queue = yield* eventQueue(session)
        storedId = undefined
        farewell = wayBack(id)
        screen.update(() => View.empty)
        const opening = restarts ? READ_AGAIN : undefined
        const next = yield* interact(session, queue.take, {
          opening,
          isDetached: true,
          reopen: Effect.succeed({ attach: id, restarts: true }),
          detach: Effect.succeed(undefined),
          endedBy: () => [],
        }).pipe(Effect.catchTag("SessionGone", () => Effect.succeed("closed" as const)))
        if (next !== "closed") return next
        if ((yield* (yield* directory).prospect(id)) === "goes-on") return { attach: id }
        farewell = `The session has gone offline. Bring it back with: peri attach ${id.slice(0, 8)}`
        return undefined
      }).pipe(Effect.scoped)

    /** The session in this process has closed by now, so that the other process can take the thread's lease. */
    const handOver = ({ options, continues }: { readonly options: Options; readonly continues: boolean }) =>
      Effect.gen(function* () {
        const launcher = yield* Effect.promise(() => import("../../layers/detached/launcher.ts"))
        const started = yield* Effect.either(
          launcher.launch({ options, continues, store: launch.store, worktree: launch.worktree }, variables),
        )
        farewell = Either.isRight(started) ? wayBack(started.right.id) : `It was not detached. ${started.left.message}`
        return Either.isRight(started) ? undefined : { open: options }
      })

    /** A thread that cannot be opened ends a start-up, but not a sitting that is under way. */
    const recover = (error: Failure, thread: Partial<Options>, isFirst: boolean) =>
      Effect.gen(function* () {
        const { resume } = thread
        if (!isStoreError(error) || !resume) return yield* Effect.fail(error)
        const isBusy = error.reason === "busy"
        if (isFirst && !isBusy) return yield* Effect.fail(error)
        const id = isBusy && resume !== "latest" ? resume.id : undefined
        const isDetached = id !== undefined && (yield* (yield* directory).liveStatus(id)) !== undefined
        const choice = yield* pick<Next>(screen, { title: error.message }, [
          ...(isDetached ? [{ value: { attach: id }, label: "Attach to it" }] : []),
          ...(isBusy ? [{ value: { open: { ...thread, fork: true } }, label: "Go on in a copy" }] : []),
          { value: { open: {} }, label: "Start a new thread" },
        ])
        if (choice || isFirst) return choice
        return { open: storedId ? { resume: { id: storedId } } : {} }
      })

    const goTo = (next: NonNullable<Next>, isFirst: boolean): Effect.Effect<Next, Failure, Services> => {
      if ("attach" in next) return attach(next.attach, next.restarts === true)
      if ("handOver" in next) return handOver(next.handOver)
      return Effect.catchAll(open(next.open), (error) => recover(error, next.open, isFirst))
    }

    const picked = launch.picksThread ? yield* pickThread(screen, cwd) : undefined
    const firstThread = { resume: picked ? { id: picked } : resume, resumeAt, fork, sessionId, name, setup }
    let next: Next = launch.attach ? { attach: launch.attach } : { open: firstThread }
    for (let isFirst = true; next; isFirst = false) next = yield* goTo(next, isFirst)
  }).pipe(Effect.scoped)
