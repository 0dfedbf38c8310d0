/** The lines that the host reads, other than those that begin and end a turn. */
import { Effect } from "effect"
import { noUsage } from "../../../core/conversation/message.ts"
import type { Published } from "../../../core/protocol/event.ts"
import type { Failure, SessionHandle } from "../../../core/protocol/sessions.ts"
import type { Environment } from "../../../layers/system/environment.ts"
import { warningOf } from "../../print/progress.ts"
import { printJson, report } from "../../stdio.ts"
import { translator } from "../json-lines.ts"
import type { Line } from "../line.ts"
import { lineUuids } from "../line-uuids.ts"
import { callResults } from "./call-results.ts"
import { realCalls } from "./real-calls.ts"
import { taskLines } from "./task-lines.ts"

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

export const makePrinter = (
  session: SessionHandle,
  options: PrinterOptions,
): Effect.Effect<Printer, Failure, Environment> =>
  Effect.gen(function* () {
    const translate = translator(options.partialMessages, true)
    const withRealCalls = realCalls()
    const withResultFields = callResults()
    const withTasks = yield* taskLines(session)
    const withUuids = yield* lineUuids(session)
    const line = (line: Line) =>
      printJson(withinLimit({ ...line, session_id: session.id, uuid: line.uuid ?? crypto.randomUUID() }))

    /** A host's context meter would read 0 until the reply's end, which is when most providers count. */
    const withStartUsage = (event: Published): Effect.Effect<Published, Failure> => {
      if (!options.partialMessages || event.source.parent || event._tag !== "Streamed") return Effect.succeed(event)
      const { delta } = event
      if (delta.type !== "start" || delta.usage) return Effect.succeed(event)
      return Effect.map(session.describe, ({ contextTokens }) => ({
        ...event,
        delta: { ...delta, usage: { ...noUsage, input: contextTokens, estimated: true } },
      }))
    }

    const linesOf = (event: Published): Effect.Effect<ReadonlyArray<Line>, Failure> => {
      if (event._tag === "CommandOutput")
        return Effect.succeed([{ type: "system", subtype: "local_command_output", content: event.text }])
      const lines = withResultFields(event, translate(event))
      return Effect.map(withUuids(event, lines), (named) => named.flatMap(withRealCalls))
    }

    return {
      line,
      event: (event) =>
        Effect.gen(function* () {
          const warning = warningOf(event)
          if (warning !== undefined) yield* report(warning)
          const shown = options.showsSubagentText ? event : withoutSubagentText(event)
          const lines = shown ? yield* linesOf(yield* withStartUsage(shown)) : []
          yield* Effect.forEach(yield* withTasks(event, lines), line, { discard: true })
        }),
    }
  })
