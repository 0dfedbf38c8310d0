/** Starts a background command, and hands the agent its output as it comes. */
import { Duration, Effect, Option, Predicate, type Scope } from "effect"
import { Inbox } from "../../core/agent/inbox.ts"
import { wake } from "../../core/conversation/message.ts"
import type { Caller } from "../../core/protocol/views.ts"
import * as Tool from "../../core/tool/tool.ts"
import { Toolbox } from "../../core/tool/toolbox.ts"
import { type Task, Tasks } from "../../layers/agents/tasks.ts"
import { objectAt } from "../../layers/text/json.ts"
import type { Input } from "./input.ts"

const USUAL_TIMEOUT_MS = 300_000
const LONGEST_TIMEOUT_MS = 1_800_000
/** Lines that come this close together make one report. */
const BETWEEN_REPORTS = "500 millis"
/** Each report may cost a request. */
const MAX_REPORTS = 100

const isRunning = (task: Task) => task.view().status === "running"

/** What is unread when the command ends comes with the news of its end. */
const relay = (task: Task, timeoutMs: number, inbox: Inbox["Type"]) => {
  const { id, description } = task.view()
  const tell = (news: string) => inbox.offer(wake(`The monitor ${id} (${description}) ${news}`))

  const report = Effect.gen(function* () {
    for (let reports = 0; reports < MAX_REPORTS && isRunning(task); ) {
      yield* Effect.sleep(BETWEEN_REPORTS)
      const output = isRunning(task) ? task.takeOutput() : ""
      if (output === "") continue
      reports++
      yield* tell(`printed:\n${output}`)
    }
    return `it had reported ${MAX_REPORTS} times. Filter its output more`
  })

  return Effect.gen(function* () {
    const ending = yield* Effect.timeoutOption(report, timeoutMs)
    if (!isRunning(task)) return yield* task.awaitEnd
    yield* task.stop
    const reason = Option.getOrElse(ending, () => `${Duration.format(timeoutMs)} had passed`)
    yield* tell(`was stopped, since ${reason}.\n${task.takeOutput()}`.trim())
  })
}

/** The watch ends with `scope` at the latest. */
export const watch = (
  { command, description, timeout_ms = USUAL_TIMEOUT_MS }: Input,
  caller: Caller,
  scope: Scope.Scope,
): Effect.Effect<Tool.ToolResult, Tool.Failure, Inbox | Tasks | Toolbox> =>
  Effect.gen(function* () {
    const input = { command, description, run_in_background: true }
    const started = yield* (yield* Toolbox).call({ name: "Bash", input, caller })
    const { backgroundTaskId: id } = objectAt(started.details)
    if (!Predicate.isString(id)) return started

    const task = yield* (yield* Tasks).find(id)
    const inbox = yield* Inbox
    const timeoutMs = Math.min(timeout_ms, LONGEST_TIMEOUT_MS)
    // A script waits for a monitor, so the inbox must expect it before the call returns.
    const isExpected = yield* Effect.makeLatch()
    yield* inbox.expect.pipe(
      Effect.zipRight(isExpected.open),
      Effect.zipRight(relay(task, timeoutMs, inbox)),
      Effect.scoped,
      Effect.forkIn(scope),
    )
    yield* isExpected.await
    const said = `Watching for at most ${Duration.format(timeoutMs)}, task_id: ${id}\nIts output will come to you, so do not poll. TaskStop takes the id.`
    return { ...Tool.success(said), details: { taskId: id, timeoutMs } }
  })
