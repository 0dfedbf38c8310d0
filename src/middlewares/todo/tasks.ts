/** The four tools that keep a task list one task at a time, under the names and parameters of Claude Code's. */

import { Array, Effect } from "effect"
import * as Schema from "effect/Schema"
import type { Role } from "../../core/agent/role.ts"
import * as Thread from "../../core/thread/thread.ts"
import * as Tool from "../../core/tool/tool.ts"
import { announcer, type HookEvents } from "../../layers/claude/hook-events.ts"

export const MAX_ITEMS = 200

export const Status = Schema.Literal("pending", "in_progress", "completed")

const Ids = () => Schema.Array(Schema.String)
const Metadata = () => Schema.Record({ key: Schema.String, value: Schema.Unknown })

const Task = () =>
  Schema.Struct({
    id: Schema.String,
    subject: Schema.String,
    description: Schema.String,
    status: Status,
    blockedBy: Ids(),
    activeForm: Schema.optional(Schema.String),
    owner: Schema.optional(Schema.String),
    metadata: Schema.optional(Metadata()),
  })
export type Task = ReturnType<typeof Task>["Type"]

/** `created` counts deleted tasks too, so that no id is used twice. */
const Board = () => Schema.Struct({ created: Schema.Number, tasks: Schema.Array(Task()) })

const Update = () =>
  Schema.Struct({
    taskId: Schema.String,
    status: Schema.optional(Schema.Literal(...Status.literals, "deleted")),
    subject: Schema.optional(Schema.String),
    description: Schema.optional(Schema.String),
    activeForm: Schema.optional(Schema.String),
    owner: Schema.optional(Schema.String),
    metadata: Schema.optional(Metadata()),
    addBlocks: Schema.optional(Ids()),
    addBlockedBy: Schema.optional(Ids()),
  })
type Update = ReturnType<typeof Update>["Type"]

const find = (tasks: ReadonlyArray<Task>, id: string) =>
  Effect.mapError(
    Array.findFirst(tasks, (task) => task.id === id),
    () => new Tool.ToolError({ message: `There is no task ${id}. TaskList shows them all.` }),
  )

const updated = (tasks: ReadonlyArray<Task>, update: Update): ReadonlyArray<Task> => {
  const { taskId, status, addBlocks = [], addBlockedBy = [] } = update
  if (status === "deleted")
    return tasks
      .filter(({ id }) => id !== taskId)
      .map((task) => ({ ...task, blockedBy: task.blockedBy.filter((id) => id !== taskId) }))
  return tasks.map((task) => {
    if (addBlocks.includes(task.id)) return { ...task, blockedBy: Array.union(task.blockedBy, [taskId]) }
    if (task.id !== taskId) return task
    return {
      id: task.id,
      status: status ?? task.status,
      subject: update.subject ?? task.subject,
      description: update.description ?? task.description,
      activeForm: update.activeForm ?? task.activeForm,
      owner: update.owner ?? task.owner,
      metadata: update.metadata ? { ...task.metadata, ...update.metadata } : task.metadata,
      blockedBy: Array.union(task.blockedBy, addBlockedBy),
    }
  })
}

/** One line for each task. A task that is completed blocks no other. */
export const linesOf = (tasks: ReadonlyArray<Task>): ReadonlyArray<string> => {
  const open = new Set(tasks.filter(({ status }) => status !== "completed").map(({ id }) => id))
  return tasks.map(({ id, status, subject, owner, blockedBy }) => {
    const blockers = blockedBy.filter((other) => open.has(other)).join(", #")
    return [`#${id} [${status}] ${subject}`, owner && `(${owner})`, blockers && `[blocked by #${blockers}]`]
      .filter(Boolean)
      .join(" ")
  })
}

export interface TaskBoard {
  readonly tasks: Effect.Effect<ReadonlyArray<Task>>
  /** `announce` runs after each change. */
  readonly tools: (announce: Effect.Effect<void>) => ReadonlyArray<Tool.Tool>
}

export const makeTaskBoard: Effect.Effect<TaskBoard, never, Thread.Thread | HookEvents | Role> = Effect.gen(
  function* () {
    const stored = yield* Thread.state("todo.tasks", Board)
    const board = Effect.map(stored.get, (found) => found ?? { created: 0, tasks: [] })
    const tasks = Effect.map(board, (found) => found.tasks)
    // The calls of one reply may run side by side.
    const oneAtATime = (yield* Effect.makeSemaphore(1)).withPermits(1)
    const common = {
      visibility: "deferred",
      access: () => ({ kind: "session" }) as const,
      display: () => ({ style: "silent" }) as const,
    } as const

    const tellHooks = yield* announcer
    const unlessBlocked = (event: "TaskCreated" | "TaskCompleted", { id, subject, description }: Task) =>
      Effect.gen(function* () {
        const fields = { task_id: id, task_subject: subject, task_description: description }
        const { block } = yield* tellHooks(event, { fields })
        if (block !== undefined)
          return yield* new Tool.ToolError({ message: `The list is unchanged. A hook says: ${block}` })
      })

    const create = (announce: Effect.Effect<void>) =>
      Tool.make({
        ...common,
        name: "TaskCreate",
        description: "Add one task to the task list that the user sees.",
        input: () => Task().pick("subject", "description", "activeForm", "metadata"),
        run: (fields) =>
          Effect.gen(function* () {
            const { created, tasks } = yield* board
            if (tasks.length >= MAX_ITEMS) return Tool.failure(`The list holds ${MAX_ITEMS} tasks. Delete some first.`)
            const task: Task = { ...fields, id: String(created + 1), status: "pending", blockedBy: [] }
            yield* unlessBlocked("TaskCreated", task)
            yield* stored.set({ created: created + 1, tasks: [...tasks, task] })
            yield* announce
            return { ...Tool.success(`Created task #${task.id}.`), details: { task } }
          }).pipe(oneAtATime),
      })

    const update = (announce: Effect.Effect<void>) =>
      Tool.make({
        ...common,
        name: "TaskUpdate",
        description: "Change the status, owner, text or dependencies of a task on the task list, or delete it.",
        input: Update,
        run: (input) =>
          Effect.gen(function* () {
            const { created, tasks } = yield* board
            const others = [...(input.addBlocks ?? []), ...(input.addBlockedBy ?? [])]
            if (others.includes(input.taskId)) return Tool.failure("A task cannot block itself.")
            for (const id of [input.taskId, ...others]) yield* find(tasks, id)
            const changed = updated(tasks, input)
            const completes = input.status === "completed" && (yield* find(tasks, input.taskId)).status !== "completed"
            if (completes) yield* unlessBlocked("TaskCompleted", yield* find(changed, input.taskId))
            yield* stored.set({ created, tasks: changed })
            yield* announce
            return `Updated task #${input.taskId}.`
          }).pipe(oneAtATime),
      })

    const get = Tool.make({
      ...common,
      name: "TaskGet",
      description: "Read one task of the task list in full.",
      input: () => Update().pick("taskId"),
      run: ({ taskId }) =>
        Effect.gen(function* () {
          const all = yield* tasks
          const blocks = all.filter(({ blockedBy }) => blockedBy.includes(taskId)).map(({ id }) => id)
          const task = { ...(yield* find(all, taskId)), blocks }
          return { ...Tool.success(JSON.stringify(task)), details: { task } }
        }).pipe(oneAtATime),
    })

    const list = Tool.make({
      ...common,
      name: "TaskList",
      description: "Show the tasks that TaskCreate put on the task list.",
      input: () => Schema.Struct({}),
      run: () =>
        Effect.map(tasks, (all) => ({
          ...Tool.success(linesOf(all).join("\n") || "There are no tasks."),
          details: { tasks: all },
        })).pipe(oneAtATime),
    })

    return { tasks, tools: (announce) => [create(announce), update(announce), get, list] }
  },
)
