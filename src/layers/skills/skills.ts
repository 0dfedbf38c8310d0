/** All the skills and commands of a session. They are read when first needed, and again whenever one is called for. */

import { join } from "node:path"
import { Context, Effect } from "effect"
import type { Options } from "../../core/protocol/options.ts"
import type { Failure } from "../../core/protocol/sessions.ts"
import { readsSource, SessionOptions } from "../settings/session-options.ts"
import { Settings } from "../settings/settings.ts"
import { stat } from "../system/disk.ts"
import { findSkills, type LoadedSkills, type SkillServices } from "./find.ts"
import { powersOf, type Skill } from "./skill.ts"

export class Skills extends Context.Tag("peri/Skills")<
  Skills,
  {
    /** As they were last read. */
    readonly load: Effect.Effect<LoadedSkills, Failure>
    readonly reload: Effect.Effect<LoadedSkills, Failure>
    /** Adds the skills of the project's subfolders, and gives those of the folders that have any. */
    readonly include: (subfolders: ReadonlyArray<string>) => Effect.Effect<ReadonlyArray<string>>
  }
>() {}

/** The skills of installed packages are not the project's. */
const hasSkills = (folder: string) => !/\/node_modules(?:\/|$)/.test(folder) && stat(join(folder, ".claude", "skills"))

const narrowed = (loaded: LoadedSkills, { skills: wanted, withoutSkills }: Options): LoadedSkills => {
  if (withoutSkills) return { ...loaded, all: [], findings: [] }
  if (!wanted) return loaded
  const isWanted = (name: string) => wanted.some((given) => name === given || name.endsWith(`:${given}`))
  const isNamed = ({ name, aliases }: Skill) => [name, ...aliases].some(isWanted)
  return { ...loaded, all: loaded.all.map((skill) => (isNamed(skill) ? skill : { ...skill, forModel: false })) }
}

export const make: Effect.Effect<Skills["Type"], never, SkillServices> = Effect.gen(function* () {
  const services = yield* Effect.context<SkillServices>()
  const { withheld } = yield* Settings
  const options = yield* SessionOptions
  const subfolders = new Set<string>()
  let loaded: LoadedSkills | undefined

  const reload = Effect.gen(function* () {
    const found = narrowed(yield* Effect.provide(findSkills([...subfolders]), services), options)
    const named = new Set(withheld.map(({ path }) => path))
    for (const skill of found.all.filter(({ trusted, path }) => !trusted && !named.has(path))) {
      const what = powersOf(skill)
      if (what) withheld.push({ path: skill.path, what })
    }
    loaded = found
    return found
  })

  return {
    load: Effect.suspend(() => (loaded ? Effect.succeed(loaded) : reload)),
    reload,
    include: (folders) =>
      Effect.sync(() => {
        const withSkills = readsSource(options, "project") ? folders.filter(hasSkills) : []
        if (withSkills.some((folder) => !subfolders.has(folder))) loaded = undefined
        for (const folder of withSkills) subfolders.add(folder)
        return withSkills
      }),
  }
})
