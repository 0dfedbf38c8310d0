/** Reads instruction files, each once, with whatever they import. */
import { dirname } from "node:path"
import { Effect } from "effect"
import * as Schema from "effect/Schema"
import type { Finding } from "../../core/protocol/views.ts"
import { asGlobs, readAndReport } from "../../layers/claude/front-matter.ts"
import { coversAny } from "../../layers/claude/globs.ts"
import { Policy } from "../../layers/permissions/policy.ts"
import * as Setting from "../../layers/settings/setting.ts"
import { Settings } from "../../layers/settings/settings.ts"
import * as Disk from "../../layers/system/disk.ts"
import { Environment } from "../../layers/system/environment.ts"
import { importsOf, withoutComments } from "./imports.ts"

export const ClaudeMdExcludes = Setting.make({
  key: "claudeMdExcludes",
  aliases: ["claude_md_excludes"],
  description: "Globs of instruction files to leave out, by absolute path.",
  schema: () => Schema.Array(Schema.String),
})

/** Each file's text begins with this, and its path. */
export const HEADING = "# Instructions from "

export interface InstructionFile {
  readonly path: string
  /** With what it imports. */
  readonly text: string
  /** The files that it imports, whose text is part of its own. */
  readonly imported: ReadonlyArray<InstructionFile>
  /** Its `paths`. */
  readonly patterns: ReadonlyArray<string>
}

/** `within` is as far as a file and its imports may reach. An untrusted one could otherwise send any file to the model. */
export type ReadFile = (path: string, within: string | undefined) => Effect.Effect<InstructionFile | undefined>

const MAX_HOPS = 4
const MAX_FILES = 1000
/** A shared file may import one that only some of its readers have. */
const PERSONAL = /^~\/|\.local\.md$/i
const CLOSING_PUNCTUATION = /[.,;:!?)*_]{1,5}$/

export const makeReader = (
  findings: Array<Finding>,
): Effect.Effect<ReadFile, Setting.SettingsError, Environment | Settings | Policy> =>
  Effect.gen(function* () {
    const { home, managedDirectory } = yield* Environment
    const settings = yield* Settings
    const isUnreadable = yield* (yield* Policy).unreadable
    const excludes = (yield* settings.all(ClaudeMdExcludes)).flatMap(({ value }) => value)
    const seen = new Set<string>()
    const note = (path: string, status: Finding["status"], detail?: string): undefined =>
      void findings.push({ area: "memory", name: path, path, status, detail })

    /** A relative import starts at the real file, and failing that at the link to it. */
    const locate = (given: string, importer: string): string | undefined => {
      const trimmed = given.replace(CLOSING_PUNCTUATION, "")
      const folders = [dirname(Disk.realTarget(importer)), dirname(importer)]
      const candidates = folders.flatMap((folder) => [given, trimmed].map((form) => Disk.absolute(form, folder, home)))
      const found = candidates.find((path) => Disk.stat(path)?.isFile())
      // Much else begins with an @, such as the name of a package.
      if (found === undefined && /\.md$/i.test(trimmed))
        note(
          importer,
          PERSONAL.test(trimmed) ? "skipped" : "warning",
          `${importer} imports ${trimmed}, which does not exist.`,
        )
      return found
    }

    /** Why the file is left out. Absent if it is to be read. */
    const objectionTo = (path: string, hops: number): Pick<Finding, "status" | "detail"> | undefined => {
      const error = (cause: string) => ({ status: "error" as const, detail: `${path}: ${cause}` })
      if (hops > MAX_HOPS) return error(`imports go only ${MAX_HOPS} files deep.`)
      if (seen.size >= MAX_FILES) return error(`there are more than ${MAX_FILES} instruction files.`)
      if (hops > 0 && isUnreadable(path)) return error("a rule denies reading it.")
      const isExcluded = !Disk.isWithin(managedDirectory, path) && coversAny(excludes, [path])
      return isExcluded ? { status: "skipped", detail: "claudeMdExcludes names it." } : undefined
    }

    const read = (path: string, within: string | undefined, hops: number): Effect.Effect<InstructionFile | undefined> =>
      Effect.gen(function* () {
        if (!Disk.isEntry(path)) return undefined
        const real = Disk.realTarget(path)
        if (seen.has(real)) return undefined
        if (within !== undefined && !Disk.isWithin(within, real))
          return void settings.withheld.push({ path, what: "instructions from outside the project" })
        const objection = objectionTo(path, hops)
        if (objection) return note(path, objection.status, objection.detail)
        seen.add(real)
        const document = yield* readAndReport(path, ["paths"], "memory", findings)
        if (!document) return undefined
        const body = withoutComments(document.body).trim()
        const patterns = asGlobs(document.fields.paths)
        note(path, "loaded", patterns.length > 0 ? `for ${patterns.join(", ")}` : undefined)
        const imports = importsOf(body).flatMap((given) => locate(given, path) ?? [])
        const found = yield* Effect.forEach(imports, (other) => read(other, within, hops + 1))
        const imported = found.filter((file) => file !== undefined)
        const parts = [body && `${HEADING}${path}\n${body}`, ...imported.map((file) => file.text)]
        const text = parts.filter(Boolean).join("\n\n")
        // One that holds nothing but imports is known by its own name all the same.
        return text ? { path, patterns, imported, text: body ? text : `${HEADING}${path}\n${text}` } : undefined
      })

    return (path, within) => read(path, within, 0)
  })
