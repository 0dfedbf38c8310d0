/** The events at which the user's hooks run, and how a feature tells of one that only it can see. */
import { Context, Effect, type Scope } from "effect"
import { Role } from "../../core/agent/role.ts"
import type { Failure } from "../../core/protocol/sessions.ts"
import type { CallView } from "../../core/protocol/views.ts"
import { SessionId } from "../../core/session/session-id.ts"
import { type JsonObject } from "../text/json.ts"

export const EVENTS = [
  "Setup",
  "SessionStart",
  "SessionEnd",
  "UserPromptExpansion",
  "UserPromptSubmit",
  "PreToolUse",
  "PermissionRequest",
  "PermissionDenied",
  "PostToolUse",
  "PostToolUseFailure",
  "PostToolBatch",
  "Stop",
  "StopFailure",
  "SubagentStart",
  "SubagentStop",
  "TaskCreated",
  "TaskCompleted",
  "PreCompact",
  "PostCompact",
  "PreModelSwitch",
  "PostModelSwitch",
  "Elicitation",
  "ElicitationResult",
  "WorktreeCreate",
  "WorktreeRemove",
  "CwdChanged",
  "DirectoryAdded",
  "FileChanged",
  "ConfigChange",
  "InstructionsLoaded",
  "Notification",
] as const
export type HookEvent = (typeof EVENTS)[number]

/** One occurrence of an event. */
export interface Occasion {
  /** What matchers are tried on. With none, all of them match. */
  readonly subjects?: ReadonlyArray<string>
  readonly call?: CallView
  /** The event's own part of a handler's input. */
  readonly fields: object
}

/** What the handlers said. What they had for the model or the user has been passed on already. */
export interface Reaction {
  /** The reason, if any of them blocks. */
  readonly block: string | undefined
  /** The `hookSpecificOutput` of each handler that ran. */
  readonly outputs: ReadonlyArray<JsonObject>
}

export type Announce = (event: HookEvent, occasion: Occasion) => Effect.Effect<Reaction, Failure>

export class HookEvents extends Context.Tag("peri/HookEvents")<
  HookEvents,
  {
    readonly announcerOf: (agentId: string) => Announce
    /** For the feature that runs hooks: it hears an agent's events until the scope closes. */
    readonly listen: (agentId: string, listener: Announce) => Effect.Effect<void, never, Scope.Scope>
  }
>() {}

const UNHEARD: Effect.Effect<Reaction> = Effect.succeed({ block: undefined, outputs: [] })

export const make: Effect.Effect<HookEvents["Type"]> = Effect.sync(() => {
  const listeners = new Map<string, Announce>()
  return {
    announcerOf: (agentId) => (event, occasion) =>
      Effect.suspend(() => listeners.get(agentId)?.(event, occasion) ?? UNHEARD),
    listen: (agentId, listener) =>
      Effect.acquireRelease(
        Effect.sync(() => void listeners.set(agentId, listener)),
        () => Effect.sync(() => listeners.delete(agentId)),
      ),
  }
})

/** Announces in the current agent's name. */
export const announcer: Effect.Effect<Announce, never, HookEvents | Role> = Effect.zipWith(
  HookEvents,
  Role,
  ({ announcerOf }, { agentId }) => announcerOf(agentId),
)

/** For what belongs to the whole session. It announces in the main agent's name. */
export const sessionAnnouncer: Effect.Effect<Announce, never, HookEvents | SessionId> = Effect.zipWith(
  HookEvents,
  SessionId,
  ({ announcerOf }, id) => announcerOf(id),
)
