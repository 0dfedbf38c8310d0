/** The surroundings of a session's commands: its variables, and what the user's start-up files add to them. */
import { Context, Effect, Fiber, Layer, type Scope } from "effect"
import { SessionEvents } from "../../../core/agent/events.ts"
import type { SessionId } from "../../../core/session/session-id.ts"
import { SessionOptions } from "../../../layers/settings/session-options.ts"
import type { SettingsError } from "../../../layers/settings/setting.ts"
import { Settings } from "../../../layers/settings/settings.ts"
import { agentVariables } from "../../../layers/system/agent-variables.ts"
import { Environment } from "../../../layers/system/environment.ts"
import type { Processes } from "../../../layers/system/processes/processes.ts"
import { NO_DEFINITIONS, ShellSetup } from "../../../layers/system/shell-setup.ts"
import { optionsOf, ShellStartupFiles, unmetVariables } from "../settings.ts"
import type { Captured } from "./capture.ts"
import { startupFilesOf } from "./dialects.ts"

export class UserShell extends Context.Tag("peri/UserShell")<
  UserShell,
  {
    /** The first use may wait for the start-up files. */
    readonly captured: Effect.Effect<Captured>
  }
>() {}

/** The files are read while the model thinks, and not while Peri starts. */
const HEAD_START = "500 millis"

export const layer: Layer.Layer<
  UserShell,
  SettingsError,
  Environment | Processes | SessionEvents | SessionId | SessionOptions | Settings | ShellSetup
> = Layer.scoped(
  UserShell,
  Effect.gen(function* () {
    const settings = yield* Settings
    const { warn } = yield* SessionEvents
    const { home, variables: inherited } = yield* Environment
    const env = { ...settings.variables, ...(yield* agentVariables) }
    const readsFiles = (yield* settings.get(ShellStartupFiles)) !== false && !(yield* SessionOptions).inspecting
    const plain: Captured = { env, definitions: undefined, problem: undefined }

    const read = Effect.gen(function* () {
      const { userShell: shell, isLogin } = optionsOf(env)
      const files = readsFiles ? startupFilesOf(shell, home, env) : undefined
      if (!files) return plain
      const { capture } = yield* Effect.promise(() => import("./capture.ts"))
      return yield* capture({ shell, files, isLogin, home, env }, inherited)
    }).pipe(
      Effect.catchAll(({ message }) =>
        Effect.succeed({ ...plain, problem: `Commands lack the set-up of your shell. ${message}` }),
      ),
    )

    const scope = yield* Effect.scope
    const services = yield* Effect.context<Processes | Scope.Scope>()
    const start = Effect.forkIn(Effect.interruptible(Effect.provide(read, services)), scope)
    const reading = Effect.uninterruptible(yield* Effect.cached(start))
    yield* Effect.forkScoped(Effect.interruptible(Effect.delay(reading, HEAD_START)))

    let known: Captured | undefined
    const firstUse = Effect.gen(function* () {
      const captured = yield* Fiber.join(yield* reading)
      if (known) return known
      known = captured
      for (const sentence of [captured.problem, ...unmetVariables(env)]) if (sentence) yield* warn(sentence)
      return captured
    })
    const captured = Effect.suspend(() => (known ? Effect.succeed(known) : firstUse))

    yield* (yield* ShellSetup).provideDefinitions(
      Effect.map(captured, ({ definitions }) => definitions ?? NO_DEFINITIONS),
    )
    return { captured }
  }),
)
