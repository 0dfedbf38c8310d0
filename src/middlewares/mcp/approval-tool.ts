/** `--permission-prompt-tool`: a server's tool decides in place of a person. */
import { isDeepStrictEqual } from "node:util"
import { Effect } from "effect"
import type { Hooks } from "../../core/chain/middleware.ts"
import { textOf } from "../../core/conversation/message.ts"
import type { Answer } from "../../core/protocol/request.ts"
import type { CallView, ToolInput } from "../../core/protocol/views.ts"
import { ToolError } from "../../core/tool/tool.ts"
import { Toolbox } from "../../core/tool/toolbox.ts"
import { carryOut, type DecisionServices } from "../../layers/permissions/decided.ts"
import { parseJson } from "../../layers/system/disk.ts"

type Needs = Toolbox | DecisionServices

const consult = (tool: string, { id, name, input }: CallView) =>
  Effect.gen(function* () {
    if (name === tool) return yield* new ToolError({ message: "It cannot approve a call to itself." })
    // The user named it on the command line, which is their approval of it.
    const question = { tool_name: name, input, tool_use_id: id }
    const result = yield* (yield* Toolbox).call({ name: tool, input: question, caller: "user" })
    if (result.isError) return yield* new ToolError({ message: textOf(result) })
    return yield* carryOut("Its answer", yield* parseJson("Its answer", textOf(result)))
  })

export const approvalHooks = (tool: string): Effect.Effect<Partial<Hooks>, never, Needs> =>
  Effect.map(Effect.context<Needs>(), (services) => {
    /** A call with new input comes up for approval again, and the tool has already said yes to that input. */
    const rewritten = new Map<string, ToolInput>()

    const decide = (call: CallView): Effect.Effect<Answer> => {
      if (isDeepStrictEqual(rewritten.get(call.id), call.input))
        return Effect.succeed({ kind: "approval", scope: "once" })
      return consult(tool, call).pipe(
        Effect.tap((answer) => answer.kind === "approval" && answer.input && rewritten.set(call.id, answer.input)),
        Effect.catchAll(({ message }) =>
          Effect.succeed<Answer>({ kind: "refusal", message: `${tool} gave no decision. ${message}` }),
        ),
        Effect.provide(services),
      )
    }

    return {
      beforeAsking: (request) => Effect.all(request.kind === "approval" ? [decide(request.call)] : []),
      afterToolBatch: () =>
        Effect.sync(() => {
          rewritten.clear()
          return []
        }),
    }
  })
