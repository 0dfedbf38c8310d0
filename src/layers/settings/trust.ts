/** Whether a folder's own configuration may run code, widen permissions or redirect traffic. */
import { join } from "node:path"
import { Effect, Option } from "effect"
import * as Schema from "effect/Schema"
import * as Disk from "../disk.ts"
import { Environment } from "../environment.ts"
import { decodeIn } from "./setting.ts"

const TrustFile = Schema.Struct({
  version: Schema.Literal(1),
  folders: Schema.Record({ key: Schema.String, value: Schema.Struct({ trustedAt: Schema.String }) }),
})

const ClaudeRecord = Schema.Struct({ projects: Schema.Record({ key: Schema.String, value: Schema.Unknown }) })
const isAccepted = Schema.is(Schema.Struct({ hasTrustDialogAccepted: Schema.Literal(true) }))
const MAX_CLAUDE_RECORD_BYTES = 256 * 1024 * 1024

const readOwn = Effect.gen(function* () {
  const path = join((yield* Environment).periHome, "trust.json")
  const json = yield* Disk.readJson(path)
  return { path, ...(yield* decodeIn(path, [], TrustFile, json ?? { version: 1, folders: {} })) }
})

/** Trust is given to a whole repository. */
export const subjectOf = (cwd: string): string => Disk.repositoryRoot(cwd) ?? cwd

export const isTrusted = (cwd: string) =>
  Effect.gen(function* () {
    const subject = subjectOf(cwd)
    if (Object.hasOwn((yield* readOwn).folders, subject)) return true
    const { claudeRecord } = yield* Environment
    const json = yield* Effect.option(Disk.readJson(claudeRecord, MAX_CLAUDE_RECORD_BYTES))
    const record = Option.flatMap(json, Schema.decodeUnknownOption(ClaudeRecord))
    return Option.exists(record, ({ projects }) => isAccepted(projects[subject]) || isAccepted(projects[cwd]))
  })

export const grant = (cwd: string) =>
  Effect.gen(function* () {
    const { path, version, folders } = yield* readOwn
    const file = { version, folders: { ...folders, [subjectOf(cwd)]: { trustedAt: new Date().toISOString() } } }
    yield* Disk.writeAtomically(path, `${JSON.stringify(file, null, 2)}\n`)
  })
