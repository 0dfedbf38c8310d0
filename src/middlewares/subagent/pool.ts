/** The limits and the addresses that all the sub-agents of a session share. */

import { Context, Deferred, Effect, Layer } from "effect"
import * as Schema from "effect/Schema"
import type { Inbox } from "../../core/agent/inbox.ts"
import type { UserMessage } from "../../core/conversation/message.ts"
import * as Setting from "../../layers/settings/setting.ts"
import { Settings } from "../../layers/settings/settings.ts"

export const SubagentLimits = Setting.make({
  key: "subagents",
  description: "How deep sub-agents may nest, and how many may run at once on each level.",
  schema: () =>
    Schema.Struct({
      maxDepth: Schema.optional(Schema.Int.pipe(Schema.between(1, 10))),
      maxConcurrent: Schema.optional(Schema.Int.pipe(Schema.between(1, 1000))),
    }),
})

export class SubagentPool extends Context.Tag("peri/subagent/Pool")<
  SubagentPool,
  {
    readonly maxDepth: number
    /** Each level has its own, or parents that wait for children could take them all. */
    readonly permitsAt: (depth: number) => Effect.Semaphore
    /** How to send a message to each background child that is running, by its thread. */
    readonly receivers: Map<string, (message: UserMessage) => Effect.Effect<void>>
    /** It is there before any sub-agent is. */
    readonly mainInbox: Deferred.Deferred<Inbox["Type"]>
  }
>() {}

export const layer: Layer.Layer<SubagentPool, Setting.SettingsError, Settings> = Layer.effect(
  SubagentPool,
  Effect.gen(function* () {
    const limits = yield* (yield* Settings).get(SubagentLimits)
    const { maxDepth = 3, maxConcurrent = 50 } = limits ?? {}
    const permits: Array<Effect.Semaphore> = []
    return {
      maxDepth,
      permitsAt: (depth) => (permits[depth] ??= Effect.unsafeMakeSemaphore(maxConcurrent)),
      receivers: new Map(),
      mainInbox: yield* Deferred.make<Inbox["Type"]>(),
    }
  }),
)
