/** From a plugin's folder and manifest to its components. What is not declared is looked for in the usual place. */

import { basename, join, resolve } from "node:path"
import { Array, Effect, Either, Predicate, Record } from "effect"
import type { Finding } from "../../core/protocol/views.ts"
import { ABSENT } from "../claude/absent.ts"
import { asText } from "../claude/front-matter.ts"
import * as Disk from "../system/disk.ts"
import { type JsonObject, objectAt } from "../text/json.ts"
import type { Origin } from "./allowed.ts"
import type { CommandSource, Located, Plugin } from "./plugin.ts"

export interface Installation {
  readonly root: string
  /** `name@marketplace`; absent for a folder given with `--plugin-dir`. */
  readonly id?: string | undefined
  readonly version?: string | undefined
  /** Its entry in the marketplace, which adds to the manifest or stands in for it. */
  readonly entry?: JsonObject | undefined
  /** Where its marketplace comes from. */
  readonly origin?: Origin | undefined
  /** Where the data folders of plugins are. */
  readonly dataHome: string
}

export const readObject = (path: string): Effect.Effect<JsonObject | undefined, Disk.FileError> =>
  Effect.filterOrFail(
    Disk.readJson(path),
    (json): json is JsonObject | undefined => json === undefined || Predicate.isRecord(json),
    () => new Disk.FileError({ path, message: `${path} must hold a JSON object.` }),
  )

/** A plugin may itself be one skill. */
const usualSkillsOf = (root: string): ReadonlyArray<string> => {
  if (Disk.stat(join(root, "skills"))) return [join(root, "skills")]
  return Disk.stat(join(root, "SKILL.md")) ? [root] : []
}

export const readPlugin = (
  installation: Installation,
  configs: JsonObject,
  findings: Array<Finding>,
): Effect.Effect<Plugin, Disk.FileError> =>
  Effect.gen(function* () {
    const { root, entry = {} } = installation
    if (!Disk.stat(root)?.isDirectory())
      return yield* new Disk.FileError({ path: root, message: `${root} is not a folder.` })
    const file = join(root, ".claude-plugin", "plugin.json")
    const manifest = (yield* readObject(file)) ?? {}
    const name = asText(manifest.name) ?? asText(entry.name) ?? installation.id?.split("@")[0] ?? basename(root)
    const id = installation.id ?? `${name}@inline`
    const note = (status: Finding["status"], detail: string) =>
      void findings.push({ area: "plugins", name: id, path: file, status, detail })
    const declared = (key: string) =>
      [entry[key], entry.strict === false ? undefined : manifest[key]].flatMap((value) => Array.ensure(value ?? []))
    for (const key of ABSENT.pluginKeys) if (declared(key).length > 0) note("unsupported", `The key ${key}.`)

    const locate = (given: unknown) => {
      const path = resolve(root, String(given).replace("${CLAUDE_PLUGIN_ROOT}", "."))
      if (Disk.isWithin(root, path) && Disk.stat(path)) return Either.right(path)
      return Either.left(
        `${file}: "${String(given)}" ${Disk.isWithin(root, path) ? "does not exist" : "lies outside the plugin"}.`,
      )
    }
    const existing = (given: unknown) =>
      Either.match(locate(given), { onRight: (path) => [path], onLeft: (why) => note("error", why) ?? [] })
    const paths = (key: string, usual = key) =>
      declared(key).length > 0 ? declared(key).flatMap(existing) : [join(root, usual)]

    const command = (given: JsonObject, name: unknown): ReadonlyArray<CommandSource> => {
      const { description, argumentHint, model, allowedTools } = given
      const fields = Record.filter(
        { description, model, "argument-hint": argumentHint, "allowed-tools": allowedTools },
        Predicate.isNotUndefined,
      )
      const base = { name: asText(name), fields }
      return Predicate.isString(given.content)
        ? [{ ...base, content: given.content }]
        : existing(given.source ?? given.path).map((path) => ({ ...base, path }))
    }
    const commands = declared("commands").flatMap((given): ReadonlyArray<CommandSource> => {
      if (!Predicate.isRecord(given)) return existing(given).map((path) => ({ path }))
      const isOne = [given.source, given.path, given.content].some(Predicate.isString)
      return isOne
        ? command(given, given.name)
        : Object.entries(given).flatMap(([key, value]) =>
            command(Predicate.isString(value) ? { source: value } : objectAt(value), key),
          )
    })

    /** The usual file, and all that the manifest names or holds. The wrapping key is optional in each. */
    const configuration = (key: string, usual: string) =>
      Effect.partition(
        Array.dedupe(
          [...(Disk.stat(join(root, usual)) ? [usual] : []), ...declared(key)].map((given) =>
            Predicate.isString(given) ? given.replace(/^\.\//, "") : given,
          ),
        ),
        (given) =>
          Effect.gen(function* () {
            const path = Predicate.isRecord(given) ? file : yield* locate(given)
            const json = Predicate.isRecord(given)
              ? given
              : ((yield* Effect.mapError(readObject(path), ({ message }) => message)) ?? {})
            if ("modules" in json) note("unsupported", `The in-process modules of ${path}.`)
            const value = json[key] ?? json
            return Predicate.isRecord(value)
              ? ({ path, value } satisfies Located)
              : yield* Effect.fail(`${path}: "${key}" must be an object.`)
          }),
      )
    const [hookProblems, hooks] = yield* configuration("hooks", "hooks/hooks.json")
    const [mcpProblems, mcpServers] = yield* configuration("mcpServers", ".mcp.json")
    const [lspProblems, lspServers] = yield* configuration("lspServers", ".lsp.json")
    for (const problem of [...hookProblems, ...mcpProblems, ...lspProblems]) note("error", problem)

    const defaults = Record.map(objectAt(manifest.userConfig), (option) => objectAt(option).default)
    const options = Record.map(
      Record.filter({ ...defaults, ...objectAt(objectAt(configs[id]).options) }, Predicate.isNotNullable),
      String,
    )
    const listed = declared("skills").flatMap(existing)
    const sharesRoot = listed.length > 0 && /^\.\/?$/.test(asText(entry.source) ?? "")
    return {
      name,
      id,
      root,
      version: asText(manifest.version) ?? asText(entry.version) ?? installation.version,
      skills: sharesRoot ? listed : [...usualSkillsOf(root), ...listed],
      commands: declared("commands").length > 0 ? commands : [{ path: join(root, "commands") }],
      agents: paths("agents"),
      workflows: paths("workflows"),
      outputStyles: paths("outputStyles", "output-styles"),
      hooks,
      mcpServers,
      mcpProblem: mcpProblems[0],
      lspServers,
      options,
      variables: {
        CLAUDE_PLUGIN_ROOT: root,
        CLAUDE_PLUGIN_DATA: join(installation.dataHome, id.replace(/[^\w-]/g, "-")),
        ...Record.mapKeys(options, (key) => `CLAUDE_PLUGIN_OPTION_${key.toUpperCase().replace(/\W/g, "_")}`),
      },
    } satisfies Plugin
  })
