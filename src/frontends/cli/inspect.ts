/** Opens a session only to ask what it loaded. Nothing is started, run or stored. */
import { Effect } from "effect"
import type { Finding } from "../../core/middleware.ts"
import type { Options } from "../../layers/session-options.ts"
import * as Host from "../../middlewares/host.ts"
import { Sessions } from "../../middlewares/sessions.ts"

export const inspect = (options: Options) =>
  Effect.flatMap(Sessions, ({ open }) => open({ ...options, inspecting: true })).pipe(
    Effect.flatMap(({ diagnose }) => diagnose),
    Effect.scoped,
    Effect.provide(Host.layer({ persist: false })),
    Effect.catchAll(({ message }) =>
      Effect.succeed<ReadonlyArray<Finding>>([
        { area: "settings", status: "error", name: "settings", detail: message },
      ]),
    ),
  )

/** One line for each, in columns. */
export const findingLines = (findings: ReadonlyArray<Finding>): ReadonlyArray<string> =>
  findings.map(({ status, name, path, detail }) =>
    [status.padEnd(11), name, path !== name && path, detail].filter(Boolean).join("  "),
  )
