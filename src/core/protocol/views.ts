/** What a client is shown of a session's calls, models and state. */
import * as Schema from "effect/Schema"
import { Content, Origin, Usage } from "../conversation/message.ts"
import { Effort, PermissionMode } from "./choices.ts"
import { exactOptional, JsonObject, orUndefined } from "./json.ts"

export const ToolInput = JsonObject
export type ToolInput = typeof ToolInput.Type

/** What a call touches. Permissions, checkpoints and front ends go by this, and never by a tool's name. */
export const Access = Schema.Union(
  /** Paths are absolute. `search` reads whatever lies below its path. */
  Schema.Struct({ kind: Schema.Literal("read", "search", "edit"), path: Schema.String }),
  /** A `contained` command runs in a sandbox that stands in for approval. */
  Schema.Struct({
    kind: Schema.Literal("execute"),
    command: Schema.String,
    cwd: Schema.String,
    contained: exactOptional(Schema.Boolean),
  }),
  Schema.Struct({ kind: Schema.Literal("fetch"), url: Schema.String }),
  /** Touches nothing but the session, so it needs no approval. Rules such as `Agent(plan)` match `subjects`. */
  Schema.Struct({ kind: Schema.Literal("session"), subjects: exactOptional(Schema.Array(Schema.String)) }),
  /** Anything else. `warning` is shown with the request for approval; `reads` names a file that it sends. */
  Schema.Struct({
    kind: Schema.Literal("external"),
    readOnly: exactOptional(Schema.Boolean),
    warning: exactOptional(Schema.String),
    reads: exactOptional(Schema.String),
  }),
)
export type Access = typeof Access.Type

/** Who made a call. Nobody is asked to approve an `unattended` one. */
export const Caller = Schema.Literal("model", "user", "unattended")
export type Caller = typeof Caller.Type

/** A tool's hint on how to draw its calls. */
export const Display = Schema.Struct({
  /**
   * - `reference`: the result is reading matter for the model, so its size says enough.
   * - `report`: the result is a sub-agent's report, whose last lines are an id for the model.
   * - `silent`: the call shows itself through other events, and needs a card only when it fails.
   */
  style: Schema.optional(Schema.Literal("reference", "report", "silent")),
  /** Stands in for the tool's name. */
  label: Schema.optional(Schema.String),
})
export type Display = typeof Display.Type

/** A call under its effective name: aliases and proxies are resolved. */
export const CallView = Schema.Struct({
  id: Schema.String,
  name: Schema.String,
  input: ToolInput,
  /** One line for a person: the path, the command, the query. */
  title: Schema.String,
  access: Access,
  caller: Caller,
  display: Schema.optional(Display),
})
export type CallView = typeof CallView.Type

export const FileChange = Schema.Struct({
  path: Schema.String,
  /** Absent for a new file. */
  before: orUndefined(Schema.String),
  after: Schema.String,
})
export type FileChange = typeof FileChange.Type

export const ToolResult = Schema.Struct({
  content: Schema.Array(Content),
  isError: Schema.Boolean,
  /** The structured response that hooks and scripts see. Neither stored nor sent to the model. */
  details: Schema.optional(Schema.Unknown),
  change: exactOptional(FileChange),
  /** The call was refused, and did not run. */
  denied: exactOptional(Schema.Boolean),
  /** Ends the turn, for this reason, once the result is recorded. */
  halt: exactOptional(Schema.String),
})
export type ToolResult = typeof ToolResult.Type

/** A piece of a reply in progress. `index` numbers the blocks in the order that they began. */
export const Delta = Schema.Union(
  /** `usage` is that of the request, where the provider tells it this early. */
  Schema.Struct({
    type: Schema.Literal("start"),
    id: Schema.String,
    model: Schema.String,
    usage: exactOptional(Usage),
  }),
  Schema.Struct({ type: Schema.Literal("text", "thinking"), index: Schema.Number, text: Schema.String }),
  Schema.Struct({ type: Schema.Literal("tool_call"), index: Schema.Number, id: Schema.String, name: Schema.String }),
  Schema.Struct({ type: Schema.Literal("tool_input"), index: Schema.Number, text: Schema.String }),
)
export type Delta = typeof Delta.Type

/** US dollars for a million tokens. */
export const Rates = Schema.Struct({
  input: Schema.Number,
  output: Schema.Number,
  cacheRead: Schema.Number,
  cacheWrite: Schema.Number,
})
export type Rates = typeof Rates.Type

export const Prices = Schema.Struct({
  ...Rates.fields,
  /** The rates of a whole request whose prompt has more tokens than `above`. */
  tiers: exactOptional(Schema.Array(Schema.Struct({ above: Schema.Number, ...Rates.fields }))),
})
export type Prices = typeof Prices.Type

export const ModelInfo = Schema.Struct({
  origin: Origin,
  contextWindow: Schema.Number,
  maxOutputTokens: Schema.Number,
  /** Absent when they are not known. */
  prices: orUndefined(Prices),
  /** Whether its provider has a web search of its own. */
  canSearch: exactOptional(Schema.Boolean),
  /** How the user can make the window larger, where the server is their own. */
  raiseWindow: exactOptional(Schema.String),
})
export type ModelInfo = typeof ModelInfo.Type

/** A model that a picker offers. */
export const ModelChoice = Schema.Struct({
  /** What to choose it by. */
  name: Schema.String,
  /** The id that its provider knows it by. */
  model: Schema.String,
  /** The aliases that stand for it at its provider. */
  aliases: Schema.Array(Schema.String),
  contextWindow: orUndefined(Schema.Number),
  prices: orUndefined(Prices),
})
export type ModelChoice = typeof ModelChoice.Type

export const ProviderModels = Schema.Struct({
  provider: Schema.String,
  /** The list is the server's own. Otherwise it is what Peri knows of the service. */
  isListed: Schema.Boolean,
  /** Why the provider cannot be used. */
  problem: orUndefined(Schema.String),
  models: Schema.Array(ModelChoice),
})
export type ProviderModels = typeof ProviderModels.Type

export const ModelSpend = Schema.Struct({
  usage: Usage,
  /** Absent when the model's prices are not known. */
  costUsd: orUndefined(Schema.Number),
  contextWindow: Schema.Number,
  maxOutputTokens: Schema.Number,
})
export type ModelSpend = typeof ModelSpend.Type

/** What a session has spent, over all of its agents and side questions. */
export const Spend = Schema.Struct({
  usage: Usage,
  costUsd: Schema.Number,
  apiMs: Schema.Number,
  models: Schema.Record({ key: Schema.String, value: ModelSpend }),
})
export type Spend = typeof Spend.Type

/** What a user can change while a session runs. */
export const ControlValues = Schema.Struct({
  mode: PermissionMode,
  /** An id or alias; the configured default when absent. */
  model: orUndefined(Schema.String),
  effort: orUndefined(Effort),
})
export type ControlValues = typeof ControlValues.Type

export const CommandInfo = Schema.Struct({
  /** Without the slash. */
  name: Schema.String,
  description: Schema.String,
  argumentHint: Schema.optional(Schema.String),
  /** It runs at once during a turn, and does not wait for the next step. */
  immediate: Schema.optional(Schema.Boolean),
})
export type CommandInfo = typeof CommandInfo.Type

/** Something that a middleware loaded, for listings such as the `init` line and pickers. */
export const InventoryItem = Schema.Struct({
  kind: Schema.Literal(
    "skill",
    "agent",
    "plugin",
    "mcp_server",
    "scheduled_job",
    "output_style",
    "session_name",
    "initial_prompt",
    "worktree",
  ),
  name: Schema.String,
  description: Schema.optional(Schema.String),
  path: Schema.optional(Schema.String),
  version: Schema.optional(Schema.String),
  status: Schema.optional(Schema.String),
})
export type InventoryItem = typeof InventoryItem.Type

/** One line of `peri doctor`. */
export const Finding = Schema.Struct({
  /** The heading that it goes under, such as "skills". */
  area: Schema.String,
  status: Schema.Literal("loaded", "shadowed", "skipped", "unsupported", "warning", "error"),
  name: Schema.String,
  path: Schema.optional(Schema.String),
  detail: Schema.optional(Schema.String),
})
export type Finding = typeof Finding.Type

/** The user's `statusLine` setting, and the facts for its command that no other part of a description holds. */
export const StatusLineInfo = Schema.Struct({
  command: Schema.String,
  /** How many columns to indent its lines by. */
  padding: Schema.optional(Schema.Number),
  /** In seconds. Without it, the command runs only when something has changed. */
  refreshInterval: Schema.optional(Schema.Number),
  /** The folders of the workspace, other than the session's own. */
  addedFolders: Schema.optional(Schema.Array(Schema.String)),
  /** False if the user has switched thinking off. */
  mayThink: Schema.optional(Schema.Boolean),
})
export type StatusLineInfo = typeof StatusLineInfo.Type

export const SessionInfo = Schema.Struct({
  controls: ControlValues,
  /** Absent when no provider is configured. */
  model: orUndefined(ModelInfo),
  /** Why there is no model, and what to do about it. */
  modelProblem: orUndefined(Schema.String),
  modelNames: Schema.Array(Schema.String),
  tools: Schema.Array(Schema.String),
  commands: Schema.Array(CommandInfo),
  inventory: Schema.Array(InventoryItem),
  spend: Spend,
  /** How much of the model's window the history takes up. */
  contextTokens: Schema.Number,
  /** A line for each part of the folder's configuration that was left out because the folder is not trusted. */
  withheld: Schema.Array(Schema.String),
  /** A line for each part that can run code or widen permissions, and has changed since the folder was trusted. */
  changedSinceTrust: Schema.Array(Schema.String),
  /** The rules that the user has allowed for this session. */
  grants: Schema.Array(Schema.String),
  /** The user's `statusLine` command, or what is wrong with that setting. */
  statusLine: orUndefined(Schema.Union(StatusLineInfo, Schema.Struct({ problem: Schema.String }))),
})
export type SessionInfo = typeof SessionInfo.Type
