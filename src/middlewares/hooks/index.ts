/** The user's own hooks, in Claude Code's format. What runs them is loaded by the first event that has one. */

import { Effect, Fiber, Layer, type Scope } from "effect"
import { SessionEvents } from "../../core/agent/events.ts"
import { Inbox } from "../../core/agent/inbox.ts"
import { Role } from "../../core/agent/role.ts"
import { type Hooks, Middleware, type Notes } from "../../core/chain/middleware.ts"
import { Broker } from "../../core/session/broker.ts"
import { Thread } from "../../core/thread/thread.ts"
import { Persona } from "../../layers/agents/children.ts"
import { type Announce, HookEvents } from "../../layers/claude/hook-events.ts"
import * as Slot from "../../layers/host/slot.ts"
import { AllowManagedHooksOnly, DisableAllHooks } from "../../layers/settings/hook-switches.ts"
import { SessionOptions } from "../../layers/settings/session-options.ts"
import { listing } from "../../layers/text/findings.ts"
import { HooksSetting } from "./config.ts"
import { Configured, layer as configuredLayer } from "./configured.ts"
import { makeDispatcher } from "./dispatcher.ts"
import { type Fire, hooksFor, notesOf, reactionOf } from "./events.ts"
import { makeObservers } from "./observers.ts"
import { AllowedHttpHookUrls, HttpHookAllowedEnvVars } from "./urls.ts"

const IDLE_AFTER = "60 seconds"

/** The events with which an agent begins. */
const beginning = (fire: Fire) =>
  Effect.gen(function* () {
    const { parent } = yield* Role
    if (parent) return yield* fire("SubagentStart", () => ({ subjects: [parent.agentType], fields: {} }))
    const { cleared, setup: trigger } = yield* SessionOptions
    const source = cleared ? "clear" : (yield* Thread).began
    const ofSetup = trigger ? yield* fire("Setup", () => ({ subjects: [trigger], fields: { trigger } })) : []
    return [...ofSetup, ...(yield* fire("SessionStart", () => ({ subjects: [source], fields: { source } })))]
  })

/** Tells of a user who has not answered for a while. */
const makeIdleTimer = (fire: Fire, scope: Scope.Scope) => {
  let timer: Fiber.Fiber<unknown> = Fiber.void
  const sayIdle = fire("Notification", () => ({
    subjects: ["idle_prompt"],
    fields: { notification_type: "idle_prompt", message: "Peri is waiting for your input" },
  }))
  const stop = Effect.suspend(() => Fiber.interrupt(timer))
  const restart = Effect.gen(function* () {
    yield* stop
    timer = yield* sayIdle.pipe(Effect.delay(IDLE_AFTER), Effect.ignore, Effect.interruptible, Effect.forkIn(scope))
  })
  return { stop, restart }
}

const layer = Layer.scoped(
  Middleware,
  Effect.gen(function* () {
    const { findings, prompt: latestPrompt } = yield* Configured
    const { hooks: own } = yield* Persona
    const about = {
      diagnose: Effect.sync(() => findings),
      commands: Effect.succeed([listing("hooks", "List hooks", () => findings, "There are no hooks.")]),
    }
    if (own === "none" || (yield* SessionOptions).inspecting) return about

    const role = yield* Role
    const isMain = role.depth === 0
    const inbox = yield* Inbox
    const events = yield* SessionEvents
    const { attended } = yield* Broker
    const dispatcher = yield* makeDispatcher(own)
    const { fire } = dispatcher
    const remind = (notes: Notes) => Effect.forEach(notes, inbox.offer, { discard: true })

    // A prompt begins with its expansion, if it has one.
    let isExpanded = false
    const announce: Announce = (event, occasion) =>
      Effect.gen(function* () {
        if (event === "UserPromptExpansion") {
          latestPrompt.id = crypto.randomUUID()
          isExpanded = true
        }
        const replies = yield* fire(event, () => occasion)
        const reaction = reactionOf(replies)
        if (reaction.block === undefined) yield* remind(notesOf(replies))
        return reaction
      })
    yield* (yield* HookEvents).listen(role.agentId, announce)

    const { watchAlso, look, ...ofModelSwitch } = yield* makeObservers(dispatcher, announce)

    // It runs while the user types, and the first prompt waits for it.
    let starting: Fiber.Fiber<Notes> | undefined = yield* beginning(fire).pipe(
      Effect.tap((replies) => Effect.forEach(replies, ({ block }) => (block ? events.warn(block) : Effect.void))),
      Effect.tap((replies) => watchAlso(reactionOf(replies).outputs)),
      Effect.map(notesOf),
      Effect.catchAll(({ message }) => Effect.as(events.warn(message), [])),
      Effect.interruptible,
      Effect.forkScoped,
    )
    const reason = attended ? "prompt_input_exit" : "other"
    if (isMain)
      yield* Effect.addFinalizer(() =>
        Effect.ignore(fire("SessionEnd", () => ({ subjects: [reason], fields: { reason } }))),
      )

    const hooks = hooksFor(fire, remind, yield* Effect.context<Slot.MiddlewareServices>())
    const idleTimer = makeIdleTimer(fire, dispatcher.scope)

    return {
      ...about,
      ...hooks,
      ...ofModelSwitch,
      beforePrompt: (prompt) =>
        Effect.gen(function* () {
          yield* idleTimer.stop
          const first = starting ? yield* Fiber.join(starting) : []
          const hasId = isExpanded && prompt.typed !== undefined
          if (isMain && !hasId) latestPrompt.id = crypto.randomUUID()
          isExpanded = false
          const notes = yield* hooks.beforePrompt(prompt)
          starting = undefined
          return [...first, ...notes]
        }),
      // So that the next command finds the variables that a hook sets for the new folder.
      afterTool: (call, result) => Effect.zipLeft(hooks.afterTool(call, result), look),
      afterTurn: (outcome) =>
        Effect.zipRight(hooks.afterTurn(outcome), attended && isMain ? idleTimer.restart : Effect.void),
    } satisfies Partial<Hooks>
  }),
)

export const UserHooks: Slot.Slot = Slot.make({
  name: "hooks",
  settings: [HooksSetting, DisableAllHooks, AllowManagedHooksOnly, AllowedHttpHookUrls, HttpHookAllowedEnvVars],
  enforces: HooksSetting,
  session: configuredLayer,
  layer,
})
