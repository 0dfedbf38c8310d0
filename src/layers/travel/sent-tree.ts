/** What is known of a working tree that lies on a remote, and the refs that hold it there. */
import * as Schema from "effect/Schema"

const ObjectId = Schema.String.pipe(Schema.pattern(/^(?:[\da-f]{40}|[\da-f]{64})$/))

/** Plain JSON, with no secret in it. */
export const SentTree = Schema.Struct({
  version: Schema.Literal(1),
  url: Schema.String,
  session: Schema.String,
  epoch: Schema.NonNegativeInt,
  /** Tells apart the trees of one epoch. A later one has a higher number. */
  number: Schema.NonNegativeInt,
  /** `head`, or a commit on top of it with all that was uncommitted. */
  commit: ObjectId,
  tree: ObjectId,
  head: ObjectId,
  /** Absent if HEAD was detached. */
  branch: Schema.optional(Schema.String),
  /** The session's folder, from the top of the checkout. */
  subfolder: Schema.String,
  /** Paths whose changes could not go along: submodules, other repositories and worktrees, and files with a filter. */
  leftBehind: Schema.Array(Schema.String),
})
export type SentTree = typeof SentTree.Type

/** A session's id may be any text. This can be part of a ref's name and of a file's. */
export const safeName = (session: string): string =>
  session.replace(/[^\w-]/g, (character) => `%${character.charCodeAt(0).toString(16).padStart(4, "0")}`)

export const refsOf = (session: string): string => `refs/peri/${safeName(session)}`

export const refOf = ({ session, epoch, number }: SentTree): string => `${refsOf(session)}/${epoch}/${number}`
