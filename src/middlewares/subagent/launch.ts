/** Carries out a call of the Agent tool: starts a child, resumes one, or sends one a message. */

import { Effect, Fiber, Option, type Scope } from "effect"
import * as Schema from "effect/Schema"
import type { Agent } from "../../core/agent/agent.ts"
import { Role } from "../../core/agent/role.ts"
import { info, prompt, type UserMessage } from "../../core/conversation/message.ts"
import { fromLog } from "../../core/conversation/transcript.ts"
import type { Outcome } from "../../core/protocol/outcome.ts"
import { ThreadStore } from "../../core/thread/thread-store.ts"
import * as Tool from "../../core/tool/tool.ts"
import { runToEnd, spawnChild } from "../../layers/agents/children.ts"
import { movable } from "../../layers/agents/movable.ts"
import type { StartTask } from "../../layers/agents/tasks.ts"
import type { MiddlewareServices } from "../../layers/host/slot.ts"
import { CHILD, type Order, Stored, specFor } from "./child.ts"
import { Definitions, findDefinition } from "./definitions.ts"
import { declareServers } from "./equipment.ts"
import type { Input } from "./input.ts"
import { SubagentPool } from "./pool.ts"
import { worktree } from "./worktree.ts"

const storedChild = (id: string) =>
  Effect.gen(function* () {
    const store = yield* ThreadStore
    yield* Effect.scoped(store.lease(id)).pipe(
      Effect.mapError((error) =>
        error.reason === "busy"
          ? new Tool.ToolError({
              message: `Thread ${id} is still active, and cannot be reached from here. Wait for it to end.`,
            })
          : error,
      ),
    )
    const { header, entries } = yield* store.read(id)
    const stored = Schema.decodeUnknownOption(Stored)(fromLog(entries).state.get(CHILD))
    return header.parentId !== undefined && Option.isSome(stored)
      ? stored.value
      : yield* new Tool.ToolError({ message: `Thread ${id} is not a sub-agent's.` })
  })

const orderFor = (input: Input, callId: string) =>
  Effect.gen(function* () {
    const all = (yield* Definitions).all()
    const resumed = input.resume_thread_id ? yield* storedChild(input.resume_thread_id) : undefined
    const type = resumed?.type ?? (input.subagent_type || "general-purpose")
    const definition = findDefinition(all, type)
    if (!definition)
      return yield* new Tool.ToolError({
        message: `There is no agent type "${type}". Types: ${all.map(({ name }) => name).join(", ")}.`,
      })
    if (!resumed && !input.prompt?.trim()) return yield* new Tool.ToolError({ message: "Give the sub-agent a prompt." })
    return {
      id: input.resume_thread_id || crypto.randomUUID(),
      callId,
      definition,
      start: resumed ? "resume" : input.fork ? "fork" : "new",
      isolated: resumed?.isolated ?? (input.isolation === "worktree" || definition.isolated),
      model: input.model,
      outputSchema: input.output_schema,
    } satisfies Order
  })

/** The agent that calls the tool. */
export interface Caller {
  /** Whether it runs as a definition, as with `--agent`. */
  readonly hasPart: boolean
  readonly startTask: StartTask
  readonly awaitMove: Effect.Effect<void>
  readonly scope: Scope.Scope
}

export const launch = (
  { hasPart, startTask, awaitMove, scope }: Caller,
  input: Input,
  callId: string,
): Effect.Effect<Tool.ToolResult, Tool.Failure, MiddlewareServices | Definitions | SubagentPool> =>
  Effect.gen(function* () {
    const pool = yield* SubagentPool
    const receiver = pool.receivers.get(input.resume_thread_id ?? "")
    if (receiver) {
      if (!input.prompt?.trim())
        return Tool.failure("That sub-agent is still running. Give a prompt to send it, or wait for its result.")
      yield* receiver(info(`A message from the agent that started you:\n${input.prompt}`))
      return Tool.success(`action: send\nstatus: queued\nthread_id: ${input.resume_thread_id}`)
    }

    const order = yield* orderFor(input, callId)
    const { id, definition } = order
    const spec = yield* specFor(order, hasPart)
    const { cwd, depth } = yield* Role
    const early: Array<UserMessage> = []
    let child: Agent | undefined
    let remark = ""

    const work = Effect.gen(function* () {
      const folder = order.isolated ? yield* worktree(id, cwd, (note) => (remark = note)) : cwd
      yield* declareServers(id, definition)
      child = yield* spawnChild({ ...spec, cwd: folder })
      yield* Effect.forEach(early, child.inbox.offer)
      return yield* runToEnd(child, [prompt(input.prompt?.trim() || "Go on.")])
    }).pipe(Effect.scoped, pool.permitsAt(depth).withPermits(1))

    const reportOf = ({ reason, text, message, output }: Outcome) =>
      [
        reason !== "completed" && `The sub-agent did not finish: ${message}`,
        output === undefined ? text : JSON.stringify(output),
        remark,
      ]
        .filter(Boolean)
        .join("\n\n")
    const receipt = `${order.start === "resume" ? "action: resume\n" : ""}thread_id: ${id}`

    const resultOf = (outcome: Outcome): Tool.ToolResult => ({
      ...Tool.success(`${reportOf(outcome)}\n\n${receipt}`.trim()),
      isError: outcome.reason !== "completed",
      details: { status: outcome.reason, agentId: id, text: outcome.text, output: outcome.output },
    })

    /** `stop` ends work that began before its task did. */
    const asTask = (rest: Effect.Effect<Outcome, Tool.Failure>, stop: Effect.Effect<unknown>, opening: string) =>
      Effect.gen(function* () {
        let report = ""
        const run = Effect.map(rest, (outcome) => {
          report = reportOf(outcome)
          return { ok: outcome.reason === "completed", summary: `It took ${outcome.steps} steps.` }
        })
        const ended = Effect.zipRight(
          Effect.sync(() => pool.receivers.delete(id)),
          stop,
        )
        pool.receivers.set(id, (message) => child?.inbox.offer(message) ?? Effect.sync(() => void early.push(message)))
        const description = input.description ?? definition.name
        const task = {
          id,
          kind: "agent",
          description,
          callId,
          awaited: true,
          output: () => report,
          run,
          ended,
        } as const
        yield* Effect.tapError(startTask(task), () => ended)
        return Tool.success(
          `${opening} Its result will come to you, so do not poll. TaskStop takes the same id.\n${receipt}`,
        )
      }).pipe(Effect.uninterruptible)

    if (input.run_in_background ?? definition.background) {
      const services = yield* Effect.context<Effect.Effect.Context<typeof work>>()
      return yield* asTask(Effect.provide(work, services), Effect.void, "Started in the background.")
    }
    const ending = yield* movable(work, {
      scope,
      when: depth === 0 ? awaitMove : Effect.never,
      adopt: (begun) => asTask(Fiber.join(begun), Fiber.interrupt(begun), "The user moved it to the background."),
    })
    return "reason" in ending ? resultOf(ending) : ending
  })
