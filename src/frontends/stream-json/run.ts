/** `--input-format stream-json`. The first line tells whether a script is writing, or an Agent SDK. */
import { Effect } from "effect"
import type { Options } from "../../core/protocol/options.ts"
import type { Failure, Sessions } from "../../core/protocol/sessions.ts"
import type { Environment } from "../../layers/system/environment.ts"
import { type PrintOptions, print } from "../print/print.ts"
import { isInitialize, openInput, peek } from "./input.ts"
import type { HostFlags } from "./sdk/flags.ts"

export const runLines = (
  options: Options,
  printing: Omit<PrintOptions, "input">,
  flags: HostFlags,
): Effect.Effect<void, Failure, Sessions | Environment> =>
  Effect.gen(function* () {
    const input = yield* openInput
    const mayBeHost = printing.output === "stream-json" && printing.prompt.trim() === ""
    if (!mayBeHost) return yield* print(options, { ...printing, input })

    const [first, lines] = yield* peek(input)
    const initialize = first && isInitialize(first) ? first : undefined
    const hasHostFlag = flags.asksHost || flags.replaysPrompts || flags.awaitsInitialize
    if (!initialize && !hasHostFlag) return yield* print(options, { ...printing, input: lines })
    const { serveHost } = yield* Effect.promise(() => import("./sdk/serve.ts"))
    yield* serveHost(options, flags, initialize, initialize ? input : lines)
  }).pipe(Effect.scoped)
