/** Puts a checkout's present state on its remote. */
import { Effect } from "effect"
import { checkoutOf, remoteUrl } from "./checkout.ts"
import { PUSH, remotely, type Travelling } from "./git.ts"
import { commitOf, isSame, record } from "./record.ts"
import { refOf, type SentTree } from "./sent-tree.ts"

export interface Departure {
  readonly cwd: string
  readonly session: string
  /** Each holder of a session has its own, so that one who was taken for dead cannot overwrite another's tree. */
  readonly epoch: number
  /** The remote's name. Once there is a `previous`, its URL counts instead. */
  readonly remote?: string | undefined
  readonly previous?: SentTree | undefined
}

/** Records the tree, and does not contact the remote. If nothing has changed it gives `previous` itself. */
export const pack = ({ cwd, session, epoch, remote = "origin", previous }: Departure): Travelling<SentTree> =>
  Effect.gen(function* () {
    const { root, subfolder } = yield* checkoutOf(cwd)
    const url = previous?.url ?? (yield* remoteUrl(root, remote))
    const recorded = yield* record(root)
    if (previous && isSame(recorded, previous) && recorded.leftBehind.join() === previous.leftBehind.join())
      return previous

    const number = previous?.epoch === epoch ? previous.number + 1 : 1
    const commit = yield* commitOf(root, recorded, session)
    return { version: 1, url, session, epoch, number, commit, subfolder, ...recorded }
  })

export const push = (sent: SentTree, cwd: string): Travelling<void> =>
  Effect.gen(function* () {
    const { root } = yield* checkoutOf(cwd)
    // By force, since a process that died before it could note its push has used the same name.
    yield* remotely(sent, root, [...PUSH, "--", sent.url, `+${sent.commit}:${refOf(sent)}`])
  })

/** Packs the tree, and pushes it if anything has changed. */
export const send = (departure: Departure): Travelling<SentTree> =>
  Effect.tap(pack(departure), (sent) => (sent === departure.previous ? Effect.void : push(sent, departure.cwd)))
