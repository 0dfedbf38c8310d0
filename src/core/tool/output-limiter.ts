/** The one bound on what a tool gives back to the model. */
import { Context, type Effect } from "effect"
import type { Content } from "../conversation/message.ts"

export class OutputLimiter extends Context.Tag("peri/OutputLimiter")<
  OutputLimiter,
  {
    /** Content within the limit comes back as it is. The rest is kept where the model can page through it. */
    readonly limit: (content: ReadonlyArray<Content>, characters?: number) => Effect.Effect<ReadonlyArray<Content>>
  }
>() {}
