/** Plan mode: the model is told when it begins and ends, and leaves it by having a plan accepted. */
import { Effect } from "effect"
import * as Schema from "effect/Schema"
import { Controls } from "../../core/agent/controls.ts"
import { Role } from "../../core/agent/role.ts"
import type { SlashCommand } from "../../core/chain/slash-command.ts"
import { info, text } from "../../core/conversation/message.ts"
import { Broker } from "../../core/session/broker.ts"
import * as Thread from "../../core/thread/thread.ts"
import * as Tool from "../../core/tool/tool.ts"
import { makePlans } from "./plans.ts"

const READ_ONLY = "Plan mode is on: read and explore, but change nothing."
const PRESENT =
  'When you know what to do, present it for approval: call ExecuteExtraTool with tool_name "ExitPlanMode" and params {"plan": "<Markdown>"}.'

export const planMode = Effect.gen(function* () {
  const controls = yield* Controls
  const broker = yield* Broker
  const isMain = (yield* Role).depth === 0
  const told = yield* Thread.state("permissions.planning", Schema.Boolean)
  const plans = yield* makePlans
  const planning = Effect.map(controls.get, ({ mode }) => mode === "plan")
  const begun = info(
    isMain && broker.attended ? `${READ_ONLY} ${PRESENT}` : `${READ_ONLY} End with your plan or findings.`,
  )

  const enter = Tool.make({
    name: "EnterPlanMode",
    description: "Switch to plan mode, to explore without changing anything until the user accepts your plan.",
    visibility: "deferred",
    input: () => Schema.Struct({}),
    access: () => ({ kind: "session" }),
    run: () => Effect.as(controls.set({ mode: "plan" }), "Plan mode is on."),
  })

  const exit = Tool.make({
    name: "ExitPlanMode",
    description: "In plan mode, show the user your plan and ask to start on it.",
    visibility: "deferred",
    keepsResult: true,
    input: () => Schema.Struct({ plan: Schema.optionalWith(Schema.String, { default: () => "" }) }),
    access: () => ({ kind: "session" }),
    run: ({ plan }) =>
      Effect.gen(function* () {
        if (!(yield* planning)) return Tool.failure("Plan mode is not on. Go ahead.")
        yield* plans.propose(plan)
        const { mode, plan: rewritten } = yield* broker.ask({ kind: "plan", plan })
        yield* plans.accept(rewritten ?? plan)
        yield* controls.set({ mode })
        if (rewritten === undefined) return "The user accepted the plan. Carry it out."
        return `The user rewrote the plan, and accepted it. Carry out their version:\n\n${rewritten}`
      }).pipe(
        Effect.catchTag("Refused", ({ by, message }) =>
          Effect.succeed(
            Tool.failure(
              by === "user"
                ? `The user wants to keep planning. ${message}`
                : "Nobody is there to accept it, so plan mode stays on. Give the plan as your reply.",
            ),
          ),
        ),
      ),
  })

  // With nobody to accept a plan, there would be no way back.
  const tools = broker.attended ? [enter, exit] : [exit]

  const command: SlashCommand = {
    name: "plan",
    description: "Show the plan, or plan a task before anything is changed",
    argumentHint: "[task]",
    run: (task) =>
      Effect.gen(function* () {
        const shown = task ? undefined : yield* plans.shown
        if (shown) return { output: shown }
        yield* controls.set({ mode: "plan" })
        return task ? { prompt: [text(task)] } : { output: "There is no plan yet. Plan mode is on: describe the task." }
      }),
  }

  return {
    commands: [command],
    collectTools: Effect.succeed(isMain ? tools : []),
    beforeModel: Effect.gen(function* () {
      const now = yield* planning
      if (now === ((yield* told.get) ?? false)) return []
      yield* told.set(now)
      return [now ? begun : info("Plan mode is off. You may make changes again.")]
    }),
    carryOver: Effect.zipWith(plans.carryOver, planning, (plan, now) => (now ? [...plan, begun] : plan)),
  }
})
