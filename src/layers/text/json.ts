/** JSON that others wrote, and that may have any shape. The web page bundles this, so it imports nothing. */

export type JsonObject = Readonly<Record<string, unknown>>

const isObject = (value: unknown): value is JsonObject =>
  typeof value === "object" && value !== null && !Array.isArray(value)

/** Empty if the value is no object. */
export const objectAt = (value: unknown): JsonObject => (isObject(value) ? value : {})

export const jsonOrNothing = (text: string): unknown => {
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}

/** Empty if the text is not the JSON of an object. */
export const parseObject = (text: string): JsonObject => objectAt(jsonOrNothing(text))
