/** Says who the agent is and where it works. What changes after the prompt was frozen is told as news. */

import { Clock, Effect, Layer, Record } from "effect"
import * as Schema from "effect/Schema"
import { Role } from "../../core/agent/role.ts"
import { Middleware, type PromptSection } from "../../core/chain/middleware.ts"
import { info } from "../../core/conversation/message.ts"
import * as Thread from "../../core/thread/thread.ts"
import { CODING_SECTION, CONDUCT_SECTION, OF_SYSTEM_PROMPT } from "../../layers/agents/passages.ts"
import * as Slot from "../../layers/host/slot.ts"
import { SessionOptions } from "../../layers/settings/session-options.ts"
import * as Setting from "../../layers/settings/setting.ts"
import { Settings } from "../../layers/settings/settings.ts"
import { projectOf } from "../../layers/system/project.ts"
import coding from "./coding.md"
import identity from "./identity.md"
import system from "./system.md"

export const Language = Setting.make({
  key: "language",
  description: "The language that the agent replies in.",
  schema: Schema.String,
})

const TOLD = `${OF_SYSTEM_PROMPT}told`
const Facts = Schema.Record({ key: Schema.String, value: Schema.String })

const OWN_PROMPT: ReadonlyArray<PromptSection> = [
  { zone: "static", text: identity, name: CONDUCT_SECTION },
  { zone: "static", text: coding, name: CODING_SECTION },
  { zone: "static", text: system, name: CONDUCT_SECTION },
]

const ANY_LANGUAGE = "Reply in the language that the user writes in."

const localDate = (now: number) => new Date(now - new Date(now).getTimezoneOffset() * 60_000).toISOString().slice(0, 10)

const layer = Layer.effect(
  Middleware,
  Effect.gen(function* () {
    const role = yield* Role
    const options = yield* SessionOptions
    const thread = yield* Thread.Thread
    const language = yield* (yield* Settings).get(Language)
    const told = yield* Thread.state(TOLD, Facts)

    const facts = Effect.map(Clock.currentTimeMillis, (now) => ({
      folder: `Working directory: ${role.cwd} (${projectOf(role.cwd).repository ? "in a" : "not in a"} git repository), on ${process.platform}.`,
      more: options.addDirs?.length ? `Also in the workspace: ${options.addDirs.join(", ")}` : "",
      date: `Today is ${localDate(now)}.`,
      language: language ? `Reply in this language: ${language}. Code and identifiers stay as they are.` : "",
      replaced: options.systemPrompt ?? "",
      appended: options.appendSystemPrompt ?? "",
    }))

    return {
      promptContribution: Effect.gen(function* () {
        const all = yield* facts
        const { replaced, ...rest } = all
        yield* thread.stage([{ type: "state", key: TOLD, value: all }])
        const inSession = (text: string): PromptSection => ({ zone: "session", text })
        const opening = options.systemPrompt === undefined ? OWN_PROMPT : [inSession(replaced)]
        return [...opening, inSession(Object.values(rest).filter(Boolean).join("\n"))]
      }),

      beforeAgent: Effect.gen(function* () {
        const known = (yield* told.get) ?? {}
        const now = yield* facts
        const current = known.language && !now.language ? { ...now, language: ANY_LANGUAGE } : now
        const news = Record.filter(current, (fact, key) => fact !== "" && fact !== known[key])
        if (Record.isEmptyRecord(news)) return []
        yield* thread.stage([{ type: "state", key: TOLD, value: { ...known, ...news } }])
        return [info(`This replaces what the system prompt says of it:\n${Object.values(news).join("\n")}`)]
      }),
    }
  }),
)

export const SystemPrompt: Slot.Slot = Slot.make({ name: "system-prompt", settings: [Language], layer })
