/** Runs the handlers that match an event, side by side, and gathers what they say. */
import { join } from "node:path"
import { Array, Effect, FiberSet, Option, Scope } from "effect"
import { currentModel } from "../../core/agent/compaction.ts"
import { Controls } from "../../core/agent/controls.ts"
import { SessionEvent, SessionEvents } from "../../core/agent/events.ts"
import { Inbox } from "../../core/agent/inbox.ts"
import { Role } from "../../core/agent/role.ts"
import { info, wake } from "../../core/conversation/message.ts"
import type { Failure } from "../../core/protocol/sessions.ts"
import type { HookEvent, Occasion } from "../../layers/claude/hook-events.ts"
import type { MiddlewareServices } from "../../layers/host/slot.ts"
import { Policy } from "../../layers/permissions/policy.ts"
import { SessionOptions } from "../../layers/settings/session-options.ts"
import { Settings } from "../../layers/settings/settings.ts"
import { agentVariables } from "../../layers/system/agent-variables.ts"
import { Environment, type Variables } from "../../layers/system/environment.ts"
import { makeCapture, outputsFolder } from "../../layers/system/output/capture.ts"
import { Scratch } from "../../layers/system/scratch.ts"
import { ShellSetup } from "../../layers/system/shell-setup.ts"
import { perform } from "./actions.ts"
import type { Handler } from "./config.ts"
import { interpret, type RawReply, type Reply } from "./reply.ts"
import { makeTranscript } from "./transcript.ts"

export type Runner = (
  event: HookEvent,
  handlers: ReadonlyArray<Handler>,
  occasion: Occasion,
) => Effect.Effect<ReadonlyArray<Reply>, Failure, MiddlewareServices>

const MAX_TEXT = 10_000

/** What these write to `$CLAUDE_ENV_FILE` runs before each shell command. Each has a file of its own. */
const SET_VARIABLES: ReadonlyArray<HookEvent> = ["Setup", "SessionStart", "CwdChanged", "FileChanged"]

/** Async hooks run in `background`. */
export const makeRunner = (
  { sessionId, promptId }: { readonly sessionId: string; readonly promptId: () => string | undefined },
  scope: Scope.Scope,
  background: FiberSet.FiberSet,
): Effect.Effect<Runner, never, MiddlewareServices> =>
  Effect.gen(function* () {
    const role = yield* Role
    const { agentId, parent } = role
    const events = yield* SessionEvents
    const policy = yield* Policy
    const outputs = outputsFolder((yield* Environment).periHome)
    const updateTranscript = yield* makeTranscript
    const shell = yield* ShellSetup
    const spent = new Set<Handler>()

    const bounded = (text: string | undefined) => {
      const capture = makeCapture(outputs, MAX_TEXT)
      capture.write(text ?? "")
      return capture.text() || undefined
    }

    const { hookEvents } = yield* SessionOptions
    const tell = (id: string, { event }: Handler, subject: string | undefined, raw?: RawReply) => {
      if (!hookEvents) return Effect.void
      const result = raw && { code: raw.code, stdout: bounded(raw.stdout) ?? "", stderr: bounded(raw.stderr) ?? "" }
      return events.publish(SessionEvent.HookRan({ id, event, subject, result }))
    }

    const statuses: Array<string> = []
    const showStatus = Effect.suspend(() => events.publish(SessionEvent.HookStatus({ text: statuses.at(-1) ?? "" })))
    const withStatus = <A, E, R>({ action: { statusMessage } }: Handler, work: Effect.Effect<A, E, R>) => {
      if (!statusMessage) return work
      const show = Effect.sync(() => statuses.push(statusMessage))
      const hide = Effect.sync(() => statuses.splice(statuses.indexOf(statusMessage), 1))
      return Effect.acquireUseRelease(
        Effect.zipRight(show, showStatus),
        () => work,
        () => Effect.zipRight(hide, showStatus),
      )
    }

    const run = (handler: Handler, input: string, variables: Variables, subject: string | undefined) =>
      Effect.gen(function* () {
        const id = crypto.randomUUID()
        yield* tell(id, handler, subject)
        const raw = yield* Effect.catchAll(perform(handler, input, variables), ({ message }) =>
          Effect.succeed({ code: 1, stdout: "", stderr: message }),
        )
        yield* tell(id, handler, subject, raw)
        const reply = interpret(handler.event, raw)
        if (reply?.message) yield* events.warn(bounded(reply.message) ?? "")
        if (reply) return { ...reply, block: bounded(reply.block), context: bounded(reply.context) }
        const failure = `The ${handler.event} hook "${handler.label}" failed: ${bounded(raw.stderr.trim()) ?? `exit code ${raw.code}`}`
        yield* events.warn(failure)
        return { block: handler.action.onFailure === "block" ? failure : undefined, specific: {} } satisfies Reply
      }).pipe(Scope.extend(scope))

    const later = ({ action }: Handler, running: ReturnType<typeof run>) =>
      Effect.gen(function* () {
        const inbox = yield* Inbox
        const wakes = action.type === "command" && action.asyncRewake
        const reply: Reply = yield* running
        if (wakes && reply.block) yield* inbox.offer(wake(`A hook reports: ${reply.block}`))
        else if (reply.context) yield* inbox.offer(info(reply.context))
      }).pipe(Effect.interruptible, FiberSet.run(background), Effect.as<Reply>({ specific: {} }))

    return (event: HookEvent, handlers: ReadonlyArray<Handler>, { subjects, call, fields }: Occasion) =>
      Effect.gen(function* () {
        const matching = yield* Effect.filter(handlers, (handler) => {
          const rule = handler.action.if
          if (spent.has(handler) || subjects?.some(handler.matches) === false) return Effect.succeed(false)
          if (rule === undefined) return Effect.succeed(true)
          return call ? policy.concerns(rule, call) : Effect.succeed(false)
        })
        const due = Array.dedupeWith(matching, (a, b) => a.key === b.key)
        if (due.length === 0) return []
        for (const handler of due) if (handler.action.once) spent.add(handler)

        const transcript = yield* updateTranscript
        const { mode, effort } = yield* (yield* Controls).get
        const model = Option.getOrUndefined(yield* Effect.option(currentModel))
        const input = JSON.stringify({
          session_id: sessionId,
          transcript_path: transcript,
          // The handler itself starts in `cwd` all the same, so that one given by a relative path is still found.
          cwd: shell.folderOf(agentId) ?? role.cwd,
          prompt_id: promptId(),
          permission_mode: mode,
          model: model?.origin.model,
          effort: effort && { level: effort },
          hook_event_name: event,
          ...(parent && { agent_id: agentId, agent_type: parent.agentType }),
          ...(event === "SubagentStop" && { agent_transcript_path: transcript }),
          ...fields,
        })
        const envFile = SET_VARIABLES.includes(event) ? join(yield* (yield* Scratch).folder, `${event}.sh`) : undefined
        if (envFile) yield* shell.addEnvFile(envFile)
        const variables = {
          ...(yield* Settings).variables,
          ...(yield* agentVariables),
          CLAUDE_PROJECT_DIR: (yield* SessionOptions).cwd,
          CLAUDE_ENV_FILE: envFile,
          CLAUDE_EFFORT: effort,
        }

        return yield* Effect.forEach(
          due,
          (handler): Effect.Effect<Reply, never, Effect.Effect.Context<ReturnType<typeof later>>> => {
            const { action } = handler
            const inBackground =
              action.type === "command" && (action.async || action.asyncRewake) && event !== "SessionEnd"
            const running = run(handler, input, variables, subjects?.[0])
            return inBackground ? later(handler, running) : withStatus(handler, running)
          },
          { concurrency: "unbounded" },
        )
      })
  })
