/** What a child starts from: its tools, its persona and the first entries of its thread. */

import { Effect } from "effect"
import * as Schema from "effect/Schema"
import { SessionEvents } from "../../core/agent/events.ts"
import { Role } from "../../core/agent/role.ts"
import type { Notes } from "../../core/chain/middleware.ts"
import { type Entry } from "../../core/conversation/entry.ts"
import { info } from "../../core/conversation/message.ts"
import type { Transcript } from "../../core/conversation/transcript.ts"
import { messageEntry } from "../../core/conversation/transcript.ts"
import type { Failure } from "../../core/protocol/sessions.ts"
import { Thread } from "../../core/thread/thread.ts"
import { type Tool, ToolError } from "../../core/tool/tool.ts"
import { Toolbox } from "../../core/tool/toolbox.ts"
import { attachmentsFor } from "../../layers/agents/attachments.ts"
import { type ChildSpec, Persona } from "../../layers/agents/children.ts"
import { OF_SYSTEM_PROMPT } from "../../layers/agents/passages.ts"
import { asModel } from "../../layers/claude/front-matter.ts"
import type { MiddlewareServices } from "../../layers/host/slot.ts"
import { Settings } from "../../layers/settings/settings.ts"
import { heading, mentioningOf, withVariables } from "../../layers/skills/render.ts"
import { findSkill, type Skill } from "../../layers/skills/skill.ts"
import { Skills } from "../../layers/skills/skills.ts"
import type { Definition } from "./definitions.ts"
import { type Equipment, equipmentOf } from "./equipment.ts"

const USUAL_MAX_TURNS = 200
const REPORT =
  "You are a sub-agent. Nobody can answer your questions, and only your last reply is passed on, so make it a whole report."

/** Stored with a child, so that it is resumed as what it was. */
export const CHILD = "subagent.child"
export const Stored = Schema.Struct({ type: Schema.String, isolated: Schema.Boolean })

const narrowing = (
  { name: type, tools }: Definition,
  { isListed, isBarred, hasServers }: Equipment,
  catalog: ReadonlyArray<Tool>,
) =>
  Effect.gen(function* () {
    const usable = catalog.filter(({ name }) => isListed(name))
    if (tools?.length && usable.length === 0 && !hasServers)
      return yield* new ToolError({
        message: `The agent ${type} lists only tools that do not exist here: ${tools.join(", ")}.`,
      })
    const searches = hasServers || usable.some(({ visibility }) => visibility === "deferred")
    return ({ name, alwaysOffered, reachesDeferred }: Tool): boolean => {
      if (alwaysOffered === "every-agent") return false
      if (isBarred(name)) return true
      return !isListed(name) && !(searches && reachesDeferred)
    }
  })

/** Its instructions, with the skills that it is to start with and the files that those mention. */
export const briefing = (
  { instructions, skills: names, path }: Definition,
  closing: string,
): Effect.Effect<{ readonly instructions: string; readonly attachments: Notes }, Failure, MiddlewareServices> =>
  Effect.gen(function* () {
    const { load, reload } = yield* Skills
    const { cwd } = yield* Role
    const { all } = yield* names.length > 0 ? reload : load
    const missing = names.filter((name) => !findSkill(all, name))
    if (missing.length > 0) yield* (yield* SessionEvents).warn(`${path}: there is no skill ${missing.join(", ")}.`)
    const skills = names.flatMap((name) => findSkill(all, name) ?? [])
    const bodyOf = (skill: Skill) => heading(skill) + withVariables(skill.body, skill, {})
    const attachments = yield* Effect.forEach(skills, (skill) =>
      attachmentsFor(mentioningOf(skill, bodyOf(skill), [cwd])),
    )
    const text = [instructions, ...skills.map(bodyOf), closing].filter(Boolean).join("\n\n")
    return { instructions: text, attachments: attachments.flat() }
  })

/** A fork has all that its parent's last request had, byte for byte, so it finds that request in the cache. */
const inherited = ({ system, tools, messages, state }: Transcript, isFork: boolean): ReadonlyArray<Entry> => {
  const lastReply = messages.findLastIndex(({ role }) => role === "assistant")
  const states = [...state].filter(([key]) => isFork || key.startsWith(OF_SYSTEM_PROMPT))
  return [
    ...(system ? [{ type: "system", system } as const] : []),
    ...(isFork && tools ? [{ type: "tools", tools } as const] : []),
    ...(isFork ? messages.slice(0, Math.max(0, lastReply)).map(messageEntry) : []),
    ...states.map(([key, value]): Entry => ({ type: "state", key, value })),
  ]
}

export interface Order {
  readonly id: string
  readonly callId: string
  readonly definition: Definition
  readonly start: "new" | "fork" | "resume"
  readonly isolated: boolean
  readonly model: string | undefined
  readonly outputSchema: Role["Type"]["outputSchema"]
}

/** A parent's part is not its child's. So a new child of such a parent inherits nothing, and makes its own prompt. */
export const specFor = (
  { id, callId, definition, start, isolated, model, outputSchema }: Order,
  parentHasPart: boolean,
): Effect.Effect<ChildSpec, Failure, MiddlewareServices> =>
  Effect.gen(function* () {
    const equipment = yield* equipmentOf(definition)
    const { instructions, attachments } = yield* briefing(definition, `${equipment.passage}\n\n${REPORT}`.trim())
    // What limits an agent limits those that it starts.
    const notesOnly = [...((yield* Persona).notesOnly ?? []), ...equipment.notesOnly]
    const own: ReadonlyArray<Entry> = [
      { type: "state", key: CHILD, value: { type: definition.name, isolated } },
      ...[info(instructions), ...attachments].map(messageEntry),
    ]
    const preferred =
      model ??
      (start === "fork" ? undefined : (definition.model ?? (yield* Settings).variables.CLAUDE_CODE_SUBAGENT_MODEL))
    const ofParent =
      start === "new" && parentHasPart ? [] : inherited(yield* (yield* Thread).transcript, start === "fork")
    return {
      id,
      callId,
      outputSchema,
      agentType: definition.name,
      thread: start === "resume" ? id : [...ofParent, ...own],
      maxTurns: definition.maxTurns ?? USUAL_MAX_TURNS,
      hidesTool: yield* narrowing(definition, equipment, yield* (yield* Toolbox).catalog),
      persona: { hooks: definition.hooks, instructions, notesOnly },
      model: asModel(preferred),
      effort: definition.effort,
      ...(definition.mode && { mode: definition.mode }),
    }
  })
