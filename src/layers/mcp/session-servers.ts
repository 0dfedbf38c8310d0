/** Attaches a session's servers to the pool. They close side by side, with the scope. */
import { Effect, ExecutionStrategy, Scope } from "effect"
import type { Failure } from "../../core/protocol/sessions.ts"
import { Secrets } from "../settings/secrets.ts"
import { SessionOptions } from "../settings/session-options.ts"
import { Settings } from "../settings/settings.ts"
import { Environment } from "../system/environment.ts"
import { type Http, client as httpClient } from "../system/http/http.ts"
import { McpPool } from "./host.ts"
import type { Listener, Server } from "./server.ts"
import type { ServerSpec } from "./spec.ts"
import type { Surroundings } from "./surroundings.ts"

type Needs = SessionOptions | Settings | Secrets | Environment | Http | McpPool | Scope.Scope

export const attachAll = (
  specs: ReadonlyArray<ServerSpec>,
  roots: ReadonlyArray<string>,
  elicit: Surroundings["elicit"],
  listener: Listener,
): Effect.Effect<ReadonlyArray<Server>, Failure, Needs> =>
  Effect.gen(function* () {
    const around: Surroundings = {
      cwd: (yield* SessionOptions).cwd,
      variables: (yield* Settings).variables,
      periHome: (yield* Environment).periHome,
      http: yield* httpClient,
      holdSecret: (yield* Secrets).hold,
      roots,
      elicit,
    }
    const scope = yield* Scope.fork(yield* Effect.scope, ExecutionStrategy.parallel)
    const pool = yield* (yield* McpPool).get
    return yield* Effect.forEach(specs, (spec) => Scope.extend(pool.attach(spec, around, listener), scope))
  })

export const statusLine = ({ spec, state }: Server): string => {
  const { status, tools, problem } = state()
  return [
    `${spec.name} (${spec.transport.type}, from ${spec.source}): ${status}`,
    status === "connected" && `${tools.length} tools`,
    problem,
  ]
    .filter(Boolean)
    .join(", ")
}
