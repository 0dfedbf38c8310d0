/** The globs of `paths` and `claudeMdExcludes`. */
import { Effect } from "effect"

/** `*.md` means the top level only. A glob that is not valid matches nothing. */
export const matchesAny = (globs: ReadonlyArray<string>, path: string): Effect.Effect<boolean> =>
  globs.length === 0
    ? Effect.succeed(false)
    : Effect.promise(async () => {
        const { default: picomatch } = await import("picomatch")
        return globs.some((glob) => {
          try {
            return picomatch.isMatch(path, [glob, `${glob.replace(/\/$/, "")}/**`], { dot: true, maxLength: 2000 })
          } catch {
            return false
          }
        })
      })
