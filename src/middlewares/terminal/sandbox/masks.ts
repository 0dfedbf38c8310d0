/**
 * On Linux the runtime hides a folder behind an empty one, which anyone may write to. What a command put there would
 * vanish, and git would take the hidden files for deleted, and commit that. So each such mask is closed first.
 */
import { Effect } from "effect"
import * as Disk from "../../../layers/system/disk.ts"
import { findProgram, SYSTEM_PATH } from "../../../layers/system/processes/find-program.ts"
import { git } from "../../../layers/system/processes/git.ts"
import type { Processes, Program } from "../../../layers/system/processes/processes.ts"
import { quote } from "../../../layers/system/shell-setup.ts"

/**
 * A mask is a tmpfs, on another device than the user's folder, which must never be changed. One that is not empty leads to a
 * path that is allowed, so it must stay open to that.
 */
const CLOSE = `PATH=${SYSTEM_PATH}
close() {
  [ "$(stat -f -c %T -- "$1")" = tmpfs ] && [ "$(stat -L -c %d -- "$1")" -ne "$2" ] || return
  if [ -n "$(ls -A -- "$1")" ]; then chmod 555 -- "$1"; else chmod "$3" -- "$1"; fi
}`

/** Modes do not bind root while it has these. */
const WITHOUT_OVERRIDES = ["--bounding-set", "-dac_override,-dac_read_search", "--inh-caps", "-all", "--"]

/** Git passes over files that it may not look for. The folder can always be listed, since tools that search expect it. */
const modeFor = (folder: string, { env }: Program) => {
  if (!Disk.repositoryRoot(folder)) return Effect.succeed("555")
  return Effect.match(git(["ls-files"], { cwd: folder, env }), {
    onSuccess: (tracked) => (tracked === "" ? "555" : "444"),
    onFailure: () => "444",
  })
}

/** The shell line that runs the program inside the sandbox, once the masks of these unreadable paths are closed. */
export const afterClosingMasks = (
  program: Program,
  unreadable: ReadonlyArray<string>,
): Effect.Effect<string, never, Processes> =>
  Effect.gen(function* () {
    const words = [program.command, ...program.args]
    const closings: Array<string> = []
    for (const path of new Set(unreadable)) {
      const stats = Disk.stat(path)
      if (stats?.isDirectory()) closings.push(`close ${quote(path)} ${stats.dev} ${yield* modeFor(path, program)}`)
    }
    if (closings.length === 0) return `exec ${words.map(quote).join(" ")}`
    const setpriv = findProgram("setpriv", { cwd: "/", env: { PATH: SYSTEM_PATH } }) ?? "setpriv"
    const bound = process.getuid?.() === 0 ? [setpriv, ...WITHOUT_OVERRIDES, ...words] : words
    return `(${[CLOSE, ...closings].join("\n")}) 2>/dev/null; exec ${bound.map(quote).join(" ")}`
  })
