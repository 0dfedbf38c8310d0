/** Connects to a detached session, on this machine or on a runner. */
import { Effect, type Scope } from "effect"
import { type Failure, SessionGone, type SessionHandle } from "../../core/protocol/sessions.ts"
import type { Environment } from "../system/environment.ts"
import * as Directory from "./directory.ts"
import { remoteHandle } from "./remote-handle.ts"

export type Attach = (id: string) => Effect.Effect<SessionHandle, SessionGone, Environment | Scope.Scope>

const attachHere = (id: string) =>
  Effect.flatMap(Directory.ensureRunning(id), (status) =>
    // It may have begun to close since it was found running.
    Effect.catchIf(
      remoteHandle(id, status),
      () => Directory.isClosing(status),
      () => Effect.flatMap(Directory.ensureRunning(id), (next) => remoteHandle(id, next)),
    ),
  )

const attachWith =
  (here: (id: string) => Effect.Effect<SessionHandle, Failure, Environment | Scope.Scope>): Attach =>
  (id) =>
    Effect.mapError(
      Effect.flatMap(Directory.fleetOf(id), (fleet) => fleet?.attach(id) ?? here(id)),
      ({ message }) => new SessionGone({ message }),
    )

/** One that is offline is brought back. */
export const attach: Attach = attachWith(attachHere)

/** For a client that only looks on: it starts no process on this machine. */
export const attachIfRunning: Attach = attachWith((id) =>
  Effect.flatMap(Directory.liveStatus(id), (status) =>
    status ? remoteHandle(id, status) : new SessionGone({ message: `The session ${id} has ended.` }),
  ),
)
