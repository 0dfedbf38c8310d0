/** Lets the model keep a visible task list. */

import { Effect, Layer } from "effect"
import * as Schema from "effect/Schema"
import { SessionEvent, SessionEvents } from "../../core/agent/events.ts"
import { Middleware } from "../../core/chain/middleware.ts"
import { info } from "../../core/conversation/message.ts"
import * as Thread from "../../core/thread/thread.ts"
import * as Tool from "../../core/tool/tool.ts"
import * as Slot from "../../layers/host/slot.ts"
import { linesOf, MAX_ITEMS, makeTaskBoard, Status } from "./tasks.ts"

const Todos = () =>
  Schema.Array(
    Schema.Struct({
      content: Schema.String,
      status: Status,
      activeForm: Schema.optional(Schema.String),
    }),
  ).pipe(Schema.maxItems(MAX_ITEMS))

const layer = Layer.effect(
  Middleware,
  Effect.gen(function* () {
    const events = yield* SessionEvents
    const list = yield* Thread.state("todo.list", Todos)
    const board = yield* makeTaskBoard
    let shown: ReturnType<typeof Todos>["Type"] = []
    const announce = Effect.gen(function* () {
      const tasks = (yield* board.tasks).map(({ subject, status, activeForm }) => ({
        content: subject,
        status,
        activeForm,
      }))
      const todos = [...((yield* list.get) ?? []), ...tasks]
      if (JSON.stringify(todos) === JSON.stringify(shown)) return
      shown = todos
      yield* events.publish(SessionEvent.TodosChanged({ todos }))
    })
    yield* announce

    const todoWrite = Tool.make({
      name: "TodoWrite",
      description:
        "Replace the task list that the user sees. Use it for work of three steps or more, and keep it current.",
      input: () => Schema.Struct({ todos: Todos() }),
      access: () => ({ kind: "session" }),
      display: () => ({ style: "silent" }),
      run: ({ todos }) => list.set(todos).pipe(Effect.zipRight(announce), Effect.as("Task list updated.")),
    })

    return {
      collectTools: Effect.succeed([todoWrite, ...board.tools(announce)]),
      // A rewind may have changed it.
      afterTurn: () => announce,
      carryOver: Effect.gen(function* () {
        const todos = ((yield* list.get) ?? []).map(({ status, content }) => `- [${status}] ${content}`)
        const lines = [...todos, ...linesOf(yield* board.tasks)]
        return lines.length === 0 ? [] : [info(`Your task list:\n${lines.join("\n")}`)]
      }),
    }
  }),
)

export const Todo: Slot.Slot = Slot.make({ name: "todo", layer })
