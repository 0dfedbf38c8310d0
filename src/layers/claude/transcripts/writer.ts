/** Writes one agent's transcript, in Peri's folder or in Claude Code's. */

import { mkdirSync, readlinkSync, symlinkSync } from "node:fs"
import { dirname } from "node:path"
import { Effect } from "effect"
import { Controls } from "../../../core/agent/controls.ts"
import { Role } from "../../../core/agent/role.ts"
import { isPrompt, type Message } from "../../../core/conversation/message.ts"
import { SessionId } from "../../../core/session/session-id.ts"
import { state, Thread } from "../../../core/thread/thread.ts"
import type { StoreError } from "../../../core/thread/thread-store.ts"
import { maskResult } from "../../../core/tool/mask.ts"
import { Tasks } from "../../agents/tasks.ts"
import { Secrets } from "../../settings/secrets.ts"
import { SessionOptions } from "../../settings/session-options.ts"
import { ABOUT, About } from "../../stores/about.ts"
import * as Disk from "../../system/disk.ts"
import { Environment } from "../../system/environment.ts"
import { appendTitle, transcriptFile } from "./file.ts"
import { followConversation } from "./follow.ts"
import { ADOPTION, SHARED_SUFFIX, type Subject, transcriptPath, transcriptsHome } from "./places.ts"
import { type Moment, Transcripts, TURN } from "./transcripts.ts"

/**
 * For each transcript that Peri begins in Claude Code's folder, it leaves a link in its own. It removes no other file
 * there, and adds to no other but the one that an SDK had it go on from.
 */
const homeFor = (subject: Subject, environment: Environment["Type"], shared: boolean | undefined) => {
  const [own, claudes] = [transcriptsHome(environment.periHome), transcriptsHome(environment.claudeHome)]
  const link = transcriptPath(own, subject) + SHARED_SUFFIX
  const path = transcriptPath(claudes, subject)
  return Disk.attempt(link, () => {
    if (shared === false) return own
    const isAdopted = subject.project !== undefined && Disk.stat(path)?.isFile()
    if (isAdopted) return claudes
    if (Disk.isEntry(link)) return readlinkSync(link) === path ? claudes : own
    const isWanted = shared ?? environment.variables.CLAUDE_CODE_ENTRYPOINT?.startsWith("sdk")
    if (!isWanted || Disk.isEntry(path)) return own
    mkdirSync(dirname(link), { recursive: true, mode: 0o700 })
    symlinkSync(path, link)
    return claudes
  })
}

const adoptionIfAny = Effect.gen(function* () {
  if (!(yield* (yield* Thread).transcript).state.has(ADOPTION)) return undefined
  const { Adoption } = yield* Effect.promise(() => import("./adoption.ts"))
  return yield* (yield* state(ADOPTION, Adoption)).get
})

/** Both bring the file up to date, and give its path. */
export interface TranscriptWriter {
  readonly write: Effect.Effect<string, StoreError | Disk.FileError>
  /** Somewhere other than where transcripts are kept. */
  readonly writeIn: (folder: string) => Effect.Effect<string, StoreError | Disk.FileError>
}

export type WriterServices =
  Role | Controls | SessionId | SessionOptions | Thread | Environment | Transcripts | Secrets | Tasks

export const makeWriter: Effect.Effect<TranscriptWriter, never, WriterServices> = Effect.gen(function* () {
  const { agentId, parent } = yield* Role
  const { shared, momentsOf } = yield* Transcripts
  const { mask } = yield* Secrets
  const environment = yield* Environment
  const thread = yield* Thread
  const controls = yield* Controls
  const tasks = yield* Tasks
  const sessionId = yield* SessionId
  const adoption = yield* adoptionIfAny
  const project = adoption?.sessionId === agentId ? adoption.project : undefined
  const subject = { sessionId, cwd: (yield* SessionOptions).cwd, project, agentId: parent && agentId }
  const moments = momentsOf(agentId)

  const takeMoment = (message: Message): Moment | undefined => {
    if (message.role === "user") return moments.get(TURN)
    const id = message.role === "tool" ? message.callId : message.id
    const moment = moments.get(id)
    moments.delete(id)
    if (!moment) return moments.get(TURN)
    return { ...moment, details: maskResult(mask, { content: [], isError: false, details: moment.details }).details }
  }

  const update = transcriptFile(subject, takeMoment)
  const history = Effect.map(thread.transcript, ({ messages }) => messages)
  const wholeConversation = followConversation(history, thread.conversation)
  const oneAtATime = (yield* Effect.makeSemaphore(1)).withPermits(1)
  const about = yield* state(ABOUT, About)
  let title: string | undefined

  const describeAgent = (path: string, { agentType, callId, agentId: starter }: NonNullable<typeof parent>) =>
    Effect.gen(function* () {
      const { writeAgentMeta } = yield* Effect.promise(() => import("./agent-meta.ts"))
      const inBackground = yield* tasks.list
      yield* writeAgentMeta(path, {
        agentType,
        toolUseId: callId,
        parentAgentId: starter === sessionId ? undefined : starter,
        requestShape: inBackground.some(({ id }) => id === agentId) ? "background" : "foreground",
      })
    })

  const writeIn = (folder: string) =>
    Effect.gen(function* () {
      const isShared = folder === transcriptsHome(environment.claudeHome)
      const messages = yield* wholeConversation
      const mode = isShared && !parent ? (yield* controls.lasting).mode : undefined
      // An editor takes the first words of a sub-agent's transcript for its task, not its instructions or a fork's past.
      const isLaunch = isShared && parent !== undefined && thread.began !== "resume"
      const root = isLaunch ? messages.findLast(isPrompt) : undefined
      const path = yield* update(folder, messages, { mode, adopted: adoption?.lines, root })
      if (isShared && parent) yield* describeAgent(path, parent)
      const name = parent ? undefined : (yield* about.get)?.name
      if (name && name !== title) yield* appendTitle(path, sessionId, name)
      title = name
      return path
    }).pipe(oneAtATime)
  return { write: Effect.flatMap(homeFor(subject, environment, shared), writeIn), writeIn }
})
