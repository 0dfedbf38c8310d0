/** A session's background work: commands, agents and workflows. Each is a fiber, and its end is a wake. */
import { Cause, Context, Deferred, Effect, Exit, Fiber, type Scope } from "effect"
import { SessionEvent, SessionEvents } from "../../core/agent/events.ts"
import { Inbox } from "../../core/agent/inbox.ts"
import { text, wake } from "../../core/conversation/message.ts"
import type { TaskView } from "../../core/protocol/features.ts"
import type { Failure } from "../../core/protocol/sessions.ts"
import { shortId } from "../../core/protocol/short-id.ts"
import { OutputLimiter } from "../../core/tool/output-limiter.ts"
import { ToolError } from "../../core/tool/tool.ts"
import { messageOf } from "../system/disk.ts"

export interface Task {
  readonly view: () => TaskView
  /** What it has produced so far, or in the end. */
  readonly output: () => string
  /** As `output`, but work whose output only grows gives each part of it once. */
  readonly takeOutput: () => string
  readonly awaitEnd: Effect.Effect<void>
  /** Returns once it has ended. */
  readonly stop: Effect.Effect<void>
}

export interface WorkResult {
  readonly ok: boolean
  readonly summary: string
}

export interface Work extends Pick<TaskView, "id" | "kind" | "description" | "callId"> {
  /** A script waits for work that is awaited, and ends the rest when it exits. */
  readonly awaited: boolean
  readonly output: () => string
  /** For output that only grows: from now on, `output` leaves out what it has given so far. */
  readonly markRead?: () => void
  /** Runs when the work is over, even if it was stopped before it began. */
  readonly ended?: Effect.Effect<unknown>
  readonly run: Effect.Effect<WorkResult, Failure, Scope.Scope>
}

export type StartTask = (work: Work) => Effect.Effect<void, ToolError>

export class Tasks extends Context.Tag("peri/Tasks")<
  Tasks,
  {
    /** Gives the function that starts work for the current agent. The work ends with the current scope at the latest. */
    readonly starter: Effect.Effect<StartTask, never, Inbox | SessionEvents | Scope.Scope>
    /** An id that no task has yet, such as `bash_3`. */
    readonly nextId: (prefix: string) => Effect.Effect<string>
    /** By its id, or by a start of it that fits no other. */
    readonly find: (id: string) => Effect.Effect<Task, ToolError>
    readonly list: Effect.Effect<ReadonlyArray<TaskView>>
    /** For work that a call is waiting on. Ends when the user wants such work in the background. */
    readonly awaitMove: Effect.Effect<void>
    /** Gives the number of those that were waiting in `awaitMove`. */
    readonly moveAll: Effect.Effect<number>
  }
>() {}

const MIN_ID_START = 4
const MAX_RUNNING = 200
const MAX_FINISHED = 200

const endingOf = (exit: Exit.Exit<WorkResult, Failure>): Pick<TaskView, "status" | "summary"> => {
  if (Exit.isSuccess(exit)) return { status: exit.value.ok ? "completed" : "failed", summary: exit.value.summary }
  if (Exit.isInterrupted(exit)) return { status: "stopped", summary: "It was stopped." }
  return { status: "failed", summary: messageOf(Cause.squash(exit.cause)) }
}

export const make: Effect.Effect<Tasks["Type"], never, OutputLimiter> = Effect.gen(function* () {
  const limiter = yield* OutputLimiter
  const tasks = new Map<string, Task>()
  const movable = new Set<Deferred.Deferred<void>>()
  let issuedIds = 0

  const startingWith = (start: string) => {
    const found =
      start.length < MIN_ID_START ? [] : [...tasks].filter(([id]) => id.startsWith(start) && shortId(id) !== id)
    return found.length === 1 ? found[0]?.[1] : undefined
  }

  /** Forgets the oldest of the finished tasks, and fails if too many are running. */
  const makeRoom = Effect.suspend(() => {
    const finished = [...tasks].filter(([, task]) => task.view().status !== "running")
    if (tasks.size - finished.length >= MAX_RUNNING) {
      return new ToolError({ message: `${MAX_RUNNING} background tasks are running. Wait for some, or stop them.` })
    }
    for (const [id] of finished.slice(0, -MAX_FINISHED)) tasks.delete(id)
    return Effect.void
  })

  const starter = Effect.gen(function* () {
    const scope = yield* Effect.scope
    const inbox = yield* Inbox
    const events = yield* SessionEvents

    const start = (work: Work) =>
      Effect.gen(function* () {
        yield* makeRoom
        const { id, kind, description, callId } = work
        let view: TaskView = { id, kind, description, callId, status: "running" }
        let { output, markRead } = work

        const finish = (exit: Exit.Exit<WorkResult, Failure>) =>
          Effect.gen(function* () {
            yield* work.ended ?? Effect.void
            const lastOutput = work.output()
            view = { ...view, ...endingOf(exit) }
            // The work is let go, with all that it holds.
            output = () => lastOutput
            markRead &&= () => {
              output = () => ""
            }
            yield* events.publish(SessionEvent.TaskChanged({ task: view }))
            if (view.status === "stopped") return
            const news = `The background ${kind} ${id} (${description}) has ${view.status}. ${view.summary}\n${lastOutput}`
            yield* inbox.offer(wake(yield* limiter.limit([text(news)])))
          })

        // The inbox expects the work before the call returns, and the work is listed before it can end.
        const isExpected = yield* Effect.makeLatch()
        const isListed = yield* Effect.makeLatch()
        const fiber = yield* Effect.gen(function* () {
          if (work.awaited) yield* inbox.expect
          yield* Effect.zipRight(isExpected.open, isListed.await)
          yield* finish(yield* Effect.exit(Effect.interruptible(Effect.scoped(work.run))))
        }).pipe(Effect.scoped, Effect.forkIn(scope))

        tasks.set(id, {
          view: () => view,
          output: () => output(),
          takeOutput: () => {
            const taken = output()
            markRead?.()
            return taken
          },
          awaitEnd: Effect.asVoid(Fiber.await(fiber)),
          stop: Effect.asVoid(Fiber.interrupt(fiber)),
        })
        yield* events.publish(SessionEvent.TaskChanged({ task: view }))
        yield* Effect.zipRight(isExpected.await, isListed.open)
      })

    return (work: Work) => Effect.uninterruptible(start(work))
  })

  return {
    starter,
    nextId: (prefix) =>
      Effect.sync(() => {
        issuedIds = Math.max(issuedIds, tasks.size) + 1
        return `${prefix}_${issuedIds}`
      }),
    find: (id) =>
      Effect.suspend(() => {
        const task = tasks.get(id) ?? startingWith(id)
        if (task) return Effect.succeed(task)
        return new ToolError({ message: `There is no task ${id}. Tasks: ${[...tasks.keys()].join(", ") || "none"}.` })
      }),
    awaitMove: Effect.acquireUseRelease(
      Effect.tap(Deferred.make<void>(), (wish) => movable.add(wish)),
      Deferred.await,
      (wish) => Effect.sync(() => movable.delete(wish)),
    ),
    moveAll: Effect.suspend(() => {
      const wishes = [...movable]
      return Effect.as(
        Effect.forEach(wishes, (wish) => Deferred.succeed(wish, undefined)),
        wishes.length,
      )
    }),
    list: Effect.sync(() => Array.from(tasks.values(), (task) => task.view())),
  }
})
