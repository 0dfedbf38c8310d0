/** Hands work to sub-agents. Each runs the same loop and blueprint, on a thread of its own. */

import { Array, Effect, Layer } from "effect"
import { Role } from "../../core/agent/role.ts"
import { Middleware, type PromptSection } from "../../core/chain/middleware.ts"
import { info } from "../../core/conversation/message.ts"
import { shorten } from "../../core/conversation/unicode.ts"
import { type Call, Denied } from "../../core/tool/call.ts"
import * as Tool from "../../core/tool/tool.ts"
import { parametersOf } from "../../core/tool/tool-parameters.ts"
import { type NotesOnly, Persona } from "../../layers/agents/children.ts"
import { CODING_SECTION, CONDUCT_SECTION, keepCurrent } from "../../layers/agents/passages.ts"
import { Tasks } from "../../layers/agents/tasks.ts"
import * as Slot from "../../layers/host/slot.ts"
import { isWithin, realTarget } from "../../layers/system/disk.ts"
import { listing } from "../../layers/text/findings.ts"
import { linesWithin } from "../../layers/text/listing.ts"
import { chosenPart, MainAgent } from "./chosen-part.ts"
import { Definitions, layer as definitionsLayer, findDefinition } from "./definitions.ts"
import { Input, Shown } from "./input.ts"
import type { launch } from "./launch.ts"
import { layer as poolLayer, SubagentLimits, SubagentPool } from "./pool.ts"
import { makeSendMessage } from "./send-message.ts"

const LISTING_CHARACTERS = 6000

/** What rules written for Claude Code call the built-in types. */
const CLAUDE_NAMES = new Map([
  ["explorer", ["Explore"]],
  ["plan", ["Plan"]],
])

const keepToNotes = (notesOnly: ReadonlyArray<NotesOnly>, call: Call): Effect.Effect<Call, Denied> => {
  const { access } = call
  const limit = notesOnly.find(
    ({ tool, folder }) => tool === call.tool.name && !("path" in access && isWithin(folder, realTarget(access.path))),
  )
  return limit
    ? new Denied({ message: `You have ${limit.tool} only for your notes in ${limit.folder}.` })
    : Effect.succeed(call)
}

/** The section with this text takes the place of all of Peri's own. */
const asWholePrompt =
  (text: string) =>
  (section: PromptSection): ReadonlyArray<PromptSection> =>
    section.text === text
      ? [
          { ...section, replaces: CONDUCT_SECTION },
          { ...section, text: "", replaces: CODING_SECTION },
        ]
      : [section]

const session = Layer.provideMerge(poolLayer, definitionsLayer)

const layer = Layer.scoped(
  Middleware,
  Effect.gen(function* () {
    const { all, findings, refresh } = yield* Definitions
    const { maxDepth } = yield* SubagentPool
    const { starter, awaitMove } = yield* Tasks
    const part = yield* chosenPart
    const caller = { startTask: yield* starter, awaitMove, scope: yield* Effect.scope, hasPart: part !== undefined }
    const services = yield* Effect.context<Effect.Effect.Context<ReturnType<typeof launch>>>()
    const { instructions, notesOnly = [] } = yield* Persona
    const sendMessage = yield* makeSendMessage

    const tool = Tool.make({
      name: "Agent",
      aliases: ["Task"],
      description:
        "Have a sub-agent do a task and report back. It sees only your prompt, so say all that it needs. Several calls in one reply run side by side.",
      concurrent: true,
      keepsResult: true,
      display: ({ subagent_type: type }) => ({
        style: "report",
        label: type === undefined ? undefined : `Agent ${type}`,
      }),
      input: Input,
      parameters: parametersOf(Shown),
      access: ({ subagent_type: type = "general-purpose" }) => {
        const name = findDefinition(all(), type)?.name ?? type
        return {
          kind: "session",
          subjects: [type, name, ...(CLAUDE_NAMES.get(name) ?? [])],
        }
      },
      title: ({ description, prompt = "" }) => description ?? shorten(prompt, 80),
      run: (input, { callId }) =>
        Effect.flatMap(
          Effect.promise(() => import("./launch.ts")),
          ({ launch }) => Effect.provide(launch(caller, input, callId), services),
        ),
    })

    const typesListed = () => ["# Sub-agent types", ...linesWithin(all(), LISTING_CHARACTERS).lines].join("\n")
    const ofPart = part?.passage ? [["your part", part.passage] as const] : []
    const prompt = yield* keepCurrent(
      "sub-agent types",
      Effect.sync(() => new Map([["the list", typesListed()], ...ofPart])),
    )
    const isOfUnknownType = ({ subagent_type: type }: Tool.ToolInput) =>
      typeof type === "string" && !findDefinition(all(), type)

    return {
      ...prompt,
      ...(part?.isWholePrompt && {
        promptContribution: Effect.map(prompt.promptContribution, Array.flatMap(asWholePrompt(part.passage))),
      }),
      ...(part && { hidesTool: part.hidesTool, beforePrompt: part.beforePrompt }),
      // Before approval, so that rules judge the type that will run.
      beforeTool: (call) =>
        call.tool === tool && isOfUnknownType(call.input)
          ? Effect.as(refresh, call)
          : keepToNotes(part?.notesOnly ?? notesOnly, call),
      collectTools: Effect.succeed((yield* Role).depth < maxDepth ? [tool, sendMessage] : [sendMessage]),
      carryOver: Effect.succeed(instructions ? [info(instructions)] : []),
      inventory: Effect.sync(() => [
        ...all().map(({ name, description, path }) => ({ kind: "agent" as const, name, description, path })),
        ...(part?.inventory() ?? []),
      ]),
      diagnose: Effect.sync(findings),
      commands: Effect.succeed([listing("agents", "List sub-agent types", findings, "")]),
    }
  }),
)

export const Subagents: Slot.Slot = Slot.make({
  name: "subagent",
  settings: [SubagentLimits, MainAgent],
  session,
  layer,
})
