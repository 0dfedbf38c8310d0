/** JSON that others wrote, and that may have any shape. */
import { Predicate } from "effect"

export type JsonObject = Readonly<Record<string, unknown>>

/** Empty if the value is no object. */
export const objectAt = (value: unknown): JsonObject => (Predicate.isRecord(value) ? value : {})

export const jsonOrNothing = (text: string): unknown => {
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}
