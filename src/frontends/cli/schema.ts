/** `peri schema`: the JSON Schema of the settings, for an editor to check and complete them with. */

import { Command } from "@effect/cli"
import { Effect, JSONSchema } from "effect"
import type { Setting } from "../../layers/settings/setting.ts"
import { printLine } from "../stdio.ts"
import { Backend } from "./backend.ts"
import { subcommand } from "./subcommand.ts"

const settingsSchema = (settings: ReadonlyArray<Setting<unknown>>) => {
  const definitions: Record<string, JSONSchema.JsonSchema7> = {}
  const properties = Object.fromEntries(
    settings.flatMap(({ key, aliases, schema, description }) => {
      const shape = {
        ...JSONSchema.fromAST(schema().ast, { definitions, additionalPropertiesStrategy: "allow" }),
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

export const run = subcommand(
  Command.make("schema", {}, () => Effect.flatMap(Backend, ({ settings }) => printLine(settingsSchema(settings)))),
)
