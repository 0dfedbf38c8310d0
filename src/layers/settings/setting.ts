/** One top-level settings key. Each feature declares its own, beside the code that uses it. */
import { Data, Either, ParseResult } from "effect"
import * as Schema from "effect/Schema"
import { type LazySchema, onDemand } from "../../core/schema/lazy.ts"

export class SettingsError extends Data.TaggedError("SettingsError")<{ readonly message: string }> {}

export interface Setting<A> {
  readonly key: string
  /** Other spellings of the key. */
  readonly aliases: ReadonlyArray<string>
  readonly description: string
  readonly schema: () => Schema.Schema.AnyNoContext
  /** `file` is only for the message, which names it, the key, and what was expected. */
  readonly decode: (value: unknown, file: string) => Either.Either<A, SettingsError>
}

export const AnyObject = Schema.Record({ key: Schema.String, value: Schema.Unknown })

export const make = <A, I>(definition: {
  readonly key: string
  readonly aliases?: ReadonlyArray<string>
  readonly description: string
  readonly schema: LazySchema<A, I>
}): Setting<A> => {
  const { key, aliases = [], description } = definition
  const schema = onDemand(definition.schema)
  return { key, aliases, description, schema, decode: (value, file) => decodeIn(file, [key], schema(), value) }
}

/** Decodes a value found at `path` in `file`. The message never repeats the value, which may be a secret. */
export const decodeIn = <A, I>(
  file: string,
  path: ReadonlyArray<PropertyKey>,
  schema: Schema.Schema<A, I>,
  value: unknown,
): Either.Either<A, SettingsError> =>
  Either.mapLeft(Schema.decodeUnknownEither(schema)(value), (error) => {
    const issues = ParseResult.ArrayFormatter.formatErrorSync(error)
    // Each branch of a union complains. The one that got furthest is the one that the user meant.
    const deepest = issues.reduce((best, issue) => (issue.path.length > best.path.length ? issue : best))
    const wanted = issues
      .filter((issue) => issue.path.join() === deepest.path.join())
      .map(({ message }) => message.replace(/, actual .*/s, "").replace(/^Expected (readonly )?/, ""))
      .map((type) => (/^[{[]|^ReadonlyArray/.test(type) ? (type.startsWith("{") ? "an object" : "a list") : type))
      .filter((type) => type !== "undefined")
    const key = [...path, ...deepest.path]
      .map((part, index) => (typeof part === "number" ? `[${part}]` : `${index ? "." : ""}${String(part)}`))
      .join("")
    const problem =
      deepest._tag === "Missing" ? "is missing" : `is not valid: expected ${[...new Set(wanted)].join(" or ")}`
    return new SettingsError({ message: `${file}: ${key ? `"${key}"` : "the content"} ${problem}.` })
  })
