/** `peri stop` and `peri rm`, for a session on a runner. */
import { Effect } from "effect"
import type { Failure } from "../../../core/protocol/sessions.ts"
import { stat } from "../../system/disk.ts"
import type { Environment } from "../../system/environment.ts"
import * as Processes from "../../system/processes/processes.ts"
import * as Travel from "../../travel/travel.ts"
import { hasReason, moved } from "../error.ts"
import type { Placement } from "../tables/placement.ts"
import { Fleet, placementOf } from "./fleet.ts"
import type { EntityClient } from "./link.ts"

/** Asks the session's runner. If that is down, the table is told instead, which the runner reads when it is back. */
const end = <A>(
  id: string,
  request: (client: EntityClient) => Effect.Effect<A, Failure>,
  ifDown: (placement: Placement) => A,
) =>
  Effect.gen(function* () {
    const { link, placements } = yield* Fleet
    const { reach, ask } = yield* link
    const placement = yield* placementOf(id)
    const tellTable = Effect.flatMap(placements.want(id, placement.runner, false), (isThere) =>
      isThere ? Effect.succeed(ifDown(placement)) : moved(id),
    )
    return yield* Effect.catchIf(
      Effect.zipRight(reach(placement.runner), ask(placement, request)),
      (error) => hasReason(error, "down"),
      () => tellTable,
    )
  }).pipe(Effect.retry({ times: 5, while: (error) => hasReason(error, "moved") }))

export const stop = (id: string): Effect.Effect<void, Failure, Fleet> =>
  end(
    id,
    (client) => client.Stop(),
    () => undefined,
  )

const removeFolder = (id: string) =>
  end(
    id,
    (client) =>
      Effect.map(client.Remove(), (kept) =>
        kept === null ? [] : [`The folder ${kept} stays on its runner, since it holds work that was not pulled.`],
      ),
    ({ runner, folder }) =>
      folder
        ? [
            `The runner ${runner} is down. Once back, it removes ${folder.root}, unless that holds work that was not pulled.`,
          ]
        : [],
  )

/** Gives what is left, if the remote cannot be reached. */
const clearRefs = (sent: Travel.SentTree, cwd: string): Effect.Effect<ReadonlyArray<string>, never, Environment> =>
  Travel.clear(sent, stat(cwd)?.isDirectory() ? cwd : undefined).pipe(
    Effect.provide(Processes.layer),
    Effect.match({
      onSuccess: () => [],
      onFailure: ({ message }) => [`The refs under refs/peri/${sent.session}/ stay on the remote. ${message}`],
    }),
  )

/** Gives what the user should know of what is left. */
export const remove = (id: string): Effect.Effect<ReadonlyArray<string>, Failure, Fleet | Environment> =>
  Effect.gen(function* () {
    const { placements, mailbox } = yield* Fleet
    const folders = yield* removeFolder(id)
    const { tree, homeTree, folder, status } = yield* placementOf(id)
    // A session that has left one runner and could not open on the next has no folder anywhere.
    const isOnlyCopy = !folder && tree.sent.commit !== homeTree.commit
    const refs = isOnlyCopy
      ? [
          `The ref ${Travel.refOf(tree.sent)} stays on the remote, since it is the only copy of work that was not pulled.`,
        ]
      : yield* clearRefs(tree.sent, status.cwd)
    yield* placements.remove(id)
    yield* Effect.ignore(mailbox.prune)
    return [...folders, ...refs]
  })

/** Undoes a start, however far it came. A row or a ref of the same id that it did not make stays. */
export const abandon = (
  sent: Travel.SentTree,
  cwd: string,
): Effect.Effect<void, Failure, Fleet | Environment | Processes.Processes> =>
  Effect.gen(function* () {
    const { placements } = yield* Fleet
    const id = sent.session
    // The ref goes even if the database is away, since the user still has all that it holds.
    const row = yield* Effect.orElseSucceed(placements.find(id), () => undefined)
    if (row && Travel.refOf(row.homeTree) === Travel.refOf(sent)) {
      yield* removeFolder(id)
      // The session's hooks may have changed files, which its runner has then pushed.
      const { tree } = yield* placementOf(id)
      yield* placements.remove(id)
      if (tree.sent.epoch !== sent.epoch) yield* Travel.takeBack(tree.sent, cwd)
    }
    yield* Travel.takeBack(sent, cwd)
  })
