/** An interrupt also stops background agents and workflows, which would go on changing files. Commands are spared. */
import { Effect, type Scope } from "effect"
import { text } from "../../../core/conversation/message.ts"
import { Command, callFeature, send } from "../../../core/protocol/client.ts"
import type { Published } from "../../../core/protocol/event.ts"
import type { TaskView } from "../../../core/protocol/features.ts"
import type { SessionHandle } from "../../../core/protocol/sessions.ts"
import { report } from "../../stdio.ts"

export interface AgentStopper {
  /** It must be shown each event, in order. */
  readonly see: (event: Published) => Effect.Effect<void>
  /** Stops those that run, and any that appear before a turn begins after the event with this number. */
  readonly stopAll: (seq: number) => Effect.Effect<void>
  /** Whether the end of one that is being stopped has yet to be seen. */
  readonly isBusy: () => boolean
}

/** `afterEach` runs whenever one that was being stopped has ended, or has proved unstoppable. */
export const makeAgentStopper = (
  session: SessionHandle,
  afterEach: Effect.Effect<void>,
): Effect.Effect<AgentStopper, never, Scope.Scope> =>
  Effect.gen(function* () {
    const scope = yield* Effect.scope
    const running = new Map<string, TaskView>()
    const stopping = new Set<string>()
    let interruptedAt: number | undefined

    const forget = (id: string) =>
      Effect.suspend(() => (stopping.delete(id) ? Effect.forkIn(afterEach, scope) : Effect.void))

    // It is forked, since an agent's last hooks wait for the host, and so for the events before them.
    const stop = ({ id, kind, description }: TaskView) =>
      Effect.gen(function* () {
        if (stopping.has(id)) return
        stopping.add(id)
        yield* callFeature(session, { _tag: "StopTask", id }, "Done").pipe(
          Effect.catchAll(({ message }) =>
            Effect.zipRight(report(`peri: The ${kind} ${description} could not be stopped. ${message}`), forget(id)),
          ),
          Effect.forkIn(scope),
        )
      })

    /** The model was promised a result, and would wait for it. */
    const tellModel = ({ id, kind, description }: TaskView) => {
      const news = `The user's interruption also stopped the background ${kind} ${id} (${description}).`
      return send(session, Command.Info({ content: [text(news)] }))
    }

    const follow = (task: TaskView) =>
      Effect.gen(function* () {
        if (task.status === "running") {
          running.set(task.id, task)
          if (interruptedAt !== undefined) yield* stop(task)
          return
        }
        running.delete(task.id)
        if (task.status === "stopped" && stopping.has(task.id)) yield* tellModel(task)
        yield* forget(task.id)
      })

    /** A snapshot stands for events that were missed, the ends of tasks among them. */
    const catchUp = (events: ReadonlyArray<Published>) =>
      Effect.gen(function* () {
        running.clear()
        yield* Effect.forEach(events, see)
        const ended = [...stopping].filter((id) => !running.has(id))
        yield* Effect.forEach(ended, forget)
      })

    const see = (event: Published): Effect.Effect<void> => {
      // What a sub-agent has started ends with it.
      if (event.source.parent) return Effect.void
      if (event._tag === "Snapshot") return catchUp(event.events)
      if (event._tag === "TurnStarted" && event.seq > (interruptedAt ?? 0)) interruptedAt = undefined
      return event._tag === "TaskChanged" && event.task.kind !== "command" ? follow(event.task) : Effect.void
    }

    const stopAll = (seq: number) =>
      Effect.gen(function* () {
        interruptedAt = seq
        yield* Effect.forEach([...running.values()], stop)
      })

    return { see, stopAll, isBusy: () => stopping.size > 0 }
  })
