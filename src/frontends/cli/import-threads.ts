/** `peri threads import`: from an export of Peri's, or from Claude Code's transcripts. */
import { readdirSync } from "node:fs"
import { join } from "node:path"
import { Effect, Either } from "effect"
import type { Failure } from "../../core/protocol/sessions.ts"
import { type StoreError, ThreadStore } from "../../core/thread/thread-store.ts"
import { projectName } from "../../layers/claude/project-name.ts"
import { titleOf } from "../../layers/stores/title.ts"
import { readThreads } from "../../layers/stores/transfer.ts"
import * as Disk from "../../layers/system/disk.ts"
import { Environment } from "../../layers/system/environment.ts"
import { Exit, printLine, report } from "../stdio.ts"

const pathsIn = (folder: string): ReadonlyArray<string> =>
  Disk.stat(folder)?.isDirectory() ? readdirSync(folder).map((name) => join(folder, name)) : []

const changedAt = (path: string): number => Disk.stat(path)?.mtimeMs ?? 0

/** A thread that exists already fails the import only at its end, so that one that was cut short can be run again. */
const importFile = (path: string) =>
  Effect.gen(function* () {
    const store = yield* ThreadStore
    let conflict: StoreError | undefined
    for (const thread of yield* readThreads(path)) {
      const created = yield* Effect.either(store.create(thread))
      if (Either.isRight(created)) yield* printLine(`Imported ${thread.header.id}  ${titleOf(thread.entries)}`)
      else if (created.left.reason === "conflict") conflict ??= created.left
      else return yield* created.left
    }
    if (conflict) return yield* conflict
  })

/** `source` is a file, or the id of one of Claude Code's sessions. */
export const importOne = (source: string, cwd: string): Effect.Effect<void, Failure, ThreadStore | Environment> =>
  Effect.gen(function* () {
    const { home, claudeHome } = yield* Environment
    const transcripts = pathsIn(join(claudeHome, "projects")).map((folder) => join(folder, `${source}.jsonl`))
    const path = [Disk.absolute(source, cwd, home), ...transcripts].find(Disk.stat)
    if (!path) return yield* new Exit({ code: 1, message: `There is no file or Claude Code session ${source}.` })
    yield* importFile(path)
  })

/** All that Claude Code has of this folder. A transcript that fails is named, and the others are still imported. */
export const importAll = (cwd: string): Effect.Effect<void, Failure, ThreadStore | Environment> =>
  Effect.gen(function* () {
    const { claudeHome } = yield* Environment
    const folder = join(claudeHome, "projects", projectName(cwd))
    const paths = pathsIn(folder).filter((path) => path.endsWith(".jsonl"))
    if (paths.length === 0)
      return yield* new Exit({ code: 1, message: "Claude Code has no conversations of this folder." })
    // The oldest first, so that --continue takes the latest.
    for (const path of paths.toSorted((a, b) => changedAt(a) - changedAt(b)))
      yield* Effect.catchAll(importFile(path), ({ message }) => report(`peri: ${message}`))
  })
