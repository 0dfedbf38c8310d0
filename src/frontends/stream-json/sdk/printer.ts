/** The lines that the host reads, other than those that begin and end a turn. */
import { writeFileSync } from "node:fs"
import { Clock, Effect } from "effect"
import { callFeature } from "../../../core/protocol/client.ts"
import type { Published } from "../../../core/protocol/event.ts"
import type { Failure, SessionHandle } from "../../../core/protocol/sessions.ts"
import { attempt } from "../../../layers/system/disk.ts"
import { Environment } from "../../../layers/system/environment.ts"
import { newFile, outputsFolder } from "../../../layers/system/output/capture.ts"
import { warningOf } from "../../print/progress.ts"
import { printJson, report } from "../../stdio.ts"
import { translator } from "../json-lines.ts"
import type { Line } from "../line.ts"
import { lineUuids } from "../line-uuids.ts"
import { agentRuns } from "./agent-runs.ts"
import { callResults } from "./call-results.ts"
import { realCalls } from "./real-calls.ts"

export interface Printer {
  readonly line: (line: Line) => Effect.Effect<void, Failure>
  readonly event: (event: Published) => Effect.Effect<void, Failure>
}

export interface PrinterOptions {
  readonly partialMessages: boolean
  /** Otherwise only the calls and results of a sub-agent are shown. */
  readonly showsSubagentText: boolean
}

/** Absent if nothing of the event is left. */
const withoutSubagentText = (event: Published): Published | undefined => {
  if (!event.source.parent) return event
  if (event._tag === "Streamed") return undefined
  if (event._tag !== "MessageAdded" || event.message.role !== "assistant") return event
  const content = event.message.content.filter(({ type }) => type === "tool_call")
  return { ...event, message: { ...event.message, content } }
}

/** The Python SDK refuses a longer line. */
const MAX_LINE_BYTES = 1024 * 1024

/** A tool's structured response can hold a whole file, and is not needed to follow the turn. */
const withinLimit = (line: Line): Line =>
  line.tool_use_result !== undefined && Buffer.byteLength(JSON.stringify(line)) >= MAX_LINE_BYTES
    ? { ...line, tool_use_result: undefined }
    : line

const TASK_TYPES = { command: "local_bash", agent: "local_agent", workflow: "local_workflow" }

export const makePrinter = (
  session: SessionHandle,
  options: PrinterOptions,
): Effect.Effect<Printer, Failure, Environment> =>
  Effect.gen(function* () {
    const outputs = outputsFolder((yield* Environment).periHome)
    const translate = translator(options.partialMessages, true)
    const withRealCalls = realCalls()
    const withResultFields = callResults()
    const runs = agentRuns()
    const withUuids = yield* lineUuids(session)
    const line = (line: Line) =>
      printJson(withinLimit({ ...line, session_id: session.id, uuid: line.uuid ?? crypto.randomUUID() }))

    /** Gives the file's path, which is empty if the text could not be saved. */
    const saveOutput = (output: Effect.Effect<string, Failure>) =>
      Effect.flatMap(output, (text) =>
        attempt(outputs, () => {
          const path = newFile(outputs)
          writeFileSync(path, text, { mode: 0o600 })
          return path
        }),
      ).pipe(Effect.catchAll(({ message }) => Effect.as(report(`peri: ${message}`), "")))

    const outputOf = (id: string) =>
      Effect.map(callFeature(session, { _tag: "ReadTask", id }, "TaskOutput"), ({ output }) => output)

    const printRunLine = (ofRun: Line) =>
      ofRun.subtype === "task_notification"
        ? Effect.flatMap(saveOutput(Effect.succeed(String(ofRun.summary))), (output_file) =>
            line({ ...ofRun, output_file }),
          )
        : line(ofRun)

    const linesOf = (event: Published) =>
      Effect.gen(function* () {
        if (event._tag === "CommandOutput")
          return [{ type: "system", subtype: "local_command_output", content: event.text }]
        const lines = (yield* withUuids(event, withResultFields(event, translate(event)))).flatMap(withRealCalls)
        if (event._tag !== "TaskChanged") return lines
        const { id, kind, status } = event.task
        const output_file = status === "running" ? undefined : yield* saveOutput(outputOf(id))
        const ofAgent = runs.fieldsFor(event.task, event.source.agentId, yield* Clock.currentTimeMillis)
        return lines.map((line) => ({ ...line, ...ofAgent, task_type: TASK_TYPES[kind], output_file }))
      })

    return {
      line,
      event: (event) =>
        Effect.gen(function* () {
          const warning = warningOf(event)
          if (warning !== undefined) yield* report(warning)
          yield* Effect.forEach(runs.linesFor(event, yield* Clock.currentTimeMillis), printRunLine)
          const shown = options.showsSubagentText ? event : withoutSubagentText(event)
          if (shown) yield* Effect.forEach(yield* linesOf(shown), line, { discard: true })
        }),
    }
  })
