/** Standard input as JSON objects, one on each line. */
import { Effect, Exit, Queue, type Scope } from "effect"
import * as Schema from "effect/Schema"
import type { Failure } from "../../core/protocol/sessions.ts"
import { decodeIn } from "../../layers/settings/setting.ts"
import { parseJson } from "../../layers/system/disk.ts"
import { type JsonObject, objectAt } from "../../layers/text/json.ts"
import { forEachLine } from "../stdin.ts"

export interface InputLine {
  /** Where it is, for messages. */
  readonly place: string
  readonly type: string
  readonly json: JsonObject
}

/** Gives the next line, or nothing at the end. */
export type NextLine = Effect.Effect<InputLine | undefined, Failure>

export const ControlLine = Schema.Struct({ request_id: Schema.String, request: Schema.Unknown })

const Typed = Schema.Struct({ type: Schema.String })

const parse = (line: string, number: number) =>
  Effect.gen(function* () {
    const place = `Line ${number} of stdin`
    const json = yield* parseJson(place, line)
    const { type } = yield* decodeIn(place, [], Typed, json)
    return { place, type, json: objectAt(json) }
  })

export const openInput: Effect.Effect<NextLine, never, Scope.Scope> = Effect.gen(function* () {
  const lines = yield* Queue.bounded<Exit.Exit<InputLine | undefined, Failure>>(1)
  yield* forEachLine((line, number) =>
    Effect.flatMap(parse(line, number), (parsed) => Effect.asVoid(lines.offer(Exit.succeed(parsed)))),
  ).pipe(
    Effect.exit,
    Effect.flatMap((exit) => lines.offer(Exit.as(exit, undefined))),
    Effect.forkScoped,
  )
  return Effect.flatten(lines.take)
})

/** Waits for the next line, and gives it with a reader that begins with it again. A bad line fails only that reader. */
export const peek = (next: NextLine): Effect.Effect<readonly [InputLine | undefined, NextLine]> =>
  Effect.map(Effect.exit(next), (first) => {
    const held = [first]
    return [Exit.getOrElse(first, () => undefined), Effect.suspend(() => held.shift() ?? next)]
  })

export const isInitialize = ({ type, json }: InputLine): boolean =>
  type === "control_request" && objectAt(json.request).subtype === "initialize"
