/** A middleware's view of the agent that it is part of: the whole catalog, and the gate. */
import { Context, Deferred, Effect } from "effect"
import type { SessionEvents } from "../agent/events.ts"
import { Chain } from "../chain/chain.ts"
import type { Hooks } from "../chain/middleware.ts"
import type { ToolResult } from "../protocol/views.ts"
import * as Gate from "./gate.ts"
import type { OutputLimiter } from "./output-limiter.ts"
import type { Tool } from "./tool.ts"

/** For use from hooks and tools. While a Layer is being built there is no chain yet, and these would wait. */
export class Toolbox extends Context.Tag("peri/Toolbox")<
  Toolbox,
  {
    readonly catalog: Effect.Effect<ReadonlyArray<Tool>>
    /** The whole chain, for commands that report on it, such as `/doctor`. */
    readonly chain: Effect.Effect<Hooks>
    /** Calls a tool under the same hooks and rules as the model does. Nothing is added to the history. */
    readonly call: (request: Omit<Gate.CallRequest, "id" | "malformed">) => Effect.Effect<ToolResult>
  }
>() {}

/** Completed once the chain is built. It ties the knot: middlewares need the chain that they make up. */
export class PendingChain extends Context.Tag("peri/PendingChain")<PendingChain, Deferred.Deferred<Hooks>>() {}

export const make: Effect.Effect<Toolbox["Type"], never, PendingChain | SessionEvents | OutputLimiter> = Effect.gen(
  function* () {
    const chain = yield* PendingChain
    const services = yield* Effect.context<SessionEvents | OutputLimiter>()
    return {
      chain,
      catalog: Effect.flatMap(chain, Gate.catalog),
      call: (wanted) =>
        Effect.gen(function* () {
          const request = { ...wanted, id: `side_${crypto.randomUUID()}` }
          const finished = yield* Gate.pass(request, yield* Effect.either(Gate.resolve(request)))
          return finished.result
        }).pipe(Effect.provideServiceEffect(Chain, chain), Effect.provide(services)),
    }
  },
)
