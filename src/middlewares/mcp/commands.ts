/** `/mcp`, and servers' prompts as slash commands. */

import { Effect } from "effect"
import { SessionEvent, SessionEvents } from "../../core/agent/events.ts"
import type { SlashCommand } from "../../core/chain/slash-command.ts"
import type { Finding } from "../../core/protocol/views.ts"
import { ToolError } from "../../core/tool/tool.ts"
import { announceExpansion } from "../../layers/claude/expansion.ts"
import type { Announce } from "../../layers/claude/hook-events.ts"
import type { Server } from "../../layers/mcp/server.ts"
import { statusLine } from "../../layers/mcp/session-servers.ts"
import { Settings } from "../../layers/settings/settings.ts"
import { splitArguments } from "../../layers/skills/render.ts"
import { openPage } from "../../layers/system/browser.ts"
import { describe } from "../../layers/text/findings.ts"
import { objectAt } from "../../layers/text/json.ts"
import { listIn, ofBlock } from "./content.ts"
import { nameAll } from "./names.ts"
import { findServer } from "./tools.ts"

export const promptCommands = (servers: ReadonlyArray<Server>, announce: Announce): ReadonlyArray<SlashCommand> =>
  nameAll(
    servers.flatMap((from) =>
      from.state().prompts.map((prompt) => ({ from, prompt, server: from.spec.name, raw: prompt.name })),
    ),
  ).map(({ from, prompt, name, raw }) => {
    const wanted = prompt.arguments ?? []
    const argumentHint = wanted.map(({ name, required }) => (required ? `<${name}>` : `[${name}]`)).join(" ")
    return {
      name,
      description: prompt.description ?? "",
      argumentHint,
      run: (args) =>
        Effect.gen(function* () {
          yield* announceExpansion(announce, { type: "mcp_prompt", name, args })
          const words = splitArguments(args)
          if (wanted.some(({ required }, at) => required && words[at] === undefined))
            return yield* new ToolError({ message: `Usage: /${name} ${argumentHint}` })
          // The last argument takes the rest of the line.
          const values = wanted
            .slice(0, words.length)
            .map(({ name }, at) => [name, at === wanted.length - 1 ? words.slice(at).join(" ") : words[at]])
          const { messages } = yield* from.request("prompts/get", { name: raw, arguments: Object.fromEntries(values) })
          return { prompt: yield* Effect.forEach(listIn(messages), (message) => ofBlock(objectAt(message).content)) }
        }),
    }
  })

export const mcpCommand = (
  servers: ReadonlyArray<Server>,
  findings: ReadonlyArray<Finding>,
): Effect.Effect<SlashCommand, never, SessionEvents | Settings> =>
  Effect.gen(function* () {
    const events = yield* SessionEvents
    const { variables } = yield* Settings
    const show = (url: string) =>
      Effect.zipRight(
        events.publish(SessionEvent.CommandOutput({ text: `Log in at ${url}\n\n` })),
        openPage(url, variables),
      )
    return {
      name: "mcp",
      description: "Show MCP servers, log in to one, or reconnect it",
      argumentHint: "[login|reconnect <server>]",
      immediate: true,
      run: (args) =>
        Effect.gen(function* () {
          const [, verb, name = ""] = /^(login|reconnect)\s+(.+)/.exec(args) ?? []
          if (args && !verb) return yield* new ToolError({ message: "Usage: /mcp [login|reconnect <server>]" })
          if (verb)
            yield* Effect.flatMap(findServer(servers, name), (server) =>
              verb === "login" ? server.login(show) : server.reconnect,
            )
          yield* Effect.timeoutOption(
            Effect.forEach(servers, ({ settled }) => settled),
            "3 seconds",
          )
          return {
            output: [...servers.map((server) => `- ${statusLine(server)}`), ...findings.map(describe)].join("\n"),
          }
        }),
    } satisfies SlashCommand
  })
