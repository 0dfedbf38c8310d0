/** The host's control requests, once the session is open. */
import { Effect } from "effect"
import * as Schema from "effect/Schema"
import { Effort, PermissionMode } from "../../../core/protocol/choices.ts"
import { Command, callFeature } from "../../../core/protocol/client.ts"
import type { FeatureCall } from "../../../core/protocol/features.ts"
import { JsonObject } from "../../../core/protocol/json.ts"
import type { Failure, SessionHandle } from "../../../core/protocol/sessions.ts"
import { decodeIn } from "../../../layers/settings/setting.ts"
import { VERSION } from "../../../layers/system/environment.ts"
import { objectAt } from "../../../layers/text/json.ts"
import { Problem } from "../../problem.ts"
import { report } from "../../stdio.ts"
import type { HostFlags } from "./flags.ts"
import { contextUsage, DEFAULT_MODEL, modelsOf, serverStatus } from "./status.ts"
import type { Turns } from "./turns.ts"

export interface Served {
  readonly session: SessionHandle
  readonly turns: Turns
  readonly flags: HostFlags
}

type Handler = (request: unknown, served: Served) => Effect.Effect<object, Failure>

const handler =
  <A, I>(schema: Schema.Schema<A, I>, run: (request: A, served: Served) => Effect.Effect<object, Failure>): Handler =>
  (request, served) =>
    Effect.flatMap(decodeIn("The request", [], schema, request), (fields) => run(fields, served))

const MaybeText = Schema.optionalWith(Schema.String, { nullable: true })
const MaybeFlag = Schema.optionalWith(Schema.Boolean, { nullable: true })
const OfServer = Schema.Struct({ serverName: Schema.String })
const OfTask = Schema.Struct({ task_id: Schema.String })

const done = (session: SessionHandle, call: FeatureCall) => Effect.as(callFeature(session, call, "Done"), {})

const BYPASS_REFUSED =
  "bypassPermissions needs the option allowDangerouslySkipPermissions, or the flag --allow-dangerously-skip-permissions, when the session starts."

export const setMode = (
  { session, flags }: Pick<Served, "session" | "flags">,
  mode: PermissionMode,
): Effect.Effect<object, Failure> =>
  mode === "bypassPermissions" && !flags.mayBypass
    ? new Problem({ message: BYPASS_REFUSED })
    : Effect.as(session.submit(Command.Configure({ change: { mode } })), { mode })

/** A name that no provider serves leaves the model as it was. */
const setModel = (session: SessionHandle, name: string | undefined) =>
  Effect.gen(function* () {
    const choose = (model: string | undefined) => session.submit(Command.Configure({ change: { model } }))
    const before = (yield* session.describe).controls.model
    yield* choose(name === DEFAULT_MODEL ? undefined : name)
    const { model, modelProblem = "" } = yield* session.describe
    if (model) return { model: model.origin.model }
    yield* choose(before)
    return yield* new Problem({ message: modelProblem })
  })

const LiveSettings = Schema.Struct({
  model: Schema.optional(Schema.NullOr(Schema.String)),
  effortLevel: Schema.optional(Schema.NullOr(Effort)),
})

/** A key that is `null` or `false` takes back what could never have been set. */
const applySettings = (session: SessionHandle, settings: Readonly<Record<string, unknown>>) =>
  Effect.gen(function* () {
    const others = Object.keys(settings).filter((key) => !Object.hasOwn(LiveSettings.fields, key) && settings[key])
    if (others.length > 0)
      return yield* new Problem({ message: `A running session cannot change ${others.join(", ")}.` })
    const { model, effortLevel } = yield* decodeIn("The request", ["settings"], LiveSettings, settings)
    if (model !== undefined) yield* setModel(session, model ?? undefined)
    if (effortLevel !== undefined)
      yield* session.submit(Command.Configure({ change: { effort: effortLevel ?? undefined } }))
    return {}
  })

const rewindFiles = (session: SessionHandle, promptKey: string, isDryRun: boolean) =>
  callFeature(session, { _tag: "RewindFiles", promptKey, isDryRun }, "FilesRewound").pipe(
    Effect.tap(({ left }) => Effect.forEach(left, (what) => report(`peri: A rewind does not put back ${what}`))),
    Effect.map(({ paths, lines, left }) => ({
      canRewind: true,
      filesChanged: paths,
      insertions: lines?.added,
      deletions: lines?.removed,
      skippedForFailedBackup: left.length || undefined,
    })),
    Effect.catchIf(
      () => isDryRun,
      ({ message }) => Effect.succeed({ canRewind: false, error: message }),
    ),
  )

const HANDLERS: Readonly<Record<string, Handler>> = {
  interrupt: handler(Schema.Struct({ cancel_queued: MaybeFlag }), ({ cancel_queued = false }, { turns }) =>
    turns.interrupt(cancel_queued),
  ),
  set_permission_mode: handler(Schema.Struct({ mode: PermissionMode }), ({ mode }, served) => setMode(served, mode)),
  set_model: handler(Schema.Struct({ model: MaybeText }), ({ model }, { session }) => setModel(session, model)),
  apply_flag_settings: handler(Schema.Struct({ settings: JsonObject }), ({ settings }, { session }) =>
    applySettings(session, settings),
  ),
  list_models: (_, { session }) => Effect.map(session.describe, (info) => ({ models: modelsOf(info) })),
  get_binary_version: () => Effect.succeed({ version: VERSION }),
  get_context_usage: (_, { session }) => contextUsage(session),
  mcp_status: (_, { session }) => serverStatus(session),
  mcp_reconnect: handler(OfServer, ({ serverName: name }, { session }) =>
    done(session, { _tag: "ReconnectServer", name }),
  ),
  mcp_toggle: handler(Schema.Struct({ ...OfServer.fields, enabled: Schema.Boolean }), (request, { session }) =>
    done(session, { _tag: "SwitchServer", name: request.serverName, isOn: request.enabled }),
  ),
  stop_task: handler(OfTask, ({ task_id: id }, { session }) => done(session, { _tag: "StopTask", id })),
  rewind_files: handler(Schema.Struct({ user_message_id: Schema.String, dry_run: MaybeFlag }), (request, { session }) =>
    rewindFiles(session, request.user_message_id, request.dry_run ?? false),
  ),
}

/** These wait on another program, so later lines do not wait for them. */
export const isSlow = (request: unknown): boolean =>
  ["mcp_reconnect", "stop_task"].includes(String(objectAt(request).subtype))

export const handleRequest: Handler = (request, served) => {
  const subtype = String(objectAt(request).subtype)
  const handle = Object.hasOwn(HANDLERS, subtype) ? HANDLERS[subtype] : undefined
  return handle ? handle(request, served) : new Problem({ message: `Peri does not support the request ${subtype}.` })
}
