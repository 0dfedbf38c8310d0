/** A tracer that hands each finished span, redacted, to the collectors and the debug log. */

import { appendFileSync, mkdirSync, readdirSync, rmSync } from "node:fs"
import { dirname, join } from "node:path"
import type { Layer, Scope } from "effect"
import { Cause, Effect, Either, Exit, Logger, Predicate, Tracer } from "effect"
import { SessionEvents } from "../../core/agent/events.ts"
import type { Failure } from "../../core/protocol/sessions.ts"
import { SessionOptions } from "../settings/session-options.ts"
import { Settings } from "../settings/settings.ts"
import * as Disk from "../system/disk.ts"
import { Environment, VERSION } from "../system/environment.ts"
import type { Http } from "../system/http/http.ts"
import { observe } from "./observation.ts"
import { redactor } from "./redact.ts"

const KEPT_LOGS = 20
/** Whatever else is in the folder is the user's. */
const LOG_NAME = /^\d{8}T\d{9}Z-.+\.log$/
const MAX_LOG_BYTES = 100 * 1024 * 1024

const openLog = (sessionId: string, clean: (text: string) => string) =>
  Effect.gen(function* () {
    const { debugFile } = yield* SessionOptions
    const folder = debugFile ? dirname(debugFile) : join((yield* Environment).periHome, "logs")
    const path =
      debugFile ?? join(folder, `${new Date().toISOString().replace(/\W/g, "")}-${sessionId.slice(0, 8)}.log`)
    yield* Disk.attempt(folder, () => {
      mkdirSync(folder, { recursive: true, mode: 0o700 })
      if (debugFile) return
      const logs = readdirSync(folder).filter((name) => LOG_NAME.test(name))
      for (const old of logs.sort().slice(0, -KEPT_LOGS)) rmSync(join(folder, old), { force: true })
    })
    yield* (yield* SessionEvents).warn(`The debug log is ${path}`)
    let size = 0
    return (record: object) => {
      const line = `${clean(JSON.stringify({ time: new Date(), ...record }))}\n`
      size += line.length
      if (size < MAX_LOG_BYTES) Either.try(() => appendFileSync(path, line, { mode: 0o600 }))
    }
  })

export interface Observer {
  readonly tracer: Tracer.Tracer
  /** Sends what is logged to the debug log too. */
  readonly logging: Layer.Layer<never>
}

export const makeObserver = (
  sessionId: string,
  sampling: number,
  withContent: boolean,
): Effect.Effect<Observer, Failure, Environment | Http | SessionEvents | SessionOptions | Settings | Scope.Scope> =>
  Effect.gen(function* () {
    const settings = yield* Settings
    const clean = redactor(settings)
    const { debug, cwd } = yield* SessionOptions
    const log = debug ? yield* openLog(sessionId, clean) : () => {}
    log({
      version: VERSION,
      node: process.version,
      cwd,
      trusted: settings.trusted,
      settings: settings.sources.map(({ path }) => path),
    })
    const tracers = yield* (yield* Effect.promise(() => import("./otlp.ts"))).exporters((message) => log({ message }))
    const native = yield* Effect.tracer

    const finish = (span: Tracer.Span, startTime: bigint, endTime: bigint, exit: Exit.Exit<unknown, unknown>) => {
      const { name, input, output, attributes, ...seen } = observe(
        span.name,
        Object.fromEntries(span.attributes),
        clean,
      )
      const problem =
        Exit.isFailure(exit) && !Exit.isInterrupted(exit) ? Disk.messageOf(Cause.squash(exit.cause)) : seen.problem
      log({
        span: name,
        ms: Number(endTime - startTime) / 1e6,
        problem,
        ...attributes,
        input: Array.isArray(input) ? input.at(-1) : input,
        output,
      })
      // By the trace's id, so that a turn is kept or dropped whole.
      if (Number.parseInt(span.traceId.slice(0, 8), 16) / 2 ** 32 >= sampling) return
      const words = (value: unknown) => {
        if (!withContent) return undefined
        return Predicate.isString(value) ? value : JSON.stringify(value)
      }
      const all = {
        ...attributes,
        "session.id": sessionId,
        "langfuse.observation.input": words(input),
        "langfuse.observation.output": words(output),
        "langfuse.observation.level": problem && "ERROR",
      }
      for (const tracer of tracers) {
        const copy = Object.assign(tracer.span(name, span.parent, span.context, [], startTime, "internal"), {
          traceId: span.traceId,
          spanId: span.spanId,
        })
        for (const [key, value] of Object.entries(all)) if (value !== undefined) copy.attribute(key, value)
        copy.end(endTime, problem ? Exit.fail(withContent ? clean(problem) : "It failed.") : Exit.void)
      }
    }

    const tracer = Tracer.make({
      context: (run) => run(),
      span: (...parts) => {
        const span = native.span(...parts)
        const end = span.end.bind(span)
        span.end = (endTime, exit) => {
          end(endTime, exit)
          finish(span, span.status.startTime, endTime, exit)
        }
        return span
      },
    })
    return { tracer, logging: Logger.add(Logger.map(Logger.stringLogger, (message) => log({ message }))) }
  })
