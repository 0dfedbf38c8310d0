/** What a user can change while a session runs: the permission mode, the model and its effort. */

import { Context, Effect, Ref } from "effect"
import type { ControlValues } from "../protocol/views.ts"
import { SessionEvent, SessionEvents } from "./events.ts"

export class Controls extends Context.Tag("peri/Controls")<
  Controls,
  {
    readonly get: Effect.Effect<ControlValues>
    /** Without the changes for this turn. */
    readonly lasting: Effect.Effect<ControlValues>
    readonly set: (change: Partial<ControlValues>) => Effect.Effect<void>
    /** A change that lasts until the turn ends, such as a skill's model or the fallback model. */
    readonly setForTurn: (change: Partial<Omit<ControlValues, "mode">>) => Effect.Effect<void>
    readonly endTurn: Effect.Effect<void>
  }
>() {}

/** `base` is read anew each time, so that a sub-agent can follow its parent's mode. */
export const make = (base: Effect.Effect<ControlValues>): Effect.Effect<Controls["Type"], never, SessionEvents> =>
  Effect.gen(function* () {
    const events = yield* SessionEvents
    const chosen = yield* Ref.make<Partial<ControlValues>>({})
    const forTurn = yield* Ref.make<Partial<ControlValues>>({})
    const changed = (values: Effect.Effect<ControlValues>, changes: Ref.Ref<Partial<ControlValues>>) =>
      Effect.flatMap(values, (values) => Effect.map(Ref.get(changes), (changes) => ({ ...values, ...changes })))
    const lasting = changed(base, chosen)
    return {
      get: changed(lasting, forTurn),
      lasting,
      set: (change) =>
        Ref.update(chosen, (values) => ({ ...values, ...change })).pipe(
          Effect.zipRight(lasting),
          Effect.flatMap((controls) => events.publish(SessionEvent.ControlsChanged({ controls }))),
        ),
      setForTurn: (change) => Ref.update(forTurn, (values) => ({ ...values, ...change })),
      endTurn: Ref.set(forTurn, {}),
    }
  })
