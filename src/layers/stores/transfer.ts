/** The export format: JSON Lines. A header line begins each thread, and its entries follow, one on a line. */

import { readFileSync, statSync } from "node:fs"
import { basename } from "node:path"
import { Effect } from "effect"
import * as Schema from "effect/Schema"
import { Entry, ThreadHeader } from "../../core/conversation/entry.ts"
import type { Failure } from "../../core/protocol/sessions.ts"
import type { StoredThread } from "../../core/thread/thread-store.ts"
import { fromClaudeTranscript } from "../claude/import-transcript.ts"
import * as Setting from "../settings/setting.ts"
import * as Disk from "../system/disk.ts"
import { lineSplitter } from "../system/lines.ts"
import { objectAt } from "../text/json.ts"
import { tooNew } from "./errors.ts"

const Start = Schema.Struct({ format: Schema.Literal("peri-thread"), version: Schema.Number, header: ThreadHeader })
const FORMAT_VERSION = 1
const MAX_LINE_BYTES = 256 * 1024 * 1024
const MAX_FILE_BYTES = 2 ** 30

export const exportLines = (threads: ReadonlyArray<StoredThread>): ReadonlyArray<string> =>
  threads
    .flatMap(({ header, entries }) => [{ format: "peri-thread", version: FORMAT_VERSION, header }, ...entries])
    .map((line) => JSON.stringify(line))

export const readLines = (path: string): Effect.Effect<ReadonlyArray<string>, Disk.FileError> =>
  Disk.attempt(path, () => {
    if (statSync(path).size > MAX_FILE_BYTES) throw new Error("it is larger than the limit of 1 GiB")
    const lines: Array<string> = []
    const feed = lineSplitter(
      MAX_LINE_BYTES,
      (line) => lines.push(line.trim()),
      () => lines.push("(too long)"),
    )
    for (const piece of [readFileSync(path), Buffer.from("\n")]) feed(piece)
    return lines
  })

/** The threads in an export of Peri's, or the one in a transcript of Claude Code's. */
export const readThreads = (path: string): Effect.Effect<ReadonlyArray<StoredThread>, Failure> =>
  Effect.gen(function* () {
    const lines = yield* readLines(path)
    if (!/^\{"format":\s*"peri-thread"/.test(lines[0] ?? "")) {
      const thread = yield* fromClaudeTranscript(lines, basename(path, ".jsonl"))
      if (thread) return [thread]
      return yield* new Disk.FileError({
        path,
        message: `${path} holds no conversation of Peri's or of Claude Code's.`,
      })
    }
    const threads: Array<{ header: ThreadHeader; entries: Array<Entry> }> = []
    for (const [at, line] of lines.entries()) {
      const place = `Line ${at + 1} of ${path}`
      const json = yield* Disk.parseJson(place, line)
      const { format, version } = objectAt(json)
      if (Number(version) > FORMAT_VERSION) return yield* tooNew(path, Number(version))
      if (format) threads.push({ header: (yield* Setting.decodeIn(place, [], Start, json)).header, entries: [] })
      else threads.at(-1)?.entries.push(yield* Setting.decodeIn(place, [], Entry, json))
    }
    return threads
  })
