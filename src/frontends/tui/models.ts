/** Choosing a model from a list, and remembering the choice. */
import { join } from "node:path"
import { Effect } from "effect"
import { Command } from "../../core/protocol/client.ts"
import type { Failure, SessionHandle } from "../../core/protocol/sessions.ts"
import type { ModelChoice } from "../../core/protocol/views.ts"
import { editSetting } from "../../layers/settings/edit.ts"
import { Environment } from "../../layers/system/environment.ts"
import { notesOf } from "../model-notes.ts"
import { pick, type Screen } from "./screen.ts"
import type { Choice } from "./widgets.ts"

export const userSettings: Effect.Effect<string, never, Environment> = Effect.map(Environment, ({ periHome }) =>
  join(periHome, "settings.json"),
)

export const choiceOf = (
  model: ModelChoice,
  label: string,
  isCurrent = false,
): Choice & { readonly value: string } => ({
  value: label,
  label,
  note: [...notesOf(model), isCurrent && "current"].filter(Boolean).join(" · "),
})

/** The name of a model of the session's providers; nothing if they have none, or the list was dismissed. */
export const pickModel = (screen: Screen, session: SessionHandle): Effect.Effect<string | undefined, Failure> =>
  Effect.gen(function* () {
    const origin = (yield* session.describe).model?.origin
    screen.flash("Asking for the lists of models…")
    const lists = yield* session.models()
    screen.flash("")
    // With no model, the reason has been said already.
    for (const { problem } of origin ? lists : []) if (problem) yield* screen.say("warning", problem)
    const choices = lists.flatMap(({ provider, models }) =>
      models.map((model) => choiceOf(model, model.name, provider === origin?.provider && model.model === origin.model)),
    )
    if (choices.length === 0) return undefined
    const title = "Choose a model, or type /model and any id. Prices are for a million tokens."
    return yield* pick(screen, { title, searchable: true }, choices)
  })

export const remember = (model: string): Effect.Effect<void, Failure, Environment> =>
  Effect.flatMap(userSettings, (path) => editSetting(path, "model", () => model))

/** A model that cannot be used is refused, and the session keeps the one that it has. */
export const switchModel = (
  screen: Screen,
  session: SessionHandle,
  model: string,
  wasTyped: boolean,
): Effect.Effect<void, Failure, Environment> =>
  Effect.gen(function* () {
    const { controls } = yield* session.describe
    yield* session.submit(Command.Configure({ change: { model } }))
    const { modelProblem, model: chosen } = yield* session.describe
    if (modelProblem) {
      yield* session.submit(Command.Configure({ change: { model: controls.model } }))
      return yield* screen.say("error", modelProblem)
    }
    yield* screen.say("info", `The model is now ${model}, in new sessions too.`)
    if (wasTyped && !chosen?.prices)
      yield* screen.say("warning", `Peri has no record of ${model}. If that is a slip, /model lists the models.`)
    yield* remember(model)
  })
