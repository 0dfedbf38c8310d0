/** How a command stays with a session that moves, or whose runner restarts. */
import { Effect, Either, Schedule, type Scope } from "effect"
import type { Failure, SessionHandle } from "../../core/protocol/sessions.ts"
import { attach } from "../../layers/detached/attach.ts"
import * as Directory from "../../layers/detached/directory.ts"
import type { Environment } from "../../layers/system/environment.ts"
import { report } from "../stdio.ts"

/** One refusal may come of a runner that was just stopping. More mean that it will not change, as with a wrong key. */
const MAX_REFUSALS = 3

/** Waits while the session's runner is down. */
const goesOn = (id: string) =>
  Effect.gen(function* () {
    const prospect = yield* Directory.prospect(id)
    if (prospect !== "awaits-runner") return prospect === "goes-on"
    yield* report("peri: The session's runner is away. Waiting for it, or for peri move.")
    const later = yield* Effect.repeat(Directory.prospect(id), {
      schedule: Schedule.passthrough(Schedule.spaced("1 second")),
      until: (prospect) => prospect !== "awaits-runner",
    })
    return later === "goes-on"
  })

/** Runs `use` again each time that it fails with `SessionGone` because the session has moved, or its runner restarted. */
export const throughMoves = (
  id: string,
  use: (session: SessionHandle) => Effect.Effect<void, Failure, Scope.Scope>,
): Effect.Effect<void, Failure, Environment> =>
  Effect.gen(function* () {
    let refusals = 0
    const attempt = Effect.gen(function* () {
      refusals++
      const session = yield* attach(id)
      refusals = 0
      yield* use(session)
    })
    while (true) {
      const ending = yield* Effect.either(Effect.scoped(attempt))
      const isGone = Either.isLeft(ending) && ending.left._tag === "SessionGone"
      if (!isGone || refusals === MAX_REFUSALS || !(yield* goesOn(id))) return yield* ending
      yield* Effect.sleep("200 millis")
    }
  })
