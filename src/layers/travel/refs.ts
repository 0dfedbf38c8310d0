/** Removes a session's refs from its remote. */
import { Array as Arr, Effect } from "effect"
import { projectOf } from "../system/project.ts"
import { PUSH, remotely, type Travelling } from "./git.ts"
import { refsOf, type SentTree } from "./sent-tree.ts"

/** So that the command line stays short enough. */
const REFS_PER_PUSH = 200

const remove = (sent: SentTree, cwd: string | undefined, isUnneeded: (epoch: number, number: number) => boolean) =>
  Effect.gen(function* () {
    const checkout = cwd !== undefined && projectOf(cwd).repository ? cwd : undefined
    const prefix = `${refsOf(sent.session)}/`
    const listing = yield* remotely(sent, checkout, ["ls-remote", "--refs", "--", sent.url, `${prefix}*`])
    const names = listing.split("\n").map((line) => line.split("\t")[1] ?? "")
    // The pattern also matches the end of a longer name.
    const others = names.filter((name) => !name.startsWith(prefix))
    const unneeded = names.flatMap((ref) => {
      const [, folder, epoch, number] = /^(.*\/)(\d+)\/(\d+)$/.exec(ref) ?? []
      if (folder !== prefix || !isUnneeded(Number(epoch), Number(number))) return []
      // Given the ref's name, git would delete a branch or tag of that name in its place.
      return others.some((name) => name.endsWith(`/${ref}`)) ? [] : [`:${ref}`]
    })
    for (const deletions of Arr.chunksOf(unneeded, REFS_PER_PUSH))
      yield* remotely(sent, checkout, [...PUSH, "--", sent.url, ...deletions])
  })

/** Removes those that are older than this tree's. A checkout at `cwd` lends its configuration. */
export const prune = (sent: SentTree, cwd?: string): Travelling<void> =>
  remove(sent, cwd, (epoch, number) => epoch < sent.epoch || (epoch === sent.epoch && number < sent.number))

/** Removes this tree's alone. */
export const takeBack = (sent: SentTree, cwd?: string): Travelling<void> =>
  remove(sent, cwd, (epoch, number) => epoch === sent.epoch && number === sent.number)

/** Removes them all. */
export const clear = (sent: SentTree, cwd?: string): Travelling<void> => remove(sent, cwd, () => true)
