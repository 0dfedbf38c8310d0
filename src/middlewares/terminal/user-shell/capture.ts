/** Takes over what the user's start-up files set up. Loaded only if there are any. */
import { mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { Effect, Option, type Scope } from "effect"
import { attempt, type FileError } from "../../../layers/system/disk.ts"
import type { Variables } from "../../../layers/system/environment.ts"
import type { Processes } from "../../../layers/system/processes/processes.ts"
import { type Definitions, writeDefinitions } from "./definitions.ts"
import { withExports } from "./exports.ts"
import { type Request, requestReport } from "./report.ts"

export interface Captured {
  readonly env: Variables
  readonly definitions: Definitions | undefined
  readonly problem: string | undefined
}

const AS_IN_A_TERMINAL = { isInteractive: true, deadlineMs: 5000 }
/** What hangs or leaves is mostly in the part of the files that is for terminals, and the rest is still worth having. */
const AS_IN_A_SCRIPT = { isInteractive: false, deadlineMs: 2000 }

/** Not the session's scratch folder, where a command in the sandbox could rewrite the definitions. */
const privateFolder = Effect.acquireRelease(
  attempt(tmpdir(), () => mkdtempSync(join(tmpdir(), "peri-shell-"))),
  (folder) => Effect.ignore(attempt(folder, () => rmSync(folder, { recursive: true, force: true }))),
)

export const capture = (
  wanted: Omit<Request, "folder">,
  inherited: Variables,
): Effect.Effect<Captured, FileError, Processes | Scope.Scope> =>
  Effect.gen(function* () {
    const request = { ...wanted, folder: yield* privateFolder }
    const whole = yield* requestReport(request, AS_IN_A_TERMINAL)
    const report = Option.isSome(whole) ? whole : yield* requestReport(request, AS_IN_A_SCRIPT)
    const problem = Option.isSome(whole)
      ? undefined
      : `The start-up files of ${request.shell} did not finish within ${AS_IN_A_TERMINAL.deadlineMs / 1000} s, or left the ` +
        'shell, so commands lack some of their set-up. "shellStartupFiles": false passes them over.'
    if (Option.isNone(report)) return { env: request.env, definitions: undefined, problem }
    const env = withExports(report.value.exports, request.env, inherited)
    return { env, definitions: { ...(yield* writeDefinitions(report.value, request)), env }, problem }
  })
