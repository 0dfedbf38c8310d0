/** Looks at and stops background work, whether commands, agents or workflows. */

import { Effect, Layer } from "effect"
import * as Schema from "effect/Schema"
import { type Hooks, Middleware } from "../../core/chain/middleware.ts"
import type { SlashCommand } from "../../core/chain/slash-command.ts"
import { shortId } from "../../core/protocol/short-id.ts"
import * as Tool from "../../core/tool/tool.ts"
import { Tasks } from "../../layers/agents/tasks.ts"
import * as Slot from "../../layers/host/slot.ts"
import { fenced } from "../../layers/stores/markdown.ts"

const ARGUMENTS = "[output <id> | stop <id> | background]"

const taskId = () => ({ task_id: Schema.optional(Schema.String), shell_id: Schema.optional(Schema.String) })
const idOf = (input: { task_id?: string | undefined; shell_id?: string | undefined }) =>
  input.task_id ?? input.shell_id ?? ""

const layer = Layer.effect(
  Middleware,
  Effect.gen(function* () {
    const tasks = yield* Tasks
    const stop = (id: string) =>
      Effect.gen(function* () {
        const task = yield* tasks.find(id)
        yield* task.stop
        return `Task ${id} is ${task.view().status}.`
      })
    const common = { visibility: "deferred", access: () => ({ kind: "session" }) as const, title: idOf } as const

    const tools = [
      Tool.make({
        ...common,
        name: "TaskOutput",
        aliases: ["BashOutput"],
        description:
          "Get the status and output of a background command, agent or workflow. A command gives only what is new. With block, wait for its end first.",
        concurrent: true,
        input: () =>
          Schema.Struct({
            ...taskId(),
            block: Schema.optional(Schema.Boolean),
            timeout: Schema.optional(
              Schema.Number.pipe(Schema.between(0, 600_000)).annotations({
                description: "Milliseconds; default 30000",
              }),
            ),
          }),
        run: (input) =>
          Effect.gen(function* () {
            const task = yield* tasks.find(idOf(input))
            if (input.block) yield* Effect.timeoutOption(task.awaitEnd, input.timeout ?? 30_000)
            const { status, summary } = task.view()
            return [`status: ${status}`, summary, task.takeOutput() || "(No new output.)"].filter(Boolean).join("\n")
          }),
      }),
      Tool.make({
        ...common,
        name: "TaskStop",
        aliases: ["KillShell", "KillBash"],
        description: "Stop a background command, agent or workflow.",
        input: () => Schema.Struct(taskId()),
        run: (input) => stop(idOf(input)),
      }),
    ]

    const list = Effect.map(tasks.list, (views) => {
      const lines = views.map(
        ({ id, kind, status, description }) => `- \`${shortId(id)}\` ${kind}, ${status}: ${description}`,
      )
      return lines.join("\n") || "No background tasks."
    })
    const answer = (args: string): Effect.Effect<string, Tool.ToolError> => {
      const [action = "", id = ""] = args.split(/\s+/)
      switch (action) {
        case "":
          return list
        case "stop":
          return stop(id)
        case "output":
          return Effect.map(tasks.find(id), (task) => fenced(task.output() || "(No new output.)"))
        case "background":
          return Effect.map(tasks.moveAll, (count) =>
            count > 0 ? "Moved to the background." : "No command or sub-agent is running in the foreground.",
          )
        default:
          return new Tool.ToolError({ message: `Use /tasks ${ARGUMENTS}.` })
      }
    }
    const command: SlashCommand = {
      name: "tasks",
      description: "List, read or stop background work",
      argumentHint: ARGUMENTS,
      immediate: true,
      run: (args) => Effect.map(answer(args), (output) => ({ output })),
    }

    const serve: Hooks["serve"] = (call) => {
      if (call._tag === "StopTask") return Effect.as(stop(call.id), [{ _tag: "Done" }])
      if (call._tag === "MoveToBackground") return Effect.as(tasks.moveAll, [{ _tag: "Done" }])
      if (call._tag !== "ReadTask") return Effect.succeed([])
      return Effect.map(tasks.find(call.id), (task) => [{ _tag: "TaskOutput", output: task.output() }])
    }

    return { collectTools: Effect.succeed(tools), commands: Effect.succeed([command]), serve }
  }),
)

export const BackgroundTasks: Slot.Slot = Slot.make({ name: "tasks", layer })
