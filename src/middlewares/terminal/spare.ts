/** Keeps one bash waiting for its command, since starting it takes longer than most commands do. */
import { Effect, ExecutionStrategy, Exit, Scope } from "effect"
import { stat } from "../../layers/system/disk.ts"
import { type Child, type ProcessError, Processes, type Program } from "../../layers/system/processes/processes.ts"

interface Spare {
  readonly program: Program
  /** A folder that was deleted and made again has the same path, and another inode. */
  readonly inode: number | undefined
  readonly child: Child
  readonly end: Effect.Effect<void>
}

export interface Spares {
  /** If the program cannot start, the next `take` says so. */
  readonly prepare: (program: Program) => Effect.Effect<void>
  /** As `spawn`, but it gives the waiting process if that is still alive and was started in the same way. */
  readonly take: (program: Program) => Effect.Effect<Child, ProcessError, Scope.Scope>
}

/** A host may hold hundreds of idle sessions. A spare goes after one to two of these. */
const IDLE_LIMIT = "1 minute"

/** Of its variables, only `PATH` can differ between the programs of one shell. */
const suits = ({ child, program: started, inode }: Spare, { args, cwd, env }: Program) =>
  child.stdin?.writable === true &&
  started.cwd === cwd &&
  started.env.PATH === env.PATH &&
  started.args.every((arg, at) => arg === args[at]) &&
  inode === stat(cwd)?.ino

export const makeSpare: Effect.Effect<Spares, never, Processes | Scope.Scope> = Effect.gen(function* () {
  const { spawn } = yield* Processes
  const owner = yield* Effect.scope
  let waiting: Spare | undefined
  let isWatched = false
  const swap = (next: Spare | undefined) => {
    const last = waiting
    waiting = next
    return last
  }
  const replaceBy = (next: Spare | undefined) => Effect.suspend(() => swap(next)?.end ?? Effect.void)

  const letGoWhenIdle = Effect.gen(function* () {
    for (let seen = waiting; seen; seen = waiting) {
      yield* Effect.interruptible(Effect.sleep(IDLE_LIMIT))
      if (waiting === seen) yield* replaceBy(undefined)
    }
    isWatched = false
  })

  return {
    prepare: (program) =>
      Effect.gen(function* () {
        const inode = stat(program.cwd)?.ino
        const scope = yield* Scope.fork(owner, ExecutionStrategy.sequential)
        const end = Scope.close(scope, Exit.void)
        yield* Effect.matchEffect(Scope.extend(spawn(program), scope), {
          onFailure: () => end,
          onSuccess: (child) => replaceBy({ program, inode, child, end }),
        })
        if (isWatched) return
        isWatched = true
        yield* Effect.forkIn(letGoWhenIdle, owner)
      }).pipe(Effect.uninterruptible),

    take: (program) =>
      Effect.gen(function* () {
        const spare = swap(undefined)
        if (spare && suits(spare, program)) {
          yield* Effect.addFinalizer(() => spare.end)
          return spare.child
        }
        if (spare) yield* spare.end
        return yield* spawn(program)
      }).pipe(Effect.uninterruptible),
  }
})
