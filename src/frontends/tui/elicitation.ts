/** Puts an MCP server's request to the user: a page to open, or a form to fill in, field by field. */
import { Effect, Either, Predicate } from "effect"
import type { Answer, Request } from "../../core/protocol/request.ts"
import { openPage } from "../../layers/system/browser.ts"
import type { Variables } from "../../layers/system/environment.ts"
import { type JsonObject, objectAt } from "../../layers/text/json.ts"
import { pick, prose, type Screen } from "./screen.ts"
import { clean, wrap } from "./text.ts"
import type { Sheet } from "./widgets.ts"

interface Field {
  readonly title: string
  /** Its JSON Schema. */
  readonly schema: JsonObject
  readonly isRequired: boolean
}

/** Nothing if the question was dismissed. */
type Filled = { readonly value: unknown } | undefined

const numberIn = (text: string, { type, minimum, maximum }: JsonObject): Either.Either<number, string> => {
  const number = Number(text)
  if (type === "integer" && !Number.isInteger(number)) return Either.left("It must be a whole number.")
  if (!Number.isFinite(number)) return Either.left("It must be a number.")
  if (typeof minimum === "number" && number < minimum) return Either.left(`It must be at least ${minimum}.`)
  if (typeof maximum === "number" && number > maximum) return Either.left(`It must be at most ${maximum}.`)
  return Either.right(number)
}

const valueIn = (text: string, { schema, isRequired }: Field): Either.Either<unknown, string> => {
  if (text === "") return isRequired ? Either.left("It needs an answer.") : Either.right(undefined)
  return schema.type === "number" || schema.type === "integer" ? numberIn(text, schema) : Either.right(text)
}

/** A wrong answer is asked for again, since a server refuses the whole form for one. */
const typeIn = (screen: Screen, field: Field, problem?: string): Effect.Effect<Filled> =>
  Effect.gen(function* () {
    const { default: given } = field.schema
    const usual = typeof given === "string" ? given : JSON.stringify(given)
    const text = yield* screen.fillIn({ title: field.title, usual, body: prose(problem) })
    if (text === undefined) return undefined
    const read = valueIn(text, field)
    return Either.isRight(read) ? { value: read.right } : yield* typeIn(screen, field, read.left)
  })

const fill = (screen: Screen, field: Field): Effect.Effect<Filled> => {
  const { type, enum: values, oneOf, items } = field.schema
  const offered =
    type === "boolean" ? [true, false] : (values ?? oneOf ?? objectAt(items).enum ?? objectAt(items).anyOf)
  if (!Array.isArray(offered)) return typeIn(screen, field)
  const choices = offered.map((option) => ({
    label: String(objectAt(option).title ?? option),
    value: objectAt(option).const ?? option,
  }))
  return Effect.map(screen.choose({ title: field.title, choices, multiple: type === "array" }), (chosen) => {
    const picked = chosen?.map((place) => choices[place]?.value)
    return picked && { value: type === "array" ? picked : picked[0] }
  })
}

export const elicitation = (
  screen: Screen,
  { server, message, schema, url }: Extract<Request, { readonly kind: "elicitation" }>,
  variables: Variables,
): Effect.Effect<Answer> =>
  Effect.gen(function* () {
    const choices = [
      { value: true, label: url ? "Open the page" : "Answer" },
      { value: false, label: "Decline" },
    ]
    const body: Sheet["body"] = (width) => wrap(clean([message, url].filter(Boolean).join("\n")), width)
    const agrees = yield* pick(screen, { title: `The MCP server ${server} asks`, body }, choices, true)
    if (!agrees) return { kind: "refusal" }
    if (url && /^https?:/.test(url)) yield* openPage(url, variables)
    const content: Record<string, unknown> = {}
    for (const [name, property] of Object.entries(objectAt(schema?.properties))) {
      const { title = name, description } = objectAt(property)
      const filled = yield* fill(screen, {
        title: [title, description].filter(Predicate.isString).join(": "),
        schema: objectAt(property),
        isRequired: Array.isArray(schema?.required) && schema.required.includes(name),
      })
      if (!filled) return { kind: "refusal" }
      if (filled.value !== undefined) content[name] = filled.value
    }
    return { kind: "elicitation", content }
  })
