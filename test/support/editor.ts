/** `peri acp` with an editor attached, and a session open. */
import { expect, onTestFinished } from "vitest"
import { connect } from "./acp-client.mjs"

export const editor = async (
  place,
  handlers = {},
  { capabilities = {}, args = [], mcpServers = [], open = true } = {},
) => {
  const agent = place.start(["acp", ...args], { keepStdin: true })
  const client = connect(agent.child.stdin, agent.child.stdout, handlers)
  onTestFinished(() => expect(client.faults).toEqual([]))
  const hello = await client.request("initialize", { protocolVersion: 1, clientCapabilities: capabilities })
  const { sessionId } = open ? await client.request("session/new", { cwd: place.cwd, mcpServers }) : {}
  return {
    ...client,
    ...agent,
    hello,
    sessionId,
    prompt: (text) => client.say(sessionId, text),
    said: () =>
      client
        .updates("agent_message_chunk")
        .map(({ content }) => content.text)
        .join(""),
    end: () => agent.child.stdin.end() && agent.done,
  }
}
