/** `peri schema`: the JSON Schema of the settings, for an editor to check and complete them with. */

import { Command } from "@effect/cli"
import { JSONSchema } from "effect"
import { knownSettings } from "../../middlewares/known-settings.ts"
import { printLine } from "../stdio.ts"
import { subcommand } from "./subcommand.ts"

const settingsSchema = () => {
  const definitions: Record<string, JSONSchema.JsonSchema7> = {}
  const properties = Object.fromEntries(
    knownSettings.flatMap(({ key, aliases, schema, description }) => {
      const shape = {
        ...JSONSchema.fromAST(schema.ast, { definitions, additionalPropertiesStrategy: "allow" }),
        description,
      }
      return [key, ...aliases].map((name) => [name, shape])
    }),
  )
  const whole = {
    $schema: "http://json-schema.org/draft-07/schema#",
    title: "Peri settings",
    type: "object",
    properties: { ...properties, config: { $ref: "#" } },
    $defs: definitions,
  }
  // Effect gives each "any value" the same id, which validators refuse.
  return JSON.stringify(whole, (key, value: unknown) => (key === "$id" ? undefined : value), 2)
}

export const run = subcommand(Command.make("schema", {}, () => printLine(settingsSchema())))
