/** Connects to a detached session, on this machine or on a runner. One that is offline is brought back. */
import { Effect, type Scope } from "effect"
import { SessionGone, type SessionHandle } from "../../core/protocol/sessions.ts"
import type { Environment } from "../system/environment.ts"
import * as Directory from "./directory.ts"
import { remoteHandle } from "./remote-handle.ts"

const attachHere = (id: string) =>
  Effect.flatMap(Directory.ensureRunning(id), (status) =>
    // It may have begun to close since it was found running.
    Effect.catchIf(
      remoteHandle(id, status),
      () => Directory.isClosing(status),
      () => Effect.flatMap(Directory.ensureRunning(id), (next) => remoteHandle(id, next)),
    ),
  )

export const attach = (id: string): Effect.Effect<SessionHandle, SessionGone, Environment | Scope.Scope> =>
  Effect.mapError(
    Effect.flatMap(Directory.fleetOf(id), (fleet) => fleet?.attach(id) ?? attachHere(id)),
    ({ message }) => new SessionGone({ message }),
  )
