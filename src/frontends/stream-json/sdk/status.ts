/** What the host is told of a session. None of it needs a prompt or a model call. */
import { Effect } from "effect"
import { Effort } from "../../../core/protocol/choices.ts"
import { callFeature } from "../../../core/protocol/client.ts"
import type { Failure, SessionHandle } from "../../../core/protocol/sessions.ts"
import type { SessionInfo } from "../../../core/protocol/views.ts"
import { commandsWith } from "../../own-command.ts"
import { accountOf } from "../account.ts"
import { CLEAR } from "./clear.ts"

/** The name of the configured model among the choices. */
export const DEFAULT_MODEL = "default"

export const modelsOf = ({ modelNames, model, controls }: SessionInfo): ReadonlyArray<object> => {
  const abilities = { supportsEffort: true, supportedEffortLevels: Effort.literals, supportsAutoMode: true }
  const configured = controls.model === undefined ? model?.origin.model : undefined
  const names = new Set([...modelNames, controls.model ?? DEFAULT_MODEL].filter((name) => name !== DEFAULT_MODEL))
  return [
    { value: DEFAULT_MODEL, displayName: "Default", description: configured ?? "The configured model", ...abilities },
    ...[...names].map((name) => ({ value: name, displayName: name, description: "", ...abilities })),
  ]
}

/** The answer to `initialize`. */
export const introduction = (session: SessionHandle): Effect.Effect<object, Failure> =>
  Effect.gen(function* () {
    const info = yield* session.describe
    const styles = callFeature(session, { _tag: "ListOutputStyles" }, "OutputStyles")
    const { names } = yield* Effect.orElseSucceed(styles, () => ({ names: ["default"] }))
    return {
      commands: commandsWith(info, CLEAR).map(({ name, description, argumentHint = "" }) => ({
        name,
        description,
        argumentHint,
      })),
      agents: info.inventory
        .filter(({ kind }) => kind === "agent")
        .map(({ name, description = "" }) => ({ name, description })),
      models: modelsOf(info),
      account: accountOf(info),
      output_style: info.inventory.find(({ kind }) => kind === "output_style")?.name ?? "default",
      available_output_styles: names,
      hook_on_failure_supported: true,
      hooks_applied: true,
      plugins_applied: true,
      settings_applied: true,
      mcp_servers_applied: true,
    }
  })

export const serverStatus = (session: SessionHandle): Effect.Effect<object, Failure> =>
  callFeature(session, { _tag: "ListServers" }, "Servers").pipe(
    // Nobody answers in a session that has no servers.
    Effect.catchTag("Rejected", () => Effect.succeed({ servers: [] })),
    Effect.map(({ servers }) => ({
      mcpServers: servers.map(({ name, status, source, problem, identity, tools }) => ({
        name,
        status,
        scope: source,
        error: problem,
        serverInfo: identity,
        tools: tools.map(({ name, description, readOnly }) => ({ name, description, annotations: { readOnly } })),
      })),
    })),
  )

export const contextUsage = (session: SessionHandle): Effect.Effect<object, Failure> =>
  Effect.gen(function* () {
    const { used, window, parts, compactsAt } = yield* callFeature(session, { _tag: "MeasureContext" }, "ContextUsage")
    const free = { name: "Free space", tokens: Math.max(0, window - used), kind: "free", color: "inactive" }
    return {
      categories: [...parts.map((part) => ({ ...part, kind: "used", color: "text" })), free],
      totalTokens: used,
      maxTokens: window,
      rawMaxTokens: window,
      percentage: Math.round((100 * used) / window),
      model: (yield* session.describe).model?.origin.model,
      autoCompactThreshold: compactsAt,
      isAutoCompactEnabled: compactsAt !== undefined,
      // Peri does not count by file, tool or agent.
      gridRows: [],
      memoryFiles: [],
      mcpTools: [],
      agents: [],
      apiUsage: null,
    }
  })
