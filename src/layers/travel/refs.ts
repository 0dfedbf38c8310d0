/** Lists and removes a session's refs on its remote. */
import { Array as Arr, Effect } from "effect"
import { projectOf } from "../system/project.ts"
import { PUSH, remotely, type Travelling } from "./git.ts"
import { refsOf, type SentTree } from "./sent-tree.ts"

/** So that the command line stays short enough. */
const REFS_PER_PUSH = 200

interface TreeRef {
  readonly name: string
  readonly epoch: number
  readonly number: number
  /** A branch or tag has this name too, and git would delete that in its place. */
  readonly isAmbiguous: boolean
}

const checkoutAt = (cwd: string | undefined) => (cwd !== undefined && projectOf(cwd).repository ? cwd : undefined)

/** All that the remote has of this tree's session. A checkout at `cwd` lends its configuration. */
export const list = (sent: SentTree, cwd?: string): Travelling<ReadonlyArray<TreeRef>> =>
  Effect.gen(function* () {
    const prefix = `${refsOf(sent.session)}/`
    const listing = yield* remotely(sent, checkoutAt(cwd), ["ls-remote", "--refs", "--", sent.url, `${prefix}*`])
    const names = listing.split("\n").map((line) => line.split("\t")[1] ?? "")
    // The pattern also matches the end of a longer name.
    const others = names.filter((name) => !name.startsWith(prefix))
    return names.flatMap((name) => {
      const [, folder, epoch, number] = /^(.*\/)(\d+)\/(\d+)$/.exec(name) ?? []
      if (folder !== prefix) return []
      const isAmbiguous = others.some((other) => other.endsWith(`/${name}`))
      return [{ name, epoch: Number(epoch), number: Number(number), isAmbiguous }]
    })
  })

const remove = (sent: SentTree, cwd: string | undefined, isUnneeded: (epoch: number, number: number) => boolean) =>
  Effect.gen(function* () {
    const refs = yield* list(sent, cwd)
    const unneeded = refs.filter(({ epoch, number, isAmbiguous }) => !isAmbiguous && isUnneeded(epoch, number))
    const deletions = unneeded.map(({ name }) => `:${name}`)
    for (const some of Arr.chunksOf(deletions, REFS_PER_PUSH))
      yield* remotely(sent, checkoutAt(cwd), [...PUSH, "--", sent.url, ...some])
  })

/** Removes those that are older than this tree's. */
export const prune = (sent: SentTree, cwd?: string): Travelling<void> =>
  remove(sent, cwd, (epoch, number) => epoch < sent.epoch || (epoch === sent.epoch && number < sent.number))

/** Removes this tree's alone. */
export const takeBack = (sent: SentTree, cwd?: string): Travelling<void> =>
  remove(sent, cwd, (epoch, number) => epoch === sent.epoch && number === sent.number)

/** Removes them all. */
export const clear = (sent: SentTree, cwd?: string): Travelling<void> => remove(sent, cwd, () => true)
