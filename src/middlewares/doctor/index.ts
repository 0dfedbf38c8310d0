/** `/doctor` and `peri doctor`: all that was loaded, from where, and all that was not. */

import { join } from "node:path"
import { Array, Effect, Layer, Predicate, SchemaAST } from "effect"
import { currentModel } from "../../core/agent/compaction.ts"
import { Middleware } from "../../core/chain/middleware.ts"
import { type Finding } from "../../core/protocol/views.ts"
import { Toolbox } from "../../core/tool/toolbox.ts"
import * as Slot from "../../layers/host/slot.ts"
import { Declarations } from "../../layers/host/slot.ts"
import { SessionOptions } from "../../layers/settings/session-options.ts"
import { Settings } from "../../layers/settings/settings.ts"
import { stat } from "../../layers/system/disk.ts"
import { describe } from "../../layers/text/findings.ts"

const UNSUPPORTED_FILES = {
  ".claude/hooks.json": "Hooks belong in settings.json.",
}

/** The keys of a value that its schema does not have, at any depth of plain objects. */
const strangers = (value: unknown, ast: SchemaAST.AST, path: string): ReadonlyArray<string> => {
  const members: ReadonlyArray<SchemaAST.AST> = SchemaAST.isUnion(ast) ? ast.types : [ast]
  const shape = members.find(SchemaAST.isTypeLiteral)
  if (!Predicate.isRecord(value) || !shape || shape.indexSignatures.length > 0) return []
  return Object.entries(value).flatMap(([key, inner]) => {
    const known = shape.propertySignatures.find(({ name }) => name === key)
    return known ? strangers(inner, known.type, `${path}.${key}`) : [`${path}.${key}`]
  })
}

/** The tools that one slot calls, and that are absent because another slot is switched off. */
const missingTools = Effect.gen(function* () {
  const { slots } = yield* Declarations
  const chain = yield* (yield* Toolbox).chain
  const present = new Set((yield* chain.collectTools).map(({ name }) => name))
  return slots.flatMap(({ name, calls = [] }) =>
    calls
      .filter((tool) => !present.has(tool))
      .map(
        (tool): Finding => ({
          area: "middlewares",
          status: "skipped",
          name,
          detail: `It calls ${tool}, which no slot supplies.`,
        }),
      ),
  )
})

const ownFindings = Effect.gen(function* () {
  const { sources, withheld, trusted, changed, problems } = yield* Settings
  const { cwd } = yield* SessionOptions
  const { settings: declared } = yield* Declarations
  const model = yield* Effect.match(currentModel, {
    onFailure: ({ message }): Finding => ({ area: "model", status: "error", name: "model", detail: message }),
    onSuccess: ({ origin, contextWindow }): Finding => ({
      area: "model",
      status: "loaded",
      name: origin.model,
      detail: `from ${origin.provider}, with a window of ${contextWindow} tokens`,
    }),
  })
  const ofSettings = sources.flatMap(
    ({ scope, path, values }): ReadonlyArray<Finding> => [
      { area: "settings", status: "loaded", name: scope, path },
      ...Object.entries(values)
        .flatMap(([key, value]) => {
          const setting = declared.find((known) => known.key === key || known.aliases.includes(key))
          return setting ? strangers(value, setting.schema().ast, key) : key === "$schema" ? [] : [key]
        })
        .map((name): Finding => ({ area: "settings", status: "unsupported", name, path })),
    ],
  )
  return [
    model,
    {
      area: "trust",
      status: trusted ? "loaded" : "skipped",
      name: cwd,
      detail: trusted ? "It is trusted." : "It is not trusted. See peri trust.",
    },
    ...withheld.map(({ path, what }): Finding => ({ area: "trust", status: "skipped", name: what, path })),
    ...changed().map(
      ({ path, what }): Finding => ({
        area: "trust",
        status: "warning",
        name: what,
        path,
        detail: "It has changed since the folder was trusted.",
      }),
    ),
    ...problems.map((detail): Finding => ({ area: "trust", status: "warning", name: cwd, detail })),
    ...ofSettings,
    ...(yield* missingTools),
    ...Object.entries(UNSUPPORTED_FILES).flatMap(
      ([name, detail]): ReadonlyArray<Finding> =>
        stat(join(cwd, name)) ? [{ area: "files", status: "unsupported", name, path: join(cwd, name), detail }] : [],
    ),
  ] satisfies ReadonlyArray<Finding>
})

export const report = (findings: ReadonlyArray<Finding>): string =>
  Object.entries(Array.groupBy(findings, ({ area }) => area))
    .map(([area, group]) => `## ${area}\n${group.map(describe).join("\n")}`)
    .join("\n\n")

const layer = Layer.effect(
  Middleware,
  Effect.gen(function* () {
    const services = yield* Effect.context<Effect.Effect.Context<typeof ownFindings>>()
    const { chain } = yield* Toolbox
    const run = () =>
      Effect.map(
        Effect.flatMap(chain, ({ diagnose }) => diagnose),
        (findings) => ({ output: report(findings) }),
      )
    return {
      diagnose: Effect.provide(ownFindings, services),
      commands: Effect.succeed([
        { name: "doctor", description: "Show what was loaded, and what was not", immediate: true, run },
      ]),
    }
  }),
)

export const Doctor: Slot.Slot = Slot.make({ name: "doctor", layer })
