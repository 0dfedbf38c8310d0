/** The host's `user` lines. */
import { Effect } from "effect"
import * as Schema from "effect/Schema"
import { Command } from "../../../core/protocol/client.ts"
import type { Failure } from "../../../core/protocol/sessions.ts"
import { decodeIn } from "../../../layers/settings/setting.ts"
import { asksFor } from "../../own-command.ts"
import { report } from "../../stdio.ts"
import { contentOf, UserMessage } from "../content.ts"
import type { InputLine } from "../input.ts"
import { CLEAR, checkClearable } from "./clear.ts"
import type { Served } from "./requests.ts"
import type { Prompt } from "./turns.ts"

const UserLine = Schema.Struct({
  message: UserMessage,
  uuid: Schema.optionalWith(Schema.String.pipe(Schema.maxLength(200)), { nullable: true }),
  priority: Schema.optionalWith(Schema.Literal("now", "next", "later"), { nullable: true }),
  shouldQuery: Schema.optionalWith(Schema.Boolean, { nullable: true }),
})

/**
 * Gives the prompt back if it is `/clear`, which is for the caller to carry out. One that cannot be read gets an error
 * for its result, and the session goes on.
 */
export const handlePrompt = (
  { place, json }: InputLine,
  { session, turns }: Served,
): Effect.Effect<Prompt | undefined, Failure> =>
  Effect.gen(function* () {
    const { message, uuid, priority, shouldQuery } = yield* decodeIn(place, [], UserLine, json)
    const content = yield* contentOf(message)
    if (shouldQuery === false) return yield* Effect.as(session.submit(Command.Info({ content })), undefined)
    const prompt = { uuid: uuid || crypto.randomUUID(), content, message: json.message }
    if (yield* asksFor(CLEAR, content, session))
      return yield* Effect.as(checkClearable(session, yield* turns.isAtRest), prompt)
    if (priority === "now") yield* turns.interrupt(false)
    if (priority === "later") yield* report(`peri: ${place}: the priority later is taken as next.`)
    return yield* Effect.as(turns.submit(prompt), undefined)
  }).pipe(Effect.catchAll(({ message }) => Effect.as(turns.refuse(message), undefined)))
