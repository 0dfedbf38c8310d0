/**
 * `~/.peri/agents/<id>/`: what is known of a detached session besides its thread. Only its own process writes there,
 * while it holds the thread's lease.
 */

import { chmodSync, mkdirSync, readdirSync, rmSync } from "node:fs"
import { join } from "node:path"
import { Effect, Option, type Scope } from "effect"
import * as Schema from "effect/Schema"
import { Options } from "../../core/protocol/options.ts"
import type { Failure } from "../../core/protocol/sessions.ts"
import { decodeIn } from "../settings/setting.ts"
import * as Owner from "../stores/owner.ts"
import * as Disk from "../system/disk.ts"
import { Environment } from "../system/environment.ts"
import { lock, lockPathFor } from "../system/lock.ts"
import { OwnWorktree } from "./launch-messages.ts"
import { agentsFolder } from "./settings.ts"
import { KeptVariables } from "./variables.ts"

/** `session.json`: all that it takes to bring the session back. */
export const Definition = Schema.Struct({
  version: Schema.Literal(1),
  /** With the mode, model and grants as they last were. */
  options: Options,
  /** As `--store` takes it, but with no password. */
  store: Schema.optional(Schema.String),
  storeNeedsPassword: Schema.optional(Schema.Boolean),
  /** The worktree that was made for it. */
  worktree: Schema.optional(OwnWorktree),
  variables: KeptVariables,
})
export type Definition = typeof Definition.Type

/** How to reach a session's process. */
export const Address = Schema.Struct({
  owner: Owner.Owner,
  socket: Schema.String,
  token: Schema.String,
  /** See `PROTOCOL_VERSION`. */
  protocol: Schema.Number,
  periVersion: Schema.String,
})
export type Address = typeof Address.Type

/** `status.json`: what a listing shows, so that it need not ask each process. */
export const Status = Schema.Struct({
  version: Schema.Literal(1),
  state: Schema.Literal("working", "waiting", "idle"),
  title: Schema.String,
  cwd: Schema.String,
  createdAt: Schema.Number,
  /** Over all of its processes. */
  costUsd: Schema.Number,
  /** The oldest open question, in one line. */
  question: Schema.optional(Schema.String),
  /** Why the last turn failed or stopped short, in one line. */
  problem: Schema.optional(Schema.String),
  /** Of the process that ran it last, which may have ended. */
  address: Address,
})
export type Status = typeof Status.Type

/** The id of a process on another host, as in a home folder that machines share, says nothing of this one's. */
export const isRunning = ({ address: { owner } }: Status): boolean => Owner.isOnThisHost(owner) && Owner.isAlive(owner)

export interface Records {
  readonly home: string
  readonly folderOf: (id: string) => string
  /** Held while a session is brought back or removed, since one that is starting has no status to be stopped by. */
  readonly lock: (id: string) => Effect.Effect<void, Disk.FileError, Scope.Scope>
  /** Makes `home` or a session's folder, which only the user can enter. */
  readonly prepare: (folder: string) => Effect.Effect<void, Failure>
  readonly ids: Effect.Effect<ReadonlyArray<string>, Failure>
  readonly readDefinition: (id: string) => Effect.Effect<Definition | undefined, Failure>
  readonly readStatus: (id: string) => Effect.Effect<Status | undefined, Failure>
  readonly writeDefinition: (id: string, definition: Definition) => Effect.Effect<void, Failure>
  readonly writeStatus: (id: string, status: Status) => Effect.Effect<void, Failure>
  readonly remove: (id: string) => Effect.Effect<void, Failure>
}

const Versioned = Schema.Struct({ version: Schema.Number })

const read = <A, I>(path: string, schema: Schema.Schema<A, I>): Effect.Effect<A | undefined, Failure> =>
  Effect.gen(function* () {
    const json = yield* Disk.readJson(path)
    if (json === undefined) return undefined
    if (Option.exists(Schema.decodeUnknownOption(Versioned)(json), ({ version }) => version > 1)) {
      return yield* new Disk.FileError({ path, message: `${path} was written by a newer Peri. Upgrade this one.` })
    }
    return yield* decodeIn(path, [], schema, json)
  })

export const records: Effect.Effect<Records, never, Environment> = Effect.map(Environment, ({ periHome }) => {
  const home = agentsFolder(periHome)
  const folderOf = (id: string) => join(home, encodeURIComponent(id))
  const definitionFile = (id: string) => join(folderOf(id), "session.json")
  const statusFile = (id: string) => join(folderOf(id), "status.json")
  return {
    home,
    folderOf,
    lock: (id) => lock(lockPathFor(periHome, folderOf(id))),
    prepare: (folder) =>
      Disk.attempt(home, () => {
        mkdirSync(folder, { recursive: true, mode: 0o700 })
        chmodSync(home, 0o700)
      }),
    ids: Disk.attempt(home, () => {
      const entries = Disk.stat(home) ? readdirSync(home, { withFileTypes: true }) : []
      return entries.filter((entry) => entry.isDirectory()).map(({ name }) => decodeURIComponent(name))
    }),
    readDefinition: (id) => read(definitionFile(id), Definition),
    readStatus: (id) => read(statusFile(id), Status),
    writeDefinition: (id, definition) => Disk.writeAtomically(definitionFile(id), JSON.stringify(definition)),
    writeStatus: (id, status) => Disk.writeAtomically(statusFile(id), JSON.stringify(status)),
    remove: (id) => Disk.attempt(folderOf(id), () => rmSync(folderOf(id), { recursive: true, force: true })),
  }
})
