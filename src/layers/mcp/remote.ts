/** Servers over Streamable HTTP and SSE. */

import { SSEClientTransport, StreamableHTTPClientTransport } from "@modelcontextprotocol/client"
import { Effect } from "effect"
import * as Schema from "effect/Schema"
import type { Failure } from "../../core/protocol/sessions.ts"
import * as Setting from "../settings/setting.ts"
import { parseJson } from "../system/disk.ts"
import * as Group from "../system/processes/group.ts"
import { type Processes, run } from "../system/processes/processes.ts"
import { type Fetch, fetchOn } from "./fetch.ts"
import type { Link } from "./link.ts"
import { makeOAuth } from "./oauth.ts"
import { McpError, type Remote, TOO_LARGE } from "./spec.ts"
import type { Surroundings } from "./surroundings.ts"
import type { Spawner } from "./task-owner.ts"

const GOODBYE_MS = 1000

const helperHeaders = (command: string, { cwd, variables: env }: Surroundings) =>
  Effect.gen(function* () {
    const { code, stdout } = yield* run({ command: "bash", args: ["-c", command], cwd, env, timeout: "10 seconds" })
    if (code !== 0) return yield* new McpError({ message: `its headersHelper exited with code ${code}` })
    const json = yield* parseJson("The output of headersHelper", stdout)
    return yield* Setting.decodeIn(
      "headersHelper",
      [],
      Schema.Record({ key: Schema.String, value: Schema.String }),
      json,
    )
  })

/** `lose` is told when the connection is of no more use. */
export const remoteLink = (
  name: string,
  remote: Remote,
  around: Surroundings,
  owner: Spawner,
  lose: (error: McpError) => void,
): Effect.Effect<Link, Failure, Processes> =>
  Effect.gen(function* () {
    const plain = fetchOn(around.http, () => lose(new McpError({ message: TOO_LARGE })))
    const oauth = makeOAuth(name, remote, around, plain)
    const own = { ...remote.headers, ...(remote.headersHelper && (yield* helperHeaders(remote.headersHelper, around))) }
    const authorization = new Headers(own).get("authorization")
    yield* around.holdSecret(authorization?.replace(/^\w+ +/, ""))
    const usesOAuth = authorization === null
    let token = usesOAuth ? yield* oauth.token : undefined

    const fetch: Fetch = async (url, init) => {
      const attempt = () => {
        const headers = new Headers({ ...own, ...(token && { authorization: `Bearer ${token}` }) })
        new Headers(init?.headers).forEach((value, key) => headers.set(key, value))
        return plain(url, { ...init, headers })
      }
      const isChallenge = ({ status, headers }: Response) =>
        usesOAuth &&
        (status === 401 || (status === 403 && /insufficient_scope/.test(headers.get("www-authenticate") ?? "")))
      const used = token
      const first = await attempt()
      if (!isChallenge(first)) return first
      await first.body?.cancel()
      try {
        token = await owner.promise(oauth.renew(used, first))
        const second = await attempt()
        if (isChallenge(second)) throw oauth.needsLogin
        return second
      } catch (cause) {
        // The SSE transport would hide the cause.
        if (remote.type === "sse" && cause instanceof McpError) lose(cause)
        throw cause
      }
    }

    const url = new URL(remote.url)
    if (remote.type === "sse")
      return { newTransport: () => new SSEClientTransport(url, { fetch }), goodbye: Effect.void }
    let latest: StreamableHTTPClientTransport | undefined
    const newTransport = () => {
      latest = new StreamableHTTPClientTransport(url, { fetch })
      return latest
    }
    const goodbye = Effect.race(
      Effect.interruptible(Effect.ignore(Effect.tryPromise(async () => latest?.terminateSession()))),
      Effect.interruptible(Group.pause(GOODBYE_MS)),
    )
    return { newTransport, goodbye }
  })
