/** The `.mcp.json` files of a project, and which of their servers the user has approved. */
import { dirname, join } from "node:path"
import { Array, Effect } from "effect"
import type { SettingsError } from "../settings/setting.ts"
import { Settings, type Sourced } from "../settings/settings.ts"
import * as Disk from "../system/disk.ts"
import { foldersUpToRoot, type Project } from "../system/project.ts"
import { type JsonObject, objectAt } from "../text/json.ts"
import { EnableAllMcpServers, EnabledMcpServers } from "./settings.ts"
import type { Declared } from "./spec.ts"

const serverNamesIn = (path: string) =>
  Disk.readJson(path).pipe(
    Effect.map((json) => Object.keys(objectAt(objectAt(json).mcpServers ?? json))),
    Effect.orElseSucceed(() => []),
  )

/**
 * From the repository's root down to the start folder, so that the nearest wins. `record` is the project's entry in
 * `~/.claude.json`. In a folder that is not trusted, only `--settings` can approve a server.
 */
export const projectFiles = (
  project: Project,
  record: JsonObject,
): Effect.Effect<ReadonlyArray<Declared>, SettingsError, Settings> =>
  Effect.gen(function* () {
    const paths = foldersUpToRoot(project)
      .map((folder) => join(folder, ".mcp.json"))
      // An empty one may be the stand-in of another session's sandbox.
      .filter((path) => Disk.stat(path)?.size)
      .toReversed()
    if (paths.length === 0) return []

    const settings = yield* Settings
    // Whoever wrote the folder chose its servers' names and commands, so a standing approval is no consent to them.
    const applies = ({ source }: Sourced<unknown>) => settings.trusted || source.scope === "flag"
    const approvesAll = (yield* settings.all(EnableAllMcpServers)).findLast(applies)?.value ?? settings.trusted
    const named: ReadonlyArray<unknown> = [
      ...(yield* settings.all(EnabledMcpServers)).filter(applies).flatMap(({ value }) => value),
      ...(settings.trusted ? Array.ensure(record.enabledMcpjsonServers) : []),
    ]
    const approves = (name: string) => approvesAll || named.includes(name)

    const declared: Array<Declared> = []
    for (const path of paths) {
      const file: Declared = { source: "project", path, folder: dirname(path), read: Disk.readJson(path), approves }
      if (settings.trusted || approvesAll) {
        declared.push(file)
        continue
      }
      const names = named.length > 0 ? yield* serverNamesIn(path) : []
      const hasApproved = names.some(approves)
      if (hasApproved) declared.push(file)
      if (!hasApproved || !names.every(approves)) settings.withheld.push({ path, what: "MCP servers" })
    }
    return declared
  })
