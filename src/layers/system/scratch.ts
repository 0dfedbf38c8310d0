/** A private temporary folder that is made on first use, and goes with the session. */
import { mkdirSync, mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { Context, Effect, Layer, type Scope } from "effect"
import { attempt, type FileError } from "./disk.ts"

export class Scratch extends Context.Tag("peri/Scratch")<
  Scratch,
  { readonly folder: Effect.Effect<string, FileError> }
>() {}

export const make: Effect.Effect<Scratch["Type"], never, Scope.Scope> = Effect.gen(function* () {
  let folder: string | undefined
  yield* Effect.addFinalizer(() =>
    Effect.ignore(attempt(tmpdir(), () => folder && rmSync(folder, { recursive: true, force: true }))),
  )
  return {
    folder: attempt(tmpdir(), () => {
      // A long session outlives the cleaning of /tmp.
      if (folder) mkdirSync(folder, { recursive: true, mode: 0o700 })
      folder ??= mkdtempSync(join(tmpdir(), "peri-"))
      return folder
    }),
  }
})

export const layer = Layer.scoped(Scratch, make)
