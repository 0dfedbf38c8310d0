/** The lines that tell a host of tasks: sub-agents, workflows and background commands. */
import { writeFileSync } from "node:fs"
import { Clock, Effect } from "effect"
import { callFeature } from "../../../core/protocol/client.ts"
import type { Published } from "../../../core/protocol/event.ts"
import type { TaskView } from "../../../core/protocol/features.ts"
import type { Failure, SessionHandle } from "../../../core/protocol/sessions.ts"
import { attempt } from "../../../layers/system/disk.ts"
import { Environment } from "../../../layers/system/environment.ts"
import { newFile, outputsFolder } from "../../../layers/system/output/capture.ts"
import type { JsonObject } from "../../../layers/text/json.ts"
import { report } from "../../stdio.ts"
import type { Line } from "../line.ts"
import { agentRuns } from "./agent-runs.ts"

/** It must be shown each event in order, with the lines that were made of it. */
export type WithTasks = (event: Published, lines: ReadonlyArray<Line>) => Effect.Effect<ReadonlyArray<Line>>

const TASK_TYPES = { command: "local_bash", agent: "local_agent", workflow: "local_workflow" }

/** `claude-agent-acp` takes an agent's error from a `task_updated` line, and from nowhere else. */
const withError = (line: Line): ReadonlyArray<Line> => {
  const { status, task_id, summary: error } = line
  if (status !== "failed") return [line]
  return [{ type: "system", subtype: "task_updated", task_id, patch: { status, error } }, line]
}

const orEmpty = (text: Effect.Effect<string, Failure>) =>
  Effect.catchAll(text, ({ message }) => Effect.as(report(`peri: ${message}`), ""))

export const taskLines = (session: SessionHandle): Effect.Effect<WithTasks, never, Environment> =>
  Effect.gen(function* () {
    const outputs = outputsFolder((yield* Environment).periHome)
    const runs = agentRuns()
    /** Those of the background agents that are running. The host is given each path at the start. */
    const files = new Map<string, string>()

    /** Gives the file's path, which is empty if the text could not be saved. */
    const save = (text: string, known?: string) =>
      orEmpty(
        attempt(outputs, () => {
          const path = known || newFile(outputs)
          writeFileSync(path, text, { mode: 0o600 })
          return path
        }),
      )

    const outputOf = ({ id }: TaskView) =>
      orEmpty(Effect.map(callFeature(session, { _tag: "ReadTask", id }, "TaskOutput"), ({ output }) => output))

    const withFile = (line: Line) =>
      line.subtype === "task_notification"
        ? Effect.map(save(String(line.summary)), (output_file) => withError({ ...line, output_file }))
        : Effect.succeed([line])

    const ofAgent = (task: TaskView, callerId: string, now: number): Effect.Effect<JsonObject> =>
      Effect.gen(function* () {
        if (task.status === "running") {
          const file = yield* save("")
          files.set(task.id, file)
          return runs.fieldsFor(task, callerId, file, now)
        }
        const output = yield* outputOf(task)
        const output_file = yield* save(output, files.get(task.id))
        files.delete(task.id)
        return { ...runs.fieldsFor(task, callerId, output_file, now), summary: output || task.summary, output_file }
      })

    const ofOther = (task: TaskView): Effect.Effect<JsonObject> =>
      Effect.gen(function* () {
        return task.status === "running" ? {} : { output_file: yield* save(yield* outputOf(task)) }
      })

    const ofTask = (task: TaskView, callerId: string, line: Line, now: number) =>
      Effect.gen(function* () {
        const typed = { ...line, task_type: TASK_TYPES[task.kind] }
        if (task.kind === "agent") return withError({ ...typed, ...(yield* ofAgent(task, callerId, now)) })
        return [{ ...typed, ...(yield* ofOther(task)) }]
      })

    return (event, lines) =>
      Effect.gen(function* () {
        const now = yield* Clock.currentTimeMillis
        const ofRuns = (yield* Effect.forEach(runs.linesFor(event, now), withFile)).flat()
        const changes = runs.changesFor(event)
        const changed = lines.map((line) => ({ ...line, ...changes }))
        if (event._tag !== "TaskChanged") return [...ofRuns, ...changed]
        return (yield* Effect.forEach(changed, (line) => ofTask(event.task, event.source.agentId, line, now))).flat()
      })
  })
