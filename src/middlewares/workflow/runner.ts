/** Runs a workflow: serves its script's requests with sub-agents, or from the journal. */

import { createHash } from "node:crypto"
import { Clock, Effect, Exit, Predicate, Queue } from "effect"
import { SessionEvent, SessionEvents } from "../../core/agent/events.ts"
import { Role } from "../../core/agent/role.ts"
import { Stopped } from "../../core/agent/stopped.ts"
import { textOf } from "../../core/conversation/message.ts"
import { shorten } from "../../core/conversation/unicode.ts"
import { type Failure } from "../../core/protocol/sessions.ts"
import { ToolError } from "../../core/tool/tool.ts"
import { Toolbox } from "../../core/tool/toolbox.ts"
import type { Plugins } from "../../layers/plugins/plugins.ts"
import type { SessionOptions } from "../../layers/settings/session-options.ts"
import * as Owner from "../../layers/stores/owner.ts"
import { type Run, workflowRuns } from "../../layers/stores/workflow-runs.ts"
import * as Disk from "../../layers/system/disk.ts"
import { Environment } from "../../layers/system/environment.ts"
import { objectAt } from "../../layers/text/json.ts"
import type { Input } from "./input.ts"
import { type AgentRequest, openScript, scriptFailed } from "./sandbox.ts"
import { findWorkflow, MAX_SCRIPT_BYTES, savedWorkflows } from "./saved.ts"

const MAX_AGENTS = 1000
const MAX_LINES = 10_000

/** A new run, or the stored one that is to go on. */
export const prepare = ({
  script,
  scriptPath,
  name,
  args,
  resumeFromRunId,
}: Input): Effect.Effect<Run, Failure, Environment | Plugins | Role | SessionOptions> =>
  Effect.gen(function* () {
    const runs = yield* workflowRuns
    const { cwd } = yield* Role
    const earlier = resumeFromRunId ? yield* runs.read(resumeFromRunId) : undefined
    if (earlier?.status === "running") return yield* new ToolError({ message: `The run ${earlier.id} is still going.` })
    const saved = yield* savedWorkflows
    const path = scriptPath
      ? Disk.absolute(scriptPath, cwd, (yield* Environment).home)
      : findWorkflow(saved, name)?.path
    const source = script ?? (path ? yield* Disk.readExactText(path, MAX_SCRIPT_BYTES) : earlier?.script)
    if (source === undefined)
      return yield* new ToolError({
        message: `There is no workflow ${scriptPath ?? name ?? "given"}. Saved ones: ${saved.map((workflow) => workflow.name).join(", ") || "none"}.`,
      })
    return {
      version: 1,
      id: earlier?.id ?? crypto.randomUUID().slice(0, 13),
      name: name ?? scriptPath ?? earlier?.name ?? "inline",
      cwd,
      script: source,
      args: args ?? earlier?.args,
      startedAt: yield* Clock.currentTimeMillis,
      status: "running",
      owner: Owner.self(),
    } satisfies Run
  })

const statusAfter = (exit: Exit.Exit<unknown, unknown>): Run["status"] => {
  if (Exit.isSuccess(exit)) return "completed"
  return Exit.isInterrupted(exit) ? "killed" : "failed"
}

export const execute = (
  run: Run,
  maxConcurrency = 8,
): Effect.Effect<string, Failure, Environment | SessionEvents | Toolbox> =>
  Effect.gen(function* () {
    const runs = yield* workflowRuns
    const toolbox = yield* Toolbox
    const events = yield* SessionEvents
    const say = (line: string) => events.publish(SessionEvent.Notice({ level: "info", message: shorten(line, 2000) }))
    yield* Effect.acquireRelease(Effect.zipRight(runs.save(run), runs.prune), (_, exit) =>
      Effect.ignore(
        runs.save({
          ...run,
          status: statusAfter(exit),
        }),
      ),
    )
    yield* Effect.forkScoped(Effect.interruptible(runs.keepAlive(run.id)))
    yield* say(`Workflow run ${run.id}`)
    const journal = yield* runs.journal(run.id)
    const permits = yield* Effect.makeSemaphore(maxConcurrency)
    const results = yield* Queue.unbounded<readonly [number, Exit.Exit<unknown, Failure>]>()
    const repeats = new Map<string, number>()

    /** An agent that fails gives null, and is not recorded, so a resumed run tries it again. */
    const ask = ({ prompt, options: { label, model, agentType, isolation, schema } }: AgentRequest, key: string) =>
      Effect.gen(function* () {
        const input = {
          prompt,
          description: label,
          subagent_type: agentType,
          model,
          isolation,
          output_schema: schema,
          run_in_background: false,
        }
        const result = yield* toolbox.call({ name: "Agent", input, caller: "model" })
        const { status, text, output } = objectAt(result.details)
        if (status === "max_budget")
          return yield* new Stopped({ reason: "max_budget", message: "The workflow reached the maximum budget." })
        if (result.isError)
          return yield* Effect.as(events.warn(`An agent of the workflow failed. ${shorten(textOf(result), 300)}`), null)
        const value = (schema ? output : text) ?? null
        return yield* Effect.as(runs.record(run.id, key, value), value)
      }).pipe(permits.withPermits(1))

    const serve = (request: AgentRequest) => {
      const digest = createHash("sha256")
        .update(JSON.stringify([request.prompt, request.options]))
        .digest("hex")
      repeats.set(digest, (repeats.get(digest) ?? 0) + 1)
      const key = `${digest}#${repeats.get(digest)}`
      const answer = journal.has(key) ? Effect.succeed(journal.get(key)) : ask(request, key)
      return Effect.forkScoped(Effect.flatMap(Effect.exit(answer), (exit) => results.offer([request.id, exit])))
    }

    const script = yield* openScript(run.script, run.args)
    let asked = 0
    let answered = 0
    let said = 0
    for (let step = yield* script.first; ; answered++) {
      said += step.lines.length
      if (said > MAX_LINES) return yield* scriptFailed(`it logged more than ${MAX_LINES} lines.`)
      yield* Effect.forEach(step.lines, say)
      if (step.end?.error !== undefined) return yield* scriptFailed(step.end.error)
      if (step.end) return Predicate.isString(step.end.value) ? step.end.value : JSON.stringify(step.end.value, null, 2)
      asked += step.requests.length
      if (asked > MAX_AGENTS) return yield* scriptFailed(`it asked for more than ${MAX_AGENTS} agents.`)
      if (asked === answered) return yield* scriptFailed("it waits for something that will never happen.")
      yield* Effect.forEach(step.requests, serve)
      const [id, result] = yield* results.take
      step = yield* script.after(id, yield* result)
    }
  }).pipe(Effect.scoped)
