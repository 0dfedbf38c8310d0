/** What a server says of its own models. */
import { Effect, Predicate, Redacted } from "effect"
import type { HttpClient } from "../system/http/http.ts"
import { jsonOrNothing } from "../text/json.ts"
import type { Provider } from "./providers.ts"
import { OLLAMA, SERVICES, type Service } from "./registry.ts"
import { failureOf } from "./wires/errors.ts"

export interface ServedModel {
  readonly id: string
  readonly contextWindow?: number | undefined
}

export interface Served {
  /** Absent when the server gives no list. */
  readonly models?: ReadonlyArray<ServedModel> | undefined
  /** The local server that it turned out to be. */
  readonly server?: Service | undefined
  /** Why there is no list, if the server could not be reached or refused the key. */
  readonly problem?: string | undefined
  /** It may be starting, so it is worth asking again. */
  readonly isDown?: boolean
}

const LIST_LIMITS = { timeout: "5 seconds", maxBytes: 16 * 1024 * 1024 } as const

/** The names of the window in the lists of vLLM, OpenRouter, Groq, Mistral and Anthropic. */
const WINDOW_FIELDS = ["max_model_len", "context_length", "context_window", "max_context_length", "max_input_tokens"]

const CANNOT_CHAT = /embed|rerank|moderation|whisper|transcribe|realtime|dall-e|imagen|(?:^|-)(?:tts|image|ocr)(?:-|$)/i

export const at = (json: unknown, ...path: ReadonlyArray<string>): unknown =>
  path.reduce((value, name) => (Predicate.hasProperty(value, name) ? value[name] : undefined), json)

export const asWindow = (value: unknown): number | undefined =>
  Predicate.isNumber(value) && Number.isInteger(value) && value > 0 ? value : undefined

const headersOf = ({ type, apiKey, authToken, headers, quirks }: Provider): Record<string, string> => {
  const key = authToken ?? apiKey
  const keyHeader = type === "anthropic" ? "x-api-key" : "api-key"
  const all = {
    "content-type": "application/json",
    ...(type === "anthropic" && { "anthropic-version": "2023-06-01" }),
    ...(key && { authorization: `Bearer ${Redacted.value(key)}` }),
    ...(apiKey && quirks.includes("key-header") && { [keyHeader]: Redacted.value(apiKey) }),
    ...headers,
  }
  return Object.fromEntries(Object.entries(all).filter(([, value]) => value !== null))
}

export interface Answer {
  /** Absent when the server was not reached. */
  readonly status: number | undefined
  /** The JSON, or else the text. */
  readonly body: unknown
}

/** One small request beside the wire. `path` is from the server's root, which is its base URL less `/v1`. */
export const askServer = (
  http: HttpClient,
  provider: Provider,
  path: string,
  post?: { readonly body: unknown; readonly timeoutMs: number },
): Effect.Effect<Answer> => {
  const url = path.startsWith("/") ? provider.baseUrl.replace(/\/v1$/, "") + path : `${provider.baseUrl}/${path}`
  const request = {
    url,
    headers: headersOf(provider),
    ...(post && { method: "POST", body: JSON.stringify(post.body) }),
  }
  return Effect.match(http.exchange(request, { ...LIST_LIMITS, timeout: post?.timeoutMs ?? LIST_LIMITS.timeout }), {
    onFailure: ({ message }) => ({ status: undefined, body: message }),
    onSuccess: ({ status, body }) => {
      const text = body.toString()
      return {
        status,
        body: jsonOrNothing(text) ?? text,
      }
    },
  })
}

const modelOf = (item: unknown): ReadonlyArray<ServedModel> => {
  const id = at(item, "id")
  if (!Predicate.isString(id) || CANNOT_CHAT.test(id)) return []
  const windows = [at(item, "meta", "n_ctx"), ...WINDOW_FIELDS.map((name) => at(item, name))]
  // Gemini lists its models as resources.
  return [{ id: id.replace(/^models\/(?=gem)/, ""), contextWindow: windows.map(asWindow).find(Boolean) }]
}

/** Ollama's list does not say who made it, but no other server lists the models that are loaded. */
const identify = (http: HttpClient, provider: Provider, items: ReadonlyArray<unknown>) =>
  Effect.gen(function* () {
    const owner = at(items[0], "owned_by")
    const named = SERVICES.find(({ local }) => local?.owner !== undefined && local.owner === owner)
    if (named || provider.service || provider.type !== "openai") return named
    const { body } = yield* askServer(http, provider, "/api/ps")
    return Array.isArray(at(body, "models")) && !at(body, "data") ? OLLAMA : undefined
  })

const withoutList = (provider: Provider, { status, body }: Answer): Served => {
  const { reason, message } = failureOf({ status, error: body }, provider)
  const isSilent = status === undefined && message.includes("in time")
  if (reason === "auth" || isSilent) return { problem: message }
  return status === undefined || status === 503 ? { problem: message, isDown: true } : {}
}

export const discover = (http: HttpClient, provider: Provider): Effect.Effect<Served> =>
  Effect.gen(function* () {
    const answer = yield* askServer(http, provider, provider.type === "anthropic" ? "/v1/models?limit=1000" : "models")
    const { status, body } = answer
    // An Ollama with no models has `data: null`.
    const items: unknown = Array.isArray(body) ? body : at(body, "data")
    if (status !== 200 || (items !== null && !Array.isArray(items))) return withoutList(provider, answer)
    const models = (items ?? []).flatMap(modelOf)
    const server = yield* identify(http, provider, items ?? [])
    // A gateway that lists a pattern, or nothing, may serve any model.
    if (models.some(({ id }) => id.includes("*"))) return {}
    if (models.length === 0 && !server && !provider.service?.local) return {}
    const [only] = models
    if (!server?.local?.owner || models.length !== 1 || !only || only.contextWindow) return { models, server }
    // Older builds of llama.cpp give their window here alone.
    const props = yield* askServer(http, provider, "/props")
    return {
      server,
      models: [{ ...only, contextWindow: asWindow(at(props.body, "default_generation_settings", "n_ctx")) }],
    }
  })
