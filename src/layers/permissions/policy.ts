/** A session's permission rules, from every source, and the grants made since it began. */

import { Array, Context, Effect, type Scope } from "effect"
import type { PermissionMode } from "../../core/protocol/choices.ts"
import type { CallView, Finding } from "../../core/protocol/views.ts"
import { agentsFolder } from "../detached/settings.ts"
import { SessionOptions } from "../settings/session-options.ts"
import type { SettingsError } from "../settings/setting.ts"
import { Settings } from "../settings/settings.ts"
import type { SettingsSource } from "../settings/sources.ts"
import { absolute, realTarget, stat } from "../system/disk.ts"
import { Environment } from "../system/environment.ts"
import { outputsFolder } from "../system/output/capture.ts"
import { objectAt } from "../text/json.ts"
import { fileAt, makeFileRules, type Situation } from "./file-rules.ts"
import { concerns, judge, type Requester } from "./judge.ts"
import { mistypedKeys } from "./mistakes.ts"
import { BUILT_IN, parseRule, RULE_KINDS, type Rule, type RuleKind } from "./rule.ts"
import { makeRulebook } from "./rulebook.ts"
import { disabledModes, ManagedRulesOnly, Permissions } from "./settings.ts"
import type { Verdict } from "./verdict.ts"

export class Policy extends Context.Tag("peri/Policy")<
  Policy,
  {
    readonly situation: Effect.Effect<Situation>
    readonly judge: (call: CallView, mode: PermissionMode, requester: Requester) => Effect.Effect<Verdict>
    /** The mode that really applies: `default`, if settings have disabled the one that was chosen. */
    readonly effectiveMode: (mode: PermissionMode) => PermissionMode
    /** Whether a rule, such as a hook's `if`, concerns the call. */
    readonly concerns: (rule: string, call: CallView) => Effect.Effect<boolean>
    /** A test for the files that a search must pass over. */
    readonly unreadable: Effect.Effect<(path: string) => boolean>
    /** Adds rules for the rest of the session. `from` names where they came from, and `revoke` takes it too. */
    readonly add: (kind: RuleKind, rules: ReadonlyArray<string>, from: string) => Effect.Effect<void>
    readonly revoke: (from: string) => Effect.Effect<void>
    readonly remove: (kind: RuleKind, isMeant: (rule: Rule) => boolean) => Effect.Effect<void>
    /** Adds a folder to the workspace, or takes it out. The session's own folder always stays. */
    readonly setInWorkspace: (folder: string, isIn: boolean) => Effect.Effect<void>
    readonly allowReading: (folder: string) => Effect.Effect<void>
    /** Lets the file tools read a folder, and write Markdown files in it, unasked. Deny and ask rules still hold. */
    readonly allowNotesIn: (folder: string) => Effect.Effect<void>
    /** Has paths in a worktree judged as those of the folder that it copies. */
    readonly mirror: (copy: string, original: string) => Effect.Effect<void, never, Scope.Scope>
    /** Entries and keys that have no effect. */
    readonly problems: ReadonlyArray<Finding>
  }
>() {}

/** Whoever can read a detached session's token can answer its questions. */
const SOCKET_RULES = ["Read(~/.peri/agents)", "Edit(~/.peri/agents)"]

/** `Deny` is `deny`, in whichever case it is written. */
const restrictionsIn = ({ values }: SettingsSource, kind: RuleKind) =>
  Object.entries(objectAt(values.permissions)).flatMap(([key, entries]) =>
    key !== kind && key.toLowerCase() === kind ? Array.ensure(entries) : [],
  )

const mistypedKeysIn = ({ sources, withheld }: Settings["Type"]) =>
  sources.flatMap(({ path, values }) => {
    const heldBack = withheld.filter((part) => part.path === path).flatMap(({ what }) => what.split(", "))
    return mistypedKeys(values, heldBack)
      .filter(({ key }) => heldBack.includes(key) || !/^permissions\.(?:deny|ask)$/i.test(key))
      .map(
        ({ key, advice }): Finding => ({
          area: "permissions",
          status: "error",
          name: `"${key}"`,
          path,
          detail: `It has no effect. ${advice}`,
        }),
      )
  })

const repeatedKeysIn = ({ sources }: Settings["Type"]) =>
  sources.flatMap(({ path, repeatedKeys = [] }) =>
    repeatedKeys
      .filter((key) => /^(?:permissions|sandbox|ask|den(?:y|ied)\w*)$/.test(key))
      .map(
        (key): Finding => ({
          area: "permissions",
          status: "error",
          name: `the first "${key}"`,
          path,
          detail: "The key stands twice, and only the last counts. Join the two.",
        }),
      ),
  )

export const make: Effect.Effect<Policy["Type"], SettingsError, SessionOptions | Environment | Settings> = Effect.gen(
  function* () {
    const { cwd, addDirs = [], allowedTools = [], disallowedTools = [] } = yield* SessionOptions
    const { home, periHome } = yield* Environment
    const settings = yield* Settings
    const configured = yield* settings.all(Permissions)
    const disabled = yield* disabledModes
    const lock = (yield* settings.all(ManagedRulesOnly)).findLast(({ source }) => source.scope === "managed")
    const lockedBy = lock?.value ? lock.source.path : undefined
    const rulebook = makeRulebook()
    const { rules, problems } = rulebook

    /** For rules from anywhere but the administrator. */
    const add = (kind: RuleKind, entries: ReadonlyArray<unknown>, from: string, base = cwd) => {
      if (kind !== "allow" || lockedBy === undefined) return rulebook.add(kind, entries, from, base)
      const detail = `${ManagedRulesOnly.key} is set in ${lockedBy}.`
      if (entries.length > 0)
        problems.push({ area: "permissions", status: "error", name: "the allow rules", path: from, detail })
    }
    for (const { value, source } of configured) {
      const addFromFile = source.scope === "managed" ? rulebook.add : add
      for (const kind of RULE_KINDS) addFromFile(kind, value[kind] ?? [], source.path, source.base)
      for (const kind of ["deny", "ask"] as const) add(kind, restrictionsIn(source, kind), source.path, source.base)
    }
    add("allow", allowedTools, "--allowedTools")
    add("deny", disallowedTools, "--disallowedTools")
    if (stat(agentsFolder(periHome))) add("deny", SOCKET_RULES, BUILT_IN)
    problems.push(...mistypedKeysIn(settings), ...repeatedKeysIn(settings))

    const further = configured
      .flatMap(({ value }) => value.additionalDirectories ?? [])
      .map((folder) => absolute(folder, cwd, home))
    const workspace = [cwd, ...addDirs, ...further].map((folder) => realTarget(folder))
    const readable = [realTarget(outputsFolder(periHome))]
    const noteFolders: Array<string> = []
    const mirrors = new Map<string, string>()
    const situation: Situation = {
      cwd,
      home,
      rules,
      workspace,
      readable,
      noteFolders,
      mirrors,
      mode: "default",
      matchers: new WeakMap(),
    }
    const effectiveMode = (mode: PermissionMode) => (disabled.has(mode) ? "default" : mode)

    return {
      problems,
      effectiveMode,
      situation: Effect.succeed(situation),
      judge: (call, mode, requester) =>
        Effect.suspend(() => judge({ ...situation, mode: effectiveMode(mode) }, call, requester)).pipe(
          // No rule that the user could save would count.
          Effect.map((verdict) =>
            lockedBy && verdict.kind === "ask" ? { ...verdict, suggestions: [], isLocked: true } : verdict,
          ),
        ),
      concerns: (text, call) => {
        const rule = parseRule(text, cwd)
        return rule ? concerns(situation, rule, call) : Effect.succeed(false)
      },
      unreadable: Effect.sync(() => {
        const files = makeFileRules(situation)
        return (path) => files.guardsReading && files.objection(fileAt(path), false) !== undefined
      }),
      add: (kind, entries, from) => Effect.sync(() => add(kind, entries, from)),
      revoke: (from) => Effect.sync(() => rulebook.revoke(from)),
      remove: (kind, isMeant) => Effect.sync(() => rulebook.remove(kind, isMeant)),
      setInWorkspace: (folder, isIn) =>
        Effect.sync(() => {
          const real = realTarget(folder)
          const at = workspace.lastIndexOf(real)
          if (isIn && at < 0) workspace.push(real)
          if (!isIn && at > 0) workspace.splice(at, 1)
        }),
      allowReading: (folder) =>
        Effect.sync(() => {
          if (!readable.includes(realTarget(folder))) readable.push(realTarget(folder))
        }),
      allowNotesIn: (folder) =>
        Effect.sync(() => {
          const real = realTarget(folder)
          readable.push(real)
          noteFolders.push(real)
        }),
      mirror: (copy, original) =>
        Effect.acquireRelease(
          Effect.sync(() => void mirrors.set(copy, original)),
          () => Effect.sync(() => mirrors.delete(copy)),
        ),
    }
  },
)
