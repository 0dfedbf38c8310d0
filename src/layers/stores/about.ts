/** What a thread keeps about itself, for those who list threads. */
import { Option } from "effect"
import * as Schema from "effect/Schema"
import type { Entry } from "../../core/conversation/entry.ts"
import { onDemand } from "../../core/schema/lazy.ts"

export const ABOUT = "session.about"

export const About = onDemand(() =>
  Schema.Struct({
    /** What the user has called it. */
    name: Schema.optional(Schema.String),
    /** Where its latest prompt was given. */
    branch: Schema.optional(Schema.String),
  }),
)
export type About = ReturnType<typeof About>["Type"]

export const aboutIn = (log: ReadonlyArray<Entry>): About => {
  const entry = log.findLast((entry) => entry.type === "state" && entry.key === ABOUT)
  const value = entry?.type === "state" ? entry.value : undefined
  return Option.getOrElse(Schema.decodeUnknownOption(About())(value), () => ({}))
}
