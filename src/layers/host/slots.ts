/** Which slots a session has: the blueprint's, with those that a program adds, less those that settings switch off. */
import { Context, Effect } from "effect"
import * as Schema from "effect/Schema"
import type { Models } from "../../core/model/model.ts"
import * as Setting from "../settings/setting.ts"
import { Settings } from "../settings/settings.ts"
import * as Slot from "./slot.ts"

/** The slots of the chain, in order. */
export type Blueprint = ReadonlyArray<Slot.Slot>

/** `before` or `after` names a slot of the blueprint, or one added earlier. */
export type AddedSlot = (Slot.Definition | Slot.Slot) & ({ readonly before: string } | { readonly after: string })

export interface AdditionValues {
  readonly slots?: ReadonlyArray<AddedSlot> | undefined
  /** Takes the place of the configured providers. */
  readonly models?: Models["Type"] | undefined
}

/** What a program that embeds Peri adds to a session. These are live objects, so they are no part of the options. */
export class Additions extends Context.Reference<Additions>()("peri/Additions", {
  defaultValue: (): AdditionValues => ({}),
}) {}

export const Middlewares = Setting.make({
  key: "middlewares",
  description: 'Switches slots of the chain off by name, as in {"web": false}. Any but permissions.',
  schema: () => Schema.Record({ key: Schema.String, value: Schema.Boolean }),
})

const withSlot = (slots: Blueprint, added: AddedSlot): Effect.Effect<Blueprint, Setting.SettingsError> => {
  const names = slots.map(({ name }) => name)
  const anchor = names.indexOf("before" in added ? added.before : added.after)
  if (anchor < 0 || names.includes(added.name)) {
    const message = `The slot "${added.name}" needs a name of its own, and a place beside one of: ${names.join(", ")}.`
    return new Setting.SettingsError({ message })
  }
  const place = "before" in added ? anchor : anchor + 1
  const slot = "open" in added ? added : Slot.make(added)
  return Effect.succeed(slots.toSpliced(place, 0, slot))
}

export const withAdded = (blueprint: Blueprint): Effect.Effect<Blueprint, Setting.SettingsError> =>
  Effect.flatMap(Additions, ({ slots = [] }) => Effect.reduce(slots, blueprint, withSlot))

export const switchedOn = (slots: Blueprint): Effect.Effect<Blueprint, Setting.SettingsError, Settings> =>
  Effect.gen(function* () {
    const switchable = slots.map(({ name }) => name).filter((name) => name !== "permissions")
    const disabled = new Set<string>()
    const settings = yield* Settings
    const managedKeys = settings.sources.flatMap(({ scope, values }) =>
      scope === "managed" ? Object.keys(values) : [],
    )
    const enforced = slots
      .filter(({ enforces }) => enforces && managedKeys.includes(enforces.key))
      .map(({ name }) => name)
    for (const { value, source } of yield* settings.all(Middlewares)) {
      for (const [name, enabled] of Object.entries(value)) {
        if (!switchable.includes(name)) {
          const message = `${source.path}: "middlewares.${name}" cannot be switched: expected one of ${switchable.join(", ")}.`
          return yield* new Setting.SettingsError({ message })
        }
        if (enabled) disabled.delete(name)
        else if (source.scope === "managed" || !enforced.includes(name)) disabled.add(name)
      }
    }
    return slots.filter(({ name }) => !disabled.has(name))
  })
