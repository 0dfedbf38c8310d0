/** A server's locations, symbols and calls as lines of text. */

import { relative } from "node:path"
import { Effect, Predicate } from "effect"
import * as Schema from "effect/Schema"
import { Role } from "../../core/agent/role.ts"
import { shorten } from "../../core/conversation/unicode.ts"
import { Policy } from "../../layers/permissions/policy.ts"
import * as Disk from "../../layers/system/disk.ts"
import { type JsonObject, objectAt } from "../../layers/text/json.ts"
import { type Position, pathOf, Range } from "./client.ts"
import { fromProtocol, linesOf } from "./positions.ts"

const MAX_PLACES = 300
const MAX_DEPTH = 20
const KINDS = `file module namespace package class method property field constructor enum interface function variable
  constant string number boolean array object key null member struct event operator parameter`.split(/\s+/)

export interface Place {
  readonly uri: string
  readonly start: typeof Position.Type
  readonly label: string
}

export const listIn = (value: unknown): ReadonlyArray<JsonObject> => (value ? [value].flat().map(objectAt) : [])

/** Locations, links, symbols and calls all come down to a place with a label. */
export const placesIn = (answer: unknown, ownUri: string, depth = 0): ReadonlyArray<Place> =>
  listIn(answer).flatMap((outer) => {
    const item = objectAt(outer.from ?? outer.to ?? outer)
    const location = objectAt(item.location ?? item)
    const range = item.targetSelectionRange ?? item.selectionRange ?? location.range
    const uri = [item.targetUri, location.uri].find(Predicate.isString) ?? ownUri
    const label =
      typeof item.name === "string" ? `${"  ".repeat(depth)}${KINDS[Number(item.kind) - 1] ?? ""} ${item.name}` : ""
    return [
      ...(Schema.is(Range)(range) ? [{ uri, start: range.start, label }] : []),
      ...(depth < MAX_DEPTH ? placesIn(item.children, uri, depth + 1) : []),
    ]
  })

/** Places in files that the model may not read are left out. */
export const render = (places: ReadonlyArray<Place>): Effect.Effect<string, never, Role | Policy> =>
  Effect.gen(function* () {
    const { cwd } = yield* Role
    const isUnreadable = yield* (yield* Policy).unreadable
    const files = new Map<string, ReadonlyArray<string>>()
    const rows: Array<string> = []
    for (const { uri, start, label } of places.slice(0, MAX_PLACES)) {
      const path = pathOf(uri)
      if (isUnreadable(path)) continue
      const lines = files.get(path) ?? linesOf((yield* Effect.orElseSucceed(Disk.readText(path), () => "")) ?? "")
      files.set(path, lines)
      // Outside the workspace the place is named, but reading it is for Read to judge.
      const isOwn = Disk.isWithin(cwd, path)
      const source = isOwn ? shorten(lines[start.line]?.trim() ?? "", 160) : ""
      rows.push(`${isOwn ? relative(cwd, path) : path}:${fromProtocol(lines, start)} ${label || source}`)
    }
    if (places.length > MAX_PLACES) rows.push(`(${places.length - MAX_PLACES} more)`)
    return rows.join("\n")
  })
