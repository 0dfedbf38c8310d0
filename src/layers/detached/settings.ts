/** The little that every run knows of detached sessions. All else loads when one is used. */
import { join } from "node:path"
import * as Schema from "effect/Schema"
import * as Setting from "../settings/setting.ts"

/** The command that a session's process runs. */
export const SERVE_COMMAND = "serve-session"

export const agentsFolder = (periHome: string): string => join(periHome, "agents")

export const USUAL_IDLE_MINUTES = 30

export const DetachedIdleMinutes = Setting.make({
  key: "detachedIdleMinutes",
  description: "How long the process of a detached session stays once it has no work, schedule or client.",
  schema: () => Schema.Number.pipe(Schema.positive(), Schema.lessThanOrEqualTo(30 * 24 * 60)),
})
