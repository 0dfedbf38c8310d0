/** Hook configuration, from settings, plugins, skills and agents. A bad entry costs only itself. */

import { basename } from "node:path"
import { Array, Either } from "effect"
import * as Schema from "effect/Schema"
import { Boolean as Flag, optional, String as Text } from "effect/Schema"
import { shorten } from "../../core/conversation/unicode.ts"
import type { Finding } from "../../core/protocol/views.ts"
import { onDemand } from "../../core/schema/lazy.ts"
import type { HookSource } from "../../layers/agents/added-hooks.ts"
import { ABSENT } from "../../layers/claude/absent.ts"
import type { Callback } from "../../layers/claude/client-hooks.ts"
import { EVENTS, type HookEvent } from "../../layers/claude/hook-events.ts"
import type { Plugin } from "../../layers/plugins/plugin.ts"
import * as Setting from "../../layers/settings/setting.ts"
import { objectAt } from "../../layers/text/json.ts"

export const HooksSetting = Setting.make({
  key: "hooks",
  description: "Commands, URLs and prompts to run at events, in Claude Code's format.",
  schema: Setting.AnyObject,
})

const common = () => ({
  timeout: optional(Schema.Positive),
  if: optional(Text),
  once: optional(Flag),
  statusMessage: optional(Text),
  onFailure: optional(Schema.Literal("continue", "block")),
})

const Action = onDemand(() =>
  Schema.Union(
    Schema.Struct({
      type: Schema.Literal("command"),
      command: Text,
      args: optional(Schema.Array(Text)),
      async: optional(Flag),
      asyncRewake: optional(Flag),
      ...common(),
    }),
    Schema.Struct({
      type: Schema.Literal("http"),
      url: Text,
      headers: optional(Schema.Record({ key: Text, value: Text })),
      allowedEnvVars: optional(Schema.Array(Text)),
      ...common(),
    }),
    Schema.Struct({
      type: Schema.Literal("mcp_tool"),
      server: Text,
      tool: Text,
      input: optional(Setting.AnyObject),
      ...common(),
    }),
    Schema.Struct({ type: Schema.Literal("prompt", "agent"), prompt: Text, model: optional(Text), ...common() }),
  ),
)

interface CallbackAction extends Schema.Struct.Type<ReturnType<typeof common>>, Pick<Callback, "call"> {
  readonly type: "callback"
}

export type Action = ReturnType<typeof Action>["Type"] | CallbackAction

export interface Handler {
  readonly event: HookEvent
  /** As it was written. */
  readonly matcher: string
  readonly matches: (subject: string) => boolean
  readonly action: Action
  readonly plugin: Plugin | undefined
  /** Handlers with the same key run once. */
  readonly key: string
  readonly label: string
}

/** The matcher of `FileChanged` lists files, as in `.env|config/app.json`. */
export const namesIn = (matcher: string): ReadonlyArray<string> =>
  matcher
    .split("|")
    .map((name) => name.trim())
    .filter((name) => name !== "" && name !== "*")

/** Plain names are a list of exact ones. Anything else is a regular expression, not anchored. */
export const matcherOf = (event: HookEvent, matcher: string): Either.Either<Handler["matches"], unknown> =>
  Either.try(() => {
    if (matcher === "" || matcher === "*") return () => true
    if (event === "FileChanged")
      return (path: string) => namesIn(matcher).some((name) => basename(name) === basename(path))
    if (/^[\w\s,|-]+$/.test(matcher))
      return (subject: string) => matcher.split(/[,|]/).some((name) => name.trim() === subject)
    const pattern = new RegExp(matcher)
    return (subject: string) => pattern.test(subject)
  })

/** Of a URL only the host, since the rest may hold a token. */
const labelOf = (action: ReturnType<typeof Action>["Type"]): string => {
  if (action.type === "command") return action.command
  if (action.type === "mcp_tool") return `${action.server}: ${action.tool}`
  return action.type === "http" ? (URL.parse(action.url)?.host ?? "") : action.prompt
}

export const handlersOf = ({ path, value, plugin }: HookSource, findings: Array<Finding>): ReadonlyArray<Handler> =>
  Object.entries(value).flatMap(([name, groups]) => {
    const note = (status: Finding["status"], detail: string): ReadonlyArray<Handler> => {
      findings.push({ area: "hooks", name, path, status, detail })
      return []
    }
    const event = EVENTS.find((known) => known === name)
    if (name === "description") return []
    if (ABSENT.hookEvents.includes(name)) return note("unsupported", "Only Claude Code has this event.")
    if (!event) {
      const meant = EVENTS.find((known) => known.toLowerCase() === name.toLowerCase().replace(/[^a-z]/g, ""))
      return meant ? note("error", `The event is spelled ${meant}.`) : note("unsupported", "Peri has no such event.")
    }
    return Array.ensure(groups).flatMap((group, at) => {
      const { matcher: given, hooks } = objectAt(group)
      const matcher = typeof given === "string" ? given.trim() : ""
      const matches = matcherOf(event, matcher)
      if (Either.isLeft(matches)) return note("error", `The matcher ${matcher} is not a regular expression.`)
      if (!Array.isArray(hooks)) return note("error", `${path}: "hooks.${name}[${at}].hooks" must be a list.`)
      if (/^\w+\(.*\)$/.test(matcher))
        note("unsupported", `The matcher ${matcher} is read as a regular expression. Put a permission rule in "if".`)
      return hooks.flatMap((raw, index): ReadonlyArray<Handler> => {
        const shell = ABSENT.hookShells.find((absent) => absent === objectAt(raw).shell)
        if (shell) return note("unsupported", `Handlers of the kind ${shell}.`)
        const decoded = Setting.decodeIn(path, ["hooks", name, at, "hooks", index], Action(), raw)
        if (Either.isLeft(decoded)) return note("error", decoded.left.message)
        const action = decoded.right
        const label = shorten(labelOf(action), 80)
        note("loaded", `${matcher && `${matcher}: `}${label}`)
        const key = JSON.stringify([plugin?.id, action])
        return [{ event, matcher, matches: matches.right, action, plugin, label, key }]
      })
    })
  })
