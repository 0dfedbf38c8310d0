/** Some events must be looked out for. What does so is loaded only once one of them has a handler. */
import { Effect, Scope } from "effect"
import type { Announce, HookEvent } from "../../layers/claude/hook-events.ts"
import type { MiddlewareServices } from "../../layers/host/slot.ts"
import { type JsonObject } from "../../layers/text/json.ts"
import type { Dispatcher } from "./dispatcher.ts"
import type { SwitchHooks } from "./model-switch.ts"

export interface Observers extends SwitchHooks {
  readonly look: Effect.Effect<void>
  readonly watchAlso: (outputs: ReadonlyArray<JsonObject>) => Effect.Effect<void>
}

export const makeObservers = (
  { handlersFor }: Dispatcher,
  announce: Announce,
): Effect.Effect<Observers, never, MiddlewareServices | Scope.Scope> =>
  Effect.gen(function* () {
    const services = yield* Effect.context<MiddlewareServices>()
    const scope = yield* Effect.scope

    /** Gives a function that uses what `make` gives, or does nothing while none of the events has a handler. */
    const onDemand = <A>(
      events: ReadonlyArray<HookEvent>,
      make: Effect.Effect<A, never, MiddlewareServices | Scope.Scope>,
    ) =>
      Effect.map(
        Effect.cached(Effect.provide(Scope.extend(make, scope), services)),
        (made) =>
          <E>(use: (observer: A) => Effect.Effect<unknown, E>): Effect.Effect<void, E> =>
            Effect.flatMap(handlersFor(...events), (handlers) =>
              handlers.length === 0 ? Effect.void : Effect.flatMap(Effect.uninterruptible(made), use),
            ),
      )

    const withLookout = yield* onDemand(
      ["CwdChanged", "FileChanged", "ConfigChange"],
      Effect.flatMap(
        Effect.promise(() => import("./surroundings.ts")),
        ({ keepLookout }) => keepLookout(announce, handlersFor("FileChanged")),
      ),
    )
    const withSwitches = yield* onDemand(
      ["PreModelSwitch", "PostModelSwitch"],
      Effect.flatMap(
        Effect.promise(() => import("./model-switch.ts")),
        ({ switchHooks }) => switchHooks(announce),
      ),
    )

    return {
      look: withLookout(({ look }) => look),
      watchAlso: (outputs) => withLookout(({ watchAlso }) => Effect.sync(() => watchAlso(outputs))),
      beforeConfigure: (change) => withSwitches(({ beforeConfigure }) => beforeConfigure(change)),
      afterConfigure: (change) => withSwitches(({ afterConfigure }) => afterConfigure(change)),
      beforeModel: Effect.as(
        withSwitches(({ beforeModel }) => beforeModel),
        [],
      ),
    }
  })
