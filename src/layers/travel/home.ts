/** Brings a tree into the user's repository. */
import { Effect } from "effect"
import { checkoutOf } from "./checkout.ts"
import { failed } from "./errors.ts"
import { FETCH, local, lookUp, remotely, type Travelling } from "./git.ts"
import { refOf, type SentTree } from "./sent-tree.ts"

/** Makes a new branch and gives its name. It checks nothing out. What was uncommitted is the branch's last commit. */
export const bringHome = (
  sent: SentTree,
  { cwd, branch }: { readonly cwd: string; readonly branch: string },
): Travelling<string> =>
  Effect.gen(function* () {
    const { root } = yield* checkoutOf(cwd)
    const ref = `refs/heads/${branch}`
    const isName = !/^(?:-|HEAD$)/.test(branch) && (yield* lookUp(root, ["check-ref-format", ref])) !== undefined
    if (!isName) return yield* failed({ message: `${JSON.stringify(branch)} cannot be the name of a branch.` })
    const present = yield* lookUp(root, ["rev-parse", "--verify", "--quiet", ref])
    if (present === sent.commit) return branch
    if (present)
      return yield* failed({
        message: `The branch ${branch} exists already, and was left as it is. Choose another name.`,
      })

    yield* remotely(sent, root, [...FETCH, "--no-tags", "--", sent.url, refOf(sent)])
    // The empty old value makes git refuse a branch that has appeared meanwhile.
    yield* local(root, ["update-ref", ref, sent.commit, ""])
    return branch
  })
