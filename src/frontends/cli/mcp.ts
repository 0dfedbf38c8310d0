/** `peri mcp`. */

import { join } from "node:path"
import { Args, Command, Options } from "@effect/cli"
import { Effect, Layer, Option } from "effect"
import type { Failure } from "../../core/protocol/sessions.ts"
import type { Finding } from "../../core/protocol/views.ts"
import { resolveServers } from "../../layers/mcp/config.ts"
import { credentialsFor } from "../../layers/mcp/credentials.ts"
import { expander } from "../../layers/mcp/declaration.ts"
import { restrictions } from "../../layers/mcp/restrictions.ts"
import type { Server } from "../../layers/mcp/server.ts"
import { attachAll, statusLine } from "../../layers/mcp/session-servers.ts"
import { declarations } from "../../layers/mcp/sources.ts"
import type { ServerSpec } from "../../layers/mcp/spec.ts"
import * as Plugins from "../../layers/plugins/plugins.ts"
import { editJson, editSetting } from "../../layers/settings/edit.ts"
import * as Secrets from "../../layers/settings/secrets.ts"
import { SessionOptions } from "../../layers/settings/session-options.ts"
import * as Settings from "../../layers/settings/settings.ts"
import { describeWithheld } from "../../layers/settings/settings.ts"
import * as Trust from "../../layers/settings/trust.ts"
import { openPage } from "../../layers/system/browser.ts"
import * as Disk from "../../layers/system/disk.ts"
import { Environment } from "../../layers/system/environment.ts"
import { lock, lockPathFor } from "../../layers/system/lock.ts"
import { type JsonObject, objectAt } from "../../layers/text/json.ts"
import { Exit, printJson, printLine, report, usageError } from "../stdio.ts"
import { hostLayer } from "./backend.ts"
import { optionsOf } from "./flag-options.ts"
import { type SessionFlags, sessionFlags } from "./flags.ts"
import { findingLines } from "./inspect.ts"
import { LaunchFolder } from "./launch.ts"
import type { CommandServices } from "./run.ts"
import { sessionOptions } from "./session-flags.ts"
import { described, json, subcommand } from "./subcommand.ts"

const name = Args.text({ name: "name" }).pipe(Args.withDescription("The server's name"))
const flags = optionsOf(sessionFlags)
const optional = (long: string, description: string) =>
  Options.text(long).pipe(Options.withDescription(description), Options.optional)
const scope = Options.choice("scope", ["user", "local", "project"]).pipe(
  Options.withAlias("s"),
  Options.withDescription(
    "user (the default) is ~/.peri/settings.json; project is .mcp.json; local is .claude/settings.local.json",
  ),
  Options.optional,
)

const filesByScope = Effect.zipWith(Environment, LaunchFolder, ({ periHome }, cwd) => ({
  user: join(periHome, "settings.json"),
  project: join(cwd, ".mcp.json"),
  local: join(Trust.subjectOf(cwd), ".claude", "settings.local.json"),
}))

/** `.mcp.json` may hold its servers with no wrapper around them. */
const editServers = (path: string, change: (servers: JsonObject) => JsonObject) =>
  path.endsWith(".mcp.json")
    ? editJson(path, (json) =>
        "mcpServers" in json
          ? { ...json, mcpServers: change(objectAt(json.mcpServers)) }
          : { mcpServers: change(json) },
      )
    : editSetting(path, "mcpServers", (servers) => change(objectAt(servers)))

const holds = (path: string, name: string) =>
  Effect.map(Disk.readJson(path), (json) => {
    const { mcpServers, config } = objectAt(json)
    return Object.hasOwn(
      objectAt(objectAt(config).mcpServers ?? mcpServers ?? (path.endsWith(".mcp.json") && json)),
      name,
    )
  })

/** Under a lock of its own, so that of two who add the same name, one is told. */
const addServer = (path: string, name: string, entry: JsonObject) =>
  Effect.gen(function* () {
    yield* lock(lockPathFor((yield* Environment).periHome, path))
    if (yield* holds(path, name))
      return yield* new Exit({ code: 1, message: `${path} has a server ${name} already. Remove it first.` })
    yield* editServers(path, (servers) => ({ ...servers, [name]: entry }))
  }).pipe(Effect.scoped)

const pairs = (flag: string, separator: string, given: ReadonlyArray<string>) =>
  Effect.forEach(given, (pair) => {
    const at = pair.indexOf(separator)
    return at > 0
      ? Effect.succeed([pair.slice(0, at).trim(), pair.slice(at + 1).trim()])
      : usageError(`${flag} takes NAME${separator}value.`)
  }).pipe(
    Effect.map((entries): JsonObject | undefined => (entries.length > 0 ? Object.fromEntries(entries) : undefined)),
  )

const servicesFor = (options: SessionOptions["Type"]) =>
  Layer.merge(Plugins.layer, Layer.effect(Secrets.Secrets, Secrets.make)).pipe(
    Layer.provideMerge(Settings.layer),
    Layer.provideMerge(Layer.succeed(SessionOptions, options)),
    Layer.merge(hostLayer({ persist: false })),
  )

/** Fails if the settings would not let this server start. */
const checkPermitted = (name: string, transport: ServerSpec["transport"]) =>
  Effect.gen(function* () {
    const options = { cwd: yield* LaunchFolder, inspecting: true }
    const refusalOf = yield* restrictions.pipe(
      Effect.provide(Settings.layer),
      Effect.provideService(SessionOptions, options),
    )
    const refusal = refusalOf({ name, source: "user", transport })
    if (refusal) return yield* new Exit({ code: 1, message: `The MCP server ${name} was not added. ${refusal}` })
  })

/** `program` is what followed `--`, which the parser must not see. */
const add = (program: ReadonlyArray<string>) =>
  Command.make(
    "add",
    {
      transport: Options.choice("transport", ["stdio", "http", "sse"]).pipe(
        Options.withAlias("t"),
        Options.withDescription("How to reach it. By default, http for a URL and stdio for a command"),
        Options.optional,
      ),
      scope,
      env: Options.text("env").pipe(
        Options.withAlias("e"),
        Options.withDescription("A variable for the command, as NAME=value"),
        Options.repeated,
      ),
      header: Options.text("header").pipe(
        Options.withAlias("H"),
        Options.withDescription("A header for the URL, as Name:value"),
        Options.repeated,
      ),
      clientId: optional("client-id", "An OAuth client that is already registered"),
      name,
      words: Args.repeated(Args.text({ name: "url, or -- command" })),
    },
    (given) =>
      Effect.gen(function* () {
        // Before `--`, further words are more values of --env.
        const env = [...given.env, ...(program.length > 0 ? given.words : [])]
        const [target, ...args] = program.length > 0 ? program : given.words
        if (target === undefined) return yield* usageError("Give a URL, or -- and a command.")
        const isUrl = /^https?:\/\//.test(target)
        const type = Option.getOrElse(given.transport, () => (isUrl ? "http" : "stdio"))
        if (type !== "stdio" && (!isUrl || args.length > 0))
          return yield* usageError("Give one URL that starts with http:// or https://.")
        const oauth = Option.getOrUndefined(Option.map(given.clientId, (clientId) => ({ clientId })))
        const entry =
          type === "stdio"
            ? { type, command: target, args, env: yield* pairs("--env", "=", env) }
            : { type, url: target, headers: yield* pairs("--header", ":", given.header), oauth }
        const { variables } = yield* Environment
        const expand = expander(variables, new Set())
        yield* checkPermitted(
          given.name,
          type === "stdio"
            ? { type, command: expand(target), args: args.map(expand), env: {} }
            : { type, url: expand(target), headers: {}, oauth: {} },
        )
        const path = (yield* filesByScope)[Option.getOrElse(given.scope, () => "user" as const)]
        yield* Trust.editAsUser(yield* LaunchFolder, addServer(path, given.name, entry))
        yield* printLine(`Added ${given.name} to ${path}.`)
      }),
  )

const remove = Command.make("remove", { scope, name }, (given) =>
  Effect.gen(function* () {
    const files = Object.entries(yield* filesByScope).filter(
      ([own]) => Option.getOrElse(given.scope, () => own) === own,
    )
    const holders = yield* Effect.filter(files, ([, path]) => holds(path, given.name))
    if (holders.length === 0)
      return yield* new Exit({
        code: 1,
        message: `There is no server ${given.name} in ${files.map(([, path]) => path).join(" or ")}. To switch off one that is Claude Code's, name it in the setting disabledMcpjsonServers.`,
      })
    for (const [, path] of holders) {
      yield* editServers(path, ({ [given.name]: _, ...others }) => others)
      yield* printLine(`Removed ${given.name} from ${path}.`)
    }
  }),
)

/** Connects to the configured servers, or to one, with no session around them. */
const withServers = <A, E, R>(
  given: SessionFlags,
  only: string | undefined,
  use: (servers: ReadonlyArray<Server>, findings: ReadonlyArray<Finding>) => Effect.Effect<A, E, R>,
) =>
  Effect.gen(function* () {
    const options = { ...(yield* sessionOptions(given, yield* LaunchFolder)), inspecting: true }
    return yield* Effect.gen(function* () {
      const { servers, findings } = yield* resolveServers(yield* declarations)
      const specs = servers.filter(({ name }) => name === (only ?? name))
      const { withheld } = yield* Settings.Settings
      if (withheld.length > 0)
        yield* report(
          `peri: This folder is not trusted, so Peri skipped ${describeWithheld(withheld).join("; ")}. Run peri trust.`,
        )
      if (only !== undefined && specs.length === 0) {
        const skipped = findings.find(({ name, status }) => name === only && status === "skipped")
        const message = skipped
          ? `The MCP server ${only} is not started. ${skipped.detail}`
          : `There is no MCP server ${only}. See peri mcp list.`
        return yield* new Exit({ code: 1, message })
      }
      const quiet = () => Effect.void
      return yield* use(
        yield* attachAll(specs, [options.cwd], () => Effect.succeed(undefined), {
          changed: quiet,
          resourceUpdated: quiet,
        }),
        findings,
      )
    }).pipe(Effect.scoped, Effect.provide(servicesFor(options)))
  })

const targetOf = (transport: ServerSpec["transport"]) => {
  if ("url" in transport) return URL.parse(transport.url)?.origin
  return "command" in transport ? transport.command : ""
}

/** Without `env`, headers or the URL's query, where secrets are kept. */
const factsOf = ({ spec: { name, source, path, transport }, state }: Server) => ({
  name,
  source,
  path,
  type: transport.type,
  target: targetOf(transport),
  status: state().status,
  revision: state().revision,
  problem: state().problem,
  tools: state().tools.map((tool) => tool.name),
  prompts: state().prompts.map((prompt) => prompt.name),
})

const show =
  (asJson: boolean, linesOf: (server: Server) => string) =>
  (servers: ReadonlyArray<Server>, findings: ReadonlyArray<Finding>) =>
    Effect.zipRight(
      Effect.forEach(servers, ({ settled }) => settled),
      Effect.suspend(() =>
        asJson
          ? printJson({ servers: servers.map(factsOf), findings })
          : printLine([...servers.map(linesOf), ...findingLines(findings)].join("\n") || "There are no MCP servers."),
      ),
    )

const details = (server: Server) =>
  Object.entries(factsOf(server))
    .flatMap(([key, value]) => (value?.length ? [`${key}: ${[value].flat().join(", ")}`] : []))
    .join("\n")

const login = (server: Server) =>
  Effect.gen(function* () {
    const { variables } = yield* Environment
    yield* server.login((url) => Effect.zipRight(report(`Log in at ${url}`), openPage(url, variables)))
    yield* printLine(statusLine(server))
  })

const logout = ({ spec: { name, transport } }: Server) =>
  Effect.gen(function* () {
    if ("url" in transport) yield* credentialsFor((yield* Environment).periHome, transport.url).update(() => undefined)
    yield* printLine(`Logged out of ${name}.`)
  })

const command = (program: ReadonlyArray<string>) =>
  Command.make("mcp").pipe(
    Command.withSubcommands([
      described("Add a server", add(program)),
      described(
        "Connect to each server, and show its status",
        Command.make("list", { json, flags }, ({ json, flags }) =>
          withServers(flags, undefined, show(json, statusLine)),
        ),
      ),
      described(
        "Show one server and its tools",
        Command.make("get", { json, flags, name }, ({ json, flags, name }) =>
          withServers(flags, name, show(json, details)),
        ),
      ),
      described("Remove a server", remove),
      described(
        "Log in to a server with OAuth",
        Command.make("login", { flags, name }, ({ flags, name }) => withServers(flags, name, Effect.forEach(login))),
      ),
      described(
        "Forget a server's tokens",
        Command.make("logout", { flags, name }, ({ flags, name }) => withServers(flags, name, Effect.forEach(logout))),
      ),
    ]),
  )

export const run = (argv: ReadonlyArray<string>): Effect.Effect<void, Failure, CommandServices> => {
  const at = argv.includes("--") ? argv.indexOf("--") : argv.length
  return subcommand(command(argv.slice(at + 1)))(argv.slice(0, at))
}
