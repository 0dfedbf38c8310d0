/** A slash command that a front end carries out itself, because it puts another session in the place of this one. */
import { Effect } from "effect"
import type { Content } from "../core/conversation/message.ts"
import { parseCommand } from "../core/conversation/typed-command.ts"
import type { Failure, SessionHandle } from "../core/protocol/sessions.ts"
import type { CommandInfo, SessionInfo } from "../core/protocol/views.ts"
import { Problem } from "./problem.ts"

/** A user's own command of that name wins. */
const isTaken = ({ commands }: SessionInfo, own: CommandInfo) => commands.some(({ name }) => name === own.name)

export const commandsWith = (info: SessionInfo, own: CommandInfo): ReadonlyArray<CommandInfo> =>
  isTaken(info, own) ? info.commands : [...info.commands, own]

export const asksFor = (
  own: CommandInfo,
  [first]: ReadonlyArray<Content>,
  session: SessionHandle,
): Effect.Effect<boolean, Failure> =>
  first?.type === "text" && parseCommand(first.text)?.name === own.name
    ? Effect.map(session.describe, (info) => !isTaken(info, own))
    : Effect.succeed(false)

/** Closing a session would end what runs in it. */
export const checkAtRest = (session: SessionHandle, { name }: CommandInfo): Effect.Effect<void, Failure> =>
  Effect.flatMap(session.replay, ({ snapshot }) => {
    const tags = snapshot.events.map(({ _tag }) => _tag)
    if (tags.includes("TurnStarted")) return new Problem({ message: `Stop the turn before you use /${name}.` })
    if (tags.includes("TaskChanged"))
      return new Problem({ message: `/${name} would end background tasks. Stop them first: see /tasks.` })
    return Effect.void
  })
