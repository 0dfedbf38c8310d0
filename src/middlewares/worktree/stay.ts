/** The worktree that the main agent is in. It is kept with the thread, so that a resume or a rewind finds its way. */
import { Effect, Scope } from "effect"
import * as Schema from "effect/Schema"
import { SessionEvent, SessionEvents } from "../../core/agent/events.ts"
import * as Thread from "../../core/thread/thread.ts"
import { MainFolder } from "../../layers/agents/main-folder.ts"
import { Policy } from "../../layers/permissions/policy.ts"
import { Settings } from "../../layers/settings/settings.ts"
import { isWithin, stat } from "../../layers/system/disk.ts"
import { isWorktree, type Project, projectOf } from "../../layers/system/project.ts"

const ENTERED = "worktree.entered"

const Entered = () =>
  Schema.Struct({
    /** Its root: real and absolute. */
    path: Schema.String,
    /** The folder in it where the agent works. */
    cwd: Schema.String,
    /** Absent if it was there before. */
    madeBy: Schema.optional(Schema.Literal("git", "hook")),
  })
export type Entered = ReturnType<typeof Entered>["Type"]

export interface Stay {
  readonly current: () => Entered | undefined
  /** Moves the agent there, or with nothing, back to where the session started. */
  readonly moveTo: (entered: Entered | undefined) => Effect.Effect<void>
  /** Moves the agent to where its thread says that it is. */
  readonly followThread: Effect.Effect<void>
}

/** Whether the repository lists this folder as a worktree, other than one that holds the session's own checkout. */
export const isOtherWorktreeOf = (project: Project, path: string): boolean => {
  const other = projectOf(path)
  const isListed = other.root === path && isWorktree(other) && other.mainCheckout === project.mainCheckout
  return isListed && !isWithin(path, project.root)
}

type Needs = Thread.Thread | MainFolder | Policy | Settings | SessionEvents | Scope.Scope

export const makeStay: Effect.Effect<Stay, never, Needs> = Effect.gen(function* () {
  const thread = yield* Thread.Thread
  const stored = yield* Thread.state(ENTERED, () => Schema.NullOr(Entered()))
  const folder = yield* MainFolder
  const policy = yield* Policy
  const { project } = yield* Settings
  const events = yield* SessionEvents
  const scope = yield* Effect.scope
  const visited = new Set<string>()
  let current: Entered | undefined

  const arrive = (entered: Entered | undefined) =>
    Effect.gen(function* () {
      // The mirror outlasts the stay, since background work may go on there.
      if (entered && !visited.has(entered.path)) yield* Scope.extend(policy.mirror(entered.path, project.root), scope)
      if (entered) visited.add(entered.path)
      current = entered
      yield* folder.moveTo(entered?.cwd ?? project.start)
      yield* events.publish(SessionEvent.InventoryChanged())
    })

  /** It is stored with the next message, so that a session which is never used leaves no thread. */
  const keep = (entered: Entered | undefined) => thread.stage([{ type: "state", key: ENTERED, value: entered ?? null }])

  /** A thread may come from anywhere, so its word alone does not bring a folder into the workspace. */
  const canReturnTo = ({ path, cwd }: Entered) =>
    isWithin(path, cwd) && stat(cwd)?.isDirectory() && (visited.has(path) || isOtherWorktreeOf(project, path))

  const followThread = Effect.gen(function* () {
    const wanted = (yield* stored.get) ?? undefined
    if (wanted?.path === current?.path) return
    if (!wanted || canReturnTo(wanted)) return yield* arrive(wanted)
    yield* events.warn(`This thread was in ${wanted.path}, which is no worktree here. It goes on in ${project.start}.`)
    yield* keep(undefined)
    yield* arrive(undefined)
  })

  return {
    current: () => current,
    moveTo: (entered) => Effect.uninterruptible(Effect.zipRight(keep(entered), arrive(entered))),
    followThread,
  }
})
