/** The rules and the mode, applied to one call: deny first, then ask, then allow. */
import { Effect } from "effect"
import type { Access, CallView } from "../../core/protocol/views.ts"
import type { Variables } from "../system/environment.ts"
import type { UserDefinitions } from "../system/shell-setup.ts"
import { type FileRules, fileAt, makeFileRules, type Situation, WRITERS } from "./file-rules.ts"
import { pathMatcher } from "./paths.ts"
import { matchesCommand, matchesHost, namesTool, type Rule, type RuleKind, wildcard } from "./rule.ts"
import type { RunGit } from "./shell/git-content.ts"
import type { RunRipgrep } from "./shell/ripgrep-files.ts"
import { ALLOW, ask, objection, strictest, type Verdict } from "./verdict.ts"

type Subject = Pick<CallView, "name" | "input" | "access">

/** The agent that makes a call, and the shell that its commands run in. */
export interface Requester {
  /** Where the agent works. */
  readonly folder: string
  readonly definitions: Effect.Effect<UserDefinitions>
  readonly variables: Variables
  readonly git: RunGit
  readonly ripgrep: RunRipgrep
}

/** The shell parser is loaded by the first command that the rules leave in doubt. */
const shellRules = Effect.promise(() => import("./shell/script.ts"))

export const hostOf = (url: string): string => URL.parse(url)?.hostname ?? ""

/** As in `Agent(model:opus)`. */
const matchesParameter = (specifier: string, { input }: Subject) => {
  const [, key = "", wanted = ""] = /^(\w+):(.*)$/s.exec(specifier) ?? []
  const value = /^(?:command|file_path|path|notebook_path|url)$/.test(key) ? undefined : input[key]
  return (
    (typeof value === "string" || typeof value === "number" || typeof value === "boolean") &&
    wildcard(wanted.trim(), String(value))
  )
}

/** All but paths and commands, which have rules of their own. */
const matchesPlainly = (rule: Rule, kind: RuleKind, call: Subject): boolean => {
  const { specifier } = rule
  const { access } = call
  if (!namesTool(rule, call.name, kind)) return false
  if (specifier === undefined || (kind !== "allow" && matchesParameter(specifier, call))) return true
  if (access.kind === "fetch")
    return specifier.startsWith("domain:") && matchesHost(specifier.slice(7).trim(), hostOf(access.url))
  return access.kind === "session" && (access.subjects ?? []).some((subject) => matchesCommand(specifier, subject))
}

/** Whether one rule, such as a hook's `if`, concerns the call. */
export const concerns = (situation: Situation, rule: Rule, call: Subject): Effect.Effect<boolean> => {
  const { specifier } = rule
  const { access } = call
  if (specifier === undefined || !namesTool(rule, call.name, "deny"))
    return Effect.succeed(matchesPlainly(rule, "deny", call))
  if (access.kind === "execute") {
    return Effect.map(shellRules, ({ mentions }) => mentions(specifier, access.command, access.cwd, situation.home))
  }
  return Effect.succeed(
    "path" in access ? pathMatcher(rule, "deny", situation)(access.path) : matchesPlainly(rule, "deny", call),
  )
}

const planOnly: Verdict = {
  kind: "deny",
  reason: "Plan mode allows only reading. Present your plan with ExitPlanMode.",
}

const judgeCommand = (
  situation: Situation,
  files: FileRules,
  { command, cwd, contained }: Extract<Access, { kind: "execute" }>,
  requester: Requester,
  isAllAllowed: boolean,
): Effect.Effect<Verdict> =>
  Effect.gen(function* () {
    const { rules, mode } = situation
    const isGuarded = [...rules.deny, ...rules.ask].some(({ tool }) => ["Bash", "Read", ...WRITERS].includes(tool))
    if (mode === "bypassPermissions" && !isGuarded && !files.isIsolated) return ALLOW
    const { judgeScript } = yield* shellRules
    return yield* judgeScript(situation, files, {
      ...requester,
      text: command,
      cwd,
      definitions: yield* requester.definitions,
      isAllAllowed: mode !== "plan" && (isAllAllowed || mode === "bypassPermissions"),
      isContained: mode !== "plan" && contained === true,
    })
  })

const byAccess = (situation: Situation, call: Subject, requester: Requester): Effect.Effect<Verdict> => {
  const { rules, mode } = situation
  const { access, name } = call
  const allowed = rules.allow.some((rule) => matchesPlainly(rule, "allow", call))
  const files = makeFileRules(situation, requester.folder)
  const file = (path: string, writes: boolean) => {
    const named = fileAt(path)
    return strictest([files.objection(named, writes), files.permit(named, writes, name)])
  }
  switch (access.kind) {
    case "session":
      return Effect.succeed(ALLOW)
    case "read":
    case "search":
      return Effect.succeed(file(access.path, false))
    case "edit":
      if (mode === "plan") return Effect.succeed(planOnly)
      return Effect.succeed(files.onWritingNote(fileAt(access.path)) ?? file(access.path, true))
    case "fetch":
      return Effect.succeed(
        allowed
          ? ALLOW
          : ask(`No rule allows fetching from ${hostOf(access.url)}.`, `WebFetch(domain:${hostOf(access.url)})`),
      )
    case "external":
      if (mode === "plan" && !access.readOnly) return Effect.succeed(planOnly)
      return Effect.succeed(
        strictest([
          allowed ? ALLOW : ask(access.warning ?? `No rule allows ${name}.`, name),
          access.reads ? file(access.reads, false) : ALLOW,
        ]),
      )
    case "execute":
      return judgeCommand(situation, files, access, requester, allowed)
  }
}

export const judge = (situation: Situation, call: Subject, requester: Requester): Effect.Effect<Verdict> =>
  Effect.map(byAccess(situation, call, requester), (own) => {
    const verdict = strictest([objection(situation.rules, (rule, kind) => matchesPlainly(rule, kind, call)), own])
    if (verdict.kind !== "ask") return verdict
    if (situation.mode === "plan" && call.access.kind === "execute" && !verdict.insists)
      return { ...verdict, suggestions: [], insists: true }
    return situation.mode === "bypassPermissions" && !verdict.insists ? ALLOW : verdict
  })
