/** Many middlewares as one. `compose` is associative, and the empty middleware is its identity. */
import { Array, Context, Effect, Layer, type Scope } from "effect"
import { type Hooks, Middleware } from "./middleware.ts"

export class Chain extends Context.Tag("peri/Chain")<Chain, Hooks>() {}

export const compose = (middlewares: ReadonlyArray<Partial<Hooks>>): Hooks => {
  const all = <K extends keyof Hooks>(name: K) =>
    middlewares.map((middleware): Partial<Hooks>[K] => middleware[name]).filter((hook) => hook !== undefined)

  const concatWith =
    <I, A, E>(hooks: ReadonlyArray<(input: I) => Effect.Effect<ReadonlyArray<A>, E>>) =>
    (input: I) =>
      Effect.reduce(hooks, Array.empty<A>(), (found, hook) => Effect.map(hook(input), (more) => found.concat(more)))

  const concat = <A, E>(effects: ReadonlyArray<Effect.Effect<ReadonlyArray<A>, E>>) =>
    concatWith(effects.map((effect) => () => effect))(undefined)

  const each =
    <I, E>(hooks: ReadonlyArray<(input: I) => Effect.Effect<void, E>>) =>
    (input: I): Effect.Effect<void, E> =>
      Effect.reduce(hooks, undefined, (_: unknown, hook) => hook(input))

  const through =
    <A, E>(hooks: ReadonlyArray<(value: A) => Effect.Effect<A, E>>) =>
    (value: A) =>
      Effect.reduce(hooks, value, (current, hook) => hook(current))

  const hiders = all("hidesTool")
  const afterTool = all("afterTool")

  return {
    promptContribution: concat(all("promptContribution")),
    commands: concat(all("commands")),
    inventory: concat(all("inventory")),
    diagnose: concat(all("diagnose")),
    serve: concatWith(all("serve")),
    collectTools: concat(all("collectTools")),
    hidesTool: (tool) => hiders.some((hides) => hides(tool)),
    awaitName: each(all("awaitName")),
    beforePrompt: concatWith(all("beforePrompt")),
    beforeAgent: concat(all("beforeAgent")),
    beforeReactStart: concat(all("beforeReactStart")),
    beforeModel: concat(all("beforeModel")),
    afterModel: each(all("afterModel")),
    beforeTool: through(all("beforeTool")),
    approveTool: each(all("approveTool")),
    beforeAsking: concatWith(all("beforeAsking")),
    afterTool: (call, result) => Effect.reduce(afterTool, result, (current, hook) => hook(call, current)),
    afterToolBatch: concatWith(all("afterToolBatch")),
    beforeCompact: each(all("beforeCompact")),
    carryOver: concat(all("carryOver")),
    afterCompact: concatWith(all("afterCompact")),
    beforeConfigure: each(all("beforeConfigure")),
    afterConfigure: each(all("afterConfigure")),
    afterAgent: through(all("afterAgent")),
    afterTurn: each(all("afterTurn")),
  }
}

/** Builds one middleware into the current scope. */
export const hooksOf = <E, R>(
  middleware: Layer.Layer<Middleware, E, R>,
): Effect.Effect<Partial<Hooks>, E, R | Scope.Scope> =>
  Effect.gen(function* () {
    const built = yield* Layer.buildWithMemoMap(middleware, yield* Layer.CurrentMemoMap, yield* Effect.scope)
    return Context.get(built, Middleware)
  })

/**
 * Builds the middlewares one after another, so that they release in reverse, and a layer that several use only once.
 * `Layer.merge` would not do: all of them provide the same tag, and the last would silently win.
 */
export const build = <E, R>(
  middlewares: ReadonlyArray<Effect.Effect<Partial<Hooks>, E, R>>,
): Effect.Effect<Hooks, E, R> =>
  Effect.all(middlewares).pipe(
    Effect.map(compose),
    Effect.provideServiceEffect(Layer.CurrentMemoMap, Layer.makeMemoMap),
  )
