/** The bash process for one command. */
import { delimiter, dirname, join, resolve } from "node:path"
import { fileURLToPath } from "node:url"
import { ancestors, realTarget, stat } from "../../layers/system/disk.ts"
import type { Variables } from "../../layers/system/environment.ts"
import { findProgram } from "../../layers/system/processes/find-program.ts"
import type { Program } from "../../layers/system/processes/processes.ts"
import { quote, type ShellSetup } from "../../layers/system/shell-setup.ts"
import type { ShellOptions } from "./settings.ts"

/** Nobody is there to page through output, close an editor or type a password. */
const UNATTENDED = {
  PAGER: "cat",
  GIT_PAGER: "cat",
  GIT_EDITOR: "true",
  EDITOR: "false",
  VISUAL: "false",
  GIT_TERMINAL_PROMPT: "0",
  DEBIAN_FRONTEND: "noninteractive",
  TERM: "dumb",
}

/** Where the package is installed for the modules in the folder `from`. */
const packageFolder = (from: string, name: string) => {
  const candidates = ancestors(from).map((folder) => join(folder, "node_modules", name))
  const found = candidates.find((folder) => stat(folder))
  return found && realTarget(found)
}

/** Found without loading or resolving a module, either of which would take longer than most commands do. */
const folderOfRipgrep = (): string | undefined => {
  const wrapper = packageFolder(dirname(fileURLToPath(import.meta.url)), "@vscode/ripgrep")
  const binary = wrapper && packageFolder(wrapper, `@vscode/ripgrep-${process.platform}-${process.arch}`)
  return binary && join(binary, "bin")
}

export interface Script {
  readonly cwd: string
  /** Runs first. */
  readonly prelude: string
  /** One word of bash, which stands for the command. */
  readonly command: string
  readonly readsInput?: boolean
}

export interface Surroundings {
  readonly env: Variables
  /** The variables of Peri's own process. */
  readonly inherited: Variables
  readonly root: string
  readonly options: ShellOptions
  readonly setup: ShellSetup["Type"]
}

/** `prefix` is a program, perhaps with options. */
const behindPrefix = (prefix: string, program: Program): Program => {
  const [command = prefix, ...options] = prefix.split(/ +(?=-)/)
  const line = [program.command, ...program.args].map(quote).join(" ")
  const args = [...options.flatMap((option) => option.split(/ +/)), line]
  return { ...program, command, args, pipes: [...(program.pipes ?? []), "stderr"] }
}

const sourcing = (file: string) => `[ ! -f ${quote(file)} ] || . ${quote(file)}`

export const programMaker = ({ env, inherited, root, options, setup }: Surroundings): ((script: Script) => Program) => {
  const here = { cwd: root, env }
  // A PATH from the settings may have no bash on it, and the command's own error says more than that would.
  const bash = findProgram(options.bash, here) ? options.bash : findProgram("bash", { cwd: root, env: inherited })
  const ripgrep = findProgram("rg", here) ? undefined : folderOfRipgrep()
  const ownLines = options.envFile ? [sourcing(resolve(root, options.envFile))] : []
  const unattended = { ...env, ...UNATTENDED }

  return ({ cwd, prelude, command, readsInput }) => {
    const added = setup.current()
    const lines = [...ownLines, ...added.prelude, ...added.envFiles.map(sourcing)].map((line) => `${line}; `).join("")
    // One stream keeps the order of stdout and stderr. `eval` keeps a syntax error from taking the prelude along.
    const script = `${prelude}exec 2>&1${readsInput ? "" : " </dev/null"}; ${lines}eval ${command}`
    const PATH = [env.PATH ?? "/usr/bin:/bin", ...added.path, ripgrep].filter(Boolean).join(delimiter)
    const program: Program = {
      command: bash ?? "bash",
      args: ["--norc", "-c", script],
      cwd,
      env: { ...unattended, PATH, PWD: cwd },
      pipes: readsInput ? ["stdin", "stdout"] : ["stdout"],
    }
    return options.prefix ? behindPrefix(options.prefix, program) : program
  }
}
