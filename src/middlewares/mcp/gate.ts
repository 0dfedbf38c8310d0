/** Holds a turn's first model call until the system servers are ready. */
import { Data, Effect } from "effect"
import type { Server } from "../../layers/mcp/server.ts"

class SystemMcpError extends Data.TaggedError("SystemMcpError")<{
  readonly server: string
  readonly message: string
}> {}

const admit = (server: Server) => {
  const { name, system, alwaysLoad } = server.spec
  if (!system) return alwaysLoad ? server.settled : Effect.void
  const refuse = (why: string) =>
    new SystemMcpError({
      server: name,
      message: `The system MCP server ${name} is not ready, so the turn did not start. ${why}`,
    })
  return server.ready.pipe(
    Effect.mapError(({ message }) => refuse(message)),
    Effect.timeoutFail({
      duration: system.timeoutMs,
      onTimeout: () => refuse(`It took more than ${system.timeoutMs} ms (system_mcp_timeout).`),
    }),
    Effect.flatMap(() => {
      const absent = system.tools.filter((raw) => !server.state().tools.some((tool) => tool.name === raw))
      return absent.length === 0 ? Effect.void : refuse(`It has no tool named ${absent.join(", ")} (system_mcp_tools).`)
    }),
  )
}

export const awaitSystemServers = (servers: ReadonlyArray<Server>): Effect.Effect<void, SystemMcpError> =>
  Effect.forEach(servers, admit, { concurrency: "unbounded", discard: true })
