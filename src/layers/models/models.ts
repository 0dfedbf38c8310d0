/** The models of a session, from its settings and variables. */
import { Effect, Either, Option, Redacted } from "effect"
import { SessionEvents } from "../../core/agent/events.ts"
import { type Model, type ModelError, Models } from "../../core/model/model.ts"
import { Secrets } from "../settings/secrets.ts"
import { SessionOptions } from "../settings/session-options.ts"
import { SettingsError } from "../settings/setting.ts"
import { merged, Settings } from "../settings/settings.ts"
import * as Http from "../system/http/http.ts"
import { makeAccess } from "./access.ts"
import type { KeyHelperServices } from "./key-helper.ts"
import { evidentProvider, isAsked, locate, type Place } from "./locate.ts"
import { expectRequest, makeModel } from "./model.ts"
import { fromEntry, fromEnvironment } from "./providers.ts"
import { ownerOfWire } from "./registry.ts"
import * as Setting from "./settings.ts"
import { targetOf } from "./target.ts"
import { withWishes } from "./wishes.ts"

/** Claude Code's spellings, such as `opus[1m]`, mean the same model here. */
const plainName = (name: string) => name.replace(/\[1m\]$/, "").replace(/^(?:opusplan|default|best)$/, "opus")

const readProviders = Effect.gen(function* () {
  const settings = yield* Settings
  const { variables } = settings
  const entries = (yield* settings.all(Setting.Providers)).at(-1)
  const configured = yield* Either.mapLeft(
    Either.all((entries?.value ?? []).map((entry) => fromEntry(entry, variables))),
    (problem) => new SettingsError({ message: `${entries?.source.path}: ${problem}` }),
  )
  const others = fromEnvironment(variables, yield* settings.get(Setting.ApiKeyHelper))
  const providers = [...configured, ...others.filter(({ id }) => !configured.some((own) => own.id === id))]
  const secrets = yield* Secrets
  for (const key of providers.flatMap(({ apiKey, authToken }) => [apiKey, authToken]))
    if (key) yield* secrets.hold(Redacted.value(key))
  return providers
})

const readDeadlines = Effect.gen(function* () {
  const {
    headers = 180_000,
    firstData = 300_000,
    gap = 300_000,
  } = (yield* (yield* Settings).get(Setting.ModelTimeouts)) ?? {}
  return { headers, firstData, gap }
})

const readAllowed = Effect.gen(function* () {
  const lists = yield* (yield* Settings).all(Setting.AvailableModels)
  if (lists.length === 0) return undefined
  return (yield* Effect.promise(() => import("./allowed.ts"))).allowedModels(lists)
})

export const make: Effect.Effect<Models["Type"], SettingsError, KeyHelperServices | Http.Http> = Effect.gen(
  function* () {
    const settings = yield* Settings
    const { variables } = settings
    const providers = yield* readProviders
    const profiles = merged(yield* settings.all(Setting.Profiles))
    const overrides = new Map(Object.entries(merged(yield* settings.all(Setting.ModelFacts))))
    const allowed = yield* readAllowed
    const http = yield* Http.client
    const access = makeAccess(http, yield* Effect.context<KeyHelperServices>())
    const events = Option.getOrUndefined(yield* Effect.serviceOption(SessionEvents))
    const warn = (message: string) => events?.warn(message) ?? Effect.void
    const line = { http, variables, access, warn, deadlines: yield* readDeadlines }
    const surroundings = { providers, profiles, variables, served: access.served }

    const [first] = providers
    const isOwnEntry = first && (!first.service || first.isFromSettings || first.service.id !== first.id)
    const modelEnvPrefix = (isOwnEntry ? ownerOfWire(first.type) : first?.service)?.modelEnvPrefix
    const defaultName = plainName(
      (modelEnvPrefix && variables[`${modelEnvPrefix}_MODEL`]) || (yield* settings.get(Setting.DefaultModel)) || "opus",
    )
    const options = yield* SessionOptions
    const thinks = yield* settings.get(Setting.AlwaysThinking)
    let mainName = plainName(options.model ?? defaultName)

    const placeOf = (name: string): Effect.Effect<Place, ModelError> =>
      Effect.gen(function* () {
        const followsMain = name !== mainName && Setting.tierOf(name.replace(/^.*\//, "")) !== undefined
        const main = followsMain ? yield* placeOf(mainName) : undefined
        const place = yield* locate(surroundings, name, main)
        if (!allowed) return place
        const standIn = name === defaultName && !main ? "first" : main
        return yield* allowed.restrict(name, place, standIn, (other) => locate(surroundings, other, undefined))
      })

    const mainProvider = options.inspecting ? undefined : yield* evidentProvider(surroundings, mainName)
    if (mainProvider) yield* expectRequest(mainProvider, http)

    const ownFacts = ({ provider, model }: Place) =>
      [`${provider.id}/${model}`, model, model.replace(/:latest$/, "")].map((id) => overrides.get(id)).find(Boolean)

    const targetAt = (place: Place, profile?: Setting.Profile) =>
      Effect.gen(function* () {
        const served = isAsked(place.provider) ? yield* access.served(place.provider) : {}
        return { target: yield* targetOf(place, served, ownFacts(place), profile), isLasting: !served.isDown }
      })

    /** A model keeps what it has learnt of its server, under whichever name it is asked for. */
    const byPlace = new Map<string, Model>()
    const byName = new Map<string, Model>()

    const resolve = (name: string) =>
      Effect.gen(function* () {
        const place = yield* placeOf(name)
        const profile = Setting.tierOf(name) && profiles[name]
        const key = JSON.stringify([place.provider.id, place.model, profile])
        const { target, isLasting } = yield* targetAt(place, profile)
        const model =
          byPlace.get(key) ?? makeModel(yield* withWishes(target, options, thinks, warn), profile?.effort, line)
        if (isLasting) {
          byPlace.set(key, model)
          byName.set(name, model)
        }
        return model
      })

    const get = (name = defaultName) =>
      Effect.suspend(() => {
        const known = byName.get(plainName(name))
        return known ? Effect.succeed(known) : resolve(plainName(name))
      })

    const mapped = providers.flatMap(({ models, isFromSettings }) => (isFromSettings ? Object.values(models) : []))
    const names = [
      ...new Set([...Setting.TIERS, defaultName, ...overrides.keys(), ...mapped.flatMap((id) => id || [])]),
    ]
    const isAllowed = (name: string) =>
      Effect.match(locate(surroundings, name, undefined), {
        onFailure: () => false,
        onSuccess: (place) => allowed?.allows(place) ?? true,
      })

    return {
      get,
      names: allowed ? Effect.filter(names, isAllowed) : Effect.succeed(names),
      setMain: (name = defaultName) =>
        Effect.sync(() => {
          mainName = plainName(name)
          byName.clear()
        }),
      list: (only) =>
        Effect.gen(function* () {
          const { listModels } = yield* Effect.promise(() => import("./listing.ts"))
          const allows = (place: Place) => allowed?.allows(place) ?? true
          return yield* listModels({ surroundings, main: placeOf(mainName), ownFacts, allows }, only)
        }),
    }
  },
)
