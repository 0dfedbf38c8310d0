/** What becomes of a session's spans. With no collector and no `--debug`, none are made and nothing more loads. */
import type { Scope } from "effect"
import { Effect } from "effect"
import * as Schema from "effect/Schema"
import type { SessionEvents } from "../../core/agent/events.ts"
import type { Failure } from "../../core/protocol/sessions.ts"
import { SessionOptions } from "../settings/session-options.ts"
import * as Setting from "../settings/setting.ts"
import { Settings } from "../settings/settings.ts"
import type { Environment } from "../system/environment.ts"
import type { Http } from "../system/http/http.ts"

const Fields = () =>
  Schema.Struct({
    sampling: Schema.optional(Schema.Number.pipe(Schema.between(0, 1))),
    content: Schema.optional(Schema.Boolean),
  })

export const TracingSetting = Setting.make({
  key: "tracing",
  description: "The share of turns that are traced, and whether traces hold prompts, replies and tool output.",
  schema: Fields,
})

/** Puts an effect, and all that it forks, under the session's tracer. */
export type Traced = <A, E, R>(effect: Effect.Effect<A, E, R>) => Effect.Effect<A, E, R>

const untraced: Traced = (effect) => Effect.withTracerEnabled(effect, false)

export const sessionTracing = (
  sessionId: string,
): Effect.Effect<Traced, Failure, Environment | Http | SessionEvents | SessionOptions | Settings | Scope.Scope> =>
  Effect.gen(function* () {
    const settings = yield* Settings
    const { debug, inspecting } = yield* SessionOptions
    const { variables: env } = settings
    const { sampling = Number(env.LANGFUSE_TRACE_SAMPLING || 1), content = true } =
      (yield* settings.get(TracingSetting)) ?? {}
    const exports =
      (env.LANGFUSE_PUBLIC_KEY && env.LANGFUSE_SECRET_KEY) ||
      env.OTEL_EXPORTER_OTLP_ENDPOINT ||
      env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT
    if (inspecting || !(debug || exports)) return untraced
    const { makeObserver } = yield* Effect.promise(() => import("./observer.ts"))
    const { tracer, logging } = yield* makeObserver(sessionId, sampling, content)
    const traced: Traced = (effect) => Effect.provide(Effect.withTracer(effect, tracer), logging)
    return traced
  })
