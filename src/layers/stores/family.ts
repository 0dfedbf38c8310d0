/** A thread together with those of its sub-agents. */
import { Effect } from "effect"
import { type StoredThread, StoreError, ThreadStore } from "../../core/thread/thread-store.ts"
import { removeTranscriptsOf } from "../claude/transcripts/removal.ts"
import type { Environment } from "../system/environment.ts"

/** The id of a thread, then those of its sub-agents at any depth. Each comes once, even if damage has made a cycle. */
const familyIds = (id: string): Effect.Effect<ReadonlyArray<string>, StoreError, ThreadStore> =>
  Effect.gen(function* () {
    const store = yield* ThreadStore
    const ids = new Set<string>()
    const visit = (parentId: string): Effect.Effect<void, StoreError> =>
      Effect.gen(function* () {
        if (ids.has(parentId)) return
        ids.add(parentId)
        for (const child of yield* store.list({ parentId })) yield* visit(child.id)
      })
    yield* visit(id)
    return [...ids]
  })

/** The thread, then those of its sub-agents. */
export const familyOf = (id: string): Effect.Effect<ReadonlyArray<StoredThread>, StoreError, ThreadStore> =>
  Effect.gen(function* () {
    const store = yield* ThreadStore
    return yield* Effect.forEach(yield* familyIds(id), (each) => store.read(each))
  })

/** Ends by force the leases of a thread and of its sub-agents' threads, so that their holder stores nothing more. */
export const revokeLeases = (id: string): Effect.Effect<void, StoreError, ThreadStore> =>
  Effect.gen(function* () {
    const { revoke } = yield* ThreadStore
    if (!revoke) return yield* new StoreError({ reason: "busy", message: "This store cannot end a lease by force." })
    // First, so that the list is not made while its holder still starts sub-agents.
    yield* revoke(id)
    const [, ...descendants] = yield* familyIds(id)
    for (const each of descendants) yield* revoke(each)
  })

/** A thread that is in use is refused. */
export const deleteFamily = (id: string): Effect.Effect<void, StoreError, ThreadStore | Environment> =>
  Effect.gen(function* () {
    const store = yield* ThreadStore
    yield* store.lease(id)
    const [, ...descendants] = yield* familyIds(id)
    for (const each of descendants) yield* store.lease(each)
    // A sub-agent's thread is found only through its parent, so that goes last.
    for (const each of [...descendants.toReversed(), id]) {
      yield* Effect.mapError(
        removeTranscriptsOf(each),
        ({ message }) => new StoreError({ reason: "unavailable", message }),
      )
      yield* store.delete(each)
    }
  }).pipe(Effect.scoped)
