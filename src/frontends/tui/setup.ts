/** Takes a service with its key or address, offers its models, and saves the choice once a request has worked. */
import { chmodSync } from "node:fs"
import { Cause, Effect, Either, Option } from "effect"
import type { Failure } from "../../core/protocol/sessions.ts"
import { neededValue, neededVariables } from "../../layers/models/providers.ts"
import { SERVICES, type Service } from "../../layers/models/registry.ts"
import { type Candidate, listOf, tryModel } from "../../layers/models/trial.ts"
import { editSetting } from "../../layers/settings/edit.ts"
import * as Disk from "../../layers/system/disk.ts"
import { Environment } from "../../layers/system/environment.ts"
import type { Http } from "../../layers/system/http/http.ts"
import type { Processes } from "../../layers/system/processes/processes.ts"
import { objectAt } from "../../layers/text/json.ts"
import { choiceOf, remember, userSettings } from "./models.ts"
import { pick, prose, type Screen } from "./screen.ts"
import type { FieldSpec } from "./widgets.ts"

/** A service, or the wire of a server that is none of them. */
type Kind = Service | Service["type"]

const offer = (service: Service) => ({
  value: service,
  label: service.name,
  note: service.local ? "on your own machine" : "",
})

const KINDS = [
  ...SERVICES.filter(({ ownsWire }) => ownsWire).map(offer),
  { value: "openai", label: "An OpenAI-compatible server", note: "a gateway, LM Studio, any other service" },
  { value: "anthropic", label: "An Anthropic-compatible server" },
  ...SERVICES.filter(({ local }) => local).map(offer),
  ...SERVICES.filter(({ ownsWire, local, cloud }) => !ownsWire && !local && !cloud).map(offer),
  ...SERVICES.filter(({ cloud }) => cloud).map(offer),
] as const

/** Dismissing a question fails with `NoSuchElementException`, which leads back to the first. */
const ask = (screen: Screen, spec: FieldSpec) => Effect.flatMap(screen.fillIn(spec), Option.fromNullable)

const askForKey = (screen: Screen, title: string) =>
  Effect.flatMap(userSettings, (path) => ask(screen, { title, secret: true, body: prose(`It is saved in ${path}.`) }))

const askForServer = (screen: Screen, type: Service["type"], usual: string | undefined) =>
  Effect.gen(function* () {
    const body = prose("For example `http://localhost:1234/v1`")
    const baseUrl = yield* Effect.filterOrFail(ask(screen, { title: "Base URL", usual, body }), Boolean)
    const apiKey = yield* askForKey(screen, "API key, if the server needs one")
    const id = URL.parse(baseUrl)?.host || "custom"
    return { provider: { id, type, baseUrl, ...(apiKey && { apiKey }) }, env: {} }
  })

const keyTitle = ({ name, local, cloud }: Service) => {
  if (local) return "API key, if the server needs one"
  return cloud?.signsIn ? `API key, or nothing to use your sign-in to ${name}` : "API key"
}

const askForService = (screen: Screen, service: Service) =>
  Effect.gen(function* () {
    const { variables } = yield* Environment
    const env: Record<string, string> = {}
    for (const name of neededVariables(service))
      env[name] = yield* ask(screen, { title: name, usual: neededValue(service, name, variables) })
    const baseUrl = service.local && (yield* ask(screen, { title: "Address", usual: service.baseUrl }))
    const apiKey = service.apiKeyEnv && (yield* askForKey(screen, keyTitle(service)))
    // With a type it is the maker's own service, wherever the variable for its wire's address may point.
    const type = service.ownsWire && { type: service.type }
    return { provider: { id: service.id, ...type, ...(baseUrl && { baseUrl }), ...(apiKey && { apiKey }) }, env }
  })

/** Asking for the list is what checks the key. */
const askForModel = (screen: Screen, cwd: string, candidate: Candidate, kind: Kind) =>
  Effect.gen(function* () {
    const list = yield* listOf(cwd, candidate)
    if (list?.problem) return yield* Effect.fail({ message: list.problem })
    const isKnown = list?.isListed || typeof kind !== "string"
    const choices = isKnown ? (list?.models ?? []).map((model) => choiceOf(model, model.model)) : []
    const other = { value: "", label: "Another model or deployment…" }
    const spec = { title: "Model. Prices are for a million tokens.", searchable: true }
    const picked = choices.length > 0 ? yield* Option.fromNullable(yield* pick(screen, spec, [...choices, other])) : ""
    return picked || (yield* Effect.filterOrFail(ask(screen, { title: "Model" }), Boolean))
  })

const save = ({ provider, env }: Candidate, model: string) =>
  Effect.gen(function* () {
    const path = yield* userSettings
    // Before the key is written into it.
    if (Disk.stat(path)) yield* Disk.attempt(path, () => chmodSync(path, 0o600))
    yield* editSetting(path, "providers", (saved) => {
      const entries: ReadonlyArray<unknown> = Array.isArray(saved) ? saved : []
      const isSame = (entry: unknown) => objectAt(entry).id === provider.id
      // What the user added by hand stays. How to reach the server is what has just been tried.
      const { type: _type, baseUrl: _baseUrl, apiKey: _apiKey, ...kept } = objectAt(entries.find(isSame))
      const models = provider.type && { models: { ...objectAt(kept.models), opus: model } }
      return [{ ...kept, ...provider, ...models }, ...entries.filter((entry) => !isSame(entry))]
    })
    if (Object.keys(env).length > 0) yield* editSetting(path, "env", (others) => ({ ...objectAt(others), ...env }))
    yield* remember(`${provider.id}/${model}`)
  })

/** Gives the name of the model that was saved; nothing if the user gave up. */
export const setUp = (
  screen: Screen,
  cwd: string,
): Effect.Effect<string | undefined, Failure, Environment | Http | Processes> =>
  Effect.gen(function* () {
    let lastUrl: string | undefined
    const tryKind = (kind: Kind) =>
      Effect.gen(function* () {
        const candidate: Candidate =
          typeof kind === "string" ? yield* askForServer(screen, kind, lastUrl) : yield* askForService(screen, kind)
        lastUrl = candidate.provider.baseUrl ?? lastUrl
        const model = yield* askForModel(screen, cwd, candidate, kind)
        yield* screen.say("info", `Trying ${model}…`)
        yield* tryModel(cwd, candidate, model)
        return { candidate, model }
      })

    while (true) {
      const kind = yield* pick<Kind>(screen, { title: "Which provider serves your model?" }, KINDS)
      if (!kind) return undefined
      const outcome = yield* Effect.either(tryKind(kind))
      if (Either.isRight(outcome)) {
        const { candidate, model } = outcome.right
        yield* save(candidate, model)
        return `${candidate.provider.id}/${model}`
      }
      if (!Cause.isNoSuchElementException(outcome.left)) yield* screen.say("error", outcome.left.message)
    }
  })
