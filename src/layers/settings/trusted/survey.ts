/** Finds the powers in a project's files. A file that cannot be read has none, and its own reader says why. */
import { basename, dirname, join, resolve } from "node:path"
import { Effect } from "effect"
import { AGENT_FIELDS } from "../../agents/agent-fields.ts"
import { markdownIn, walk } from "../../claude/folders.ts"
import { asText, readDocument } from "../../claude/front-matter.ts"
import { entriesOf, localSource, marketplaceFile } from "../../plugins/installed.ts"
import { isSkillFile, FIELDS as SKILL_FIELDS } from "../../skills/skill.ts"
import * as Disk from "../../system/disk.ts"
import { foldersUpToRoot, isWorktree, type Project, projectOf } from "../../system/project.ts"
import { type JsonObject, objectAt } from "../../text/json.ts"
import { projectPlaces, valuesIn } from "../sources.ts"
import { limitsOf, ofDocument, ofServers, ofSettings, type Power } from "./powers.ts"
import { scriptsBelow, withScripts } from "./scripts.ts"

export interface Survey {
  readonly powers: ReadonlyArray<Power>
  /** By the path of each settings file that was looked for, whether or not it exists. */
  readonly limits: ReadonlyMap<string, ReadonlyArray<string>>
}

const PLUGIN_FILES = [".claude-plugin/plugin.json", "hooks/hooks.json", ".mcp.json", ".lsp.json"]

const objectIn = (path: string): Effect.Effect<JsonObject> =>
  Effect.match(Disk.readJson(path), { onSuccess: objectAt, onFailure: () => ({}) })

const gather = <A>(items: Iterable<A>, find: (item: A) => Effect.Effect<ReadonlyArray<Power>>) =>
  Effect.map(Effect.forEach(items, find), (found) => found.flat())

const inDocuments = (paths: ReadonlyArray<string>, fields: ReadonlyArray<string>) =>
  gather(paths, (path) =>
    Effect.match(readDocument(path, fields), {
      onSuccess: (document) => (document ? ofDocument(path, document) : []),
      onFailure: () => [],
    }),
  )

/** In the skills, commands and agents of a `.claude` folder or a plugin. */
const inComponents = (home: string): Effect.Effect<ReadonlyArray<Power>> =>
  Effect.gen(function* () {
    const skills = walk(join(home, "skills"), [], (files) => files.some(isSkillFile)).flatMap(({ folder, files }) =>
      files.filter(isSkillFile).map((name) => join(folder, name)),
    )
    return [
      ...(yield* inDocuments([...skills, ...markdownIn(join(home, "commands"), [])], SKILL_FIELDS)),
      ...(yield* inDocuments(markdownIn(join(home, "agents"), []), AGENT_FIELDS)),
    ]
  })

const inPlugin = (root: string): Effect.Effect<ReadonlyArray<Power>> =>
  Effect.gen(function* () {
    const files = PLUGIN_FILES.map((name) => join(root, name)).filter(Disk.stat)
    const configuration = yield* Effect.forEach(files, (path) =>
      Effect.map(objectIn(path), (value) => ({ path, what: "a plugin's configuration", value })),
    )
    const scripts = ["hooks", "scripts", "bin"].flatMap((name) => scriptsBelow(join(root, name)))
    return [...configuration, ...scripts, ...(yield* inComponents(root))]
  })

/** The plugins of a marketplace that lies in the project are loaded from there, so a pull changes them. */
const inOwnMarketplaces = ({ start, root }: Project, values: JsonObject): Effect.Effect<ReadonlyArray<Power>> => {
  const locations = Object.values(objectAt(values.extraKnownMarketplaces))
    .flatMap((declared) => asText(objectAt(objectAt(declared).source).path) ?? [])
    .map((path) => resolve(start, path))
    .filter((location) => Disk.isWithin(root, location))
  return gather(locations, (location) =>
    Effect.gen(function* () {
      const path = marketplaceFile(location)
      const marketplace = yield* objectIn(path)
      const entries = entriesOf(marketplace)
      const roots = entries.flatMap(({ source }) => localSource(location, marketplace, source) ?? [])
      const listed = entries.map((value) => ({ path, what: `the plugin ${asText(value.name) ?? ""}`, value }))
      return [...listed, ...(yield* gather(roots, inPlugin))]
    }),
  )
}

const inServerFile = (folder: string): Effect.Effect<ReadonlyArray<Power>> => {
  const path = join(folder, ".mcp.json")
  return Effect.map(objectIn(path), (json) => ofServers(path, json.mcpServers ?? json))
}

/** The settings and servers of a session that starts in the project's start folder. */
export const ofSession = (project: Project, userFiles: ReadonlyArray<string>): Effect.Effect<Survey> =>
  Effect.gen(function* () {
    const folders = foldersUpToRoot(project)
    const powers = [...(yield* gather(folders, inServerFile))]
    const limits = new Map<string, ReadonlyArray<string>>()
    for (const { path } of projectPlaces(project).filter(({ path }) => !userFiles.includes(path))) {
      const values = valuesIn(yield* objectIn(path))
      powers.push(...ofSettings(path, values), ...(yield* inOwnMarketplaces(project, values)))
      limits.set(path, limitsOf(values))
    }
    return { powers: withScripts(powers, project.root, folders), limits }
  })

/** The folders of a repository that have configuration of their own. */
const configuredFolders = ({ root, repository }: Project): ReadonlyArray<string> => {
  const isOtherCheckout = (files: ReadonlyArray<string>, folder: string) =>
    folder !== root && files.includes(".git") && isWorktree(projectOf(folder))
  return (repository ? walk(root, [], isOtherCheckout) : []).flatMap(({ folder, files }) => {
    if ([".claude", ".peri"].includes(basename(folder))) return [dirname(folder)]
    return files.includes(".mcp.json") && !isOtherCheckout(files, folder) ? [folder] : []
  })
}

/** All that trust in the project covers, wherever in it a session may start. */
export const ofRepository = (project: Project, userFiles: ReadonlyArray<string>): Effect.Effect<Survey> =>
  Effect.gen(function* () {
    const folders = new Set([...foldersUpToRoot(project), ...configuredFolders(project)])
    const surveys = yield* Effect.forEach(folders, (start) => ofSession({ ...project, start }, userFiles))
    // A worktree may use the main checkout's skills and agents.
    const components = yield* gather(new Set([...folders, project.mainCheckout]), (folder) =>
      Effect.map(inComponents(join(folder, ".claude")), (powers) => withScripts(powers, project.root, [folder])),
    )
    return {
      powers: [...surveys.flatMap(({ powers }) => powers), ...components],
      limits: new Map(surveys.flatMap(({ limits }) => [...limits])),
    }
  })
