/** What the writers of a session's transcripts share. Those are loaded only when there is something to write. */
import { join } from "node:path"
import { Clock, Context, Duration, Effect, type Scope } from "effect"
import { SessionOptions } from "../../settings/session-options.ts"
import type { SettingsError } from "../../settings/setting.ts"
import { Settings } from "../../settings/settings.ts"
import { isOfProject } from "../../settings/sources.ts"
import * as Disk from "../../system/disk.ts"
import { Environment } from "../../system/environment.ts"
import { CleanupPeriodDays, ShareTranscripts, transcriptsHome } from "./places.ts"

/** What a line says of a message and the thread does not store. */
export interface Moment {
  readonly time: number
  /** A tool's structured result. */
  readonly details?: unknown
}

/** The id under which the start of an agent's turn is noted. It serves for the messages that have no id. */
export const TURN = ""

export class Transcripts extends Context.Tag("peri/Transcripts")<
  Transcripts,
  {
    /** The setting `shareTranscripts`. */
    readonly shared: boolean | undefined
    /** Those of an agent's replies and calls that are not yet written, by their ids. */
    readonly momentsOf: (agentId: string) => Map<string, Moment>
  }
>() {}

const USUAL_DAYS = 30
const TIDY_EVERY = Duration.toMillis("1 hour")

/** Looks at every transcript, so it is done once in a while, and whenever the period has changed. */
const tidy = (days: number) =>
  Effect.gen(function* () {
    const { periHome } = yield* Environment
    if (!Disk.stat(transcriptsHome(periHome))) return
    const now = yield* Clock.currentTimeMillis
    const period = Duration.toMillis(Duration.days(days))
    const stamp = join(periHome, "cache", "transcripts-tidied")
    const isRecent = now - (Disk.stat(stamp)?.mtimeMs ?? 0) < Math.min(period, TIDY_EVERY)
    if (isRecent && (yield* Disk.readText(stamp)) === String(days)) return
    const { removeTranscriptsUpTo } = yield* Effect.promise(() => import("./removal.ts"))
    yield* removeTranscriptsUpTo(now - period)
    yield* Disk.writeAtomically(stamp, String(days))
  })

export const make: Effect.Effect<
  Transcripts["Type"],
  SettingsError,
  Environment | Settings | SessionOptions | Scope.Scope
> = Effect.gen(function* () {
  const settings = yield* Settings
  // A project has no say in the period, since it holds for the transcripts of all projects.
  const days = (yield* settings.all(CleanupPeriodDays)).findLast(({ source }) => !isOfProject(source))?.value
  // At the end, when nobody waits for an answer.
  if (!(yield* SessionOptions).inspecting) yield* Effect.addFinalizer(() => Effect.ignore(tidy(days ?? USUAL_DAYS)))
  const byAgent = new Map<string, Map<string, Moment>>()
  return {
    shared: yield* settings.get(ShareTranscripts),
    momentsOf: (agentId) => {
      const moments = byAgent.get(agentId) ?? new Map<string, Moment>()
      byAgent.set(agentId, moments)
      return moments
    },
  }
})
