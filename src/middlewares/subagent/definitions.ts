/** The types of sub-agent. Of each name the first wins: managed, `--agents`, project, user, plugins, built in. */

import { basename, dirname, extname, relative, sep } from "node:path"
import { Array, Context, Effect, Layer, Predicate } from "effect"
import * as Schema from "effect/Schema"
import { Effort, PermissionMode } from "../../core/protocol/choices.ts"
import type { Failure } from "../../core/protocol/sessions.ts"
import type { Finding } from "../../core/protocol/views.ts"
import type { HookSource } from "../../layers/agents/added-hooks.ts"
import { AGENT_FIELDS } from "../../layers/agents/agent-fields.ts"
import { ABSENT } from "../../layers/claude/absent.ts"
import { firstOfEachName, markdownIn, type Root, rootsOf } from "../../layers/claude/folders.ts"
import {
  asFlag,
  asList,
  asModel,
  asText,
  type Document,
  parseDocument,
  readAndReport,
} from "../../layers/claude/front-matter.ts"
import type { HostServices, SessionServices } from "../../layers/host/services.ts"
import { type Plugin, placeholdersOf, substitute } from "../../layers/plugins/plugin.ts"
import { Plugins } from "../../layers/plugins/plugins.ts"
import { warnOfLaterParts } from "../../layers/settings/report.ts"
import { SessionOptions } from "../../layers/settings/session-options.ts"
import * as Setting from "../../layers/settings/setting.ts"
import { Settings } from "../../layers/settings/settings.ts"
import { parseJson } from "../../layers/system/disk.ts"
import { warnOfNewErrors } from "../../layers/text/findings.ts"
import { type JsonObject, objectAt } from "../../layers/text/json.ts"
import explorer from "./explorer.md"
import general from "./general-purpose.md"
import plan from "./plan.md"
import verification from "./verification.md"

export interface Definition {
  readonly name: string
  readonly path: string
  readonly description: string
  readonly instructions: string
  /** All of the parent's when absent. */
  readonly tools: ReadonlyArray<string> | undefined
  readonly disallowedTools: ReadonlyArray<string>
  readonly model: string | undefined
  readonly effort: Effort | undefined
  readonly mode: PermissionMode | undefined
  readonly maxTurns: number | undefined
  readonly skills: ReadonlyArray<string>
  readonly hooks: ReadonlyArray<HookSource>
  readonly background: boolean
  readonly isolated: boolean
  /** Whose `.claude` folder holds its notes. */
  readonly memory: (typeof MEMORY_SCOPES)[number] | undefined
  /** The names of the session's MCP servers whose tools it has, whatever `tools` says. */
  readonly sharedServers: ReadonlyArray<string>
  /** MCP servers that run for it alone, by name. */
  readonly ownServers: JsonObject
  /** Goes ahead of the user's first prompt, when it is the main agent. */
  readonly initialPrompt: string | undefined
}

/** In the place of a path. */
export const BUILT_IN = "built in"

const MEMORY_SCOPES = ["user", "project", "local"] as const

const NEEDS_NAME = "An agent needs a name and a description in its front matter."

const FlagAgents = Schema.Record({
  key: Schema.String,
  value: Schema.Struct({ description: Schema.String, prompt: Schema.String }, Setting.AnyObject),
})

const CHOICES: Readonly<Record<string, ReadonlyArray<string>>> = {
  permissionMode: [...PermissionMode.literals, "manual"],
  effort: Effort.literals,
  isolation: ["worktree"],
  memory: MEMORY_SCOPES,
}

const among = <A extends string>(choices: ReadonlyArray<A>, value: unknown) =>
  choices.find((choice) => choice === value)

const load = Effect.gen(function* () {
  const settings = yield* Settings
  const { agents: flag } = yield* SessionOptions
  const found: Array<Definition> = []
  const problems: Array<Finding> = []
  const note = (status: Finding["status"], name: string, path: string, detail: string) =>
    void problems.push({ area: "agents", status, name, path, detail })

  const withhold = (path: string, what: string) => {
    if (!settings.withheld.some((part) => part.path === path)) settings.withheld.push({ path, what })
  }

  const add = (
    name: string,
    path: string,
    { fields, body }: Pick<Document, "fields" | "body">,
    ofProject = false,
    plugin?: Plugin,
  ) => {
    const wanted = among(PermissionMode.literals, fields.permissionMode)
    const hooks = Predicate.isRecord(fields.hooks) ? [{ path, value: fields.hooks }] : []
    const isTrusted = !plugin && (!ofProject || settings.trusts(path, { fields, body, keys: [] }))
    const widens = wanted === "acceptEdits" || wanted === "auto" || wanted === "bypassPermissions"
    // As with its settings, a folder cannot choose a mode that approves in the user's place.
    const mode = widens && (!isTrusted || (ofProject && wanted !== "acceptEdits")) ? undefined : wanted
    const servers = Array.ensure(fields.mcpServers ?? [])
    const ownServers = Object.fromEntries(servers.flatMap((entry) => Object.entries(objectAt(entry))))
    const memory = among(MEMORY_SCOPES, fields.memory)
    const initialPrompt = asText(fields.initialPrompt)?.trim() || undefined
    // Notes are written unasked, and a first prompt counts as typed. The user chose a plugin, but not a folder's files.
    const isChosen = isTrusted || plugin !== undefined
    const dropped = [
      mode !== wanted && "permissionMode",
      !isTrusted && hooks.length > 0 && "hooks",
      !isTrusted && Object.keys(ownServers).length > 0 && "mcpServers",
      !isChosen && memory && "memory",
      !isChosen && initialPrompt && "initialPrompt",
    ]
      .filter(Boolean)
      .join(", ")
    if (dropped && ofProject && !isTrusted) withhold(path, dropped)
    else if (dropped) note("skipped", name, path, `Its ${dropped} cannot be set from there.`)
    for (const key of ABSENT.agentFields)
      if (fields[key] !== undefined) note("unsupported", name, path, `The field ${key}.`)
    for (const [key, choices] of Object.entries(CHOICES)) {
      const isMistyped = fields[key] !== undefined && among(choices, fields[key]) === undefined
      if (isMistyped) note("warning", name, path, `Its ${key} has no effect: expected one of ${choices.join(", ")}.`)
    }
    found.push({
      name,
      path,
      description: asText(fields.description) ?? "",
      instructions: substitute(body.trim(), placeholdersOf(plugin)),
      tools: asList(fields.tools),
      disallowedTools: asList(fields.disallowedTools) ?? [],
      model: asModel(fields.model),
      effort: among(Effort.literals, fields.effort),
      mode,
      maxTurns: Number(fields.maxTurns) >= 1 ? Number(fields.maxTurns) : undefined,
      skills: asList(fields.skills) ?? [],
      hooks: isTrusted ? hooks : [],
      background: asFlag(fields.background) === true,
      isolated: fields.isolation === "worktree",
      memory: isChosen ? memory : undefined,
      sharedServers: servers.filter(Predicate.isString).flatMap((names) => asList(names) ?? []),
      ownServers: isTrusted ? ownServers : {},
      initialPrompt: isChosen ? initialPrompt : undefined,
    })
  }

  const addFolder = ({ path: root, ofProject }: Root, plugin?: Plugin) =>
    Effect.gen(function* () {
      for (const path of markdownIn(root, problems)) {
        const document = yield* readAndReport(path, AGENT_FIELDS, "agents", problems)
        if (!document) continue
        const name = asText(document.fields.name)
        const folders = relative(root, dirname(path))
          .split(sep)
          .filter((part) => part && part !== "..")
        if (plugin)
          add([plugin.name, ...folders, name ?? basename(path, extname(path))].join(":"), path, document, false, plugin)
        else if (name && asText(document.fields.description)) add(name, path, document, ofProject)
        // A file without front matter, such as a README, was not meant as an agent.
        else note(document.keys.length > 0 ? "error" : "skipped", basename(path), path, NEEDS_NAME)
      }
    })

  const roots = yield* rootsOf("agents")
  for (const root of roots.managed) yield* addFolder(root)
  const given =
    flag === undefined ? {} : yield* Setting.decodeIn("--agents", [], FlagAgents, yield* parseJson("--agents", flag))
  for (const [name, fields] of Object.entries(given)) add(name, "--agents", { fields, body: fields.prompt })
  for (const root of [...roots.project, ...roots.user]) yield* addFolder(root)
  for (const plugin of (yield* Plugins).all)
    for (const path of plugin.agents) yield* addFolder({ path, ofProject: false }, plugin)
  for (const [name, text] of Object.entries({ "general-purpose": general, explorer, plan, verification }))
    add(name, BUILT_IN, yield* parseDocument(text, AGENT_FIELDS))

  const { kept, findings } = firstOfEachName("agents", found)
  return { all: kept, findings: [...findings, ...problems] }
})

export class Definitions extends Context.Tag("peri/subagent/Definitions")<
  Definitions,
  {
    readonly all: () => ReadonlyArray<Definition>
    readonly findings: () => ReadonlyArray<Finding>
    /** Looks at the disk again. */
    readonly refresh: Effect.Effect<void, Failure>
  }
>() {}

export const layer: Layer.Layer<Definitions, Failure, HostServices | SessionServices> = Layer.effect(
  Definitions,
  Effect.gen(function* () {
    const services = yield* Effect.context<HostServices | SessionServices>()
    const warn = yield* warnOfNewErrors
    let current = yield* load
    yield* warn(current.findings)
    const refresh = Effect.gen(function* () {
      current = yield* Effect.provide(warnOfLaterParts(load), services)
      yield* warn(current.findings)
    })
    return { all: () => current.all, findings: () => current.findings, refresh }
  }),
)

export const findDefinition = (all: ReadonlyArray<Definition>, wanted: string): Definition | undefined => {
  const lower = wanted.toLowerCase()
  return (
    all.find(({ name }) => name === wanted) ??
    all.find(({ name }) => name.toLowerCase() === lower) ??
    all.find(({ name }) => name.toLowerCase().endsWith(`:${lower}`) || (name === "explorer" && lower === "explore"))
  )
}
