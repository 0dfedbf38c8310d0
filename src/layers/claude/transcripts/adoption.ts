/** What a thread keeps of the transcript that it was made from, so that Peri can add to that file and repeat nothing. */
import { Option } from "effect"
import * as Schema from "effect/Schema"
import type { Entry } from "../../../core/conversation/entry.ts"
import { onDemand } from "../../../core/schema/lazy.ts"
import { ADOPTION } from "./places.ts"

/** The names that a folder in `~/.claude/projects` can have. None is a path. */
export const PROJECT_NAME = /^[\w-]+$/

export const Adoption = onDemand(() =>
  Schema.Struct({
    version: Schema.Literal(1),
    /** A fork of the thread copies this value, and has a transcript of its own. */
    sessionId: Schema.String,
    /** The name of the file's folder in `~/.claude/projects`. It can come from an export, so it cannot be a path. */
    project: Schema.String.pipe(Schema.pattern(PROJECT_NAME)),
    /** By Peri's UUID for each message, those of the lines that hold it. */
    lines: Schema.Record({ key: Schema.String, value: Schema.Array(Schema.String) }),
  }),
)
export type Adoption = ReturnType<typeof Adoption>["Type"]

export const adoptionIn = (log: ReadonlyArray<Entry>): Adoption | undefined => {
  const entry = log.find((entry) => entry.type === "state" && entry.key === ADOPTION)
  if (entry?.type !== "state") return undefined
  return Option.getOrUndefined(Schema.decodeUnknownOption(Adoption())(entry.value))
}
