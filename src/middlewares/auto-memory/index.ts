/** Notes that the model keeps from one session to the next, in the folder where Claude Code keeps its own. */

import { join } from "node:path"
import { Effect, Layer } from "effect"
import * as Schema from "effect/Schema"
import { Middleware } from "../../core/chain/middleware.ts"
import type { Finding } from "../../core/protocol/views.ts"
import { AutoMemoryEnabled, INDEX, keepsNotes, readIndex } from "../../layers/agents/notes.ts"
import { keepCurrent } from "../../layers/agents/passages.ts"
import { projectName } from "../../layers/claude/project-name.ts"
import * as Slot from "../../layers/host/slot.ts"
import { Policy } from "../../layers/permissions/policy.ts"
import { SessionOptions } from "../../layers/settings/session-options.ts"
import * as Setting from "../../layers/settings/setting.ts"
import { Settings } from "../../layers/settings/settings.ts"
import * as Disk from "../../layers/system/disk.ts"
import { Environment } from "../../layers/system/environment.ts"
import guide from "./guide.md"

const AutoMemoryDirectory = Setting.make({
  key: "autoMemoryDirectory",
  description: "The folder of the agent's own notes. Never read from a project's shared settings.",
  schema: () => Schema.String.pipe(Schema.pattern(/^~?\/./, { message: () => "a path that starts with / or ~/" })),
})

/** A file that is checked in has no say, since the folder is written to without approval. */
const memoryFolder = Effect.gen(function* () {
  const settings = yield* Settings
  const { home, claudeHome } = yield* Environment
  const chosen = (yield* settings.all(AutoMemoryDirectory)).findLast(({ source }) => source.scope !== "project")
  if (chosen) return Disk.absolute(chosen.value, home, home)
  return join(claudeHome, "projects", projectName(Disk.realTarget(settings.project.mainCheckout)), "memory")
})

const layer = Layer.effect(
  Middleware,
  Effect.gen(function* () {
    if (!(yield* keepsNotes)) return {}
    const folder = yield* memoryFolder
    yield* (yield* Policy).allowNotesIn(folder)
    const path = join(folder, INDEX)
    const index = yield* readIndex(path)

    const passages = new Map<string, string>()
    // Whoever replaces the system prompt decides what the agent is told to do.
    if ((yield* SessionOptions).systemPrompt === undefined)
      passages.set("its folder", `# Memory\nYour notes are in ${folder}. ${guide.trim()}`)
    if (index) passages.set(INDEX, `# Your notes from earlier sessions, in ${path}\n${index}`)
    const findings: ReadonlyArray<Finding> = index ? [{ area: "memory", name: path, path, status: "loaded" }] : []
    return { ...(yield* keepCurrent("memory", Effect.succeed(passages))), diagnose: Effect.succeed(findings) }
  }),
)

export const AutoMemory: Slot.Slot = Slot.make({
  name: "auto-memory",
  settings: [AutoMemoryEnabled, AutoMemoryDirectory],
  mainOnly: true,
  layer,
})
