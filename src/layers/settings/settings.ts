/** A session's settings: every source, less what an untrusted folder may not set. */
import { Context, Effect, Either, Layer, Predicate, Record } from "effect"
import * as Schema from "effect/Schema"
import type { Options } from "../../core/protocol/options.ts"
import type { Document } from "../claude/front-matter.ts"
import { type FileError, isWithin } from "../system/disk.ts"
import { Environment, type Variables } from "../system/environment.ts"
import { type Project, projectOf } from "../system/project.ts"
import { type JsonObject, objectAt } from "../text/json.ts"
import { hostSecrets } from "./host-secrets.ts"
import { readsSource, SessionOptions } from "./session-options.ts"
import * as Setting from "./setting.ts"
import * as Sources from "./sources.ts"
import * as Trust from "./trust.ts"
import { type Part, restrict } from "./untrusted.ts"
import { KeepRunning, sessionVariables } from "./variables.ts"

export interface Sourced<A> {
  readonly value: A
  readonly source: Sources.SettingsSource
}

const MAX_NAMED = 8
/** More, since these are what the user is asked to agree to. */
const MAX_CHANGES_NAMED = 20

const lineOf = ({ path, what }: Part) => `${what} in ${path}`

const describeParts = (parts: ReadonlyArray<Part>, most: number): ReadonlyArray<string> => {
  const lines = [...new Set(parts.map(lineOf))]
  return lines.length > most ? [...lines.slice(0, most), `${lines.length - most} more (see peri doctor)`] : lines
}

export const describeWithheld = (parts: ReadonlyArray<Part>): ReadonlyArray<string> => describeParts(parts, MAX_NAMED)

export const describeChanges = (parts: ReadonlyArray<Part>): ReadonlyArray<string> =>
  describeParts(parts, MAX_CHANGES_NAMED)

export class Settings extends Context.Tag("peri/Settings")<
  Settings,
  {
    /** Weakest first. */
    readonly sources: ReadonlyArray<Sources.SettingsSource>
    readonly project: Project
    /** Whether the project's own settings and servers are in effect. */
    readonly trusted: boolean
    /** Whether one of the project's skills, commands or agents may run code and widen permissions. */
    readonly trusts: (path: string, document: Document) => boolean
    /** What can run code or widen permissions, and is not as it was when the folder was trusted. */
    readonly changed: () => ReadonlyArray<Part>
    /** What went wrong without keeping the session from starting. */
    readonly problems: ReadonlyArray<string>
    /** What was left out because the folder is not trusted. Whatever else leaves something out adds to it. */
    readonly withheld: Array<Part>
    /** The content of `~/.claude.json`. */
    readonly claudeRecord: JsonObject
    /** The process's variables with every `env` applied. Providers and child processes get these. */
    readonly variables: Variables
    /** The key's value in each source that has it, weakest first. */
    readonly all: <A>(setting: Setting.Setting<A>) => Effect.Effect<ReadonlyArray<Sourced<A>>, Setting.SettingsError>
    /** The strongest value. */
    readonly get: <A>(setting: Setting.Setting<A>) => Effect.Effect<A | undefined, Setting.SettingsError>
  }
>() {}

/** Key by key, the stronger source winning. */
export const merged = <A>(all: ReadonlyArray<Sourced<Readonly<Record<string, A>>>>): Readonly<Record<string, A>> =>
  Object.fromEntries(all.flatMap(({ value }) => Object.entries(value)))

/** Those that managed settings give. */
export const ofAdministrator = <A>(all: ReadonlyArray<Sourced<A>>): ReadonlyArray<Sourced<A>> =>
  all.filter(({ source }) => source.scope === "managed")

export const Env = Setting.make({
  key: "env",
  description: "Variables for providers and child processes. They win over the shell's.",
  schema: () =>
    Schema.Record({ key: Schema.String, value: Schema.Union(Schema.String, Schema.Number, Schema.Boolean) }),
})

/** Absent when there is nothing to compare: the folder is not trusted, or is trusted as it is for this session. */
const reviewOf = (project: Project, status: Trust.Status, { trust, inspecting }: Options) =>
  Effect.gen(function* () {
    if (trust || status.trustedFolder === undefined) return undefined
    const { review } = yield* Effect.promise(() => import("./trusted/accepted.ts"))
    return yield* review(project, { ...status, trustedFolder: status.trustedFolder, mayWrite: !inspecting })
  })

export const make: Effect.Effect<Settings["Type"], Setting.SettingsError | FileError, SessionOptions | Environment> =
  Effect.gen(function* () {
    const options = yield* SessionOptions
    const environment = yield* Environment
    const { withhold } = yield* hostSecrets
    const project = projectOf(options.cwd)
    const found = yield* Sources.read(options.cwd, options.settings, (scope) => readsSource(options, scope))
    const claudeRecord = yield* Effect.either(Trust.readClaudeRecord)
    const status = yield* Trust.statusOf(project, Either.getOrUndefined(claudeRecord))
    const review = yield* reviewOf(project, status, options)
    const changed = new Map(review?.changes.map((part) => [lineOf(part), part]))
    // Where somebody can be asked, a change waits for the answer. A script goes on, and is told.
    const waitsFor = (changes: ReadonlyArray<Part>) => options.attended === true && changes.length > 0
    const trusted = options.trust === true || (review !== undefined && !waitsFor(review.changes))
    const checked = found.map((source) =>
      trusted || !Sources.isOfProject(source) ? { source, keys: [] } : restrict(source, status.approved),
    )
    const sources = checked.map(({ source }) => source)

    const all = <A>(setting: Setting.Setting<A>) =>
      Effect.all(
        sources.flatMap((source) => {
          const raw = [setting.key, ...setting.aliases].map((key) => source.values[key]).find(Predicate.isNotNullable)
          return raw === undefined ? [] : [Effect.map(setting.decode(raw, source.path), (value) => ({ value, source }))]
        }),
      )

    const trusts = (path: string, document: Document) => {
      // What lies in a folder that the user added to the session is no part of what was accepted.
      const isOwn = isWithin(project.root, path) || isWithin(project.mainCheckout, path)
      const changes = review && isOwn ? review.changesIn(path, document) : []
      for (const part of changes) changed.set(lineOf(part), part)
      return trusted && !waitsFor(changes)
    }

    const unreadRecord = Either.isLeft(claudeRecord)
      ? `Claude Code's record of trust and MCP servers was not read. ${claudeRecord.left.message}`
      : undefined

    return {
      sources,
      project,
      trusted,
      trusts,
      changed: () => [...changed.values()],
      problems: [unreadRecord, review?.problem].filter(Predicate.isString),
      withheld: checked.flatMap(({ source: { path }, keys }) =>
        keys.length > 0 ? [{ path, what: keys.join(", ") }] : [],
      ),
      claudeRecord: objectAt(Either.getOrUndefined(claudeRecord)),
      variables: withhold(
        sessionVariables(
          withhold(environment.variables),
          (yield* all(Env)).map(({ value }) => value),
          (yield* all(KeepRunning)).flatMap(({ value }) => value),
        ),
      ),
      all,
      get: (setting) => Effect.map(all(setting), (found) => found.at(-1)?.value),
    }
  })

export const layer = Layer.effect(Settings, make)
