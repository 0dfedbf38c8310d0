/** A plugin, as its components' users see it. */
import { Record } from "effect"
import type { Finding } from "../../core/protocol/views.ts"
import { type JsonObject } from "../text/json.ts"

/** Configuration, with the file that it was in. */
export interface Located {
  readonly path: string
  readonly value: JsonObject
}

export interface CommandSource {
  /** A file, or a folder of them. Absent when the manifest holds the text itself. */
  readonly path?: string | undefined
  readonly name?: string | undefined
  readonly content?: string | undefined
  /** Front matter that the manifest gives for it. */
  readonly fields?: JsonObject
}

export interface Plugin {
  readonly name: string
  /** `name@marketplace` */
  readonly id: string
  readonly root: string
  readonly version: string | undefined
  readonly skills: ReadonlyArray<string>
  readonly commands: ReadonlyArray<CommandSource>
  readonly agents: ReadonlyArray<string>
  readonly workflows: ReadonlyArray<string>
  readonly outputStyles: ReadonlyArray<string>
  readonly hooks: ReadonlyArray<Located>
  readonly mcpServers: ReadonlyArray<Located>
  /** Why its MCP configuration could not be read. It must not pass for an empty one. */
  readonly mcpProblem: string | undefined
  readonly lspServers: ReadonlyArray<Located>
  /** What its processes get, and what `${...}` stands for in its files. */
  readonly variables: Readonly<Record<string, string>>
  readonly options: Readonly<Record<string, string>>
}

export interface LoadedPlugins {
  readonly all: ReadonlyArray<Plugin>
  readonly findings: ReadonlyArray<Finding>
}

/** Replaces each `${NAME}` that is among `values`. */
export const substitute = (text: string, values: Readonly<Record<string, string>>): string =>
  text.replace(/\$\{([\w.-]+)\}/g, (whole, name: string) =>
    Object.hasOwn(values, name) ? (values[name] ?? "") : whole,
  )

export const placeholdersOf = (plugin: Plugin | undefined): Readonly<Record<string, string>> =>
  plugin ? { ...plugin.variables, ...Record.mapKeys(plugin.options, (key) => `user_config.${key}`) } : {}
