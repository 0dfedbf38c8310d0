/** `/clear` for a host. It opens a new session, which no session can do for itself. */
import type { Effect } from "effect"
import type { Failure, SessionHandle } from "../../../core/protocol/sessions.ts"
import type { CommandInfo } from "../../../core/protocol/views.ts"
import { checkAtRest } from "../../own-command.ts"
import { Problem } from "../../problem.ts"

export const CLEAR: CommandInfo = { name: "clear", description: "Start a new conversation" }

/** `isAnswered` says that every prompt has its result. */
export const checkClearable = (session: SessionHandle, isAnswered: boolean): Effect.Effect<void, Failure> =>
  isAnswered
    ? checkAtRest(session, CLEAR)
    : new Problem({ message: "Wait for the result of each prompt before you send /clear." })
