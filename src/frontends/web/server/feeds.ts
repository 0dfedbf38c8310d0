/** The feeds of the sessions that pages show. */
import { Context, Effect, Layer, RcMap, type Scope } from "effect"
import { type Failure, SessionGone } from "../../../core/protocol/sessions.ts"
import { isStoreError } from "../../../core/thread/thread-store.ts"
import * as Directory from "../../../layers/detached/directory.ts"
import type { Environment } from "../../../layers/system/environment.ts"
import { type Feed, makeFeed } from "./feed.ts"

/** A feed outlasts its last page, since it alone holds what no thread stores, such as a command's output. */
const LINGER = "10 minutes"

export class Feeds extends Context.Tag("peri/web/Feeds")<Feeds, RcMap.RcMap<string, Feed>>() {}

export const layer: Layer.Layer<Feeds, never, Environment> = Layer.scoped(
  Feeds,
  RcMap.make({ lookup: makeFeed, idleTimeToLive: LINGER }),
)

/** An id becomes a folder's name, so only the whole id of a listed session will do. */
export const knownId = (id: string): Effect.Effect<string, Failure, Environment> =>
  Effect.filterOrFail(
    Directory.resolve(id),
    (whole) => whole === id,
    () => new SessionGone({ message: `There is no session ${id}.` }),
  )

export const feedOf = (id: string): Effect.Effect<Feed, Failure, Environment | Feeds | Scope.Scope> =>
  Effect.gen(function* () {
    const feeds = yield* Feeds
    const isFollowed = yield* RcMap.has(feeds, id)
    // While a fleet's database is away, its runners still take an Esc.
    yield* Effect.catchIf(
      knownId(id),
      (error) => isFollowed && isStoreError(error),
      () => Effect.void,
    )
    return yield* RcMap.get(feeds, id)
  })
