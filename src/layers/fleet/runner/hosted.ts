/** One session, from its opening on this runner to its close. */
import { Deferred, Duration, Effect, Exit, Scope } from "effect"
import { Command } from "../../../core/protocol/client.ts"
import type { Published } from "../../../core/protocol/event.ts"
import type { Failure, SessionHandle } from "../../../core/protocol/sessions.ts"
import { OnLeaseLost } from "../../../core/thread/thread-store.ts"
import { openingWarnings, reopen } from "../../detached/opening.ts"
import type { Opened } from "../engine/entity.ts"
import { closed, FleetError, moved } from "../error.ts"
import type { Placement } from "../tables/placement.ts"
import { settle } from "./folder.ts"
import { followProgress } from "./progress.ts"
import { makePromptBook, makePrompts, type Prompts } from "./prompts.ts"
import { type ReadEvents, serveReaders } from "./readers.ts"
import { fleetSlot } from "./slot.ts"
import { type SubmitOnce, submittingOnce } from "./submit-once.ts"
import { type RunnerServices, ThisRunner } from "./this-runner.ts"
import { keepTree } from "./tree-keeper.ts"

/** For the last write of the status, which must not keep a session's commands running while the database is away. */
const LAST_SAVE_DEADLINE = "2 seconds"

export interface Hosted extends Pick<Prompts, "deliver"> {
  /** As it was claimed. */
  readonly placement: Placement
  readonly opened: Opened
  readonly session: SessionHandle
  readonly submit: SubmitOnce
  readonly events: ReadEvents
  readonly recordTree: Effect.Effect<void, Failure>
  /** Runs a client's request. If the session ends first, the client hears that, and nothing that came of the end. */
  readonly whileOpen: <A, E>(request: Effect.Effect<A, E>) => Effect.Effect<A, E | FleetError>
  /** Pauses it, and returns once its step is over or waits for an answer. */
  readonly comeToRest: Effect.Effect<void>
  /** Whether it has had no work and no client for that long. */
  readonly isUnusedFor: (time: Duration.Duration) => boolean
  /** Counts as a use. */
  readonly touch: () => void
  /** If it is still unused, it takes no more requests, and gives true. It still has to be closed. */
  readonly endIfUnusedFor: (time: Duration.Duration) => boolean
  readonly isOpen: () => boolean
  /** Whether it was taken away, so that nothing more may be written or said of it here. */
  readonly isLost: () => boolean
  /** Marks it as taken away. It still has to be closed. */
  readonly lose: () => void
  /** Returns once its commands have ended. */
  readonly close: Effect.Effect<void>
}

/** Nobody has looked at the fetched project on this machine, so only the session's own `--trust` makes it trusted. */
const warningOfTrust = (withheld: ReadonlyArray<string>) =>
  withheld.length === 0
    ? []
    : [`A project on a runner is not trusted, so Peri skipped ${withheld.join("; ")}. Start the session with --trust.`]

const assemble = (claimed: Placement, scope: Scope.CloseableScope) =>
  Effect.gen(function* () {
    const { id } = claimed
    const { name, inTouch } = yield* ThisRunner
    const clock = yield* Effect.clock
    const ended = yield* Deferred.make<never, FleetError>()
    let state: "open" | "closed" | "lost" = "open"
    let usedAt = clock.unsafeCurrentTimeMillis()
    let openRequests = 0
    const touch = () => {
      usedAt = clock.unsafeCurrentTimeMillis()
    }
    const end = (how: "closed" | "lost") => {
      if (state !== "lost") state = how
      Deferred.unsafeDone(ended, Exit.fail(closed(id)))
    }

    const placement = yield* settle(claimed)
    const keeper = yield* keepTree(placement)
    const stillHere = Effect.andThen(inTouch, () => (state === "lost" ? Effect.never : Effect.void))
    const { cwd } = placement.folder
    const slot = fleetSlot({ keeper, arrivals: placement.arrivals, stillHere })
    const session = yield* reopen(id, { ...placement.options, cwd }, [slot]).pipe(
      Effect.provideService(OnLeaseLost, (thread) => Effect.sync(() => thread === id && end("lost"))),
    )
    const { modelProblem, withheld } = yield* session.describe
    if (modelProblem) return yield* new FleetError({ message: `The runner ${name} has no model. ${modelProblem}` })
    const warnings = [...(yield* openingWarnings(session)), ...warningOfTrust(withheld)]

    // All that follows is released before the session, so the row never hears of the turn that the close cancels.
    const book = makePromptBook(yield* session.history)
    const onEvent = (event: Published) => {
      touch()
      book.see(event)
      if (event._tag !== "Idle" && event._tag !== "Rewound") return Effect.void
      // Hooks, rewinds and the user's own commands change files outside any step.
      keeper.mayHaveChanged()
      return keeper.begin
    }
    const progress = yield* followProgress(placement, session, onEvent)
    const { submit, deliver, resume } = makePrompts(session, progress, book)

    // It may have moved between the claim and the lease.
    if (!(yield* (yield* ThisRunner).placements.update(placement, {}))) return yield* moved(id)
    if (placement.unfinished) yield* resume
    yield* progress.save
    yield* progress.keepSaving
    const lastSave = Effect.ignore(Effect.timeout(Effect.interruptible(progress.save), LAST_SAVE_DEADLINE))
    yield* Effect.addFinalizer(() => Effect.unless(lastSave, () => state === "lost"))

    const whileOpen = <A, E>(request: Effect.Effect<A, E>) =>
      Effect.gen(function* () {
        if (state !== "open") return yield* ended
        const result = yield* Effect.acquireUseRelease(
          Effect.sync(() => openRequests++),
          () => Effect.raceFirst(Effect.either(request), ended),
          () =>
            Effect.sync(() => {
              openRequests--
              touch()
            }),
        )
        return yield* state === "open" ? result : ended
      })

    const comeToRest = Effect.gen(function* () {
      const { seq } = yield* session.submit(Command.Pause())
      yield* progress.until(() => progress.seq() >= seq && progress.activity().state !== "working")
    })

    const isUnusedFor = (time: Duration.Duration) => {
      const { state, hasTasks } = progress.activity()
      if (state !== "idle" || hasTasks || openRequests > 0) touch()
      return clock.unsafeCurrentTimeMillis() - usedAt > Duration.toMillis(time)
    }

    return {
      placement,
      opened: { opening: crypto.randomUUID(), cwd, warnings },
      session,
      submit: yield* submittingOnce(submit),
      deliver,
      events: yield* serveReaders(session),
      recordTree: Effect.zipRight(Effect.sync(keeper.mayHaveChanged), keeper.record),
      whileOpen,
      comeToRest: Effect.ignore(whileOpen(comeToRest)),
      isUnusedFor,
      touch,
      endIfUnusedFor: (time) => {
        const isUnused = state === "open" && isUnusedFor(time)
        if (isUnused) end("closed")
        return isUnused
      },
      isOpen: () => state === "open",
      isLost: () => state === "lost",
      lose: () => end("lost"),
      close: yield* Effect.sync(() => end("closed")).pipe(
        Effect.zipRight(Scope.close(scope, Exit.void)),
        Effect.uninterruptible,
        Effect.cached,
      ),
    } satisfies Hosted
  })

/** Opens a session that this process has claimed, and has an unfinished turn go on. */
export const host = (claimed: Placement): Effect.Effect<Hosted, Failure, RunnerServices> =>
  Effect.flatMap(Scope.make(), (scope) =>
    assemble(claimed, scope).pipe(
      Scope.extend(scope),
      Effect.onError(() => Scope.close(scope, Exit.void)),
    ),
  )
