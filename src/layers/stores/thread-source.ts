/** Which thread a session runs on. */
import { Clock, Effect } from "effect"
import { ThreadSource } from "../../core/thread.ts"
import { StoreError, ThreadStore } from "../../core/thread-store.ts"
import type { Options } from "../session-options.ts"
import { taken } from "./summary.ts"

export const newThreadId = (): string => crypto.randomUUID()

export const threadSource = ({
  cwd,
  resume,
  sessionId,
}: Options): Effect.Effect<ThreadSource, StoreError, ThreadStore> =>
  Effect.gen(function* () {
    const store = yield* ThreadStore
    if (resume === "latest") {
      const [latest] = yield* store.list({ cwd, limit: 1 })
      if (latest) return ThreadSource.Stored({ id: latest.id })
      const message = `There is no thread to continue in ${cwd}. Leave out --continue to start one.`
      return yield* new StoreError({ reason: "missing", message })
    }
    if (resume) return ThreadSource.Stored(resume)
    if (sessionId !== undefined && (yield* Effect.isSuccess(store.read(sessionId)))) return yield* taken(sessionId)
    const header = { id: sessionId ?? newThreadId(), cwd, createdAt: yield* Clock.currentTimeMillis }
    return ThreadSource.New({ header, entries: [] })
  })
