/**
 * Finds the file that a call means, when its path as written leads nowhere: one that is relative to where the shell
 * stands, or a name that only looks the same. The call is rewritten before hooks and rules see it.
 */
import { isAbsolute } from "node:path"
import { Effect } from "effect"
import { Role } from "../../core/agent/role.ts"
import type { Hooks } from "../../core/chain/middleware.ts"
import { text } from "../../core/conversation/message.ts"
import { type Call, withInput } from "../../core/tool/call.ts"
import { type Tool, ToolError } from "../../core/tool/tool.ts"
import { realTarget, stat } from "../../layers/system/disk.ts"
import { realSpelling } from "../../layers/system/files/look-alikes.ts"
import { ShellSetup } from "../../layers/system/shell-setup.ts"
import type { Workspace } from "./workspace.ts"

/** The parameters that hold a path. */
const PATH_KEYS = ["file_path", "notebook_path", "path"]

export interface Locator extends Pick<Hooks, "beforeTool" | "afterTool"> {
  /** Drops what was kept for calls that never ran. */
  readonly reset: () => void
}

export const makeLocator = (
  workspace: Workspace,
  tools: ReadonlyArray<Tool>,
): Effect.Effect<Locator, never, Role | ShellSetup> =>
  Effect.gen(function* () {
    const role = yield* Role
    const shellSetup = yield* ShellSetup
    /** By call id: what to tell the model with the result. */
    const notes = new Map<string, string>()

    /** The shell's folder, if a path as written means something else there. */
    const otherStart = (written: string) => {
      const { agentId, cwd } = role
      if (isAbsolute(written) || written.startsWith("~")) return undefined
      const folder = shellSetup.folderOf(agentId)
      if (folder === undefined || folder === cwd) return undefined
      return realTarget(folder) === realTarget(cwd) ? undefined : folder
    }

    const beforeTool = (call: Call) =>
      Effect.suspend(() => {
        if (!tools.includes(call.tool)) return Effect.succeed(call)
        const key = PATH_KEYS.find((name) => typeof call.input[name] === "string")
        const written = key === undefined ? "." : String(call.input[key])
        const redirect = (path: string, note: string) => {
          notes.set(call.id, note)
          return withInput(call, { ...call.input, [key ?? "path"]: path })
        }

        const asWritten = workspace.resolve(written)
        const path = realSpelling(asWritten)
        const shellFolder = otherStart(written)
        const fromShell =
          shellFolder === undefined || stat(path) ? undefined : realSpelling(`${shellFolder}/${written}`)
        if (fromShell !== undefined && stat(fromShell)) {
          const real = workspace.resolve(fromShell)
          // Whether it is to be created here or replaced there would be a guess.
          if (call.tool.name !== "Write") return redirect(real, `This is ${real}, found from the shell's folder.`)
          return new ToolError({
            message: `${written} could be ${path} or, from the shell's folder, ${real}. Give the whole path.`,
          })
        }
        if (path !== asWritten) return redirect(path, `The real name, which only looks the same, is ${path}.`)
        if (shellFolder !== undefined) {
          notes.set(call.id, `Paths in this tool start at ${role.cwd}, not at the shell's folder ${shellFolder}.`)
        }
        return Effect.succeed(call)
      })

    return {
      beforeTool,
      afterTool: ({ id }, result) => {
        const note = notes.get(id)
        return Effect.succeed(note ? { ...result, content: [...result.content, text(`(${note})`)] } : result)
      },
      reset: () => notes.clear(),
    }
  })
