/** The flags of `peri`. Each is declared here, once, for parsing, help and completions. */
import * as Schema from "effect/Schema"
import { Effort, PermissionMode } from "../../core/protocol/choices.ts"
import type { Options } from "../../core/protocol/options.ts"
import { stat } from "../../layers/system/disk.ts"
import { checked, choice, type Flag, many, text, toggle, type Values } from "./flag.ts"
import { programFlags } from "./program-flags.ts"

const looksLikeRules = (word: string) => /^(?:(?:[A-Z]\w*|mcp__[\w*-]*)(?:\(.*\))?(?:[, ]+|$))+$/s.test(word)
const isFolder = (word: string) => stat(word)?.isDirectory() === true

/** With none, it is empty. */
const SettingSources = () =>
  Schema.transform(Schema.String, Schema.Array(Schema.Literal("user", "project", "local")), {
    strict: false,
    decode: (list) => list.split(/[\s,]+/).filter(Boolean),
    encode: (scopes) => scopes.join(","),
  })

/** Each becomes the session's option of the same name as it is, and so needs no line anywhere else. */
export const optionFlags = {
  model: text("--model <name>", "A model id, or an alias: opus, sonnet, haiku, fable"),
  fallbackModel: text("--fallback-model <name>", "The model to use while the first is unavailable"),
  effort: choice("--effort <level>", "How hard the model thinks", Effort.literals),
  thinking: choice("--thinking <kind>", "Whether a Claude model thinks", ["adaptive", "enabled", "disabled"]),
  maxThinkingTokens: checked(
    "--max-thinking-tokens <n>",
    "The thinking budget of a Claude model that takes one",
    "a whole number",
    () => Schema.NumberFromString.pipe(Schema.int(), Schema.nonNegative()),
  ),
  thinkingDisplay: choice("--thinking-display <how>", "What a Claude model sends of its thoughts", [
    "summarized",
    "omitted",
  ]),
  betas: checked("--betas <names>", "Beta features to ask of Anthropic's API", "names with commas between", () =>
    Schema.String.pipe(Schema.pattern(/^[\w.,-]+$/)),
  ),
  maxTurns: checked("--max-turns <n>", "Stop a turn after this many model replies", "a whole number above 0", () =>
    Schema.NumberFromString.pipe(Schema.int(), Schema.positive()),
  ),
  maxBudgetUsd: checked("--max-budget-usd <amount>", "Stop once this many dollars are spent", "a number above 0", () =>
    Schema.NumberFromString.pipe(Schema.positive()),
  ),
  trust: toggle("--trust", "Trust this folder's own configuration, for this run"),
  settings: text("--settings <file or JSON>", "Settings that win over the user's and the project's"),
  bare: toggle("--bare, --safe-mode", "Load no instructions, skills, agents, hooks, plugins or servers from disk"),
  settingSources: checked(
    "--setting-sources <scopes>",
    "Read only these scopes' settings, instructions, skills, agents and servers",
    "some of user,project,local",
    SettingSources,
  ),
  withoutSkills: toggle("--disable-slash-commands", "Load no skills or custom commands"),
  mcpConfig: many("--mcp-config <files or JSON...>", "More MCP servers", (word) => /^\s*\{|\.json$/.test(word)),
  strictMcpConfig: toggle("--strict-mcp-config", "Use no MCP servers but those of --mcp-config"),
  agent: text("--agent <name>", "Run as this agent definition, with its prompt, tools and model"),
  agents: text("--agents <JSON>", "More sub-agent definitions"),
  sandbox: toggle("--sandbox", "Run commands in the OS sandbox"),
  debug: toggle("--debug", "Write a log under ~/.peri/logs"),
} satisfies { readonly [K in keyof Options]?: Flag<Options[K]> }

/** What any command that opens a session takes. `session-flags.ts` turns those added here into options. */
export const sessionFlags = {
  ...optionFlags,
  allowedTools: many(
    "--allowedTools, --allowed-tools <rules...>",
    "Allow without asking, such as Edit,Bash",
    looksLikeRules,
  ),
  disallowedTools: many("--disallowedTools, --disallowed-tools <rules...>", "Always refuse", looksLikeRules),
  tools: text("--tools <names>", "Offer only these built-in tools, such as Read,Grep; MCP tools stay"),
  permissionMode: choice("--permission-mode <mode>", "How calls are approved", [...PermissionMode.literals, "manual"]),
  skipPermissions: toggle("--dangerously-skip-permissions", "The same as --permission-mode bypassPermissions"),
  addDirs: many("--add-dir <folders...>", "Add folders to the workspace", isFolder),
  systemPrompt: text("--system-prompt <text>", "Replace the system prompt"),
  appendSystemPrompt: text("--append-system-prompt <text>", "Add to the system prompt"),
  systemPromptFile: text("--system-prompt-file <file>", "Replace the system prompt with a file's text"),
  appendSystemPromptFile: text("--append-system-prompt-file <file>", "Add a file's text to the system prompt"),
  pluginDirs: many("--plugin-dir <folder>", "Load a plugin from a folder; may be repeated", isFolder),
  pluginDirsWithoutServers: many("--plugin-dir-no-mcp <folder>", "The same, without its MCP servers", isFolder),
  debugFile: text("--debug-file <file>", "Write the log of --debug to this file"),
  store: text("--store <where>", "Keep threads in sqlite (the default), file:<folder>, redis://… or postgres://…"),
  noPersistence: toggle("--no-session-persistence", "Store nothing of this run"),
}

export const rootFlags = {
  print: toggle("-p, --print", "Run the prompt, print the result and exit"),
  background: toggle("--bg", "Start a detached session with the prompt, print its id and return"),
  on: text("--on <runner>", "With --bg, start it on this runner, or with any on the least busy"),
  worktree: text(
    "-w, --worktree [name]",
    "Work in the git worktree .claude/worktrees/<name>, which is made if need be",
  ),
  continue: toggle("-c, --continue", "Go on with the latest thread in this folder"),
  resume: text("-r, --resume [id]", "Go on with a thread"),
  forkSession: toggle("--fork-session", "With -c or -r, go on in a copy of the thread"),
  sessionId: checked("--session-id <uuid>", "The id for a new thread", "a UUID", () => Schema.UUID),
  name: text("-n, --name <name>", "What to call the thread"),
  init: toggle("--init", "Run the Setup hooks first, with the trigger init"),
  maintenance: toggle("--maintenance", "Run the Setup hooks first, with the trigger maintenance"),
  inline: toggle("--inline", "Keep the terminal's own scrollback, in place of the full screen"),
  outputFormat: choice("--output-format <format>", "With -p, what stdout holds", ["text", "json", "stream-json"]),
  inputFormat: choice("--input-format <format>", "With -p, what stdin holds", ["text", "stream-json"]),
  includePartialMessages: toggle(
    "--include-partial-messages",
    "With stream-json, add each reply's pieces as they come",
  ),
  verbose: toggle("--verbose", "With -p, show progress on stderr, or with json, print every message"),
  jsonSchema: text("--json-schema <JSON>", "With -p, a JSON Schema that the result must satisfy"),
  ...sessionFlags,
  ...programFlags,
  version: toggle("-v, --version", "Print the version"),
  help: toggle("-h, --help", "Print this help"),
}

export type SessionFlags = Values<typeof sessionFlags>
export type RootFlags = Values<typeof rootFlags>
