/** `SendMessage`: a word to a sub-agent that is running or has ended, or from one to the main agent. */
import { Deferred, Effect } from "effect"
import * as Schema from "effect/Schema"
import { Inbox } from "../../core/agent/inbox.ts"
import { Role } from "../../core/agent/role.ts"
import { info, wake } from "../../core/conversation/message.ts"
import * as Tool from "../../core/tool/tool.ts"
import { Toolbox } from "../../core/tool/toolbox.ts"
import { SubagentPool } from "./pool.ts"

const MAIN = "main"

export const makeSendMessage: Effect.Effect<Tool.Tool, never, Inbox | Role | SubagentPool | Toolbox> = Effect.gen(
  function* () {
    const { agentId, parent } = yield* Role
    const pool = yield* SubagentPool
    const toolbox = yield* Toolbox
    if (!parent) yield* Deferred.succeed(pool.mainInbox, yield* Inbox)
    const sender = parent ? `the sub-agent ${agentId} (${parent.agentType})` : "the main agent"

    const send = (to: string, message: string) =>
      Effect.gen(function* () {
        if (to === agentId || (to === MAIN && !parent)) return Tool.failure("That is you.")
        const words = `A message from ${sender}, and not from the user:\n${message}`
        const running = pool.receivers.get(to)
        if (to === MAIN) yield* (yield* pool.mainInbox).offer(wake(words))
        else if (running) yield* running(info(words))
        else {
          // Setting an agent to work again is the Agent tool's business, with its rules and hooks.
          const input = { resume_thread_id: to, prompt: message, run_in_background: true }
          return yield* toolbox.call({ name: "Agent", input, caller: "model" })
        }
        return Tool.success("Sent. It is read before that agent's next step.")
      })

    return Tool.make({
      name: "SendMessage",
      visibility: "deferred",
      description: `Send a message to a sub-agent, by its thread_id. One that has ended goes on in the background. A sub-agent can also send to "${MAIN}".`,
      input: () =>
        Schema.Struct({
          to: Schema.NonEmptyString,
          message: Schema.NonEmptyString,
          summary: Schema.optional(Schema.String),
        }),
      access: ({ to }) => ({ kind: "session", subjects: [to] }),
      title: ({ to, summary }) => summary ?? to,
      run: ({ to, message }) => send(to, message),
    })
  },
)
