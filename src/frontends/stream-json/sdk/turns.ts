/**
 * The host's prompts, from `init` to `result`. A prompt that comes in mid-turn joins that turn and shares its result.
 * A result waits for the background agents of its turn, since the SDKs close stdin when they see it.
 */
import { Clock, Effect, type Scope } from "effect"
import type { Content } from "../../../core/conversation/message.ts"
import { Command, noSpend } from "../../../core/protocol/client.ts"
import type { Published } from "../../../core/protocol/event.ts"
import type { Outcome } from "../../../core/protocol/outcome.ts"
import type { Failure, SessionHandle } from "../../../core/protocol/sessions.ts"
import { usageShape } from "../../../layers/claude/api-messages.ts"
import { Environment, VERSION } from "../../../layers/system/environment.ts"
import { commandsWith } from "../../own-command.ts"
import { report } from "../../stdio.ts"
import { accountOf } from "../account.ts"
import { initLine } from "../json-lines.ts"
import * as Result from "../result.ts"
import { makeAgentStopper } from "./agent-stopper.ts"
import { CLEAR } from "./clear.ts"
import { AT_PROMPT, endedWell, failureLines, resultFields, stageAfter } from "./endings.ts"
import type { HostFlags } from "./flags.ts"
import type { Printer } from "./printer.ts"

export interface Prompt {
  readonly uuid: string
  readonly content: ReadonlyArray<Content>
  /** As the host sent it. */
  readonly message: unknown
}

export interface Turns {
  readonly submit: (prompt: Prompt) => Effect.Effect<void, Failure>
  /** Gives a prompt that cannot be run its result. */
  readonly refuse: (message: string) => Effect.Effect<void, Failure>
  /** Gives its result to the `/clear` that opened this session. */
  readonly answerClear: (prompt: Prompt) => Effect.Effect<void, Failure>
  /** Whether every prompt has its result. */
  readonly isAtRest: Effect.Effect<boolean>
  readonly interrupt: (dropsQueued: boolean) => Effect.Effect<object, Failure>
  /** Prints the event. It must be shown each one, in order. */
  readonly see: (event: Published) => Effect.Effect<void, Failure>
  /** Waits until every prompt has its result, and says whether the last one completed. */
  readonly finished: Effect.Effect<boolean>
}

interface Pending extends Prompt {
  /** The number of the last event before it. */
  readonly seq: number
  isTakenIn: boolean
}

type State = "idle" | "running" | "requires_action"

export const makeTurns = (
  session: SessionHandle,
  printer: Printer,
  flags: HostFlags,
  /** The host lets its user stop each task by itself, so an interrupt spares them all. */
  hostStopsTasks: boolean,
): Effect.Effect<Turns, never, Environment | Scope.Scope> =>
  Effect.gen(function* () {
    const { variables } = yield* Environment
    const showsState = Boolean(variables.CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS)
    const sendsState = showsState || Boolean(variables.CLAUDE_CODE_SDK_READS_SESSION_STATE)
    // A prompt must be known by its receipt before the events that name the receipt are seen.
    const alone = (yield* Effect.makeSemaphore(1)).withPermits(1)
    const atRest = yield* Effect.makeLatch(true)
    const pending = new Map<string, Pending>()
    const questions = new Set<string>()
    let state: State = "idle"
    let stage = AT_PROMPT
    let tally = Result.begin(0, noSpend)
    /** The prompts that the next result answers. */
    const answered: Array<string> = []
    /** The outcome of a turn whose result waits for background work. */
    let held: Outcome | undefined
    let isTurnRunning = false
    let hasCompleted = true

    const become = (next: State) =>
      Effect.suspend(() => {
        const isNews = sendsState && next !== state
        state = next
        const line = {
          type: "system",
          subtype: "session_state_changed",
          state,
          sdk_host_only: showsState ? undefined : true,
        }
        return isNews ? printer.line(line) : Effect.void
      })

    const echo = ({ uuid, message }: Prompt) =>
      flags.replaysPrompts
        ? printer.line({ type: "user", message, parent_tool_use_id: null, uuid, isReplay: true })
        : Effect.void

    const takeIn = (isMeant: (prompt: Pending, receipt: string) => boolean) =>
      Effect.gen(function* () {
        for (const [receipt, prompt] of pending) {
          if (prompt.isTakenIn || !isMeant(prompt, receipt)) continue
          prompt.isTakenIn = true
          answered.push(prompt.uuid)
          yield* echo(prompt)
        }
      })

    const printResult = (counted: Result.Tally, outcome: Outcome, uuids: ReadonlyArray<string>) =>
      Effect.gen(function* () {
        const line = Result.resultLine(counted, outcome, yield* Clock.currentTimeMillis)
        const answers = { user_message_uuid: uuids.at(-1), user_message_uuids: uuids }
        yield* Effect.forEach(failureLines(outcome), printer.line)
        yield* printer.line({
          ...line,
          usage: usageShape(counted.mainUsage),
          ...resultFields(outcome, stage),
          ...answers,
        })
        if (outcome.message) yield* report(`peri: ${outcome.message}`)
        hasCompleted = endedWell(outcome, stage)
      })

    /** For a prompt that no turn takes in. */
    const printLoneResult = (outcome: Outcome, uuids: ReadonlyArray<string>) =>
      Effect.flatMap(Clock.currentTimeMillis, (now) => printResult(Result.begin(now, tally.spend), outcome, uuids))

    const release = Effect.gen(function* () {
      if (held) yield* printResult(tally, held, answered.splice(0))
      held = undefined
    })

    const rest = Effect.suspend(() =>
      held || pending.size > 0 ? Effect.void : Effect.zipRight(become("idle"), atRest.open),
    )

    /** The result of an interrupted turn follows the last lines of the agents that were stopped with it. */
    const releaseOnceStopped: Effect.Effect<void, Failure> = Effect.suspend(() =>
      isTurnRunning || stopper.isBusy() ? Effect.void : Effect.zipRight(release, rest),
    )
    const stopper = yield* makeAgentStopper(session, Effect.ignore(alone(releaseOnceStopped)))

    const printInit = Effect.flatMap(session.describe, (info) => {
      const { apiKeySource = "none" } = accountOf(info)
      return printer.line({
        ...initLine(session, { ...info, commands: commandsWith(info, CLEAR) }),
        apiKeySource,
        claude_code_version: VERSION,
      })
    })

    const answerClear = (prompt: Prompt) =>
      Effect.all(
        [printInit, echo(prompt), printLoneResult({ reason: "completed", text: "", steps: 0 }, [prompt.uuid])],
        {
          discard: true,
        },
      )

    const beginTurn = (seq: number) =>
      Effect.gen(function* () {
        isTurnRunning = true
        yield* atRest.close
        const isForPrompt = [...pending.values()].some((prompt) => prompt.seq < seq)
        if (held?.reason === "completed" && !isForPrompt) return
        yield* release
        tally = Result.begin(yield* Clock.currentTimeMillis, tally.spend)
        yield* become("running")
        yield* printInit
        yield* takeIn((prompt) => prompt.seq < seq)
      })

    const endTurn = (outcome: Outcome, receipts: ReadonlyArray<string>) =>
      Effect.gen(function* () {
        isTurnRunning = false
        yield* takeIn((_, receipt) => receipts.includes(receipt))
        for (const receipt of receipts) pending.delete(receipt)
        held = outcome
        if (outcome.reason !== "completed" && !stopper.isBusy()) yield* release
      })

    const follow = (event: Published): Effect.Effect<void, Failure> => {
      if (event._tag === "Asked") questions.add(event.id)
      if (event._tag === "Settled") questions.delete(event.id)
      if ((event._tag === "Asked" || event._tag === "Settled") && state !== "idle")
        return become(questions.size > 0 ? "requires_action" : "running")
      if (event.source.parent) return Effect.void
      switch (event._tag) {
        case "TurnStarted":
          return beginTurn(event.seq)
        case "MessageAdded": {
          const { message } = event
          return message.role === "user" ? takeIn(({ uuid }) => uuid === message.key) : Effect.void
        }
        case "TurnEnded":
          return endTurn(event.outcome, event.receipts)
        case "Idle":
          for (const receipt of event.receipts) pending.delete(receipt)
          return Effect.zipRight(event.awaiting === 0 ? release : Effect.void, rest)
        case "Snapshot":
          return Effect.forEach(event.events, follow, { discard: true })
        default:
          return Effect.void
      }
    }

    const submit = (prompt: Prompt) =>
      Effect.gen(function* () {
        const { id, seq, outcome } = yield* session.submit(
          Command.Prompt({ content: prompt.content, key: prompt.uuid }),
        )
        // It was sent before, and is not run twice.
        if (outcome) return yield* Effect.zipRight(echo(prompt), printLoneResult(outcome, [prompt.uuid]))
        if (!pending.has(id)) pending.set(id, { ...prompt, seq, isTakenIn: false })
        yield* atRest.close
      })

    const interrupt = (dropsQueued: boolean) =>
      Effect.gen(function* () {
        const waiting = [...pending.values()].filter(({ isTakenIn }) => !isTakenIn).map(({ uuid }) => uuid)
        const queued = isTurnRunning ? waiting : waiting.slice(1)
        if (dropsQueued) yield* session.submit(Command.Withdraw())
        const { seq } = yield* session.submit(Command.Cancel())
        if (!hostStopsTasks) yield* stopper.stopAll(seq)
        yield* releaseOnceStopped
        return dropsQueued ? { still_queued: [], cancelled: queued } : { still_queued: queued }
      })

    return {
      submit: (prompt) => alone(submit(prompt)),
      refuse: (message) => alone(printLoneResult({ reason: "failed", text: "", steps: 0, message }, [])),
      answerClear: (prompt) => alone(answerClear(prompt)),
      isAtRest: alone(Effect.sync(() => !isTurnRunning && !held && pending.size === 0)),
      interrupt: (dropsQueued) => alone(interrupt(dropsQueued)),
      see: (event) =>
        alone(
          Effect.suspend(() => {
            tally = Result.count(tally, event)
            stage = stageAfter(stage, event)
            return Effect.all([printer.event(event), stopper.see(event), follow(event)], { discard: true })
          }),
        ),
      finished: Effect.map(atRest.await, () => hasCompleted),
    }
  })
