/** Whether a folder's own configuration may run code, widen permissions or redirect traffic. */
import { join } from "node:path"
import { Effect } from "effect"
import * as Schema from "effect/Schema"
import { onDemand } from "../../core/schema/lazy.ts"
import * as Disk from "../system/disk.ts"
import { Environment } from "../system/environment.ts"
import { type Project, projectOf } from "../system/project.ts"
import { objectAt } from "../text/json.ts"
import { editJson } from "./edit.ts"
import { decodeIn, type SettingsError } from "./setting.ts"

const TrustFile = onDemand(() =>
  Schema.Struct({
    version: Schema.Literal(1),
    folders: Schema.Record({
      key: Schema.String,
      value: Schema.Struct({
        trustedAt: Schema.optional(Schema.String),
        /** It outranks Claude Code's record, which Peri does not write to. */
        revoked: Schema.optional(Schema.Boolean),
        /** Rules that the user saved in the folder. They hold without trust in all else that it may come to hold. */
        approved: Schema.optional(Schema.Array(Schema.String)),
      }),
    }),
  }),
)
type Folders = ReturnType<typeof TrustFile>["Type"]["folders"]
type FolderRecord = Folders[string]

const fileOf = Effect.map(Environment, ({ periHome }) => join(periHome, "trust.json"))
const decode = (path: string, json: unknown) =>
  decodeIn(path, [], TrustFile(), { version: 1, folders: {}, ...Object(json) })

/** Trust is given to a whole repository, with all of its worktrees. */
export const subjectOf = (cwd: string): string => projectOf(cwd).mainCheckout

const MAX_CLAUDE_RECORD_BYTES = 256 * 1024 * 1024

/** `~/.claude.json`, which is Claude Code's to write. */
export const readClaudeRecord: Effect.Effect<unknown, Disk.FileError, Environment> = Effect.flatMap(
  Environment,
  ({ claudeRecord }) => Disk.readJson(claudeRecord, MAX_CLAUDE_RECORD_BYTES),
)

export interface Status {
  /** The folder that trust was given to. Absent if the project is not trusted. */
  readonly trustedFolder: string | undefined
  /** The allow rules that the user saved. */
  readonly approved: ReadonlyArray<string>
}

type Failure = Disk.FileError | SettingsError

/** A worktree may have a record of its own, from Claude Code or an earlier release. Revoking the repository ends it. */
export const statusOf = (
  { start, root, mainCheckout }: Project,
  claudeRecord: unknown,
): Effect.Effect<Status, Failure, Environment> =>
  Effect.gen(function* () {
    const path = yield* fileOf
    const json = yield* Disk.readJson(path)
    const folders: Folders = json === undefined ? {} : (yield* decode(path, json)).folders
    const checkouts = [root, mainCheckout]
    const approved = checkouts.flatMap((folder) => folders[folder]?.approved ?? [])
    const isGranted = (folder: string) => folders[folder]?.trustedAt !== undefined
    const isRevoked = (folder: string) => folders[folder]?.revoked === true && !isGranted(folder)
    if (isRevoked(mainCheckout)) return { trustedFolder: undefined, approved }

    const projects = objectAt(objectAt(claudeRecord).projects)
    const isAcceptedInClaude = (folder: string) => objectAt(projects[folder]).hasTrustDialogAccepted === true
    const byClaude = isRevoked(root) ? undefined : [...checkouts, start].find(isAcceptedInClaude)
    return { trustedFolder: checkouts.find(isGranted) ?? byClaude, approved }
  })

const update = (cwd: string, change: (record: FolderRecord) => FolderRecord) =>
  Effect.flatMap(fileOf, (path) =>
    editJson(path, (json) =>
      Effect.map(decode(path, json), ({ version, folders }) => ({
        version,
        folders: { ...folders, [subjectOf(cwd)]: change(folders[subjectOf(cwd)] ?? {}) },
      })),
    ),
  )

const accepted = Effect.promise(() => import("./trusted/accepted.ts"))

/** Trusts the project as it is now. What it comes to hold later is put to the user again. */
export const grant = (cwd: string): Effect.Effect<void, Failure, Environment> =>
  Effect.gen(function* () {
    yield* (yield* accepted).accept(projectOf(cwd))
    yield* update(cwd, (record) => ({ ...record, trustedAt: new Date().toISOString() }))
  })

/** Runs an edit of the project's configuration that the user asked for, so that it is not put to them as a change. */
export const editAsUser = <E, R>(
  cwd: string,
  edit: Effect.Effect<void, E, R>,
): Effect.Effect<void, E | Failure, R | Environment> =>
  Effect.flatMap(accepted, ({ acceptEdit }) => acceptEdit(projectOf(cwd), edit))

export const revoke = (cwd: string): Effect.Effect<void, Failure, Environment> =>
  Effect.gen(function* () {
    yield* update(cwd, ({ trustedAt: _, ...record }) => ({ ...record, revoked: true }))
    yield* (yield* accepted).forget(projectOf(cwd))
  })

/** Records allow rules that the user saved, so that they hold without trust and count as no change. */
export const approve = (cwd: string, rules: ReadonlyArray<string>): Effect.Effect<void, Failure, Environment> =>
  update(cwd, (record) => ({ ...record, approved: [...new Set([...(record.approved ?? []), ...rules])] }))
