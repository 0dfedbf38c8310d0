/** Runs shell commands, in the foreground or as background tasks. */

import { resolve } from "node:path"
import { Effect, Layer } from "effect"
import * as Schema from "effect/Schema"
import { Inbox } from "../../core/agent/inbox.ts"
import { Middleware } from "../../core/chain/middleware.ts"
import type { SlashCommand } from "../../core/chain/slash-command.ts"
import { info, text, textOf } from "../../core/conversation/message.ts"
import * as Tool from "../../core/tool/tool.ts"
import { parametersOf } from "../../core/tool/tool-parameters.ts"
import { Toolbox } from "../../core/tool/toolbox.ts"
import { Tasks } from "../../layers/agents/tasks.ts"
import * as Slot from "../../layers/host/slot.ts"
import { Settings } from "../../layers/settings/settings.ts"
import { fenced } from "../../layers/stores/markdown.ts"
import { quote } from "../../layers/system/shell-setup.ts"
import { makeBackground } from "./background.ts"
import { makeForeground } from "./foreground.ts"
import { Sandbox, layer as sandboxLayer } from "./sandbox/sandbox.ts"
import { SandboxSetting } from "./sandbox/settings.ts"
import { optionsOf, ShellStartupFiles } from "./settings.ts"
import { makeShell, type Shell } from "./shell.ts"
import * as UserShell from "./user-shell/user-shell.ts"

/** Linux takes 128 KiB in one argument. */
const MAX_COMMAND_BYTES = 100_000
const MAX_QUOTED_BYTES = 125_000

const refusalOf = (command: string) => {
  if (command.includes("\0")) return "The command holds a NUL character, which bash cannot take. Use printf '\\0'."
  const isTooLong =
    Buffer.byteLength(command) > MAX_COMMAND_BYTES || Buffer.byteLength(quote(command)) > MAX_QUOTED_BYTES
  return isTooLong ? "The command is longer than the limit of 100 kB. Write it to a file, and run that." : undefined
}

const Shown = Schema.Struct({
  command: Schema.String,
  description: Schema.optional(Schema.String),
  timeout: Schema.optional(
    Schema.NonNegative.annotations({ description: "Milliseconds; default 120000, at most 600000" }),
  ),
  run_in_background: Schema.optional(Schema.Boolean),
})

/** `TaskInput` stands for a call with `input_for`, so that the rules and hooks for `Bash` govern it too. */
const Input = Schema.Struct({
  ...Shown.fields,
  input_for: Schema.optional(Schema.String),
  close_input: Schema.optional(Schema.Boolean),
  cwd: Schema.optional(Schema.String),
  workdir: Schema.optional(Schema.String),
  directory: Schema.optional(Schema.String),
})

/** Models know these parameters from other agents. To pass over one would run the command in the wrong folder. */
const refusalOfFolder = ({ cwd, workdir, directory }: typeof Input.Type, shell: Shell) => {
  const wanted = cwd || workdir || directory
  if (!wanted || resolve(shell.cwd(), wanted) === shell.cwd()) return undefined
  return `Nothing was run: Bash has no parameter for the folder. Start the command with cd ${quote(wanted)} &&`
}

const taskInput = Tool.proxy({
  name: "TaskInput",
  visibility: "deferred",
  description:
    "Send a line to the stdin of a background command, and get its new output. With close, end its stdin afterwards.",
  input: Schema.Struct({
    task_id: Schema.String,
    input: Schema.optional(Schema.String),
    close: Schema.optional(Schema.Boolean),
  }),
  target: ({ task_id, input = "", close = false }) => ({
    name: "Bash",
    input: { command: input, input_for: task_id, close_input: close },
  }),
})

const layer = Layer.scoped(
  Middleware,
  Effect.gen(function* () {
    const options = optionsOf((yield* Settings).variables)
    const shell = yield* makeShell(options)
    const background = yield* makeBackground(shell, options)
    const foreground = yield* makeForeground(shell, background, options)
    const sandbox = yield* Sandbox
    const toolbox = yield* Toolbox
    const inbox = yield* Inbox
    const tasks = yield* Tasks

    const bash = Tool.make({
      name: "Bash",
      aliases: ["Shell"],
      description: [
        "Run a bash command, with no stdin or terminal.",
        options.keepsFolder
          ? "The working directory persists between calls; variables do not."
          : "Nothing persists between calls.",
        "Long output is cut to its ends and its errors, so there is no need to pipe it to head or tail.",
        options.allowsBackground ? "Use run_in_background for servers and long jobs; you are told when they end." : "",
      ].join(" "),
      input: Input,
      parameters: parametersOf(Shown),
      access: ({ command, input_for }) => {
        if (input_for !== undefined) return background.accessOfInput(input_for, command)
        return { kind: "execute", command, cwd: shell.cwd(), contained: sandbox.autoAllows && sandbox.covers(command) }
      },
      title: ({ command, input_for }) => (input_for === undefined ? command : `${input_for} ← ${command}`),
      run: (input, context): Effect.Effect<Tool.ToolResult | string, Tool.Failure> => {
        const refusal = refusalOf(input.command) ?? refusalOfFolder(input, shell)
        if (refusal) return new Tool.ToolError({ message: refusal })
        if (input.input_for !== undefined)
          return background.send(input.input_for, input.command, input.close_input ?? false)
        if (input.run_in_background && options.allowsBackground) return background.start(input, context.callId)
        return foreground(input, context)
      },
    })

    const typed: SlashCommand = {
      name: "shell",
      description: "Run a command yourself; the model sees its output",
      argumentHint: "<command>",
      run: (command) =>
        Effect.gen(function* () {
          const output = fenced(textOf(yield* toolbox.call({ name: "Bash", input: { command }, caller: "user" })))
          const note = info([text(`The user ran this command, whose output follows:\n${command}`), text(output)])
          yield* inbox.offer({ ...note, typed: `!${command}` })
          return { output }
        }),
    }

    // Not immediate: a call that was approved as confined must not find the sandbox off when it starts.
    const sandboxCommand: SlashCommand = {
      name: "sandbox",
      description: "Show the sandbox, or switch it for this session",
      argumentHint: "[on | off]",
      run: (args) =>
        Effect.gen(function* () {
          const hasAgents = (yield* tasks.list).some(({ kind, status }) => kind !== "command" && status === "running")
          if (args === "off" && hasAgents)
            return yield* new Tool.ToolError({ message: "Let the background agents end first." })
          return { output: yield* sandbox.command(args) }
        }),
    }

    const tools = options.allowsBackground ? [bash, taskInput] : [bash]
    return { collectTools: Effect.succeed(tools), commands: Effect.succeed([typed, sandboxCommand]) }
  }),
)

const session = Layer.provideMerge(UserShell.layer, sandboxLayer)

export const Terminal: Slot.Slot = Slot.make({
  name: "terminal",
  settings: [SandboxSetting, ShellStartupFiles],
  session,
  layer,
})
