/** The form that an MCP server asks for with a JSON Schema. The web page bundles this, so it uses no Effect. */
import { type JsonObject, objectAt } from "../layers/text/json.ts"

export interface Choice {
  readonly label: string
  readonly value: unknown
}

export interface Field {
  readonly name: string
  readonly title: string
  readonly isRequired: boolean
  /** The server's default. */
  readonly usual: unknown
  /** Empty if the answer is typed. */
  readonly choices: ReadonlyArray<Choice>
  /** Whether it takes several of its choices. */
  readonly isMultiple: boolean
  /** Absent unless it takes a number. */
  readonly range: Range | undefined
}

interface Range {
  readonly isWhole: boolean
  readonly minimum: number
  readonly maximum: number
}

const listAt = (value: unknown): ReadonlyArray<unknown> => (Array.isArray(value) ? value : [])

export const asText = (value: unknown): string => (typeof value === "string" ? value : (JSON.stringify(value) ?? ""))

const choicesOf = ({ type, enum: values, oneOf, items }: JsonObject): ReadonlyArray<Choice> => {
  const offered =
    type === "boolean" ? [true, false] : (values ?? oneOf ?? objectAt(items).enum ?? objectAt(items).anyOf)
  return listAt(offered).map((option) => ({
    label: asText(objectAt(option).title ?? option),
    value: objectAt(option).const ?? option,
  }))
}

const rangeOf = ({ type, minimum, maximum }: JsonObject): Range | undefined => {
  if (type !== "number" && type !== "integer") return undefined
  return {
    isWhole: type === "integer",
    minimum: typeof minimum === "number" ? minimum : Number.NEGATIVE_INFINITY,
    maximum: typeof maximum === "number" ? maximum : Number.POSITIVE_INFINITY,
  }
}

export const fieldsOf = (form: JsonObject | undefined): ReadonlyArray<Field> =>
  Object.entries(objectAt(form?.properties)).map(([name, property]) => {
    const schema = objectAt(property)
    return {
      name,
      title: [schema.title ?? name, schema.description].filter(Boolean).map(asText).join(": "),
      isRequired: listAt(form?.required).includes(name),
      usual: schema.default,
      choices: choicesOf(schema),
      isMultiple: schema.type === "array",
      range: rangeOf(schema),
    }
  })

/** Why the server would refuse what was typed, and with it the whole form. */
export const problemWith = (text: string, { isRequired, range }: Field): string | undefined => {
  if (text === "") return isRequired ? "It needs an answer." : undefined
  if (!range) return undefined
  const number = Number(text)
  if (range.isWhole && !Number.isInteger(number)) return "It must be a whole number."
  if (!Number.isFinite(number)) return "It must be a number."
  if (number < range.minimum) return `It must be at least ${range.minimum}.`
  if (number > range.maximum) return `It must be at most ${range.maximum}.`
  return undefined
}

/** Nothing for a field that was left empty. */
export const valueIn = (text: string, { range }: Field): string | number | undefined => {
  if (text === "") return undefined
  return range ? Number(text) : text
}
