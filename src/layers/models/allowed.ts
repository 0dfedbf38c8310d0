/** The setting `availableModels`. A model is judged by its id, so that mapping an alias to it changes nothing. */
import { Effect, Either } from "effect"
import { ModelError } from "../../core/model/model.ts"
import type { Sourced } from "../settings/settings.ts"
import { objectAt } from "../text/json.ts"
import { normalId } from "./catalog/ids.ts"
import type { Place } from "./locate.ts"
import { tierOf } from "./settings.ts"

export interface AllowedModels {
  readonly allows: (place: Place) => boolean
  /** Where `name` leads, if that is allowed. A name that the user did not choose gives way to one that is. */
  readonly restrict: (
    name: string,
    place: Place,
    standIn: Place | "first" | undefined,
    locate: (name: string) => Effect.Effect<Place, ModelError>,
  ) => Effect.Effect<Place, ModelError>
}

/** An entry is a family (`opus`), a version with those after its last number (`opus-5`), an id, or `provider/id`. */
const covers = (entry: string, { provider, model }: Place) => {
  const wanted = entry.replace(/\[1m\]$/, "")
  if (wanted === model || wanted === `${provider.id}/${model}`) return true
  if (wanted.includes("/")) return false
  const id = normalId(model)
  if (tierOf(wanted)) return id.includes("claude-") && id.split("-").includes(wanted)
  const prefix = normalId(wanted)
  return [prefix, `claude-${prefix}`].some(
    (start) => id.startsWith(start) && /^(?:-\d+)*$/.test(id.slice(start.length)),
  )
}

/** An administrator's list stands alone. Without one, the user's and the project's add up. */
export const allowedModels = (lists: ReadonlyArray<Sourced<ReadonlyArray<string>>>): AllowedModels => {
  const managed = lists.filter(({ source }) => source.scope === "managed")
  const inForce = managed.length > 0 ? managed : lists
  const entries = inForce.flatMap(({ value }) => value)
  // A deployment's name does not show its family, so an alias also covers what the same file maps it to.
  const mapped = inForce.flatMap(({ value, source }) =>
    value.map((entry) => objectAt(source.values.env)[`ANTHROPIC_DEFAULT_${entry.toUpperCase()}_MODEL`]),
  )
  const allows = (place: Place) => mapped.includes(place.model) || entries.some((entry) => covers(entry, place))

  const refusal = (name: string) => {
    const files = inForce.map(({ source }) => source.path).join(" and ")
    const allowed = entries.join(", ") || "the default model"
    const message = `The model ${name} is not allowed: availableModels in ${files} allows only ${allowed}.`
    return new ModelError({ reason: "unconfigured", message })
  }

  return {
    allows,
    restrict: (name, place, standIn, locate) =>
      Effect.gen(function* () {
        if (allows(place)) return place
        if (entries.length === 0) {
          const usual = yield* locate("opus")
          const isUsual = usual.provider === place.provider && usual.model === place.model
          if (isUsual || standIn) return usual
        }
        if (standIn === undefined) return yield* refusal(name)
        if (standIn !== "first") return standIn
        for (const entry of entries) {
          const found = yield* Effect.either(locate(entry.replace(/^(?=(?:opus|sonnet|haiku|fable)-)/, "claude-")))
          if (Either.isRight(found) && allows(found.right)) return found.right
        }
        return yield* refusal(name)
      }),
  }
}
