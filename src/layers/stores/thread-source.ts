/** Which thread a session runs on. */
import { Clock, Effect } from "effect"
import { ThreadSource } from "../../core/thread.ts"
import { StoreError, ThreadStore } from "../../core/thread-store.ts"
import type { Options } from "../session-options.ts"
import { taken } from "./summary.ts"

export const newThreadId = (): string => crypto.randomUUID()

const latestIn = (cwd: string) =>
  Effect.gen(function* () {
    const [latest] = yield* (yield* ThreadStore).list({ cwd, limit: 1 })
    const message = `There is no thread to continue in ${cwd}. Leave out --continue to start one.`
    return latest ?? (yield* new StoreError({ reason: "missing", message }))
  })

export const threadSource = ({
  cwd,
  resume,
  fork,
  sessionId,
}: Options): Effect.Effect<ThreadSource, StoreError, ThreadStore> =>
  Effect.gen(function* () {
    const store = yield* ThreadStore
    const earlier = resume === "latest" ? yield* latestIn(cwd) : resume
    if (earlier && !fork) return ThreadSource.Stored({ id: earlier.id })
    if (sessionId !== undefined && (yield* Effect.isSuccess(store.read(sessionId)))) return yield* taken(sessionId)
    const header = { id: sessionId ?? newThreadId(), cwd, createdAt: yield* Clock.currentTimeMillis }
    return ThreadSource.New({ header, entries: earlier ? (yield* store.read(earlier.id)).entries : [] })
  })
