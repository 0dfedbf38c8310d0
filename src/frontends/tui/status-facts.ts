/** The facts of the status line that come from outside the session. */

import { Clock, Context, Effect, Layer, type Scope } from "effect"
import { head } from "../../core/conversation/unicode.ts"
import type { Published } from "../../core/protocol/event.ts"
import type { SessionGone, SessionHandle } from "../../core/protocol/sessions.ts"
import { ThreadStore } from "../../core/thread/thread-store.ts"
import { transcriptFile } from "../../layers/claude/transcripts/file.ts"
import { followConversation } from "../../layers/claude/transcripts/follow.ts"
import { transcriptsHome } from "../../layers/claude/transcripts/places.ts"
import { Environment, type Variables } from "../../layers/system/environment.ts"
import { hunksOf } from "../../layers/system/files/diff.ts"
import { type Processes, run } from "../../layers/system/processes/processes.ts"
import { branchOf, projectOf } from "../../layers/system/project.ts"
import * as Scratch from "../../layers/system/scratch.ts"
import type { StatusFacts } from "./status.ts"
import { folderOf, statusInput } from "./status-input.ts"
import { COLOUR, clean } from "./text.ts"

export const statusFactsOf = (session: SessionHandle, custom: string): Effect.Effect<StatusFacts, SessionGone> =>
  Effect.map(session.describe, (info) => ({
    info,
    cwd: session.cwd,
    branch: branchOf(projectOf(folderOf(session, info))),
    custom,
  }))

/** Its colours are kept, since they are what such a command is for. Any other escape code is shown as text. */
const withColoursOnly = (text: string) =>
  text
    .split(COLOUR)
    .map((piece, at) => (at % 2 === 1 ? piece : clean(piece)))
    .join("")

export interface CustomStatus {
  /** Runs the command, and gives its lines. */
  readonly run: Effect.Effect<string, never, Processes>
  /** Ends when the command is to run again although nothing has changed. */
  readonly whenDue: Effect.Effect<void>
  /** Counts the lines that calls change. */
  readonly see: (event: Published) => void
}

const makeLineCount = () => {
  const lines = { added: 0, removed: 0 }
  const see = (event: Published) => {
    if (event._tag !== "ToolFinished" || !event.result.change) return
    for (const line of hunksOf(event.result.change).flatMap((hunk) => hunk.lines)) {
      if (line.startsWith("+")) lines.added++
      if (line.startsWith("-")) lines.removed++
    }
  }
  return { lines, see }
}

const indented = (text: string, columns = 0) => text.replace(/^(?=.)/gm, " ".repeat(columns))

/** Absent if the user has no `statusLine` command. */
export const customStatus = (
  session: SessionHandle,
  variables: Variables,
): Effect.Effect<CustomStatus | undefined, SessionGone, Scope.Scope | Environment | ThreadStore> =>
  Effect.gen(function* () {
    const { id, cwd } = session
    const { statusLine: first } = yield* session.describe
    if (!first) return undefined
    if ("problem" in first) return { run: Effect.succeed(clean(first.problem)), whenDue: Effect.never, see: () => {} }
    const scratch = Context.get(yield* Layer.build(Scratch.layer), Scratch.Scratch)
    const updateTranscript = transcriptFile({ sessionId: id, cwd })
    const { periHome } = yield* Environment
    const folder = (yield* ThreadStore).isEphemeral ? scratch.folder : Effect.succeed(transcriptsHome(periHome))
    const conversation = followConversation(
      session.history,
      Effect.map(session.replay, ({ messages }) => messages),
    )
    const began = yield* Clock.currentTimeMillis
    const { lines, see } = makeLineCount()

    const runCommand = Effect.gen(function* () {
      const info = yield* session.describe
      const setting = info.statusLine && "command" in info.statusLine ? info.statusLine : first
      const messages = yield* conversation
      const transcriptPath = yield* updateTranscript(yield* folder, messages)
      const durationMs = (yield* Clock.currentTimeMillis) - began
      const { stdout } = yield* run({
        command: "bash",
        args: ["-c", setting.command],
        cwd: folderOf(session, info),
        env: { ...variables, CLAUDE_PROJECT_DIR: cwd },
        input: JSON.stringify(statusInput({ session, info, setting, messages, transcriptPath, durationMs, lines })),
        timeout: "5 seconds",
      })
      return indented(withColoursOnly(head(stdout, 4000).trimEnd()), setting.padding)
    })
    return {
      run: Effect.catchAll(runCommand, ({ message }) => Effect.succeed(clean(`statusLine: ${message}`))),
      whenDue: first.refreshInterval ? Effect.sleep(first.refreshInterval * 1000) : Effect.never,
      see,
    }
  })
