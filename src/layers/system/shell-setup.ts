/** The shell that commands run in, as other features see it: what they add to it, and what they may learn of it. */
import { Context, Effect, type Scope } from "effect"
import type { Variables } from "./environment.ts"

/** What the user's start-up files define, as far as it reaches commands. */
export interface UserDefinitions {
  /** Each alias with the text that bash puts in its place. */
  readonly aliases: ReadonlyMap<string, string>
  readonly functions: ReadonlySet<string>
  /** The session's variables, with those that the files export. Absent if no files were read. */
  readonly env?: Variables
}

export const NO_DEFINITIONS: UserDefinitions = { aliases: new Map(), functions: new Set() }

export type Rewrite = (command: string) => Effect.Effect<string>

export class ShellSetup extends Context.Tag("peri/ShellSetup")<
  ShellSetup,
  {
    /** The folder joins PATH, after the user's own. */
    readonly addToPath: (folder: string) => Effect.Effect<void>
    /** The line of bash runs before each command. */
    readonly addToPrelude: (line: string) => Effect.Effect<void>
    /** The file, once it exists, is sourced before each command. */
    readonly addEnvFile: (path: string) => Effect.Effect<void>
    /** Each command passes through the function, after its approval and just before it runs. */
    readonly addRewrite: (rewrite: Rewrite) => Effect.Effect<void>
    /** All that was added, once each and in order. */
    readonly current: () => {
      readonly path: ReadonlyArray<string>
      readonly prelude: ReadonlyArray<string>
      readonly envFiles: ReadonlyArray<string>
      readonly rewrites: ReadonlyArray<Rewrite>
    }

    /** The first use may wait for the user's start-up files. After that the answer is the same object, at once. */
    readonly userDefinitions: Effect.Effect<UserDefinitions>
    /** Where the agent's next command will run. An agent without a shell has no such folder. */
    readonly folderOf: (agentId: string) => string | undefined

    /** For the feature that runs commands: it is the source of `userDefinitions`. */
    readonly provideDefinitions: (source: Effect.Effect<UserDefinitions>) => Effect.Effect<void>
    /** For the feature that runs commands: it is the source of `folderOf`, until the scope closes. */
    readonly provideFolder: (agentId: string, source: () => string) => Effect.Effect<void, never, Scope.Scope>
  }
>() {}

export const make: Effect.Effect<ShellSetup["Type"]> = Effect.sync(() => {
  const path = new Set<string>()
  const prelude = new Set<string>()
  const envFiles = new Set<string>()
  const rewrites = new Set<Rewrite>()
  const folders = new Map<string, () => string>()
  let definitions = Effect.succeed(NO_DEFINITIONS)
  return {
    addToPath: (folder) => Effect.sync(() => void path.add(folder)),
    addToPrelude: (line) => Effect.sync(() => void prelude.add(line)),
    addEnvFile: (file) => Effect.sync(() => void envFiles.add(file)),
    addRewrite: (rewrite) => Effect.sync(() => void rewrites.add(rewrite)),
    current: () => ({ path: [...path], prelude: [...prelude], envFiles: [...envFiles], rewrites: [...rewrites] }),
    userDefinitions: Effect.suspend(() => definitions),
    folderOf: (agentId) => folders.get(agentId)?.(),
    provideDefinitions: (source) =>
      Effect.sync(() => {
        definitions = source
      }),
    provideFolder: (agentId, source) =>
      Effect.acquireRelease(
        Effect.sync(() => void folders.set(agentId, source)),
        () => Effect.sync(() => folders.delete(agentId)),
      ),
  }
})

/** One word of bash that stands for exactly this text. */
export const quote = (word: string): string => `'${word.replaceAll("'", "'\\''")}'`
