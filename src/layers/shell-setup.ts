/** What other features add to the shell that commands run in. */
import { Context, Layer } from "effect"

export class ShellSetup extends Context.Tag("peri/ShellSetup")<
  ShellSetup,
  {
    /** Folders that join PATH, after the user's own. */
    readonly path: Set<string>
    /** Files of `export` lines, read before each command. */
    readonly envFiles: Set<string>
  }
>() {}

export const layer = Layer.sync(ShellSetup, () => ({ path: new Set<string>(), envFiles: new Set<string>() }))

export const quote = (word: string): string => `'${word.replaceAll("'", "'\\''")}'`
