/** `~/.peri/oauth.json`: what Peri holds for each server that wants a login, by URL. Owner-only. */

import { join } from "node:path"
import { Effect, type Scope } from "effect"
import * as Schema from "effect/Schema"
import type { Failure } from "../../core/protocol/sessions.ts"
import { editJson } from "../settings/edit.ts"
import * as Setting from "../settings/setting.ts"
import * as Disk from "../system/disk.ts"
import { lock } from "../system/lock.ts"

const Credentials = Schema.Struct({
  tokens: Schema.optional(Setting.AnyObject),
  client: Schema.optional(Setting.AnyObject),
  /** What the server last asked for, which the next login requests. */
  scope: Schema.optional(Schema.String),
  resourceMetadataUrl: Schema.optional(Schema.String),
})
export type Credentials = typeof Credentials.Type

const File = Schema.Struct({
  version: Schema.Literal(1),
  servers: Schema.Record({ key: Schema.String, value: Credentials }),
})

export interface CredentialStore {
  readonly read: Effect.Effect<Credentials, Failure>
  readonly update: (change: (known: Credentials) => Credentials | undefined) => Effect.Effect<void, Failure>
  /** Held over a whole refresh, since a rotating token can be spent only once. */
  readonly lock: Effect.Effect<unknown, Failure, Scope.Scope>
}

export const credentialsFor = (periHome: string, url: string): CredentialStore => {
  const path = join(periHome, "oauth.json")
  const decode = (json: unknown) => Setting.decodeIn(path, [], File, { version: 1, servers: {}, ...Object(json) })
  return {
    read: Effect.map(Effect.flatMap(Disk.readJson(path), decode), ({ servers }): Credentials => servers[url] ?? {}),
    update: (change) =>
      editJson(path, (json) =>
        Effect.map(decode(json), (file) => ({
          ...file,
          servers: { ...file.servers, [url]: change(file.servers[url] ?? {}) },
        })),
      ),
    lock: lock(`${path}.refresh`),
  }
}
