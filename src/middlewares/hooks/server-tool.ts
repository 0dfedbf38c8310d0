/** A handler that calls a tool of one of the session's MCP servers. The tool's text stands for a command's output. */
import { Array, Effect, Predicate, Record } from "effect"
import type { Failure } from "../../core/protocol/sessions.ts"
import { ServerDirectory } from "../../layers/mcp/directory.ts"
import { McpError } from "../../layers/mcp/spec.ts"
import { objectAt } from "../../layers/text/json.ts"
import type { Action } from "./config.ts"
import type { RawReply } from "./reply.ts"

const PLACEHOLDER = /\$\{([\w.]+)\}/g

/** As in `tool_input.file_path`. */
const textAt = (event: unknown, path: string): string => {
  const value = path
    .split(".")
    .reduce((holder, key) => (Predicate.hasProperty(holder, key) ? holder[key] : undefined), event)
  return Predicate.isString(value) ? value : (JSON.stringify(value) ?? "")
}

const filled = (template: unknown, event: unknown): unknown => {
  if (Predicate.isString(template)) return template.replace(PLACEHOLDER, (_, path: string) => textAt(event, path))
  if (Array.isArray(template)) return template.map((item) => filled(item, event))
  return Predicate.isRecord(template) ? Record.map(template, (value) => filled(value, event)) : template
}

/** Like a hook's command, it is the user's own doing, so no rule judges it and it sets off no hook. */
export const callServerTool = (
  { server: name, tool, input = {} }: Extract<Action, { type: "mcp_tool" }>,
  event: string,
): Effect.Effect<RawReply, Failure, ServerDirectory> =>
  Effect.gen(function* () {
    const server = (yield* ServerDirectory).find(name)
    if (!server) return yield* new McpError({ message: `There is no MCP server ${name}.` })
    const result = yield* server.request("tools/call", { name: tool, arguments: filled(input, JSON.parse(event)) })
    const text = Array.ensure(result.content)
      .map((block) => objectAt(block).text)
      .filter(Predicate.isString)
      .join("\n")
    return result.isError === true ? { code: 1, stdout: "", stderr: text } : { code: 0, stdout: text, stderr: "" }
  })
