/** An SDK knows sessions by their transcripts, so it may resume one of which the store has never heard. */
import { Effect } from "effect"
import type { Options } from "../../../core/protocol/options.ts"
import type { Failure } from "../../../core/protocol/sessions.ts"
import { StoreError, ThreadStore } from "../../../core/thread/thread-store.ts"
import type { Environment } from "../../../layers/system/environment.ts"

const RECENT_THREADS = 20

const isStored = (store: ThreadStore["Type"], id: string, cwd: string) =>
  Effect.gen(function* () {
    // This usually spares a long thread a second reading.
    const recent = yield* store.list({ cwd, limit: RECENT_THREADS })
    if (recent.some((thread) => thread.id === id)) return true
    return yield* store.read(id).pipe(
      Effect.as(true),
      Effect.catchIf(
        ({ reason }) => reason === "missing",
        () => Effect.succeed(false),
      ),
    )
  })

/** `claude-agent-acp` knows an unknown session by these first words. */
const notFound = (id: string) =>
  new StoreError({
    reason: "missing",
    message: `No conversation found with session ID: ${id}. There is no thread or transcript with that id.`,
  })

/** Sessions that run in another process have their store there, and nothing is done for them. */
export const ensureResumedThread = ({ resume, cwd }: Options): Effect.Effect<void, Failure, Environment> =>
  Effect.gen(function* () {
    if (resume === undefined || resume === "latest") return
    const store = yield* Effect.serviceOption(ThreadStore)
    if (store._tag === "None" || (yield* isStored(store.value, resume.id, cwd))) return
    const { adoptTranscript } = yield* Effect.promise(() => import("../../../layers/claude/transcripts/adopt.ts"))
    const isAdopted = yield* Effect.provideService(adoptTranscript(resume.id, cwd), ThreadStore, store.value)
    if (!isAdopted) return yield* notFound(resume.id)
  })
