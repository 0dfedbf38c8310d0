/** A server that is a child process: one JSON message on each line. */

import { StringDecoder } from "node:string_decoder"
import { Effect, Predicate } from "effect"
import { shorten, tail } from "../../core/conversation/unicode.ts"
import * as Disk from "../system/disk.ts"
import type { Variables } from "../system/environment.ts"
import { lineSplitter } from "../system/lines.ts"
import { readPaced } from "../system/pace.ts"
import * as Group from "../system/processes/group.ts"
import { Processes } from "../system/processes/processes.ts"
import { jsonOrNothing } from "../text/json.ts"
import { type Channel, MAX_MESSAGE_BYTES, McpError, type Receiver, type Stdio, TOO_LARGE } from "./spec.ts"

const EOF_GRACE_MS = 300
const MAX_BANNER_LINES = 10_000
/** A server has no use for the model's keys, unless its own `env` names them. */
const MODEL_KEYS = { ANTHROPIC_API_KEY: undefined, ANTHROPIC_AUTH_TOKEN: undefined }

const messageIn = (line: string): unknown => {
  if (!line.trimStart().startsWith("{")) return undefined
  const json = jsonOrNothing(line)
  return Predicate.hasProperty(json, "jsonrpc") ? json : undefined
}

/** Servers print banners and logs among their messages. A program that prints nothing else is no MCP server. */
const lineReader = ({ receive, drop }: Receiver): ((line: string) => void) => {
  let hasSpoken = false
  let bannerLines = 0
  return (line) => {
    if (bannerLines > MAX_BANNER_LINES) return
    const message = messageIn(line)
    if (message) {
      hasSpoken = true
      return receive(message)
    }
    if (!hasSpoken) bannerLines++
    if (bannerLines > MAX_BANNER_LINES)
      drop(`it printed more than ${MAX_BANNER_LINES} lines that are not MCP messages, such as: ${shorten(line, 100)}`)
  }
}

export const stdioChannel =
  ({ command, args, env, cwd }: Stdio, sessionFolder: string, variables: Variables): Channel<Processes> =>
  (receiver) =>
    Effect.gen(function* () {
      if (cwd !== undefined && !Disk.stat(cwd)?.isDirectory())
        return yield* new McpError({ message: `its cwd, ${cwd}, is not a folder` })
      const child = yield* (yield* Processes).spawn({
        command,
        args,
        cwd: cwd ?? sessionFolder,
        env: { ...variables, ...MODEL_KEYS, CLAUDE_PROJECT_DIR: sessionFolder, ...env },
      })
      // Runs before the process's own finalizer, which goes on with TERM and KILL.
      yield* Effect.addFinalizer(() =>
        Effect.zipRight(
          Effect.sync(() => child.stdin?.end()),
          Group.awaitEnd(child.pid, EOF_GRACE_MS),
        ),
      )

      let complaint = ""
      const decoder = new StringDecoder()
      const onComplaint = (chunk: Buffer) => {
        complaint = tail(complaint + decoder.write(chunk), 400)
      }
      const onOutput = lineSplitter(MAX_MESSAGE_BYTES, lineReader(receiver), () => receiver.drop(TOO_LARGE))
      if (child.stderr) readPaced(child.stderr, "bytes", onComplaint)
      if (child.stdout) readPaced(child.stdout, "lines", onOutput)

      yield* child.finished.pipe(
        Effect.map(({ code, signal }) => {
          const ending = `it exited with ${signal ?? `code ${code}`}`
          receiver.drop(complaint.trim() ? `${ending}: ${complaint.trim()}` : ending)
        }),
        Effect.interruptible,
        Effect.forkScoped,
      )
      return (message) => void child.stdin?.write(`${JSON.stringify(message)}\n`)
    })
