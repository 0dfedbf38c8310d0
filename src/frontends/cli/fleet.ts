/** The commands for a fleet of runners. Each loads what it needs when it runs. */
import * as Command from "@effect/cli/Command"
import * as Options from "@effect/cli/Options"
import { Duration, Effect, Option } from "effect"
import type { Failure } from "../../core/protocol/sessions.ts"
import * as Directory from "../../layers/detached/directory.ts"
import { DetachedIdleMinutes, USUAL_IDLE_MINUTES } from "../../layers/detached/settings.ts"
import { findFleet, inFleet, NO_RUNNERS } from "../../layers/fleet/client/find.ts"
import type { Fleet } from "../../layers/fleet/client/fleet.ts"
import { forgetRunner } from "../../layers/fleet/client/forget-runner.ts"
import { fleetUrl, NEEDS_POSTGRES } from "../../layers/fleet/configured.ts"
import { isRunnerName, parseAddress } from "../../layers/fleet/engine/address.ts"
import { fleetKey } from "../../layers/fleet/engine/tls.ts"
import { createTables } from "../../layers/fleet/tables/tables.ts"
import { ownSetting } from "../../layers/settings/sources.ts"
import { Environment } from "../../layers/system/environment.ts"
import * as Processes from "../../layers/system/processes/processes.ts"
import { runnerLines } from "../detached/runners-table.ts"
import { shortId } from "../detached/table.ts"
import { printJson, printLine, report, usageError } from "../stdio.ts"
import { hostLayer } from "./backend.ts"
import { LaunchFolder } from "./launch.ts"
import { store, withStore } from "./store-flag.ts"
import { described, sessionId as id, subcommand, toggle } from "./subcommand.ts"

const MAX_DRAIN_SECONDS = 24 * 60 * 60

const text = (name: string, description: string) => Options.withDescription(Options.text(name), description)

const databaseUrl = Effect.flatMap(fleetUrl, (url) =>
  url === undefined ? usageError(NEEDS_POSTGRES) : Effect.succeed(url),
)

const addressIn = (flag: string, given: string) => {
  const address = parseAddress(given)
  return address ? Effect.succeed(address) : usageError(`${flag} takes HOST:PORT, such as 10.0.0.5:7070 or [::1]:7070.`)
}

const runnerOptions = {
  name: text("name", "What --on and move call this runner"),
  listen: text("listen", "HOST:PORT to listen on"),
  advertise: Options.optional(text("advertise", "HOST:PORT that others connect to, if it is not the same")),
  drainSeconds: Options.integer("drain-seconds").pipe(
    Options.withDescription("On TERM, how long a step may take to end. The default is 60"),
    Options.withDefault(60),
  ),
  store,
}

const runner = Command.make("runner", runnerOptions, ({ name, listen, advertise, drainSeconds }) =>
  Effect.gen(function* () {
    if (!isRunnerName(name)) {
      return yield* usageError('--name takes up to 40 letters, digits, dots, dashes and underscores, but not "any".')
    }
    if (drainSeconds < 0 || drainSeconds > MAX_DRAIN_SECONDS) {
      return yield* usageError(`--drain-seconds takes 0 to ${MAX_DRAIN_SECONDS}.`)
    }
    const idleMinutes = yield* ownSetting(DetachedIdleMinutes, (yield* Environment).home, undefined)
    const options = {
      name,
      listenOn: yield* addressIn("--listen", listen),
      advertise: Option.isSome(advertise) ? yield* addressIn("--advertise", advertise.value) : undefined,
      key: yield* fleetKey,
      drainTime: Duration.seconds(drainSeconds),
      idleTime: Duration.minutes(idleMinutes?.value ?? USUAL_IDLE_MINUTES),
      log: (line: string) => report(`peri: ${line}`),
    }
    const tables = yield* createTables(yield* databaseUrl)
    const { serve } = yield* Effect.promise(() => import("../../layers/fleet/runner/runner.ts"))
    return yield* Effect.provide(Effect.scoped(serve(tables, options)), hostLayer({ store: tables.store }))
  }).pipe(Effect.scoped),
)

const runnersOptions = {
  json: toggle("json", "Print an array"),
  forget: Options.optional(text("forget", "First take this runner off the list. It must be down, with no session")),
  store,
}

const runners = Command.make("runners", runnersOptions, ({ json, forget }) =>
  Effect.gen(function* () {
    const url = yield* databaseUrl
    if (Option.isSome(forget)) {
      const folders = yield* inFleet(url, forgetRunner(forget.value))
      for (const folder of folders) yield* report(`peri: The folder ${folder} stays on its machine.`)
    }
    const fleet = yield* findFleet(url)
    const all = fleet ? yield* fleet.roster.list : []
    if (json) return yield* printJson(all.map(({ protocol: _, ...runner }) => runner))
    yield* printLine(runnerLines(all).join("\n") || NO_RUNNERS)
  }).pipe(Effect.scoped),
)

const withRemoteSession = <R>(start: string, use: (id: string) => Effect.Effect<void, Failure, Fleet | R>) =>
  Effect.gen(function* () {
    const url = yield* databaseUrl
    const whole = yield* Directory.resolve(start)
    if (!(yield* Directory.fleetOf(whole))) {
      return yield* usageError(
        `The session ${whole} is on this machine. To put its thread on a runner: peri rm ${shortId(whole)}, then peri --bg --on RUNNER -r ${whole}`,
      )
    }
    yield* inFleet(url, use(whole))
  }).pipe(Effect.scoped)

const moveOptions = {
  id,
  to: text("to", "A runner's name, or any for the least busy"),
  force: toggle("force", "Do not wait for its runner: go on from the last recorded tree"),
  store,
}

const move = Command.make("move", moveOptions, ({ id, to, force }) =>
  withRemoteSession(id, (id) =>
    Effect.gen(function* () {
      const { move } = yield* Effect.promise(() => import("../../layers/fleet/client/move.ts"))
      const { runner, missing } = yield* move({ id, to, force, tell: (line) => report(`peri: ${line}`) })
      if (missing.length > 0) {
        const lines = ["peri: What these calls did to files may be missing. The model has been told.", ...missing]
        yield* report(lines.join("\n  "))
      }
      yield* printLine(`${shortId(id)} is on ${runner}.`)
    }),
  ),
)

const branch = Options.optional(text("branch", "The name of the new branch. The default is peri/ID"))

const pull = Command.make("pull", { id, branch, store }, ({ id, branch }) =>
  withRemoteSession(id, (id) =>
    Effect.gen(function* () {
      const { pull } = yield* Effect.promise(() => import("../../layers/fleet/client/pull.ts"))
      const pulled = yield* Effect.provide(
        pull(id, yield* LaunchFolder, Option.getOrUndefined(branch)),
        Processes.layer,
      )
      for (const warning of pulled.warnings) yield* report(`peri: ${warning}`)
      yield* printLine(pulled.branch)
    }),
  ),
)

export const runs = {
  runner: subcommand(described("Run sessions for a fleet, with this environment and its keys.", withStore(runner))),
  runners: subcommand(described("List the runners, with their load and last sign of life.", withStore(runners))),
  move: subcommand(described("Move a session to another runner, with its working tree.", withStore(move))),
  pull: subcommand(described("Make a branch here of a remote session's working tree.", withStore(pull))),
}
