/** `peri models`. */
import * as Args from "@effect/cli/Args"
import * as Command from "@effect/cli/Command"
import { Effect, Option } from "effect"
import { Sessions } from "../../core/protocol/sessions.ts"
import type { ProviderModels } from "../../core/protocol/views.ts"
import { notesOf } from "../model-notes.ts"
import { plainText } from "../plain-text.ts"
import { Exit, printJson, printLine } from "../stdio.ts"
import { hostLayer } from "./backend.ts"
import { optionsOf } from "./flag-options.ts"
import { sessionFlags } from "./flags.ts"
import { LaunchFolder } from "./launch.ts"
import { sessionOptions } from "./session-flags.ts"
import { json, subcommand } from "./subcommand.ts"

const inColumns = (rows: ReadonlyArray<ReadonlyArray<string>>) => {
  const widthOf = (column: number) => rows.reduce((widest, row) => Math.max(widest, row[column]?.length ?? 0), 0)
  const widths = rows[0]?.map((_, column) => widthOf(column)) ?? []
  return rows.map((row) => `  ${row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join("  ")}`.trimEnd())
}

const section = ({ provider, isListed, problem, models }: ProviderModels) => {
  if (problem) return `${provider}\n  ${problem}`
  const heading = isListed ? provider : `${provider} (from Peri's catalogue, since the server gives no list)`
  const rows = inColumns(models.map((model) => [model.name, ...notesOf(model)]))
  return [heading, ...(rows.length > 0 ? rows : ["  No models."])].join("\n")
}

const command = Command.make(
  "models",
  {
    provider: Args.text({ name: "provider" }).pipe(Args.withDescription("List only this one's"), Args.optional),
    json,
    flags: optionsOf(sessionFlags),
  },
  ({ provider, json, flags }) =>
    Effect.gen(function* () {
      const options = yield* sessionOptions(flags, yield* LaunchFolder)
      const session = yield* (yield* Sessions).open({ ...options, inspecting: true, bare: true })
      const only = Option.getOrUndefined(provider)
      const lists = yield* session.models(only)
      if (lists.length === 0) {
        const problem = only ? `There is no provider "${only}".` : (yield* session.describe).modelProblem
        return yield* new Exit({ code: 1, message: problem ?? "" })
      }
      if (json) yield* printJson(lists)
      else yield* printLine(plainText(`${lists.map(section).join("\n\n")}\n\nPrices are for a million tokens.`))
      if (lists.every(({ problem }) => problem)) return yield* new Exit({ code: 1, message: "" })
    }).pipe(Effect.scoped, Effect.provide(hostLayer({ persist: false }))),
).pipe(Command.withDescription("List the models that your keys and servers can reach, with windows and prices."))

export const run = subcommand(command)
