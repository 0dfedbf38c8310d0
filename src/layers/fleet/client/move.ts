/** `peri move`. */
import { Effect } from "effect"
import type { Failure } from "../../../core/protocol/sessions.ts"
import { FleetError, hasReason } from "../error.ts"
import type { Placement } from "../tables/placement.ts"
import { chooseRunner } from "./choose-runner.ts"
import { Fleet, placementOf } from "./fleet.ts"
import { openSession } from "./handle.ts"

export interface Move {
  readonly id: string
  /** A runner's name, or `any`. */
  readonly to: string
  /** Takes the session from its runner without asking, as from one that is down. */
  readonly force: boolean
  readonly tell: (line: string) => Effect.Effect<void>
}

export interface Moved {
  readonly runner: string
  /** The calls whose changes to files may not have come along. */
  readonly missing: ReadonlyArray<string>
}

/** Has the session's runner give it up. False if that runner is down. */
const askToLeave = (placement: Placement, to: string, { tell }: Move) =>
  Effect.gen(function* () {
    const { reach, ask } = yield* (yield* Fleet).link
    yield* reach(placement.runner)
    if (placement.unfinished) yield* tell("It moves when its step has ended. With --force it would not wait.")
    yield* ask(placement, (client) => client.Move({ epoch: placement.epoch, to }))
    return true
  }).pipe(
    Effect.catchAll((error) => {
      if (hasReason(error, "moved")) return Effect.succeed(true)
      if (hasReason(error, "down")) return Effect.succeed(false)
      return new FleetError({
        message: `${error.message} The session stays where it is. --force would take it from there.`,
      })
    }),
  )

export const move = (order: Move): Effect.Effect<Moved, Failure, Fleet> =>
  Effect.gen(function* () {
    const { id, force, tell } = order
    const before = yield* placementOf(id)
    if (order.to === before.runner) return yield* new FleetError({ message: `The session is on ${order.to} already.` })
    const { name: to } = yield* chooseRunner(order.to, before.runner)

    const hasLeft = !force && (yield* askToLeave(before, to, order))
    if (!hasLeft && (yield* (yield* Fleet).placements.reassign(before, to))) {
      const why = force ? "was not asked" : "is down"
      yield* tell(`The runner ${before.runner} ${why}, so the session goes on from its last recorded tree.`)
    }

    const { runner, tree } = yield* placementOf(id)
    if (runner !== to) return yield* new FleetError({ message: `Somebody else has moved the session to ${runner}.` })
    for (const path of tree.sent.leftBehind) yield* tell(`${path} does not travel, and stays on ${before.runner}.`)
    yield* Effect.mapError(
      openSession(id),
      ({ message }) => new FleetError({ message: `The session is now on ${to}, but could not open there. ${message}` }),
    )
    const { arrivals } = yield* placementOf(id)
    return { runner, missing: arrivals.slice(before.arrivals.length).flatMap(({ missing }) => missing) }
  })
