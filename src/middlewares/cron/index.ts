/** Prompts that come at set times. They are kept with the thread, and fire while its session is open. */

import { Clock, Effect, Layer, Queue } from "effect"
import * as Schema from "effect/Schema"
import { SessionEvents } from "../../core/agent/events.ts"
import { Inbox } from "../../core/agent/inbox.ts"
import { Middleware } from "../../core/chain/middleware.ts"
import type { SlashCommand } from "../../core/chain/slash-command.ts"
import { wake } from "../../core/conversation/message.ts"
import { shorten } from "../../core/conversation/unicode.ts"
import * as Thread from "../../core/thread/thread.ts"
import * as Tool from "../../core/tool/tool.ts"
import * as Slot from "../../layers/host/slot.ts"
import { SessionOptions } from "../../layers/settings/session-options.ts"
import { Settings } from "../../layers/settings/settings.ts"

const Jobs = () =>
  Schema.Array(
    Schema.Struct({
      id: Schema.String,
      cron: Schema.String,
      prompt: Schema.String,
      recurring: Schema.Boolean,
      nextAt: Schema.Number,
    }),
  )
type Job = ReturnType<typeof Jobs>["Type"][number]

const MAX_JOBS = 50
/** Timers stand still while a laptop sleeps, so the clock is read at least this often. */
const LONGEST_NAP_MS = 60_000

const ONLY_WHILE_OPEN = "It fires only while this session is open."
const WILL_NOT_FIRE =
  "This run exits once it has answered, and after that the job will not fire unless the thread is resumed. " +
  "For a job that runs by itself, use the system's cron."

const lineOf = ({ id, cron, recurring, nextAt, prompt }: Job) =>
  `- \`${id}\` \`${cron}\`${recurring ? "" : " once"}, next ${new Date(nextAt).toISOString()}: ${shorten(prompt, 200)}`

const layer = Layer.scoped(
  Middleware,
  Effect.gen(function* () {
    const inbox = yield* Inbox
    const { warn } = yield* SessionEvents
    const { TZ } = (yield* Settings).variables
    const { attended, singlePrompt } = yield* SessionOptions
    const stored = yield* Thread.state("cron.jobs", Jobs)
    const jobs = Effect.map(stored.get, (all = []) => all)
    const changed = yield* Queue.dropping<void>(1)
    const exclusively = (yield* Effect.makeSemaphore(1)).withPermits(1)
    /** Those whose prompt the model has not read yet. They do not fire again until it has. */
    const unread = new Set<string>()

    const nextOf = (cron: string) =>
      Effect.flatMap(
        Effect.zip(
          Effect.promise(() => import("./schedule.ts")),
          Clock.currentTimeMillis,
        ),
        ([{ nextAfter }, now]) => nextAfter(cron, TZ, now),
      )
    const update = (change: (all: ReadonlyArray<Job>) => ReadonlyArray<Job>) =>
      exclusively(Effect.flatMap(jobs, (all) => stored.set(change(all)))).pipe(Effect.zipRight(changed.offer()))

    const fire = (job: Job) =>
      Effect.gen(function* () {
        const next = job.recurring ? [{ ...job, nextAt: yield* nextOf(job.cron) }] : []
        yield* update((all) => all.flatMap((other) => (other.id === job.id ? next : [other])))
        if (!unread.has(job.id)) yield* inbox.offer(wake(`The scheduled job ${job.id} is due:\n${job.prompt}`))
        unread.add(job.id)
      })
    const tick = Effect.gen(function* () {
      const now = yield* Clock.currentTimeMillis
      yield* Effect.forEach(
        (yield* jobs).filter(({ nextAt }) => nextAt <= now),
        fire,
      )
      const soonest = Math.min(...(yield* jobs).map(({ nextAt }) => nextAt))
      yield* soonest === Infinity
        ? changed.take
        : Effect.race(changed.take, Effect.sleep(Math.min(soonest - now, LONGEST_NAP_MS)))
    }).pipe(
      Effect.catchAll(({ message }) =>
        Effect.zipRight(warn(`A scheduled job did not fire. ${message}`), Effect.sleep(LONGEST_NAP_MS)),
      ),
    )
    yield* Effect.forkScoped(Effect.interruptible(Effect.forever(tick)))

    const list = Effect.map(jobs, (all) => all.map(lineOf).join("\n") || "There are no scheduled jobs.")
    const remove = (id: string) =>
      Effect.gen(function* () {
        if (!(yield* jobs).some((job) => job.id === id))
          return yield* new Tool.ToolError({ message: `There is no job ${id}.\n${yield* list}` })
        return yield* Effect.as(
          update((all) => all.filter((job) => job.id !== id)),
          `Deleted ${id}.`,
        )
      })

    const common = { visibility: "deferred", access: () => ({ kind: "session" }) as const } as const
    const tools = [
      Tool.make({
        ...common,
        name: "CronCreate",
        description:
          "Schedule a prompt to yourself, with a five-field cron expression in the user's time zone. It recurs unless recurring is false, and fires only while this session is open.",
        input: () =>
          Schema.Struct({
            cron: Schema.String,
            prompt: Schema.NonEmptyString,
            recurring: Schema.optional(Schema.Boolean),
          }),
        title: ({ cron }) => cron,
        run: ({ cron, prompt, recurring = true }) =>
          Effect.gen(function* () {
            if ((yield* jobs).length >= MAX_JOBS)
              return Tool.failure(`There are ${MAX_JOBS} jobs, which is the limit. Delete one.`)
            const job = { id: crypto.randomUUID().slice(0, 8), cron, prompt, recurring, nextAt: yield* nextOf(cron) }
            yield* update((all) => [...all, job])
            const scheduled = `Scheduled:\n${lineOf(job)}`
            if (!singlePrompt) return attended ? scheduled : `${scheduled}\n${ONLY_WHILE_OPEN}`
            yield* warn(WILL_NOT_FIRE)
            return `${scheduled}\nWarning: ${WILL_NOT_FIRE}`
          }),
      }),
      Tool.make({
        ...common,
        name: "CronList",
        description: "List the scheduled prompts.",
        input: () => Schema.Struct({}),
        run: () => list,
      }),
      Tool.make({
        ...common,
        name: "CronDelete",
        description: "Delete a scheduled prompt.",
        input: () => Schema.Struct({ id: Schema.String }),
        title: ({ id }) => id,
        run: ({ id }) => remove(id),
      }),
    ]
    const command: SlashCommand = {
      name: "cron",
      description: "List scheduled prompts, or delete one",
      argumentHint: "[delete <id>]",
      immediate: true,
      run: (args) =>
        Effect.map(args.startsWith("delete") ? remove(args.slice(6).trim()) : list, (output) => ({ output })),
    }

    const markRead = Effect.map(inbox.isDue, (isDue) => {
      if (!isDue) unread.clear()
    })
    return {
      collectTools: Effect.succeed(tools),
      commands: Effect.succeed([command]),
      inventory: Effect.map(jobs, (all) => all.map(({ id }) => ({ kind: "scheduled_job" as const, name: id }))),
      beforeModel: Effect.as(markRead, []),
      afterTurn: () => Effect.zipRight(markRead, changed.offer()),
    }
  }),
)

export const CronJobs: Slot.Slot = Slot.make({ name: "cron", mainOnly: true, layer })
