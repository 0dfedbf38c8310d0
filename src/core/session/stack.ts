/**
 * Services made one on another, in the current scope, so that they release in reverse. A chain of
 * `Layer.provideMerge` means the same. But each of its nodes has a scope, a memo and a patch of the fiber's state,
 * which for the dozens of services of a session would be an eighth of Peri's start.
 */
import { Context, Effect, Layer, type Scope } from "effect"

export const start: Effect.Effect<Context.Context<never>> = Effect.succeed(Context.empty())

/** `make` may use the services below. */
export const add =
  <Id, Service, E2, R2>(tag: Context.Tag<Id, Service>, make: Effect.Effect<NoInfer<Service>, E2, R2>) =>
  <A, E, R>(
    below: Effect.Effect<Context.Context<A>, E, R>,
  ): Effect.Effect<Context.Context<A | Id>, E | E2, R | Exclude<R2, A>> =>
    Effect.flatMap(below, (services) =>
      Effect.map(Effect.provide(make, services), (service) => Context.add(services, tag, service)),
    )

export const addLayer =
  <A2, E2, R2>(layer: Layer.Layer<A2, E2, R2>) =>
  <A, E, R>(
    below: Effect.Effect<Context.Context<A>, E, R>,
  ): Effect.Effect<Context.Context<A | A2>, E | E2, R | Exclude<R2 | Scope.Scope, A>> =>
    Effect.flatMap(below, (services) =>
      Effect.map(Effect.provide(Layer.build(layer), services), (added) => Context.merge(services, added)),
    )
