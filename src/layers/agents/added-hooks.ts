/** Hooks that come from somewhere other than settings and plugins. */
import { Context, Effect } from "effect"
import type { Located, Plugin } from "../plugins/plugin.ts"

export interface HookSource extends Located {
  readonly plugin?: Plugin | undefined
}

/** The hooks of the skills used so far. They hold until the session ends. */
export class SkillHooks extends Context.Tag("peri/SkillHooks")<
  SkillHooks,
  {
    /** Those of a skill that is used again are not added twice. */
    readonly add: (source: HookSource) => Effect.Effect<void>
    readonly all: () => ReadonlyArray<HookSource>
  }
>() {}

export const make: Effect.Effect<SkillHooks["Type"]> = Effect.sync(() => {
  const sources: Array<HookSource> = []
  return {
    add: (source) =>
      Effect.sync(() => {
        if (!sources.some(({ path }) => path === source.path)) sources.push(source)
      }),
    all: () => sources,
  }
})
