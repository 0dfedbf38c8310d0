/** `peri pull`. */
import { Effect } from "effect"
import type { Failure } from "../../../core/protocol/sessions.ts"
import type { Environment } from "../../system/environment.ts"
import type { Processes } from "../../system/processes/processes.ts"
import * as Travel from "../../travel/travel.ts"
import { Fleet, placementOf } from "./fleet.ts"

const recordNow = (id: string) =>
  Effect.gen(function* () {
    const { reach, ask } = yield* (yield* Fleet).link
    const placement = yield* placementOf(id)
    yield* reach(placement.runner)
    yield* ask(placement, (client) => client.RecordTree())
  })

export interface Pulled {
  readonly branch: string
  /** What it may lack. */
  readonly warnings: ReadonlyArray<string>
}

/** No branch is ever moved, so a later pull that is given no name takes a longer one. */
const bringHome = (sent: Travel.SentTree, cwd: string, branch: string | undefined) => {
  if (branch !== undefined) return Travel.bringHome(sent, { cwd, branch })
  const usual = `peri/${sent.session.slice(0, 8)}`
  return Effect.orElse(Travel.bringHome(sent, { cwd, branch: usual }), () =>
    Travel.bringHome(sent, { cwd, branch: `${usual}-${sent.commit.slice(0, 7)}` }),
  )
}

/** Makes a branch of the session's working tree, in the repository that holds `cwd`. */
export const pull = (
  id: string,
  cwd: string,
  name: string | undefined,
): Effect.Effect<Pulled, Failure, Fleet | Environment | Processes> =>
  Effect.gen(function* () {
    const stale = yield* Effect.match(recordNow(id), {
      onSuccess: () => [],
      onFailure: ({ message }) => [`This is the last recorded tree, which may lack the latest changes. ${message}`],
    })
    const pullLatest = Effect.gen(function* () {
      const { tree, unfinished } = yield* placementOf(id)
      const branch = yield* bringHome(tree.sent, cwd, name)
      yield* (yield* Fleet).placements.notePulled(id, tree.sent)
      const working = unfinished ? ["The session has not finished its turn."] : []
      const left = tree.sent.leftBehind.map((path) => `${path} does not travel, and stays on the runner.`)
      return { branch, warnings: [...stale, ...working, ...left] }
    })
    // A session that is working replaces its ref with each step, so the one that was read may be gone.
    return yield* Effect.retry(pullLatest, { times: 2 })
  })
