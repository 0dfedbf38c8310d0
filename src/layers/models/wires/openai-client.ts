/** What the two OpenAI wires share. */
import { Redacted } from "effect"
import OpenAI from "openai"
import type { Image, Usage } from "../../../core/conversation/message.ts"
import type { HttpClient } from "../../system/http/http.ts"
import { leanFetch } from "../lean-fetch.ts"
import type { Target } from "../target.ts"
import type { Preamble } from "./history.ts"

/** The SDK keeps only the `error` of a refusal's body, and many services give their reason elsewhere in it. */
class Client extends OpenAI {
  protected override makeStatusError(status: number, body: object, message: string | undefined, headers: Headers) {
    return super.makeStatusError(status, { error: body }, message, headers)
  }
}

export const makeClient = ({ provider, quirks }: Target, http: HttpClient): OpenAI => {
  const key = provider.apiKey ?? provider.authToken
  const apiKey = key ? Redacted.value(key) : "none"
  return new Client({
    baseURL: provider.baseUrl,
    apiKey,
    defaultHeaders: { ...(quirks.has("key-header") && { "api-key": apiKey }), ...provider.headers },
    fetch: leanFetch(http),
    maxRetries: 0,
    logLevel: "off",
  })
}

export const systemText = ({ system }: Preamble): string => [system.static, system.session].filter(Boolean).join("\n\n")

export const dataUrl = ({ mediaType, data }: Image): string => `data:${mediaType};base64,${data}`

/** `details` are the objects in which services put their counts of cached tokens, which are part of `input`. */
export const toUsage = (input: number, output: number, details: ReadonlyArray<object | null | undefined>): Usage => {
  const count = (...names: ReadonlyArray<string>) =>
    details.flatMap((holder) => names.map((name) => Number(Reflect.get(holder ?? {}, name)))).find(Boolean) ?? 0
  const cacheRead = count("cached_tokens", "prompt_cache_hit_tokens", "cache_read_input_tokens")
  const cacheWrite = count("cache_write_tokens", "cache_creation_tokens", "cache_creation_input_tokens")
  return { input: input - cacheRead - cacheWrite, output, cacheRead, cacheWrite }
}
