/**
 * Whether a language server knows the project yet. Until it does it answers at once, and wrongly: with no references,
 * or only those of the open file. The protocol has no word for being ready, so this goes by three signs: the first
 * diagnostics, the end of the work that it reports as progress, and rust-analyzer's status.
 */
import { Effect } from "effect"
import { shorten } from "../../core/conversation/unicode.ts"
import { objectAt } from "../../layers/text/json.ts"

const POLL_MS = 50
/** A server that has given no sign, and has said nothing for this long, may never give one. */
const SILENCE_MS = 5000
/** After this long such a server is taken to be ready. */
const DOUBT_MS = 60_000
/** One task often follows another. */
const BETWEEN_TASKS_MS = 400
const MAX_TASKS = 100

export interface Readiness {
  /** Its time to get ready counts from here. */
  readonly onInitialized: () => void
  /** For every request and notification that the server sends. */
  readonly onMessage: (method: string, params: unknown) => void
  /** For diagnostics that Peri asked for, and got. */
  readonly onDiagnosed: () => void
  /** Runs a request of Peri's. Progress that begins meanwhile may be only that of the request. */
  readonly during: <A, E>(request: Effect.Effect<A, E>) => Effect.Effect<A, E>
  /** What the server is still doing, such as "indexing (40%)". Nothing, if it is ready. */
  readonly busyWith: () => string | undefined
  /** Waits until it is ready, or has been busy for `patienceMs`. */
  readonly settled: Effect.Effect<void>
}

interface Task {
  readonly title: string
  readonly isUnasked: boolean
  percentage: unknown
}

export const makeReadiness = (patienceMs: number): Readiness => {
  const tasks = new Map<unknown, Task>()
  let startedAt = performance.now()
  let busySince = startedAt
  let heardAt = startedAt
  let readyAt: number | undefined
  let requests = 0

  const onSign = () => {
    readyAt = performance.now() + BETWEEN_TASKS_MS
  }
  const begin = (token: unknown, task: Task) => {
    if (tasks.size === 0) busySince = performance.now()
    if (tasks.size < MAX_TASKS) tasks.set(token, task)
  }
  const end = (token: unknown) => {
    if (tasks.get(token)?.isUnasked) onSign()
    tasks.delete(token)
  }
  const onProgress = (token: unknown, value: unknown) => {
    const { kind, title, percentage } = objectAt(value)
    const known = tasks.get(token)
    if (kind === "begin") begin(token, { title: shorten(String(title), 80), isUnasked: requests === 0, percentage })
    if (kind === "report" && known) known.percentage = percentage
    if (kind === "end") end(token)
  }
  const onDiagnosed = () => {
    if (readyAt === undefined) onSign()
  }

  const isWorthWaiting = () => {
    const now = performance.now()
    if (tasks.size > 0) return now - busySince < patienceMs
    if (readyAt !== undefined) return now < readyAt
    return now - heardAt < SILENCE_MS && now - startedAt < patienceMs
  }

  return {
    onInitialized: () => {
      startedAt = performance.now()
      heardAt = startedAt
    },
    onMessage: (method, params) => {
      const { token, value, quiescent } = objectAt(params)
      heardAt = performance.now()
      if (method === "$/progress") onProgress(token, value)
      if (method === "textDocument/publishDiagnostics") onDiagnosed()
      if (method !== "experimental/serverStatus") return
      if (quiescent) end(method)
      else begin(method, { title: "loading the project", isUnasked: true, percentage: undefined })
    },
    onDiagnosed,
    during: (request) =>
      Effect.acquireUseRelease(
        Effect.sync(() => requests++),
        () => request,
        () => Effect.sync(() => requests--),
      ),
    busyWith: () => {
      const task = [...tasks.values()].at(-1)
      if (task) return typeof task.percentage === "number" ? `${task.title}, ${task.percentage}%` : task.title
      return readyAt === undefined && performance.now() - startedAt < DOUBT_MS ? "starting" : undefined
    },
    settled: Effect.gen(function* () {
      const deadline = performance.now() + patienceMs
      while (isWorthWaiting() && performance.now() < deadline) yield* Effect.sleep(POLL_MS)
    }),
  }
}
