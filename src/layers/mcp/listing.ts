/** What a server offers, read a page at a time. One malformed item costs only itself. */

import { Effect } from "effect"
import * as Schema from "effect/Schema"
import { optional, String as Text } from "effect/Schema"
import * as Setting from "../settings/setting.ts"
import { type JsonObject, objectAt } from "../text/json.ts"
import { McpError } from "./spec.ts"

const Described = { name: Text, description: optional(Schema.NullOr(Text)) }

export const RemoteTool = Schema.Struct({
  ...Described,
  inputSchema: optional(Setting.AnyObject),
  annotations: optional(Schema.NullOr(Setting.AnyObject)),
  _meta: optional(Schema.Unknown),
})
export type RemoteTool = typeof RemoteTool.Type

export const RemotePrompt = Schema.Struct({
  ...Described,
  arguments: optional(
    Schema.NullOr(Schema.Array(Schema.Struct({ name: Text, required: optional(Schema.NullOr(Schema.Boolean)) }))),
  ),
})
export type RemotePrompt = typeof RemotePrompt.Type

export const RemoteResource = Schema.Struct({ ...Described, uri: Text })

const MAX_PAGES = 1000
const MAX_ITEMS = 20_000

type Request = (method: string, params: JsonObject) => Effect.Effect<JsonObject, McpError>

export interface Listed<A> {
  readonly items: ReadonlyArray<A>
  readonly malformed: number
}

export const NOTHING: Listed<never> = { items: [], malformed: 0 }

export const listAll = <A, I>(
  request: Request,
  kind: "tools" | "prompts" | "resources",
  item: Schema.Schema<A, I>,
): Effect.Effect<Listed<A>, McpError> =>
  Effect.gen(function* () {
    const found: Array<unknown> = []
    const cursors = new Set<unknown>()
    for (let cursor: unknown; !cursors.has(cursor); ) {
      cursors.add(cursor)
      const page = yield* request(`${kind}/list`, cursor === undefined ? {} : { cursor })
      const items = page[kind]
      if (!Array.isArray(items)) return yield* new McpError({ message: `its answer to ${kind}/list holds no list` })
      if (found.length + items.length > MAX_ITEMS || cursors.size > MAX_PAGES)
        return yield* new McpError({
          message: `it lists more than ${MAX_ITEMS} ${kind} or ${MAX_PAGES} pages, which is the limit`,
        })
      found.push(...items)
      cursor = page.nextCursor || undefined
    }
    const valid = found.filter(Schema.is(item))
    // A cursor that loops has repeated a page.
    const items = [...new Map(valid.map((one) => [objectAt(one).uri ?? objectAt(one).name, one])).values()]
    return { items, malformed: found.length - valid.length }
  })

/** A server of the Python Agent SDK says that it has tools even if it has none, and then lacks the method. */
export const listTools = (request: Request): Effect.Effect<Listed<RemoteTool>, McpError> =>
  Effect.catchIf(
    listAll(request, "tools", RemoteTool),
    ({ reason }) => reason === "unknown",
    () => Effect.succeed(NOTHING),
  )
