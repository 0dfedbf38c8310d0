/** Carries out the changes to rules and folders that a program sends with its answer to an approval. */
import { join } from "node:path"
import { Array, Effect } from "effect"
import type { PermissionChange } from "../../core/protocol/features.ts"
import type { Failure } from "../../core/protocol/sessions.ts"
import { editJson } from "../settings/edit.ts"
import { SessionOptions } from "../settings/session-options.ts"
import { SettingsError } from "../settings/setting.ts"
import { localFileOf } from "../settings/sources.ts"
import * as Trust from "../settings/trust.ts"
import { absolute } from "../system/disk.ts"
import { Environment } from "../system/environment.ts"
import { objectAt } from "../text/json.ts"
import { Policy } from "./policy.ts"
import { GRANTED, parseRule } from "./rule.ts"

export type ChangeServices = Policy | SessionOptions | Environment

type RuleChange = Extract<PermissionChange, { readonly rules: unknown }>
type FolderChange = Exclude<PermissionChange, RuleChange>

const fileOf = ({ destination }: PermissionChange) =>
  Effect.gen(function* () {
    const { cwd } = yield* SessionOptions
    if (destination === "userSettings") return join((yield* Environment).claudeHome, "settings.json")
    if (destination === "projectSettings") return join(cwd, ".claude", "settings.json")
    return destination === "localSettings" ? localFileOf(Trust.subjectOf(cwd)) : undefined
  })

const save = (file: string, key: string, { type }: PermissionChange, given: ReadonlyArray<string>) =>
  editJson(file, (json) => {
    const permissions = objectAt(json.permissions)
    const kept = type === "replaceRules" ? [] : Array.ensure(permissions[key] ?? [])
    const list = type.startsWith("remove") ? Array.difference(kept, given) : Array.union(kept, given)
    return { ...json, permissions: { ...permissions, [key]: list } }
  })

/** The name under which the policy holds the rules of a destination that is no file. */
const sourceInSession = ({ destination, behavior }: RuleChange): string => {
  if (destination !== "cliArg") return GRANTED
  return behavior === "allow" ? "--allowedTools" : "--disallowedTools"
}

const changeRules = (change: RuleChange) =>
  Effect.gen(function* () {
    const { type, behavior } = change
    const rules = change.rules.map(({ toolName, ruleContent }) =>
      ruleContent ? `${toolName}(${ruleContent})` : toolName,
    )
    const wrong = rules.find((rule) => !parseRule(rule))
    if (wrong !== undefined) return yield* new SettingsError({ message: `${wrong} is not a permission rule.` })

    const policy = yield* Policy
    const file = yield* fileOf(change)
    const source = file ?? sourceInSession(change)
    if (type === "replaceRules") yield* policy.remove(behavior, ({ from }) => from === source)
    if (type === "removeRules")
      yield* policy.remove(behavior, ({ from, text }) => from === source && rules.includes(text))
    else yield* policy.add(behavior, rules, source)

    if (file === undefined) return
    yield* save(file, behavior, change, rules)
    const widensProject = behavior === "allow" && type !== "removeRules" && change.destination !== "userSettings"
    if (widensProject) yield* Trust.approve((yield* SessionOptions).cwd, rules)
  })

const changeFolders = (change: FolderChange) =>
  Effect.gen(function* () {
    const { cwd } = yield* SessionOptions
    const { home } = yield* Environment
    const policy = yield* Policy
    for (const folder of change.directories)
      yield* policy.setInWorkspace(absolute(folder, cwd, home), change.type === "addDirectories")
    const file = yield* fileOf(change)
    if (file !== undefined) yield* save(file, "additionalDirectories", change, change.directories)
  })

export const applyChanges = (changes: ReadonlyArray<PermissionChange>): Effect.Effect<void, Failure, ChangeServices> =>
  Effect.forEach(
    changes,
    (change): Effect.Effect<void, Failure, ChangeServices> =>
      "rules" in change ? changeRules(change) : changeFolders(change),
    { discard: true },
  )
