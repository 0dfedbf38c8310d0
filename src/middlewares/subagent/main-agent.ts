/** Gives the main agent the prompt, tools and choices of one of the definitions. */

import { Effect, type Scope } from "effect"
import { admit } from "../../core/agent/admit.ts"
import { Controls } from "../../core/agent/controls.ts"
import type { SessionEvents } from "../../core/agent/events.ts"
import { Role } from "../../core/agent/role.ts"
import { Chain } from "../../core/chain/chain.ts"
import type { Hooks } from "../../core/chain/middleware.ts"
import { prompt, textOf } from "../../core/conversation/message.ts"
import type { Failure } from "../../core/protocol/sessions.ts"
import type { InventoryItem } from "../../core/protocol/views.ts"
import { Thread } from "../../core/thread/thread.ts"
import type { Tool } from "../../core/tool/tool.ts"
import { Toolbox } from "../../core/tool/toolbox.ts"
import { SkillHooks } from "../../layers/agents/added-hooks.ts"
import type { NotesOnly } from "../../layers/agents/children.ts"
import type { MiddlewareServices } from "../../layers/host/slot.ts"
import { SessionOptions } from "../../layers/settings/session-options.ts"
import { briefing } from "./child.ts"
import { BUILT_IN, type Definition } from "./definitions.ts"
import { declareServers, equipmentOf } from "./equipment.ts"

export interface Part {
  /** For the system prompt. It may be empty. */
  readonly passage: string
  /** Whether the passage takes the place of Peri's own prompt. */
  readonly isWholePrompt: boolean
  readonly hidesTool: (tool: Tool) => boolean
  readonly notesOnly: ReadonlyArray<NotesOnly>
  readonly beforePrompt: Hooks["beforePrompt"]
  /** The definition's first prompt, until it is sent. A client that has none of its own can send that. */
  readonly inventory: () => ReadonlyArray<InventoryItem>
}

/** A flag wins over the definition. */
const applyChoices = (definition: Definition) =>
  Effect.gen(function* () {
    const options = yield* SessionOptions
    const { model, effort, mode } = definition
    const choices = {
      ...(model && !options.model && { model }),
      ...(effort && !options.effort && { effort }),
      ...(mode && !options.permissionMode && { mode }),
    }
    if (Object.keys(choices).length > 0) yield* (yield* Controls).set(choices)
  })

/** It goes the way of a typed prompt, so it may be a slash command. Whoever sends just that text has sent it. */
const openingWith = (initial: string | undefined) =>
  Effect.gen(function* () {
    const thread = yield* Thread
    const toolbox = yield* Toolbox
    const services = yield* Effect.context<Role | SessionEvents | Thread>()
    let waiting = thread.began === "startup" ? initial : undefined

    const beforePrompt: Hooks["beforePrompt"] = (first) =>
      Effect.gen(function* () {
        const text = waiting
        waiting = undefined
        if (text === undefined || text === (first.typed ?? textOf(first))) return []
        const { problem } = yield* Effect.provideServiceEffect(admit([prompt(text)]), Chain, toolbox.chain)
        return problem ? yield* Effect.fail(problem) : []
      }).pipe(Effect.provide(services))

    return {
      beforePrompt,
      inventory: () => (waiting === undefined ? [] : [{ kind: "initial_prompt", name: waiting } as const]),
    }
  })

export const takePart = (definition: Definition): Effect.Effect<Part, Failure, MiddlewareServices | Scope.Scope> =>
  Effect.gen(function* () {
    const { path, tools, hooks, initialPrompt } = definition
    yield* applyChoices(definition)
    yield* Effect.forEach(hooks, (yield* SkillHooks).add)
    yield* declareServers((yield* Role).agentId, definition)
    const { isListed, isBarred, hasServers, notesOnly, passage } = yield* equipmentOf(definition)
    // A flag wins over the definition. The SDKs give an empty prompt where their caller gave none.
    const own = (yield* SessionOptions).systemPrompt ? "" : definition.instructions
    const { instructions } = yield* briefing({ ...definition, instructions: own }, passage)
    return {
      ...(yield* openingWith(initialPrompt)),
      notesOnly,
      passage: instructions,
      // The built-in prompts are written to follow Peri's own.
      isWholePrompt: own !== "" && path !== BUILT_IN,
      hidesTool: (tool) => {
        if (tool.alwaysOffered) return false
        if (isBarred(tool.name)) return true
        return !isListed(tool.name) && !(tool.reachesDeferred && (tools?.length || hasServers))
      },
    }
  })
