/**
 * Layers built one on another, into the current scope, so that they release in reverse. A chain of
 * `Layer.provideMerge` means the same, but memoizes three nodes for each layer, which start-up would feel.
 */
import { Context, Effect, Layer, type Scope } from "effect"

export const start: Effect.Effect<Context.Context<never>> = Effect.succeed(Context.empty())

export const add =
  <A2, E2, R2>(layer: Layer.Layer<A2, E2, R2>) =>
  <A, E, R>(
    below: Effect.Effect<Context.Context<A>, E, R>,
  ): Effect.Effect<Context.Context<A | A2>, E | E2, R | Exclude<R2 | Scope.Scope, A>> =>
    Effect.flatMap(below, (services) =>
      Effect.map(Effect.provide(Layer.build(layer), services), (added) => Context.merge(services, added)),
    )
