/** `/permissions` and `/add-dir`: the user's own changes to the mode, the rules and the workspace. */

import { Array, Effect } from "effect"
import { Controls } from "../../core/agent/controls.ts"
import { Inbox } from "../../core/agent/inbox.ts"
import type { Role } from "../../core/agent/role.ts"
import { info } from "../../core/conversation/message.ts"
import { PermissionMode } from "../../core/protocol/choices.ts"
import type { Failure } from "../../core/protocol/sessions.ts"
import { ToolError } from "../../core/tool/tool.ts"
import { announcer, type HookEvents } from "../../layers/claude/hook-events.ts"
import { applyChanges, type ChangeServices } from "../../layers/permissions/changes.ts"
import { Policy } from "../../layers/permissions/policy.ts"
import { distinct, GRANTED, RULE_KINDS, type RuleKind } from "../../layers/permissions/rule.ts"
import { editSetting } from "../../layers/settings/edit.ts"
import { SessionOptions } from "../../layers/settings/session-options.ts"
import { Settings } from "../../layers/settings/settings.ts"
import { isOfProject } from "../../layers/settings/sources.ts"
import { absolute, stat, withTilde } from "../../layers/system/disk.ts"
import { Environment } from "../../layers/system/environment.ts"
import { objectAt } from "../../layers/text/json.ts"

export type CommandServices = ChangeServices | Controls | Inbox | Settings | HookEvents | Role
type Answer = Effect.Effect<string, Failure, CommandServices>

const USAGE =
  "Use /permissions allow, ask or deny with a rule (and --session not to save it), or /permissions remove with a rule."

const allRules = Effect.gen(function* () {
  const { rules } = yield* (yield* Policy).situation
  return RULE_KINDS.flatMap((kind) => distinct(rules[kind]).map(({ text, from }) => ({ kind, text, from })))
})

const overview = Effect.gen(function* () {
  const { workspace } = yield* (yield* Policy).situation
  const { mode } = yield* (yield* Controls).get
  const { home } = yield* Environment
  const folders = workspace.map((folder) => `\`${withTilde(folder, home)}\``)
  const lines = (yield* allRules).map(({ kind, text, from }) => `- ${kind} \`${text}\` (${withTilde(from, home)})`)
  return [`Mode: **${mode}**. Workspace: ${folders.join(", ")}`, "", ...lines].join("\n").trim()
})

const setMode = (wanted: string) =>
  Effect.gen(function* () {
    const { effectiveMode } = yield* Policy
    const modes = PermissionMode.literals.filter((mode) => effectiveMode(mode) === mode)
    const mode = modes.find((mode) => mode === wanted)
    if (!mode) return yield* new ToolError({ message: `The modes are ${modes.join(", ")}. ${USAGE}` })
    yield* (yield* Controls).set({ mode })
  })

const addRule = (behavior: RuleKind, args: string) =>
  Effect.gen(function* () {
    const rule = args.replace(/^--session\s+|\s+--session$/, "")
    const { problems } = yield* Policy
    const known = problems.length
    const destination = rule === args ? "localSettings" : "session"
    yield* applyChanges([{ type: "addRules", behavior, rules: [{ toolName: rule }], destination }])
    return problems.slice(known).map(({ detail }) => `**It may have no effect.** ${detail}`)
  })

/** Takes it out of the file that it came from, if that is the user's to change. */
const removeFromSource = (kind: RuleKind, rule: string, from: string) =>
  Effect.gen(function* () {
    const source = (yield* Settings).sources.find(({ path }) => path === from)
    const isSavedNow = !source && from.endsWith("settings.local.json")
    if (!isSavedNow && !(source && (source.scope === "user" || isOfProject(source)))) {
      return `**The ${kind} rule from ${from} stays:** it cannot be removed from here.`
    }
    let wasThere = false
    yield* editSetting(from, "permissions", (value) => {
      const entries: ReadonlyArray<unknown> = Array.ensure(objectAt(value)[kind] ?? [])
      const kept = entries.filter((entry) => typeof entry !== "string" || entry.trim() !== rule)
      wasThere = kept.length < entries.length
      return wasThere ? { ...objectAt(value), [kind]: kept } : value
    })
    return wasThere
      ? undefined
      : `**The ${kind} rule in ${from} stays:** it has no entry of its own there. Edit that file.`
  })

const removeRule = (rule: string) =>
  Effect.gen(function* () {
    const policy = yield* Policy
    const found = (yield* allRules).filter(({ text }) => text.trim() === rule)
    if (found.length === 0)
      return yield* new ToolError({ message: `There is no rule ${rule}. /permissions lists them.` })
    const obstacles: Array<string> = []
    for (const { kind, text, from } of found) {
      const obstacle = from === GRANTED ? undefined : yield* removeFromSource(kind, rule, from)
      if (obstacle) obstacles.push(obstacle)
      else yield* policy.remove(kind, (other) => other.text === text && other.from === from)
    }
    return obstacles
  })

export const permissions = (args: string): Answer =>
  Effect.gen(function* () {
    const [, word = "", rest = ""] = /^(\S*)\s*(.*)$/s.exec(args) ?? []
    const kind = RULE_KINDS.find((kind) => kind === word)
    let remarks: ReadonlyArray<string> = []
    if (kind && rest) remarks = yield* addRule(kind, rest)
    else if (word === "remove" && rest) remarks = yield* removeRule(rest)
    else if (word) yield* setMode(args)
    return [...remarks, yield* overview, ...(word ? [] : [USAGE])].join("\n\n")
  })

export const addFolder = (args: string): Answer =>
  Effect.gen(function* () {
    if (args === "") return yield* new ToolError({ message: "Name a folder, as in /add-dir ../library." })
    const folder = absolute(
      args.replace(/^(["'])(.*)\1$/, "$2"),
      (yield* SessionOptions).cwd,
      (yield* Environment).home,
    )
    if (!stat(folder)?.isDirectory()) return yield* new ToolError({ message: `There is no folder ${folder}.` })
    yield* (yield* Policy).setInWorkspace(folder, true)
    yield* (yield* Inbox).offer(info(`The user added ${folder} to the workspace.`))
    const source = "slash_command"
    yield* (yield* announcer)("DirectoryAdded", { subjects: [source], fields: { directory: folder, source } })
    return `Added ${folder} to the workspace, for this session.`
  })
