/** `peri runners --forget`. */
import { Effect } from "effect"
import type { Failure } from "../../../core/protocol/sessions.ts"
import { FleetError } from "../error.ts"
import { Fleet } from "./fleet.ts"

const whyKept = (name: string) =>
  Effect.gen(function* () {
    const { roster, placements } = yield* Fleet
    if (!(yield* roster.find(name))) return `There is no runner ${name}. See peri runners.`
    const ids = (yield* placements.list).filter(({ runner }) => runner === name).map(({ id }) => id)
    if (ids.length === 0) return `The runner ${name} is running. Stop it first.`
    return `The runner ${name} still has sessions. First use peri move or peri rm on ${ids.join(", ")}.`
  })

/** Takes a retired runner off the list. Gives the folders that it would have cleared away once it was back. */
export const forgetRunner = (name: string): Effect.Effect<ReadonlyArray<string>, Failure, Fleet> =>
  Effect.gen(function* () {
    const { roster, leftovers } = yield* Fleet
    if (!(yield* roster.forget(name))) return yield* new FleetError({ message: yield* whyKept(name) })
    const left = yield* leftovers.on(name)
    yield* Effect.forEach(left, leftovers.forget)
    return left.map(({ root }) => root)
  })
