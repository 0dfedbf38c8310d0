/** The host's `initialize` request, and what it makes of the session's options. */
import { Effect, Predicate, Record } from "effect"
import * as Schema from "effect/Schema"
import { JsonObject } from "../../../core/protocol/json.ts"
import type { Options } from "../../../core/protocol/options.ts"
import type { Failure } from "../../../core/protocol/sessions.ts"
import { parseRule, splitRules } from "../../../layers/permissions/rule.ts"
import { decodeIn } from "../../../layers/settings/setting.ts"
import { absolute, realTarget } from "../../../layers/system/disk.ts"
import { Environment } from "../../../layers/system/environment.ts"
import { objectAt, parseObject } from "../../../layers/text/json.ts"
import { report, usageError } from "../../stdio.ts"

/** The Python SDK sends `null` for what is not set. */
const unset = <A, I>(schema: Schema.Schema<A, I>) => Schema.optionalWith(schema, { nullable: true })
const Names = Schema.Array(Schema.String)
const byName = <A, I>(value: Schema.Schema<A, I>) => Schema.Record({ key: Schema.String, value })

const HookGroup = Schema.Struct({
  matcher: unset(Schema.String),
  hookCallbackIds: Names,
  timeout: unset(Schema.Positive),
  onFailure: unset(Schema.Literal("continue", "block")),
})

const Initialize = Schema.Struct({
  systemPrompt: unset(Schema.Union(Schema.String, Names)),
  appendSystemPrompt: unset(Schema.String),
  planModeInstructions: unset(Schema.String),
  hooks: unset(byName(Schema.NullOr(Schema.Array(HookGroup)))),
  title: unset(Schema.String),
  agents: unset(JsonObject),
  skills: unset(Names),
  jsonSchema: unset(JsonObject),
  sdkMcpServers: unset(Names),
  sdkMcpServerConfigs: unset(byName(Schema.Struct({ timeout: unset(Schema.Positive) }))),
  mcpServers: unset(JsonObject),
  plugins: unset(Schema.Array(Schema.Struct({ path: Schema.String, skipMcpDiscovery: unset(Schema.Boolean) }))),
  settings: unset(JsonObject),
  disallowedTools: unset(Names),
  additionalDirectories: unset(Names),
  forwardSubagentText: unset(Schema.Boolean),
  perTaskStopAffordance: unset(Schema.Boolean),
})
export type Initialize = typeof Initialize.Type

/** They ask for nothing. A manifest only spares the handshake, which Peri makes all the same. */
const INFORMATIVE = ["subtype", "agentSdkVersion", "sdkMcpServerManifests", "sdkMcpServerManifestsOrigin"]
/** Without these the model could do more than the host means it to. */
const RESTRICTIONS = ["toolAliases", "managedSettings"]
/** Where the SDK lets a caller mark the end of the cached part of a system prompt. */
const CACHE_BOUNDARY = "__SYSTEM_PROMPT_DYNAMIC_BOUNDARY__"

const isSet = (value: unknown): boolean =>
  typeof value === "object" && value !== null ? Object.keys(value).length > 0 : Boolean(value)

export const readInitialize = (request: unknown): Effect.Effect<Initialize, Failure> =>
  Effect.gen(function* () {
    const others = Object.keys(Record.filter(objectAt(request), isSet)).filter(
      (name) => !Object.hasOwn(Initialize.fields, name) && !INFORMATIVE.includes(name),
    )
    const restriction = others.find((name) => RESTRICTIONS.includes(name))
    if (restriction) return yield* usageError(`Peri cannot honour the option ${restriction}. Leave it out.`)
    if (others.length > 0) yield* report(`peri: These options have no effect here: ${others.join(", ")}.`)
    return yield* decodeIn("initialize", [], Initialize, request)
  })

export interface Configuration {
  readonly options: Options
  /** The names of the MCP servers that run in the host's process. */
  readonly servers: ReadonlyArray<string>
}

const isInProcess = (server: unknown) => objectAt(server).type === "sdk"

/** The Python SDK lists its in-process servers among the others. What does not parse is for the session to report. */
const splitServers = (config: string) => {
  const servers = objectAt(parseObject(config).mcpServers)
  const [others, own] = Record.partition(servers, isInProcess)
  return { own: Object.keys(own), config: Record.isEmptyRecord(own) ? config : JSON.stringify({ mcpServers: others }) }
}

const paragraphs = (...texts: ReadonlyArray<string | undefined>) => texts.filter(Boolean).join("\n\n")

const systemPromptOf = (given: string | ReadonlyArray<string>) =>
  paragraphs(...[given].flat().filter((part) => part !== CACHE_BOUNDARY))

const asJson = (value: unknown) => (Predicate.isRecord(value) ? JSON.stringify(value) : undefined)

export const configure = (flags: Options, given: Initialize): Effect.Effect<Configuration, Failure, Environment> =>
  Effect.gen(function* () {
    const { home } = yield* Environment
    const pathOf = (path: string) => absolute(path, flags.cwd, home)
    const { plugins = [], additionalDirectories = [], planModeInstructions: planning, mcpServers } = given

    const denied = (given.disallowedTools ?? []).flatMap(splitRules)
    const wrong = denied.find((rule) => !parseRule(rule))
    if (wrong) return yield* usageError(`${wrong} is not a rule: expected Tool or Tool(specifier).`)
    const twice = (["settings", "agents"] as const).find((name) => given[name] && flags[name] !== undefined)
    if (twice) return yield* usageError(`Give ${twice} in initialize or as --${twice}, not both.`)

    const configs = [...(flags.mcpConfig ?? []), ...(mcpServers ? [JSON.stringify({ mcpServers })] : [])].map(
      splitServers,
    )
    const withoutServers = plugins.filter(({ skipMcpDiscovery }) => skipMcpDiscovery).map(({ path }) => pathOf(path))
    const options: Options = {
      ...flags,
      systemPrompt: given.systemPrompt === undefined ? flags.systemPrompt : systemPromptOf(given.systemPrompt),
      appendSystemPrompt: paragraphs(
        flags.appendSystemPrompt,
        given.appendSystemPrompt,
        planning && `While plan mode is on, work in this way:\n${planning}`,
      ),
      agents: asJson(given.agents) ?? flags.agents,
      settings: asJson(given.settings) ?? flags.settings,
      skills: given.skills,
      // A title is for a new thread. One that is resumed keeps its name.
      name: flags.name ?? (flags.resume ? undefined : given.title),
      outputSchema: given.jsonSchema ?? flags.outputSchema,
      mcpConfig: configs.map(({ config }) => config),
      disallowedTools: [...(flags.disallowedTools ?? []), ...denied],
      addDirs: [...(flags.addDirs ?? []), ...additionalDirectories.map((folder) => realTarget(pathOf(folder)))],
      pluginDirs: [...(flags.pluginDirs ?? []), ...plugins.map(({ path }) => pathOf(path))],
      pluginDirsWithoutServers: [...(flags.pluginDirsWithoutServers ?? []), ...withoutServers],
    }
    return { options, servers: [...new Set([...(given.sdkMcpServers ?? []), ...configs.flatMap(({ own }) => own)])] }
  })
