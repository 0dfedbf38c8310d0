/** Reads inside the workspace run. Everything else needs a flag, a mode or a person's approval. */
import { Effect, Layer } from "effect"
import { Broker } from "../../core/broker.ts"
import { type Call, Denied, view } from "../../core/call.ts"
import { Controls } from "../../core/controls.ts"
import { SessionEvents } from "../../core/events.ts"
import { Middleware } from "../../core/middleware.ts"
import { Role } from "../../core/role.ts"
import { isWithin, realTarget } from "../../layers/disk.ts"
import { Environment } from "../../layers/environment.ts"
import { SessionOptions } from "../../layers/session-options.ts"

export const Permissions = Layer.effect(
  Middleware,
  Effect.gen(function* () {
    const { allowedTools = [], disallowedTools = [], addDirs = [] } = yield* SessionOptions
    const { periHome } = yield* Environment
    const controls = yield* Controls
    const broker = yield* Broker
    const events = yield* SessionEvents
    const workspace = [(yield* Role).cwd, ...addDirs].map((folder) => realTarget(folder))
    const inside = (folders: ReadonlyArray<string>, path: string) =>
      folders.some((folder) => isWithin(folder, realTarget(path)))

    const approveTool = (call: Call) =>
      Effect.gen(function* () {
        const { access, tool } = call
        const { mode } = yield* controls.get
        const reads = access.kind === "read" || access.kind === "search"
        if (access.kind === "session" || (reads && inside([...workspace, `${periHome}/outputs`], access.path))) return
        if (mode === "plan" && !reads) return yield* new Denied({ message: "Plan mode allows reading only." })
        if (mode === "bypassPermissions" || allowedTools.includes(tool.name)) return
        if (mode === "acceptEdits" && access.kind === "edit" && inside(workspace, access.path)) return
        if (mode === "dontAsk" || !broker.attended) {
          const message = `${tool.name} needs approval, which this run cannot ask for. Allow it with --allowedTools ${tool.name}.`
          yield* events.warn(message)
          return yield* new Denied({ message })
        }
        const change = yield* call.preview
        yield* broker
          .ask({ kind: "approval", call: view(call), change, reason: "No rule allows it.", rules: [] })
          .pipe(Effect.mapError(({ message }) => new Denied({ message: `The user refused. ${message}` })))
      })

    return { hidesTool: ({ name }) => disallowedTools.includes(name), approveTool }
  }),
)
