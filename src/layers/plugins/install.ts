/** Adds marketplaces and installs their plugins, from folders and from git, under `~/.peri/plugins`. */
import { cpSync, mkdirSync, mkdtempSync, renameSync, rmSync } from "node:fs"
import { basename, join, resolve } from "node:path"
import { Data, Effect, Record } from "effect"
import type { Failure } from "../../core/protocol/sessions.ts"
import { asText } from "../claude/front-matter.ts"
import { editSetting } from "../settings/edit.ts"
import * as Disk from "../system/disk.ts"
import { Environment } from "../system/environment.ts"
import { lock } from "../system/lock.ts"
import { git, withoutRepository } from "../system/processes/git.ts"
import type { Processes } from "../system/processes/processes.ts"
import { objectAt } from "../text/json.ts"
import { gitUrl, marketplaceCheck, originOfAddress } from "./allowed.ts"
import { entriesOf, localSource, marketplaceFile } from "./installed.ts"
import { readObject, readPlugin } from "./manifest.ts"
import * as Registry from "./registry.ts"

export class PluginError extends Data.TaggedError("PluginError")<{ readonly message: string }> {}

type Step<A> = Effect.Effect<A, Failure, Environment | Processes>

const fail = (message: string) => new PluginError({ message })
const discard = (path: string) => Disk.attempt(path, () => rmSync(path, { recursive: true, force: true }))

/** A name becomes a folder's, so it must not be able to lead anywhere else. */
const safeName = (name: unknown, file: string) =>
  /^\w[\w.-]*$/.test(asText(name) ?? "")
    ? Effect.succeed(asText(name) ?? "")
    : fail(`${file}: "name" must be made of letters, digits, dots and dashes.`)

const staging = Effect.flatMap(Registry.pluginsHome, (home) =>
  Effect.acquireRelease(
    Disk.attempt(home, () => {
      mkdirSync(home, { recursive: true, mode: 0o700 })
      return mkdtempSync(join(home, ".staging-"))
    }),
    (folder) => Effect.ignore(discard(folder)),
  ),
)

/** Only what is whole and checked takes the place of what was there. */
const moveInto = (staged: string, place: string) =>
  Effect.gen(function* () {
    const bin = yield* staging
    yield* lock(place)
    yield* Disk.attempt(place, () => {
      if (Disk.stat(place)) renameSync(place, join(bin, "old"))
      renameSync(staged, place)
    })
  }).pipe(Effect.scoped)

const refuseUnlessAllowed = (source: string, ref: string | undefined) =>
  Effect.flatMap(marketplaceCheck, (refusalOf) => {
    const refusal = refusalOf(originOfAddress(source, ref))
    return refusal ? fail(refusal) : Effect.void
  })

const clone = (url: string, revision: string | undefined) =>
  Effect.gen(function* () {
    const cwd = yield* staging
    const env = { ...withoutRepository((yield* Environment).variables), GIT_ALLOW_PROTOCOL: "file:git:http:https:ssh" }
    yield* git(["init", "-q"], { cwd, env })
    yield* git(["fetch", "-q", "--depth=1", "--", gitUrl(url), revision ?? "HEAD"], { cwd, env, timeout: "10 minutes" })
    yield* git(["checkout", "-q", "FETCH_HEAD"], { cwd, env })
    return cwd
  })

const readMarketplace = (location: string) =>
  Effect.flatMap(readObject(marketplaceFile(location)), (json) =>
    json ? Effect.succeed(json) : fail("There is no .claude-plugin/marketplace.json in it."),
  )

const fetchMarketplace = (source: string, ref: string | undefined) =>
  Effect.gen(function* () {
    yield* refuseUnlessAllowed(source, ref)
    const isFolder = Disk.stat(join(source, ".claude-plugin")) !== undefined && ref === undefined
    const fetched = isFolder ? source : yield* clone(source, ref)
    const name = yield* safeName((yield* readMarketplace(fetched)).name, "marketplace.json")
    const other = (yield* Registry.read).marketplaces[name]
    if (other && other.source !== source)
      return yield* fail(`The marketplace ${name} was already added from ${other.source}. Remove that one first.`)
    const location = isFolder ? source : join(yield* Registry.pluginsHome, "marketplaces", name)
    if (!isFolder) yield* moveInto(fetched, location)
    yield* Registry.update((registry) => ({
      ...registry,
      marketplaces: { ...registry.marketplaces, [name]: { source, ref, location } },
    }))
    return name
  }).pipe(
    Effect.scoped,
    Effect.mapError(({ message }) => fail(`${source}: ${message}`)),
  )

/** `given` is a folder, `owner/repo`, or a git URL, with `#ref` if need be. */
export const addMarketplace = (given: string, cwd: string): Step<string> =>
  Effect.gen(function* () {
    const [source = "", ref] = given.split("#")
    const path = Disk.absolute(source, cwd, (yield* Environment).home).replace(
      /\/\.claude-plugin\/marketplace\.json$/,
      "",
    )
    if (/^[./~]/.test(source) && !Disk.stat(path)) return yield* fail(`There is no folder ${path}.`)
    return yield* fetchMarketplace(Disk.stat(path) ? path : source, ref)
  })

const marketplaceNamed = (name: string) =>
  Effect.flatMap(Registry.read, ({ marketplaces }) =>
    Effect.mapError(Record.get(marketplaces, name), () =>
      fail(`There is no marketplace ${name}. See peri plugin marketplace list.`),
    ),
  )

export const updateMarketplace = (name: string): Step<string> =>
  Effect.flatMap(marketplaceNamed(name), ({ source, ref }) => fetchMarketplace(source, ref))

export const setEnabled = (
  id: string,
  enabled: boolean | undefined,
): Effect.Effect<void, Disk.FileError, Environment> =>
  Effect.flatMap(Environment, ({ periHome }) =>
    editSetting(join(periHome, "settings.json"), "enabledPlugins", (ids) => ({ ...objectAt(ids), [id]: enabled })),
  )

export const uninstall = (id: string): Effect.Effect<void, Failure, Environment> =>
  Effect.gen(function* () {
    const plugin = (yield* Registry.read).plugins[id]
    if (!plugin) return yield* fail(`Peri did not install ${id}. To switch it off, run peri plugin disable ${id}.`)
    yield* Registry.update((registry) => ({ ...registry, plugins: Record.remove(registry.plugins, id) }))
    yield* setEnabled(id, undefined)
    if (Disk.isWithin(yield* Registry.pluginsHome, plugin.root)) yield* discard(plugin.root)
  })

export const removeMarketplace = (name: string): Effect.Effect<void, Failure, Environment> =>
  Effect.gen(function* () {
    const { location, source } = yield* marketplaceNamed(name)
    for (const id of Object.keys((yield* Registry.read).plugins)) if (id.endsWith(`@${name}`)) yield* uninstall(id)
    yield* Registry.update((registry) => ({ ...registry, marketplaces: Record.remove(registry.marketplaces, name) }))
    if (location !== source) yield* discard(location)
  })

const findEntry = (given: string) =>
  Effect.gen(function* () {
    const [name, market] = given.split("@")
    const names = market === undefined ? Object.keys((yield* Registry.read).marketplaces) : [market]
    const found = yield* Effect.forEach(names, (market) =>
      Effect.gen(function* () {
        const { location } = yield* marketplaceNamed(market)
        const marketplace = yield* readMarketplace(location)
        return entriesOf(marketplace).flatMap((entry) =>
          entry.name === name ? [{ market, location, marketplace, entry }] : [],
        )
      }),
    )
    const [only, other] = found.flat()
    if (!only) return yield* fail(`No marketplace has a plugin ${given}. Add one with peri plugin marketplace add.`)
    return other ? yield* fail(`Several marketplaces have ${name}. Name one, as in ${name}@${only.market}.`) : only
  })

const fetchRemote = (source: unknown) =>
  Effect.gen(function* () {
    const { source: kind, repo, url, sha, ref, path } = objectAt(source)
    const from = asText(repo ?? url)
    if (!from || !/^(?:github|url|git|git-subdir)$/.test(asText(kind) ?? "")) {
      return yield* fail(
        `Its source must be a folder in the marketplace, or git; not ${JSON.stringify(kind ?? source)}.`,
      )
    }
    const top = yield* clone(from, asText(sha) ?? asText(ref))
    const folder = Disk.realTarget(resolve(top, asText(path) ?? "."))
    return Disk.isWithin(Disk.realTarget(top), folder) ? folder : yield* fail("Its path lies outside its repository.")
  })

/** Installs a plugin, or the latest version of one. Gives its id. */
export const install = (given: string): Step<string> =>
  Effect.gen(function* () {
    const { market, location, marketplace, entry } = yield* findEntry(given)
    const { source: address, ref } = yield* marketplaceNamed(market)
    yield* refuseUnlessAllowed(address, ref)
    const name = yield* safeName(entry.name, marketplaceFile(location))
    const id = `${name}@${market}`
    const source = localSource(location, marketplace, entry.source) ?? (yield* fetchRemote(entry.source))
    const staged = join(yield* staging, name)
    yield* Disk.attempt(source, () =>
      cpSync(Disk.realTarget(source), staged, {
        recursive: true,
        verbatimSymlinks: true,
        filter: (path) => basename(path) !== ".git",
      }),
    )
    const { version } = yield* readPlugin({ root: staged, id, entry, dataHome: "" }, {}, [])
    const root = join(yield* Registry.pluginsHome, "cache", market, name)
    yield* moveInto(staged, root)
    yield* Registry.update((registry) => ({
      ...registry,
      plugins: { ...registry.plugins, [id]: { root, version, entry } },
    }))
    return id
  }).pipe(Effect.scoped)
