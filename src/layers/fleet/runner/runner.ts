/** `peri runner`: one process that serves many sessions, with its own environment and keys. */
import { hostname } from "node:os"
import { Sharding } from "@effect/cluster/Sharding"
import { Clock, Context, Deferred, Duration, Effect, Layer, Schedule, type Scope } from "effect"
import type { Failure } from "../../../core/protocol/sessions.ts"
import { type Address, formatAddress, isWildcard, parseAddress } from "../engine/address.ts"
import { joinAsRunner } from "../engine/cluster.ts"
import { connect, type FleetKey, listen } from "../engine/tls.ts"
import { FleetError } from "../error.ts"
import type { Phase } from "../tables/roster.ts"
import type { Tables } from "../tables/tables.ts"
import { entities } from "./handlers.ts"
import { makeHosting } from "./hosting.ts"
import { type RunnerServices, ThisRunner } from "./this-runner.ts"

const ROUND = Schedule.spaced("2 seconds")
const UPKEEP_ROUND = Schedule.spaced("10 seconds")
/** Half the silence after which `peri move` no longer asks a runner, so a runner is quiet before it can be passed over. */
const IN_TOUCH_MS = 5000

export interface RunnerOptions {
  readonly name: string
  readonly key: FleetKey
  readonly listenOn: Address
  /** Where the others connect to, if that is not where it listens. */
  readonly advertise: Address | undefined
  readonly drainTime: Duration.Duration
  readonly idleTime: Duration.Duration
  readonly log: (line: string) => Effect.Effect<void>
}

/** A process that was killed, or that cannot be reached, loses its name to this one. */
const refuseTakenName = ({ roster }: Tables, { name, key }: RunnerOptions, own: Address) =>
  Effect.gen(function* () {
    const earlier = yield* roster.find(name)
    const address = earlier && parseAddress(earlier.address)
    if (!address || earlier.state === "stopped" || earlier.state === "silent") return
    if (earlier.address === formatAddress(own)) return
    const attempt = yield* Effect.either(Effect.scoped(connect(address, key)))
    if (attempt._tag === "Left" && attempt.left.reason === "unreachable") return
    return yield* new FleetError({
      message: `A runner named ${name} is running already, at ${earlier.address}. Stop it, or choose another name.`,
    })
  })

const trackTouch = () => {
  let checkedAt = 0
  const isRecent = Effect.map(Clock.currentTimeMillis, (now) => now - checkedAt < IN_TOUCH_MS)
  return {
    inTouch: Effect.asVoid(Effect.repeat(isRecent, { schedule: Schedule.spaced(20), until: Boolean })),
    /** It counts from the check's start, since the process may be paused before the answer is read. */
    by: <E>(check: Effect.Effect<void, E>) =>
      Effect.gen(function* () {
        const startedAt = yield* Clock.currentTimeMillis
        yield* check
        checkedAt = startedAt
      }),
  }
}

/** Repeats a round in the background, and logs when the rounds begin to fail and when they work again. */
const keepDoing = (round: Effect.Effect<void, Failure>, { log }: RunnerOptions) => {
  let isFailing = false
  const note = (fails: boolean, line: string) =>
    Effect.suspend(() => {
      const isNews = fails !== isFailing
      isFailing = fails
      return isNews ? log(line) : Effect.void
    })
  return Effect.matchEffect(round, {
    onSuccess: () => note(false, "The database is back."),
    onFailure: ({ message }) => note(true, `${message} Running commands go on, and the runner keeps trying.`),
  }).pipe(Effect.repeat(ROUND), Effect.interruptible, Effect.forkScoped)
}

/** Runs until it is interrupted, and then drains. It fails if another process takes its name. */
export const serve = (
  tables: Tables,
  options: RunnerOptions,
): Effect.Effect<never, Failure, Exclude<RunnerServices, ThisRunner> | Scope.Scope> =>
  Effect.gen(function* () {
    const { name, key, listenOn, log } = options
    const { database, roster, mailbox } = tables
    const listener = yield* listen(listenOn, key)
    const address = options.advertise ?? {
      host: isWildcard(listenOn) ? hostname() : listenOn.host,
      port: listener.port,
    }
    yield* refuseTakenName(tables, options, address)

    const self = { name, process: crypto.randomUUID() }
    const touch = trackTouch()
    const runner = Context.make(ThisRunner, { ...self, ...tables, log, inTouch: touch.inTouch })
    const hosting = yield* Effect.provide(makeHosting(options.idleTime), runner)
    const cluster = yield* joinAsRunner(database, key, { name, address, listener })
    yield* Effect.provide(Layer.build(entities(hosting)), Context.merge(cluster, runner))

    let phase: Phase = "up"
    const enter = (next: Phase) =>
      Effect.suspend(() => {
        phase = next
        return Effect.ignore(roster.showLife(self, next))
      })
    yield* Effect.acquireRelease(roster.enrol(self, formatAddress(address)), () => enter("stopped"))

    const replaced = yield* Deferred.make<never, FleetError>()
    const round = Effect.gen(function* () {
      if (!(yield* roster.showLife(self, phase))) {
        hosting.loseAll()
        const message = `Another process has joined as the runner ${name}, or somebody had the fleet forget it.`
        yield* Deferred.fail(replaced, new FleetError({ message }))
        return
      }
      yield* touch.by(hosting.reconcile)
      if (yield* mailbox.collect(name)) yield* Context.get(cluster, Sharding).pollStorage
    })
    yield* keepDoing(round, options)
    const upkeep = Effect.ignore(Effect.all([mailbox.prune, mailbox.reread(name), hosting.tidy]))
    yield* Effect.forkScoped(Effect.interruptible(Effect.repeat(upkeep, UPKEEP_ROUND)))

    yield* Effect.addFinalizer(() =>
      Effect.all([log("Draining."), enter("draining"), hosting.drain(options.drainTime), log("Drained.")]),
    )
    const bound = formatAddress({ ...listenOn, port: listener.port })
    yield* log(`The runner ${name} listens at ${bound}, in the fleet of ${database.name}.`)
    if (bound !== formatAddress(address)) yield* log(`The others connect to ${formatAddress(address)}.`)
    return yield* replaced
  })
