/** What the rules may learn of an agent and its shell, and the programs that they may ask. */
import { Effect } from "effect"
import { Role } from "../../core/agent/role.ts"
import { ToolError } from "../../core/tool/tool.ts"
import type { Requester } from "../../layers/permissions/judge.ts"
import { Settings } from "../../layers/settings/settings.ts"
import { stat } from "../../layers/system/disk.ts"
import { git } from "../../layers/system/processes/git.ts"
import { Processes, run } from "../../layers/system/processes/processes.ts"
import { ShellSetup } from "../../layers/system/shell-setup.ts"

export type RequesterServices = Processes | Role | Settings | ShellSetup

const TIMEOUT = "10 seconds"

export const makeRequester: Effect.Effect<Requester, never, RequesterServices> = Effect.gen(function* () {
  const role = yield* Role
  const { variables } = yield* Settings
  const { userDefinitions, current } = yield* ShellSetup
  const withProcesses = Effect.provideService(Processes, yield* Processes)
  return {
    get folder() {
      return role.cwd
    },
    definitions: userDefinitions,
    variables,
    git: (args, cwd, input = "") => withProcesses(git(args, { cwd, env: variables, input, timeout: TIMEOUT })),
    ripgrep: (args, cwd) =>
      Effect.gen(function* () {
        const { ripgrepPath } = yield* Effect.promise(() => import("../../layers/system/files/ripgrep.ts"))
        // The user's start-up files may name a configuration that makes it search more.
        const { env = variables } = yield* userDefinitions
        if (env.BASH_ENV || env.CLAUDE_ENV_FILE || current().envFiles.some(stat))
          return yield* new ToolError({ message: "A file that runs before each command may configure ripgrep." })
        return yield* withProcesses(run({ command: yield* ripgrepPath, args, cwd, env, timeout: TIMEOUT }))
      }),
  }
})
