/** Offers the skills that are for part of the project, once the model has seen a file there. */
import { Array, Effect } from "effect"
import * as Schema from "effect/Schema"
import type { Role } from "../../core/agent/role.ts"
import { info } from "../../core/conversation/message.ts"
import type { Failure } from "../../core/protocol/sessions.ts"
import * as Thread from "../../core/thread/thread.ts"
import { notesIn } from "../../layers/agents/passages.ts"
import { type ShownFileHooks, whenFilesAreShown } from "../../layers/agents/shown-files.ts"
import { concernsAny, foldersTowards } from "../../layers/claude/scope.ts"
import { SessionOptions } from "../../layers/settings/session-options.ts"
import { Settings } from "../../layers/settings/settings.ts"
import { isWithin } from "../../layers/system/disk.ts"
import { lineOf } from "../../layers/text/listing.ts"
import { Catalog } from "./catalog.ts"

const OPENING = "For these files the Skill tool can load "

export const offerSkills: Effect.Effect<
  ShownFileHooks,
  Failure,
  Catalog | Settings | SessionOptions | Thread.Thread | Role
> = Effect.gen(function* () {
  const catalog = yield* Catalog
  const { project } = yield* Settings
  const { bare } = yield* SessionOptions
  const thread = yield* Thread.Thread
  // A resumed thread has been offered their skills, and may call for one at once.
  const visited = yield* Thread.state("skills.subfolders", () => Schema.Array(Schema.String))
  const include = (folders: ReadonlyArray<string>) => catalog.include(bare ? [] : folders)
  yield* include(((yield* visited.get) ?? []).filter((folder) => isWithin(project.root, folder)))

  return yield* whenFilesAreShown((paths) =>
    Effect.gen(function* () {
      const before = (yield* visited.get) ?? []
      const subfolders = Array.union(before, yield* include(foldersTowards(project, paths)))
      if (subfolders.length > before.length) yield* visited.set(subfolders)
      const due = catalog.current().all.filter(({ forModel, scope }) => forModel && scope && concernsAny(scope, paths))
      if (due.length === 0) return []
      const offered = notesIn((yield* thread.transcript).messages, OPENING)
      return due
        .filter(({ name }) => !offered.has(name))
        .map((skill) => info(`${OPENING}${skill.name}\n${lineOf(skill)}`))
    }),
  )
})
