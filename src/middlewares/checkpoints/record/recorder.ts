/** Records what each writing call of a session's agents changes, by a look before it and a look after it. */
import { isUtf8 } from "node:buffer"
import { randomUUID } from "node:crypto"
import { Effect, Fiber, type Scope } from "effect"
import type { SessionEvents } from "../../../core/agent/events.ts"
import type { Role } from "../../../core/agent/role.ts"
import { shorten } from "../../../core/conversation/unicode.ts"
import type { Thread } from "../../../core/thread/thread.ts"
import type { Call } from "../../../core/tool/call.ts"
import { Tasks } from "../../../layers/agents/tasks.ts"
import type { Processes } from "../../../layers/system/processes/processes.ts"
import { type Step, VERSION } from "../store/format.ts"
import type { Packs } from "../store/packs.ts"
import { prune } from "../store/prune.ts"
import type { Writes } from "../writes.ts"
import { type Ledger, makeLedger } from "./ledger.ts"
import { makeNeighbours, type Watch } from "./neighbours.ts"
import { reachOf } from "./reach.ts"
import { openSurroundings, type SurroundingServices, type Surroundings } from "./surroundings.ts"
import { makeSurvey, type Survey } from "./survey.ts"
import { makeWorkspace, type Running } from "./workspace.ts"

type Agent = Role["Type"]

export interface Recorder {
  readonly surroundings: Surroundings
  readonly ledger: Ledger
  /** Starts on the look that the call will need, while its approval is awaited. */
  readonly expect: (agent: Agent, writes: Writes) => Effect.Effect<void>
  /** In a session that has written, makes the first look at the workspace while the model thinks. */
  readonly prepareSoon: Effect.Effect<void>
  readonly before: (agent: Agent, call: Call, writes: Writes) => Effect.Effect<void>
  /** `unsaved` is the text that an editor held for the edited file. */
  readonly after: (agent: Agent, callId: string, unsaved?: string) => Effect.Effect<void>
  /** Ends the agent's calls that got no `after`, as when they were interrupted. */
  readonly afterAll: (agent: Agent) => Effect.Effect<void>
  /** From now on, the user may be the one who changes files. */
  readonly afterTurn: Effect.Effect<void>
  /** Waits until all that has ended is in the thread. */
  readonly settled: Effect.Effect<void>
  /** Like `settled`, and records what background commands have changed so far. */
  readonly flush: Effect.Effect<void>
  /** To be run while the thread is still open. */
  readonly close: Effect.Effect<void>
}

interface OpenCall extends Running {
  readonly agentId: string
  readonly callId: string
  readonly isEdit: boolean
  readonly isEverywhere: boolean
  /** Of the paths that it names. */
  readonly survey: Survey
  /** Absent for an edit, which is over at once. */
  readonly watch: Watch | undefined
  isLate: boolean
}

export type RecorderServices = SurroundingServices | SessionEvents | Tasks | Processes

const MAX_TITLE_CHARACTERS = 80
/** By then the request is on its way, and a run that is about to end has ended. */
const PREPARE_AFTER_MS = 300

const titleOf = ({ title, tool }: Call) => shorten((title || tool.name).replace(/\s+/g, " "), MAX_TITLE_CHARACTERS)

/** An edit through an editor saves the user's unsaved changes too. They are not the agent's, so they count as before. */
const withUnsaved = (packs: Packs, text: string, step: Step): Step => {
  if ("from" in step || step.before.kind !== "file") return step
  try {
    const saved = packs.read(step.before.content)
    const mark = saved.toString().startsWith("\ufeff") ? "\ufeff" : ""
    return isUtf8(saved) ? { ...step, before: { ...step.before, content: packs.keep(Buffer.from(mark + text)) } } : step
  } catch {
    return { ...step, before: { kind: "unkept", why: "space", size: text.length } }
  }
}

export const openRecorder = (thread: Thread["Type"]): Effect.Effect<Recorder, never, RecorderServices | Scope.Scope> =>
  Effect.gen(function* () {
    const scope = yield* Effect.scope
    const services = yield* Effect.context<Processes>()
    const tasks = yield* Tasks
    const surroundings = yield* openSurroundings
    const { packs } = surroundings
    const neighbours = makeNeighbours(packs, surroundings.workspace)
    const ledger = yield* makeLedger(thread, packs, neighbours)
    const workspace = yield* makeWorkspace(surroundings, ledger, neighbours)
    const open = new Set<OpenCall>()
    const ending = new Set<Fiber.Fiber<void>>()
    let hasWritten = false
    let isPreparing = false

    const provided = <A>(effect: Effect.Effect<A, never, Processes>) => Effect.provide(effect, services)
    const settled = Effect.suspend(() => Effect.forEach([...ending], Fiber.await, { discard: true }))
    const prepareAfter = (milliseconds: number) => {
      isPreparing = true
      const preparing = Effect.delay(provided(workspace.prepare), milliseconds)
      return Effect.asVoid(Effect.forkIn(Effect.interruptible(preparing), scope))
    }

    const recordNamed = (call: OpenCall, unsaved?: string) =>
      Effect.gen(function* () {
        const seen = yield* call.survey.changes()
        const found = call.watch?.withoutClaimed(seen) ?? seen
        const steps = unsaved === undefined ? found : found.map((step) => withUnsaved(packs, unsaved, step))
        const background = call.isInBackground ? { background: [call.key] } : {}
        yield* ledger.changed(steps, { title: call.title, ...background })
      }).pipe(Effect.catchAll(({ message }) => ledger.unrecorded(call.title, message)))

    /** In a large workspace the second look is made while the model thinks. The next call that writes waits for it. */
    const end = (call: OpenCall, unsaved?: string) =>
      Effect.gen(function* () {
        if (!open.delete(call)) return
        const isDeferred = call.isEverywhere && workspace.isLarge()
        const endedAt = isDeferred ? Date.now() : undefined
        const fiber = yield* Effect.gen(function* () {
          yield* recordNamed(call, unsaved)
          call.watch?.close()
          if (call.isEverywhere) yield* workspace.end(call, endedAt)
          if (!call.isEdit) yield* ledger.mark({ version: VERSION, type: "ended", call: call.key, isLate: call.isLate })
        }).pipe(provided, Effect.forkIn(scope))
        ending.add(fiber)
        fiber.addObserver(() => ending.delete(fiber))
        if (!isDeferred) yield* Fiber.join(fiber)
      }).pipe(Effect.uninterruptible)

    /** A command that goes on as a task ends when the task does. */
    const afterReturn = (call: OpenCall, unsaved?: string) =>
      Effect.gen(function* () {
        const view = (yield* tasks.list).find(({ callId, status }) => callId === call.callId && status === "running")
        if (!view) return yield* end(call, unsaved)
        call.isInBackground = true
        workspace.announce()
        const taskEnd = Effect.ignore(Effect.flatMap(tasks.find(view.id), ({ awaitEnd }) => awaitEnd))
        yield* Effect.forkIn(Effect.interruptible(Effect.zipRight(taskEnd, end(call))), scope)
      })

    const inForeground = ({ agentId }: Agent) =>
      [...open].filter((call) => call.agentId === agentId && !call.isInBackground)

    const before: Recorder["before"] = (agent, call, writes) =>
      Effect.gen(function* () {
        const reach = reachOf(writes, agent.cwd, surroundings)
        if (!reach) return
        hasWritten = true
        yield* settled
        const key = randomUUID()
        const isEdit = call.access.kind === "edit"
        const opened: OpenCall = {
          key,
          title: titleOf(call),
          agentId: agent.agentId,
          callId: call.id,
          isEdit,
          isEverywhere: reach.isEverywhere,
          survey: makeSurvey(surroundings, reach.roots),
          watch: isEdit || reach.roots.length === 0 ? undefined : neighbours.watch(key, reach.roots),
          isInBackground: false,
          isLate: false,
        }
        const { title, survey, watch } = opened
        survey.follow(reach.named)
        const firstLook = Effect.zipRight(survey.catchUp, survey.secure(false)).pipe(
          Effect.onError(() => Effect.sync(() => watch?.close())),
        )
        const problem = yield* Effect.match(firstLook, {
          onSuccess: () => undefined,
          onFailure: ({ message }) => message,
        })
        if (problem) return yield* ledger.unrecorded(title, problem)
        open.add(opened)
        if (reach.isEverywhere) yield* workspace.start(opened, reach)
        if (!opened.isEdit) yield* ledger.mark({ version: VERSION, type: "began", call: key, title })
      }).pipe(provided)

    const tidyUp = Effect.forEach([workspace.remember, () => prune(packs.folder)], (task) =>
      Effect.ignore(Effect.try(task)),
    )

    return {
      surroundings,
      ledger,
      expect: (agent, writes) =>
        Effect.suspend(() => (reachOf(writes, agent.cwd, surroundings)?.isEverywhere ? prepareAfter(0) : Effect.void)),
      prepareSoon: Effect.suspend(() => (hasWritten && !isPreparing ? prepareAfter(PREPARE_AFTER_MS) : Effect.void)),
      before,
      after: (agent, callId, unsaved) =>
        Effect.suspend(() => {
          const calls = inForeground(agent).filter((call) => call.callId === callId)
          return Effect.forEach(calls, (call) => afterReturn(call, unsaved), { discard: true })
        }),
      afterAll: (agent) =>
        Effect.suspend(() => Effect.forEach(inForeground(agent), (call) => afterReturn(call), { discard: true })),
      afterTurn: Effect.suspend(() => {
        for (const call of open) call.isLate = call.isInBackground
        return settled
      }),
      settled,
      flush: Effect.gen(function* () {
        yield* settled
        for (const call of [...open].filter(({ isInBackground }) => isInBackground)) yield* recordNamed(call)
        yield* workspace.flush
      }).pipe(provided),
      close: Effect.gen(function* () {
        for (const call of open) yield* end(call)
        yield* settled
        if (hasWritten) yield* tidyUp
      }),
    }
  })
