/** Puts the project's CLAUDE.md in the system prompt. */
import { join } from "node:path"
import { Effect, Layer } from "effect"
import { SessionEvents } from "../../core/events.ts"
import { Middleware, type PromptSection } from "../../core/middleware.ts"
import { Role } from "../../core/role.ts"
import { readText } from "../../layers/disk.ts"

export const Memory = Layer.effect(
  Middleware,
  Effect.gen(function* () {
    const { cwd } = yield* Role
    const events = yield* SessionEvents

    const section = (path: string) =>
      readText(path).pipe(
        Effect.catchAll(({ message }) => Effect.as(events.warn(`Skipped ${message}`), undefined)),
        Effect.map(
          (text): PromptSection => ({
            zone: "session",
            text: text?.trim() ? `# Instructions from ${path}\n${text.replaceAll("\r\n", "\n")}` : "",
          }),
        ),
      )

    return { promptContribution: Effect.forEach([join(cwd, "CLAUDE.md"), join(cwd, ".claude", "CLAUDE.md")], section) }
  }),
)
