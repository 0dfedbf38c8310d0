/**
 * Makes a checkout of a tree that was sent. Each is a clone, since two worktrees cannot be on branches of one name. It
 * borrows its history from a bare repository that all clones of the same remote share.
 */
import { createHash } from "node:crypto"
import { mkdirSync, renameSync, writeFileSync } from "node:fs"
import { dirname, join } from "node:path"
import { Effect } from "effect"
import * as Disk from "../system/disk.ts"
import { Environment } from "../system/environment.ts"
import { hasFilledSubmodule } from "../system/processes/git-submodules.ts"
import { failed } from "./errors.ts"
import { CLONES, REPOSITORIES } from "./folders.ts"
import {
  FETCH,
  gitVariables,
  initFor,
  local,
  lookUp,
  PATHS_FROM_INPUT,
  remotely,
  removeFolder,
  type Travelling,
  temporaryFolder,
} from "./git.ts"
import { isSame, record } from "./record.ts"
import { refOf, refsOf, type SentTree, safeName } from "./sent-tree.ts"

export interface Restored {
  readonly root: string
  /** The session's folder in it. */
  readonly cwd: string
}

/** The key of a clone's configuration that says whose it is. */
const OWNER = "peri.session"

const onDisk = (path: string, operation: () => unknown) => Effect.mapError(Disk.attempt(path, operation), failed)

/** Gives the shared repository, once it holds the tree. */
const fetchShared = (sent: SentTree) =>
  Effect.gen(function* () {
    const name = `${createHash("sha256").update(sent.url).digest("hex").slice(0, 32)}.git`
    const shared = join((yield* Environment).periHome, REPOSITORIES, name)
    if (!Disk.stat(shared)) {
      const draft = yield* temporaryFolder(dirname(shared))
      yield* initFor(sent, draft, "--bare")
      // Another restore may have been quicker.
      yield* Effect.catchIf(
        onDisk(shared, () => renameSync(draft, shared)),
        () => Disk.isEntry(shared),
        () => Effect.void,
      )
    }
    // The ref keeps what the clone borrows, and tells the remote what need not be sent next time.
    const refspec = `+${refOf(sent)}:${refsOf(sent.session)}/${crypto.randomUUID()}`
    yield* remotely(sent, shared, ["--git-dir", shared, ...FETCH, "--no-tags", "--", sent.url, refspec])
    return shared
  })

const checkOut = (folder: string, { commit, head, branch }: SentTree) =>
  Effect.gen(function* () {
    yield* local(folder, ["read-tree", "--reset", "-u", commit], { env: { GIT_LFS_SKIP_SMUDGE: "1" } })
    if (branch !== undefined) yield* local(folder, ["symbolic-ref", "HEAD", `refs/heads/${branch}`])
    yield* local(folder, ["update-ref", ...(branch === undefined ? ["--no-deref"] : []), "HEAD", head])
    yield* local(folder, ["reset", "--quiet"])
    // A new file that is ignored here would be missing from the next tree, as if the agent had deleted it.
    const input = yield* local(folder, ["ls-files", "-z", "--others", "--ignored", "--exclude-standard"])
    if (input)
      yield* local(folder, ["--literal-pathspecs", "add", "--force", "--intent-to-add", ...PATHS_FROM_INPUT], { input })
  })

/** So that the agent can compare with `origin/main`, as it could at home. */
const trackRemote = (folder: string, sent: SentTree) =>
  Effect.gen(function* () {
    yield* local(folder, ["remote", "add", "--", "origin", sent.url])
    yield* remotely(sent, folder, [...FETCH, "origin"])
    if (sent.branch === undefined) return
    const upstream = `refs/remotes/origin/${sent.branch}`
    if (yield* lookUp(folder, ["rev-parse", "--verify", "--quiet", upstream]))
      yield* local(folder, ["branch", `--set-upstream-to=${upstream}`])
  })

/** The checkout is always a new folder, which exists only once it is complete. */
export const restore = (sent: SentTree): Travelling<Restored> =>
  Effect.gen(function* () {
    const name = `${safeName(sent.session)}-${crypto.randomUUID().slice(0, 8)}`
    const root = join((yield* Environment).periHome, CLONES, name)
    const cwd = join(root, sent.subfolder)
    if (!Disk.isWithin(root, cwd))
      return yield* failed({ message: `${sent.subfolder} is no folder of the repository.` })

    const shared = yield* fetchShared(sent)
    const draft = yield* temporaryFolder(dirname(root))
    yield* initFor(sent, draft)
    yield* onDisk(draft, () =>
      writeFileSync(join(draft, ".git/objects/info/alternates"), `${join(shared, "objects")}\n`),
    )
    yield* local(draft, ["config", OWNER, safeName(sent.session)])
    yield* checkOut(draft, sent)
    yield* trackRemote(draft, sent)
    yield* onDisk(root, () => {
      // Git does not keep a folder that is empty or ignored.
      mkdirSync(join(draft, sent.subfolder), { recursive: true })
      renameSync(draft, root)
    })
    return { root: Disk.realTarget(root), cwd: Disk.realTarget(cwd) }
  }).pipe(Effect.scoped)

const holdsMoreThan = (root: string, sent: SentTree) =>
  Effect.gen(function* () {
    const recorded = yield* record(root)
    if (!isSame(recorded, sent) || recorded.leftBehind.length > 0) return true
    if (yield* Effect.mapError(hasFilledSubmodule(root, yield* gitVariables), failed)) return true
    // The repository of a submodule that was emptied again, or another worktree, may hold work of its own.
    if (Disk.isEntry(join(root, ".git/modules")) || Disk.isEntry(join(root, ".git/worktrees"))) return true
    return (
      (yield* local(root, [
        "rev-list",
        "-1",
        "--exclude=refs/tags/*",
        "--all",
        "--not",
        "--remotes",
        sent.commit,
        "--",
      ])) !== ""
    )
  })

/** Removes a restored checkout with its ignored files, unless it holds other work that `sent` lacks. Says whether it is gone. */
export const discard = (root: string, sent: SentTree): Travelling<boolean> =>
  Effect.gen(function* () {
    if (!Disk.isEntry(root)) return true
    const owner = yield* lookUp(root, ["config", "--file", join(root, ".git/config"), "--get", OWNER])
    if (owner !== safeName(sent.session) || (yield* holdsMoreThan(root, sent))) return false
    yield* removeFolder(root)
    return true
  })
