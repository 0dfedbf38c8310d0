/** Runs one handler: a command, a URL, a question to a model, or an agent. */

import { Data, Effect, Record, type Scope } from "effect"
import { Role } from "../../core/agent/role.ts"
import { prompt, textOf } from "../../core/conversation/message.ts"
import { Inference } from "../../core/model/inference.ts"
import type { Failure } from "../../core/protocol/sessions.ts"
import { Persona, runToEnd, spawnChild } from "../../layers/agents/children.ts"
import type { HookEvent } from "../../layers/claude/hook-events.ts"
import type { MiddlewareServices } from "../../layers/host/slot.ts"
import { placeholdersOf, substitute } from "../../layers/plugins/plugin.ts"
import { parseJson } from "../../layers/system/disk.ts"
import type { Variables } from "../../layers/system/environment.ts"
import * as Http from "../../layers/system/http/http.ts"
import * as Processes from "../../layers/system/processes/processes.ts"
import { objectAt } from "../../layers/text/json.ts"
import type { Action, Handler } from "./config.ts"
import instructions from "./judge.md"
import { type RawReply, textIn } from "./reply.ts"
import { callServerTool } from "./server-tool.ts"
import { allowedBy, HttpHookAllowedEnvVars, refusalOf } from "./urls.ts"

class HookError extends Data.TaggedError("HookError")<{ readonly message: string }> {}

const MAX_REPLY_BYTES = 16 * 1024 * 1024
const READ_ONLY_TOOLS = ["Read", "Glob", "Grep", "StructuredOutput"]
const VERDICT = {
  type: "object",
  properties: { ok: { type: "boolean" }, reason: { type: "string" } },
  required: ["ok"],
}

const KEEP_THE_USER_WAITING: ReadonlyArray<HookEvent> = [
  "UserPromptSubmit",
  "UserPromptExpansion",
  "PreModelSwitch",
  "PostModelSwitch",
]

const usualSeconds = ({ action, event }: Handler): number => {
  if (event === "SessionEnd") return 1.5
  if (action.type === "agent") return 60
  return action.type === "prompt" || KEEP_THE_USER_WAITING.includes(event) ? 30 : 600
}

const secondsFor = (handler: Handler): number => {
  const most = handler.event === "SessionEnd" ? 60 : 86_400
  return Math.min(most, handler.action.timeout ?? usualSeconds(handler))
}

const post = (
  { url, headers = {}, allowedEnvVars = [] }: Extract<Action, { type: "http" }>,
  body: string,
  env: Variables,
  timeout: number,
) =>
  Effect.gen(function* () {
    const refusal = yield* refusalOf(url)
    if (refusal) return yield* new HookError({ message: refusal })
    const limit = yield* allowedBy(HttpHookAllowedEnvVars)
    const sendable = allowedEnvVars.filter((name) => limit?.includes(name) ?? true)
    const expand = (value: string) =>
      value.replace(/\$\{?(\w+)\}?/g, (_, name: string) => (sendable.includes(name) ? (env[name] ?? "") : ""))
    const request = {
      url,
      body,
      method: "POST",
      headers: { "content-type": "application/json", ...Record.map(headers, expand) },
    }
    const reply = yield* (yield* Http.client).exchange(request, { timeout, maxBytes: MAX_REPLY_BYTES })
    if (reply.status >= 300) return yield* new HookError({ message: `It answered ${reply.status}.` })
    return { code: 0, stdout: reply.body.toString(), stderr: "" }
  })

const consult = (action: Extract<Action, { type: "prompt" | "agent" }>, input: string) =>
  Effect.gen(function* () {
    const question = prompt(
      action.prompt.includes("$ARGUMENTS")
        ? action.prompt.replaceAll("$ARGUMENTS", () => input)
        : `${action.prompt}\n\n${input}`,
    )
    const system = { static: instructions, session: "" }
    const model = action.model ?? "haiku"
    if (action.type === "prompt") {
      const answer = textOf(
        yield* (yield* Inference).ask({ model, system, tools: [], messages: [question], maxRetries: 1 }),
      )
      return yield* parseJson("The model's answer", answer.slice(answer.indexOf("{"), answer.lastIndexOf("}") + 1))
    }
    const agent = yield* spawnChild({
      agentType: "hook",
      callId: `hook_${crypto.randomUUID()}`,
      thread: [{ type: "system", system }],
      model,
      mode: "dontAsk",
      maxTurns: 50,
      hidesTool: ({ name }) => !READ_ONLY_TOOLS.includes(name),
      outputSchema: VERDICT,
      persona: { ...(yield* Persona), hooks: "none" },
    })
    return (yield* runToEnd(agent, [question])).output
  }).pipe(
    Effect.scoped,
    Effect.map(objectAt),
    Effect.filterOrFail(
      ({ ok }) => typeof ok === "boolean",
      () => new HookError({ message: "The model gave no verdict." }),
    ),
    Effect.map(
      ({ ok, reason, impossible }): RawReply => ({
        code: ok || impossible === true ? 0 : 2,
        stdout: "",
        stderr: textIn(reason) ?? "",
      }),
    ),
  )

export const perform = (
  handler: Handler,
  input: string,
  variables: Variables,
): Effect.Effect<RawReply, Failure, MiddlewareServices | Scope.Scope> =>
  Effect.gen(function* () {
    const { action, plugin } = handler
    const env = { ...variables, ...plugin?.variables }
    const timeout = secondsFor(handler) * 1000
    if (action.type === "http") return yield* post(action, input, env, timeout)
    const onTimeout = () => new HookError({ message: "It timed out." })
    const inTime = <A, R>(work: Effect.Effect<A, Failure, R>) =>
      Effect.timeoutFail(Effect.interruptible(work), { duration: timeout, onTimeout })
    if (action.type === "callback") return { code: 0, stdout: yield* inTime(action.call(input)), stderr: "" }
    if (action.type === "mcp_tool") return yield* inTime(callServerTool(action, input))
    if (action.type !== "command") return yield* inTime(consult(action, input))
    // In a shell the variables expand by themselves, so no value ever becomes code.
    const fill = (word: string) =>
      substitute(word, { ...placeholdersOf(plugin), CLAUDE_PROJECT_DIR: variables.CLAUDE_PROJECT_DIR ?? "" })
    const program = action.args
      ? { command: fill(action.command), args: action.args.map(fill) }
      : { command: "bash", args: ["--norc", "-c", action.command] }
    const job = { ...program, cwd: (yield* Role).cwd, env, input: `${input}\n`, timeout }
    const { spawn } = yield* Processes.Processes
    return yield* Processes.withLeftovers(spawn(job), (child) => Processes.outputOf(job, child))
  })
