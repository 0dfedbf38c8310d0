/** Records a checkout as a git tree. It adds objects to the repository, and changes nothing else in it. */
import { copyFileSync, utimesSync } from "node:fs"
import { join, relative } from "node:path"
import { Array as Arr, Effect } from "effect"
import * as Disk from "../system/disk.ts"
import { SUBMODULE_MODE } from "../system/processes/git-submodules.ts"
import { projectOf } from "../system/project.ts"
import { failed, TravelError } from "./errors.ts"
import { isInClone } from "./folders.ts"
import { itemsOf, listOf, local, lookUp, PATHS_FROM_INPUT, type Travelling, temporaryFolder } from "./git.ts"
import type { SentTree } from "./sent-tree.ts"

export type Recorded = Pick<SentTree, "tree" | "head" | "branch" | "leftBehind">

type Git = (args: ReadonlyArray<string>, input?: string) => Travelling<string>

/** The copy tells which files are unchanged, which are outside a sparse checkout, and which were added though ignored. */
const copyIndex = (root: string, copy: string) => {
  const index = join(projectOf(root).repository?.gitFolder ?? root, "index")
  return Disk.attempt(index, () => {
    const stats = Disk.stat(index)
    if (!stats) return
    copyFileSync(index, copy)
    // Git rereads a file that changed in the same instant as the index, so the copy must not look any newer.
    utimesSync(copy, stats.atime, Math.floor(stats.mtimeMs / 1000))
  }).pipe(Effect.mapError(failed))
}

/** Git lists an untracked repository as a folder, and everything else file by file. */
const innerRepositories = (git: Git) =>
  Effect.map(git(["ls-files", "-z", "--others", "--exclude-standard"]), (output) =>
    itemsOf(output).filter((path) => path.endsWith("/")),
  )

/** In a clone, any further worktree is an agent's, and may hold all of its work. At home they are the user's own affair. */
const worktreesOfAgents = (root: string, git: Git) =>
  Effect.gen(function* () {
    if (!isInClone(root) || !Disk.isEntry(join(root, ".git/worktrees"))) return []
    const lines = (yield* git(["worktree", "list", "--porcelain"])).split("\n")
    const [, ...others] = lines.flatMap((line) => /^worktree (.*)/.exec(line)?.[1] ?? [])
    return others.map((path) => `${Disk.isWithin(root, path) ? relative(root, path) : path}/`)
  })

/**
 * A changed submodule names a commit that no other machine may have. A file with a filter would go as a pointer to
 * nothing, as with LFS, or in the clear where the filter is meant to encrypt it.
 */
const changesThatCannotTravel = (git: Git, head: string) =>
  Effect.gen(function* () {
    const changes = Arr.chunksOf(
      itemsOf(yield* git(["diff-index", "-z", "--cached", "--diff-filter=d", head, "--"])),
      2,
    )
    if (changes.length === 0) return []
    const submodules = changes.flatMap(([modes, path = ""]) => (modes.split(" ")[1] === SUBMODULE_MODE ? [path] : []))
    const paths = listOf(changes.map(([, path = ""]) => path))
    const attributes = Arr.chunksOf(itemsOf(yield* git(["check-attr", "-z", "--stdin", "filter"], paths)), 3)
    const filtered = attributes.flatMap(([path, , filter]) =>
      filter === "unspecified" || filter === "unset" ? [] : [path],
    )
    return Arr.union(submodules, filtered)
  })

export const record = (root: string): Travelling<Recorded> =>
  Effect.gen(function* () {
    const head = yield* lookUp(root, ["rev-parse", "--verify", "--quiet", "HEAD"])
    if (head === undefined) {
      const message = `A working tree travels on top of a commit, and ${root} has none yet. Make a first commit.`
      return yield* new TravelError({ reason: "no-commit", message })
    }
    const branch = (yield* lookUp(root, ["symbolic-ref", "--quiet", "HEAD"]))?.replace(/^refs\/heads\//, "")

    const index = join(yield* temporaryFolder(), "index")
    yield* copyIndex(root, index)
    const git: Git = (args, input = "") =>
      local(root, ["-c", "core.splitIndex=false", "-c", "core.safecrlf=false", ...args], {
        env: { GIT_INDEX_FILE: index },
        input,
      })

    const repositories = yield* innerRepositories(git)
    const allElse = [".", ...repositories.map((path) => `:(exclude,literal)${path}`)]
    yield* git(["add", "--all", "--sparse", ...PATHS_FROM_INPUT], listOf(allElse))
    const stuck = yield* changesThatCannotTravel(git, head)
    if (stuck.length > 0)
      yield* git(["--literal-pathspecs", "reset", "--quiet", head, ...PATHS_FROM_INPUT], listOf(stuck))
    const leftBehind = [...Arr.union(repositories, yield* worktreesOfAgents(root, git)), ...stuck]
    return { tree: yield* git(["write-tree"]), head, branch, leftBehind }
  }).pipe(Effect.scoped)

export const isSame = (one: Recorded, other: Recorded): boolean =>
  one.tree === other.tree && one.head === other.head && one.branch === other.branch

/** A runner may have no name of its own for git. */
const AUTHOR = {
  GIT_AUTHOR_NAME: "Peri",
  GIT_AUTHOR_EMAIL: "peri@localhost",
  GIT_COMMITTER_NAME: "Peri",
  GIT_COMMITTER_EMAIL: "peri@localhost",
}

/** HEAD itself if nothing is uncommitted, and else a commit on top of it. */
export const commitOf = (root: string, { tree, head }: Recorded, session: string): Travelling<string> =>
  Effect.gen(function* () {
    if (tree === (yield* local(root, ["rev-parse", `${head}^{tree}`]))) return head
    const input = `Uncommitted changes of session ${session}\n`
    return yield* local(root, ["commit-tree", "--no-gpg-sign", "-p", head, tree], { env: AUTHOR, input })
  })
