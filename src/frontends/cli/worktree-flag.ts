/** `--worktree`. */

import { Effect, Layer } from "effect"
import type { Options } from "../../core/protocol/options.ts"
import type { Failure } from "../../core/protocol/sessions.ts"
import type { OwnWorktree } from "../../layers/detached/launch-messages.ts"
import * as Plugins from "../../layers/plugins/plugins.ts"
import { SessionOptions } from "../../layers/settings/session-options.ts"
import * as Settings from "../../layers/settings/settings.ts"
import { absolute } from "../../layers/system/disk.ts"
import { Environment } from "../../layers/system/environment.ts"
import * as Processes from "../../layers/system/processes/processes.ts"
import { objectAt } from "../../layers/text/json.ts"
import { checkedName, openNamedWorktree } from "../../layers/worktrees/named.ts"
import { report } from "../stdio.ts"

export interface Placement {
  readonly options: Options
  readonly worktree: OwnWorktree | undefined
  /** For a session that never started. A worktree that was there before it is left alone. */
  readonly abandon: Effect.Effect<void>
}

const hasCreateHook = (options: Options) =>
  Effect.gen(function* () {
    const ofSettings = (yield* Settings.Settings).sources.map(({ values }) => values.hooks)
    const ofPlugins = (yield* Plugins.Plugins).all.flatMap(({ hooks }) => hooks.map(({ value }) => value))
    return [...ofSettings, ...ofPlugins].some((hooks) => "WorktreeCreate" in objectAt(hooks))
  }).pipe(
    Effect.provide(Layer.provideMerge(Plugins.layer, Settings.layer)),
    Effect.provideService(SessionOptions, { ...options, inspecting: true }),
  )

export const enterWorktree = (given: Options, name: string): Effect.Effect<Placement, Failure, Environment> =>
  Effect.gen(function* () {
    // Only a session can run hooks, so it starts where it is, and moves.
    if (yield* hasCreateHook(given))
      return {
        options: { ...given, entersWorktree: yield* checkedName(name) },
        worktree: undefined,
        abandon: Effect.void,
      }

    const { home } = yield* Environment
    const opened = yield* Effect.provide(openNamedWorktree(given.cwd, name), Processes.layer)
    const { cwd, path, branch, origin, isNew, problems, removeIfUnchanged } = opened
    for (const problem of problems) yield* report(`peri: ${problem}`)

    // A file that a flag names is where the user typed it.
    const anchored = (fileOrJson: string) =>
      /^\s*\{/.test(fileOrJson) ? fileOrJson : absolute(fileOrJson, given.cwd, home)
    const settings = given.settings && anchored(given.settings)
    return {
      options: { ...given, cwd, settings, mcpConfig: given.mcpConfig?.map(anchored) },
      worktree: { path, branch, origin },
      abandon: isNew ? Effect.ignore(Effect.provide(removeIfUnchanged, Processes.layer)) : Effect.void,
    }
  })
