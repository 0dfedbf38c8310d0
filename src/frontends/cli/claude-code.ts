/** How Peri compares with Claude Code. `peri doctor --claude-code` prints this, and docs/claude-code.md holds that output. */
import { ABSENT } from "../../layers/claude/absent.ts"
import { EVENTS } from "../../layers/claude/hook-events.ts"

interface Area {
  readonly name: string
  /** Its page in `docs`. */
  readonly page: string
  readonly same: string
  readonly differs: string
  readonly absent: string
}

const named = (names: ReadonlyArray<string>) => names.map((name) => `\`${name}\``).join(", ")

const AREAS: ReadonlyArray<Area> = [
  {
    name: "Settings",
    page: "settings.md",
    same: "User, project, local and managed files; `env`; trust recorded in `~/.claude.json`",
    differs:
      "A file that cannot be read stops the start. A change to a trusted folder is put to you again. A running session keeps its settings",
    absent: "Keys that `peri schema` does not list",
  },
  {
    name: "Permissions",
    page: "permissions.md",
    same: "The rule language, the six modes, protected paths, `additionalDirectories`, `sandbox`",
    differs:
      "A path rule on `Write` can deny, but not allow: use `Edit`. `-p` does not trust a folder by default. The list of read-only commands is Peri's own",
    absent: "",
  },
  {
    name: "Hooks",
    page: "hooks.md",
    same: `The five kinds of handler, their input and output, the cap on blocked stops, and the events ${named(EVENTS)}`,
    differs:
      "`defer` asks. `PermissionDenied` runs in every mode. `PreModelSwitch` cannot ask, and is told no prices. `ConfigChange` is for settings files alone. No event has `context_window`, `background_tasks` or `session_crons`",
    absent: `The events ${named(ABSENT.hookEvents)}; the shell ${named(ABSENT.hookShells)}`,
  },
  {
    name: "Transcripts",
    page: "transcripts.md",
    same: "The layout and the lines, `cleanupPeriodDays`",
    differs:
      "They are under `~/.peri/projects`, unless an SDK drives Peri or `shareTranscripts` is set. They are written as a turn ends, with one line for a whole reply",
    absent: "",
  },
  {
    name: "Instructions",
    page: "instructions.md",
    same: "`CLAUDE.md`, `CLAUDE.local.md`, imports, rules with `paths`, nested files, output styles, auto memory",
    differs:
      "`AGENTS.md` is read where there is no `CLAUDE.md`. Only Markdown files in the memory folder are written unasked",
    absent: "",
  },
  {
    name: "Skills and commands",
    page: "skills.md",
    same: "Front matter, arguments, variables, shell injection, namespaces",
    differs: "Skills are found at any depth. A price such as `$1.50` is not taken for an argument",
    absent: "",
  },
  {
    name: "Agents",
    page: "agents.md",
    same: "Definitions, with `memory`, `mcpServers` and `initialPrompt`; `--agents`, `--agent`; `Task` as a name, `Explore` and `Plan` as types",
    differs:
      "A sub-agent's prompt is added to the main agent's. The file tools that `memory` adds reach only the notes. Sub-agents are addressed by id, and have no names",
    absent: `Agent teams; the fields ${named(ABSENT.agentFields)}`,
  },
  {
    name: "Plugins",
    page: "plugins.md",
    same: "Installed and enabled plugins, manifests, marketplaces, `--plugin-dir`, workflows as commands",
    differs: "Installs are for the user",
    absent: `Sources other than folders and git, zip files, in-process modules; the keys ${named(ABSENT.pluginKeys)}`,
  },
  {
    name: "MCP",
    page: "mcp.md",
    same: "`.mcp.json`, `~/.claude.json`, tool names, `--mcp-config`, the lists of allowed and denied servers",
    differs:
      "A folder's servers start once it is trusted, and no settings file starts them before. Users cannot add to a managed `allowedMcpServers`, and `allowManagedMcpServersOnly` without one leaves only the managed servers. `peri mcp add` writes to the user's scope by default. Logins are Peri's own",
    absent: "The WebSocket transport",
  },
  {
    name: "Tools",
    page: "tools.md",
    same: "Names and parameters, those of `TaskCreate`, `TaskUpdate`, `TaskGet`, `TaskList`, `EnterWorktree`, `ExitWorktree`, `Monitor` and `SendMessage` among them",
    differs:
      "`Read` gives the text of a PDF, without its pictures. `WebFetch` returns the page and takes no `prompt`. Tool search is `SearchExtraTools`. A task list belongs to one agent. `EnterWorktree` needs approval. `Monitor` reports stderr too, and watches no WebSocket",
    absent: named(ABSENT.tools),
  },
  {
    name: "Scripts",
    page: "scripts.md",
    same: "The flags in `peri --help`, and the JSON shapes",
    differs:
      "`--autocompact`, `--ide` and `--task-budget` have no effect, which stderr says. A turn that a hook ends is an error",
    absent: "Any other flag, which is an error",
  },
  {
    name: "The Agent SDK",
    page: "agent-sdk.md",
    same: "Its launch flags, `initialize`, approvals, hooks, in-process servers and controls",
    differs: "A guard that fails blocks. `stopTask` ends background work only. `/clear` is refused while work runs",
    absent: "`toolAliases`, `managedSettings` and `sessionStore`, which end the run",
  },
  {
    name: "Status line",
    page: "terminal.md#colours-and-the-status-line",
    same: "`statusLine`, and the fields for the session, model, workspace, cost and context",
    differs: "It shows at most five lines",
    absent: "The fields for rate limits, Vim's mode and the agent",
  },
  {
    name: "Accounts",
    page: "models.md",
    same: "API keys, `apiKeyHelper`, gateways, Bedrock, Vertex, Foundry",
    differs: "",
    absent: "Subscription login, Entra sign-in",
  },
]

const row = (...cells: ReadonlyArray<string>) => `| ${cells.join(" | ")} |`

/** As Markdown. */
export const COMPARISON: string = [
  row("Area", "Works the same", "Differs", "Is absent"),
  row("---", "---", "---", "---"),
  ...AREAS.map(({ name, page, same, differs, absent }) => row(`[${name}](${page})`, same, differs, absent)),
].join("\n")
