/** Where the main agent works. Its `Role` reads this, so every feature follows it into a worktree and out again. */
import { Context, Effect } from "effect"

export class MainFolder extends Context.Tag("peri/MainFolder")<
  MainFolder,
  { readonly current: () => string; readonly moveTo: (folder: string) => Effect.Effect<void> }
>() {}

export const make = (start: string): Effect.Effect<MainFolder["Type"]> =>
  Effect.sync(() => {
    let current = start
    return {
      current: () => current,
      moveTo: (folder) =>
        Effect.sync(() => {
          current = folder
        }),
    }
  })
