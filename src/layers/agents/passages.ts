/**
 * Parts of the system prompt that come from files, which may change while a thread lives on. The prompt stays frozen,
 * so that it stays cached, and what differs from it is appended as a note.
 */
import { Effect } from "effect"
import * as Schema from "effect/Schema"
import { Role } from "../../core/agent/role.ts"
import type { Hooks, Notes } from "../../core/chain/middleware.ts"
import { info, type Message, textOf } from "../../core/conversation/message.ts"
import type { Failure } from "../../core/protocol/sessions.ts"
import * as Thread from "../../core/thread/thread.ts"
import { SessionOptions } from "../settings/session-options.ts"

/** Texts by their names. Each is trimmed, and none is empty. */
export type Passages = ReadonlyMap<string, string>

/** Thread state with this prefix describes the frozen prompt, so it goes wherever the prompt goes. */
export const OF_SYSTEM_PROMPT = "system-prompt."

/** The name of the system prompt's section on how to work on code. */
export const CODING_SECTION = "coding"

/** The name of the other sections of Peri's own prompt: who the agent is, and how it behaves. */
export const CONDUCT_SECTION = "conduct"

export const WITHDRAWN = "This no longer applies."

const Lengths = () => Schema.Record({ key: Schema.String, value: Schema.Number })

/**
 * The notes that begin with `opening`, by the rest of their first line. Of each the latest counts. The history is the
 * record of what the model was told, so this stays true through a resume, a rewind and a summary.
 */
export const notesIn = (messages: ReadonlyArray<Message>, opening: string): ReadonlyMap<string, string> => {
  const notes = new Map<string, string>()
  for (const message of messages) {
    const text = message.role === "user" && message.kind === "info" ? textOf(message) : ""
    if (text.startsWith(opening)) notes.set(text.slice(opening.length, text.indexOf("\n")), text)
  }
  return notes
}

export type PassageHooks = Pick<Hooks, "promptContribution" | "beforeAgent" | "afterCompact">

/** Puts the passages in a new thread's prompt, and from then on tells the model of those that are new, changed or gone. */
export const keepCurrent = (
  topic: string,
  current: Effect.Effect<Passages, Failure>,
): Effect.Effect<PassageHooks, never, Thread.Thread | Role | SessionOptions> =>
  Effect.gen(function* () {
    const thread = yield* Thread.Thread
    const { depth } = yield* Role
    const { bare } = yield* SessionOptions
    const key = OF_SYSTEM_PROMPT + topic
    const frozenLengths = yield* Thread.state(key, Lengths)
    const opening = `An update to the ${topic}, in place of what you were told before: `

    const updates: Effect.Effect<Notes, Failure> = Effect.gen(function* () {
      // A bare session has not looked at the files, so it cannot say that any have gone.
      if (bare) return []
      const lengths = yield* frozenLengths.get
      // Such a sub-agent was given a prompt of its own.
      if (lengths === undefined && depth > 0) return []
      const { system, messages } = yield* thread.transcript
      const passages = yield* current
      const told = notesIn(messages, opening)
      const isFrozen = (name: string, text: string | undefined) => {
        if (text === undefined) return lengths?.[name] === undefined
        // A passage that has only lost its end is still found in the prompt. Threads of the first release lack the lengths.
        return (lengths === undefined || lengths[name] === text.length) && system?.session.includes(text) === true
      }
      return [...new Set([...passages.keys(), ...Object.keys(lengths ?? {}), ...told.keys()])].flatMap((name) => {
        const text = passages.get(name)
        const note = `${opening}${name}\n\n${text ?? WITHDRAWN}`
        const isKnown = told.has(name) ? told.get(name) === note : isFrozen(name, text)
        return isKnown ? [] : [info(note)]
      })
    })

    return {
      promptContribution: Effect.gen(function* () {
        const passages = [...(yield* current)]
        const value = Object.fromEntries(passages.map(([name, text]) => [name, text.length]))
        yield* thread.stage([{ type: "state", key, value }])
        return passages.map(([, text]) => ({ zone: "session" as const, text }))
      }),
      beforeAgent: updates,
      afterCompact: () => updates,
    }
  })
