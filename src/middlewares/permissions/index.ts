/** The check that every call passes: rules first, then the mode, then a person. */

import { Effect, Layer } from "effect"
import { SessionEvents } from "../../core/agent/events.ts"
import { Role } from "../../core/agent/role.ts"
import { Middleware } from "../../core/chain/middleware.ts"
import type { SlashCommand } from "../../core/chain/slash-command.ts"
import { type Finding } from "../../core/protocol/views.ts"
import { type Tool } from "../../core/tool/tool.ts"
import { Toolbox } from "../../core/tool/toolbox.ts"
import { ABSENT } from "../../layers/claude/absent.ts"
import * as Slot from "../../layers/host/slot.ts"
import { Policy } from "../../layers/permissions/policy.ts"
import { distinct, namesTool, RULE_KINDS, type Rule, type RuleKind, type Rules } from "../../layers/permissions/rule.ts"
import { warnOfErrors } from "../../layers/text/findings.ts"
import { makeApproval } from "./approval.ts"
import type { CommandServices } from "./commands.ts"
import { planMode } from "./plan-mode.ts"
import { PlansDirectory } from "./plans.ts"

/** Tools that a session may lack, since their feature is off or they are Claude Code's alone. */
const OFTEN_ABSENT =
  /^(?:Bash|Read|Edit|Write|Glob|Grep|Agent|Skill|LS|LSP|Monitor|Workflow|Artifact|SlashCommand|AskUserQuestion|ToolSearch|MCPSearch|SendMessage|StructuredOutput|(?:Web|Notebook|Todo|Task|Cron|Team|Enter|Exit)(?:Fetch|Search|Edit|Read|Write|Create|Delete|Get|List|Update|Output|Stop|PlanMode|Worktree)|(?:List|Read)McpResources?Tool)$/

const namesNoTool = ({ tool }: Rule, tools: ReadonlyArray<Tool>) =>
  !/^mcp__|\*/.test(tool) && !tools.some(({ name }) => name === tool)

/** A deny or ask rule on a tool that does not exist was meant for one that does. */
const isMistyped = (rule: Rule, kind: RuleKind, tools: ReadonlyArray<Tool>) =>
  kind !== "allow" && namesNoTool(rule, tools) && !OFTEN_ABSENT.test(rule.tool) && !ABSENT.tools.includes(rule.tool)

const findingsOf = (rules: Rules, tools: ReadonlyArray<Tool>) =>
  RULE_KINDS.flatMap((kind) =>
    distinct(rules[kind]).map((rule): Finding => {
      const { text, tool, specifier, from } = rule
      const finding = { area: "permissions", name: `${kind} ${text}`, path: from }
      const status = isMistyped(rule, kind, tools) ? "error" : "unsupported"
      if (namesNoTool(rule, tools)) return { ...finding, status, detail: `There is no tool ${tool} here.` }
      const isInert =
        specifier !== undefined &&
        (/^(?:Glob|Grep)$/.test(tool) || (kind === "allow" && /^(?:Write|NotebookEdit)$/.test(tool)))
      return isInert
        ? { ...finding, status: "unsupported", detail: "Paths are governed by Read and Edit rules." }
        : { ...finding, status: "loaded" }
    }),
  )

const session = Layer.effectDiscard(Effect.flatMap(Policy, ({ problems }) => warnOfErrors(problems)))

const layer = Layer.effect(
  Middleware,
  Effect.gen(function* () {
    const policy = yield* Policy
    const isMain = (yield* Role).depth === 0
    const { rules } = yield* policy.situation

    const tools = Effect.flatMap((yield* Toolbox).chain, ({ collectTools }) => collectTools)
    // The tools are known only once the chain is built, so this waits for the first turn.
    const warnOfMistypedTools = yield* Effect.once(
      Effect.flatMap(tools, (all) => warnOfErrors(findingsOf(rules, all))).pipe(
        Effect.when(() => isMain && rules.deny.length + rules.ask.length > 0),
        Effect.provideService(SessionEvents, yield* SessionEvents),
      ),
    )

    const commandServices = yield* Effect.context<CommandServices>()
    const command = (name: "permissions" | "addFolder") => (args: string) =>
      Effect.promise(() => import("./commands.ts")).pipe(
        Effect.flatMap((commands) => commands[name](args)),
        Effect.map((output) => ({ output })),
        Effect.provide(commandServices),
      )
    const { commands: planCommands, ...planHooks } = yield* planMode
    const commands: ReadonlyArray<SlashCommand> = [
      {
        name: "permissions",
        description: "Show, add or remove rules, or set the mode",
        argumentHint: "[mode | allow <rule> | ask <rule> | deny <rule> | remove <rule>]",
        immediate: true,
        run: command("permissions"),
      },
      {
        name: "add-dir",
        description: "Add a folder to the workspace",
        argumentHint: "<folder>",
        immediate: true,
        run: command("addFolder"),
      },
      ...planCommands,
    ]

    return {
      ...planHooks,
      hidesTool: ({ name }) => rules.deny.some((rule) => rule.specifier === undefined && namesTool(rule, name, "deny")),
      beforeAgent: Effect.as(warnOfMistypedTools, []),
      approveTool: yield* makeApproval,
      serve: (call) =>
        Effect.gen(function* () {
          if (call._tag !== "ChangePermissions") return []
          const { applyChanges } = yield* Effect.promise(() => import("../../layers/permissions/changes.ts"))
          yield* Effect.provide(applyChanges(call.changes), commandServices)
          return [{ _tag: "Done" }]
        }),
      commands: Effect.succeed(commands),
      diagnose: Effect.map(tools, (all) => [...findingsOf(rules, all), ...policy.problems]),
    }
  }),
)

export const Permissions: Slot.Slot = Slot.make({ name: "permissions", settings: [PlansDirectory], session, layer })
