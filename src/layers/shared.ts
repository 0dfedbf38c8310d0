/** What a middleware loads once for a session, however many agents the session comes to have. */
import { Context, Effect, Layer, Option, Scope } from "effect"

export class Shared extends Context.Tag("peri/Shared")<
  Shared,
  { values: Context.Context<never>; readonly scope: Scope.Scope }
>() {}

export const layer = Layer.scoped(
  Shared,
  Effect.map(Effect.scope, (scope) => ({ values: Context.empty(), scope })),
)

/** The main agent's chain is built first, so it is the one that runs `make`. The result lasts as long as the session. */
export const once = <I, S, E, R>(
  tag: Context.Tag<I, S>,
  make: Effect.Effect<S, E, R>,
): Effect.Effect<S, E, Shared | Exclude<R, Scope.Scope>> =>
  Effect.flatMap(Shared, (shared) =>
    Option.match(Context.getOption(shared.values, tag), {
      onSome: Effect.succeed,
      onNone: () =>
        Effect.tap(Scope.extend(make, shared.scope), (value) => {
          shared.values = Context.add(shared.values, tag, value)
        }),
    }),
  )
