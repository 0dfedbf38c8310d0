/** Finds the server's own reason in whatever an SDK throws, and sorts it by what can be done about it. */
import { Predicate, Redacted } from "effect"
import { shorten } from "../../../core/conversation/unicode.ts"
import { ModelError } from "../../../core/model/model.ts"
import { messageOf } from "../../system/disk.ts"
import { jsonOrNothing } from "../../text/json.ts"
import type { Provider } from "../providers.ts"

const field = (value: unknown, name: string): unknown => (Predicate.hasProperty(value, name) ? value[name] : undefined)

const anyOf = (...patterns: ReadonlyArray<string>) => new RegExp(patterns.join("|"), "i")

const OVERFLOW = anyOf(
  "(?:prompt|input) (?:is )?too long",
  "prompt exceeds max",
  "exceeds? (?:the )?(?:model's |max )?context",
  "context[ _]?(?:length|window)[ _]?exceed",
  "maximum (?:context|prompt|model|allowed input) length",
  "(?:greater|longer) than the (?:model's )?context length",
  "exceeded model token limit",
  "(?:input|prompt) token count",
  "range of input length",
  "reduce the length",
  "(?:available|configured) context size",
)
const NO_IMAGES = anyOf(
  "image input is not supported",
  "not a multimodal model",
  "support (?:for )?(?:image|vision|multimodal)",
  "missing data required for image",
)
const THINKING = /bound to a different conversation|signature|thinking.{0,40}block|encrypted.content|item with id 'rs_/i
const QUOTA =
  /insufficient_quota|exceeded your current quota|spend.limit|credit balance|insufficient balance|billing_error/i
/** Gemini words a limit for each minute as it does a spent quota. */
const PASSING_QUOTA = /PerMinute|please retry in/i
/** Gemini and xAI answer a wrong key with 400, and the clouds' SDKs fail before any request. */
const NO_ACCESS = /API[ _]key[ _](?:not valid|invalid)|incorrect API key|Failed to (?:resolve AWS|acquire Google)/i
const REFUSED_IN_STREAM = /invalid_request|invalid_prompt|authentication_error|permission_error|validationException/

const MAX_DEPTH = 8
const MAX_ITEMS = 5

/** Services wrap their message in lists, in `error`, `message` or `detail`, and in JSON within a string. */
const wordsIn = (value: unknown, depth = 0): string => {
  if (depth > MAX_DEPTH) return ""
  const inner = (part: unknown) => wordsIn(part, depth + 1)
  if (Predicate.isString(value)) return (/^\s*[[{]/.test(value) && inner(jsonOrNothing(value))) || value
  if (Array.isArray(value)) return value.slice(0, MAX_ITEMS).map(inner).filter(Boolean).join("; ")
  if (!Predicate.isObject(value)) return ""
  const parts = ["message", "Message", "error", "detail", "msg"].map((name) => inner(field(value, name)))
  // A validator says where the fault is beside what it is. A router keeps the words of the service behind it apart.
  const location = field(value, "loc")
  const behind = inner(field(field(value, "metadata"), "raw"))
  return [Array.isArray(location) && location.join("."), ...new Set(parts), behind].filter(Boolean).join(": ")
}

export interface Refusal {
  /** Absent when the failure came in a stream, or no server answered. */
  readonly status: number | undefined
  readonly said: string
  /** `said` with the codes that came with it. */
  readonly whole: string
  readonly hasBody: boolean
}

const CODE_FIELDS = ["type", "code", "status", "param", "error_code", "quotaId", "error", "details", "violations"]

export const refusalOf = (cause: unknown): Refusal => {
  const body = field(cause, "error")
  const isHttpStatus = (value: unknown): value is number => Predicate.isNumber(value) && value >= 400 && value < 600
  // In a stream, routers give the status that the service behind them answered with.
  const status = [field(cause, "status"), field(body, "code")].find(isHttpStatus)
  const thrown = messageOf(field(cause, "cause") ?? cause)
  const said = wordsIn(body) || (Predicate.isObject(body) ? JSON.stringify(body) : thrown)
  // Only the codes, since a body may quote the whole request, in which any word can stand.
  const codes = Predicate.isObject(body) ? JSON.stringify(body, CODE_FIELDS) : ""
  return { status, said, whole: `${said} ${codes} ${body ? "" : messageOf(cause)}`, hasBody: body !== undefined }
}

const reasonOf = ({ status, whole, hasBody }: Refusal): ModelError["reason"] => {
  if (status === 402 || (QUOTA.test(whole) && !PASSING_QUOTA.test(whole))) return "quota"
  if (status === 401 || status === 403 || NO_ACCESS.test(whole)) return "auth"
  if (status === 429) return "transient"
  if (OVERFLOW.test(whole)) return "overflow"
  if (NO_IMAGES.test(whole)) return "image"
  if (status === undefined ? !REFUSED_IN_STREAM.test(whole) : status >= 500 || status === 408 || status === 409)
    return "transient"
  if (THINKING.test(whole)) return "thinking"
  if (/image/i.test(whole) || (status === 413 && hasBody)) return "image"
  if (status === 413) return "overflow"
  return status === 404 ? "not_found" : "invalid"
}

const adviceFor = (reason: ModelError["reason"], { baseUrl, service, apiKey }: Provider) => {
  if (reason === "auth")
    return service?.cloud && !apiKey ? `Check your sign-in to ${service.name}.` : "Check the API key."
  if (reason !== "not_found") return ""
  const { origin, pathname } = new URL(baseUrl)
  return `Check the model's name (peri models lists them), and the base URL ${origin}${pathname}`
}

const retryAfterOf = (headers: unknown): number | undefined => {
  const get = field(headers, "get")
  const read = (name: string) => (typeof get === "function" ? String(get.call(headers, name) ?? "") : "")
  const after = read("retry-after")
  const candidates = [
    Number.parseFloat(read("retry-after-ms")),
    /^[\d.]+$/.test(after) ? Number(after) * 1000 : Date.parse(after) - Date.now(),
  ]
  return candidates.find((ms) => ms >= 0)
}

/** Some servers quote the key that they refuse. A short key is a placeholder. */
const withoutKeys = (text: string, { apiKey, authToken }: Provider) =>
  [apiKey, authToken]
    .flatMap((key) => (key ? Redacted.value(key) : []))
    .reduce((rest, key) => (key.length > 7 ? rest.replaceAll(key, "[key]") : rest), text)

export const failureOf = (cause: unknown, provider: Provider): ModelError => {
  const refusal = refusalOf(cause)
  const { status, said } = refusal
  const reason = reasonOf(refusal)
  const detail = shorten(withoutKeys(said, provider).replace(/\s+/g, " ").trim(), 500).replace(/[^.!?]$/, "$&.")
  const message = `${provider.id}${status ? ` answered ${status}` : ""}: ${detail} ${adviceFor(reason, provider)}`
  return new ModelError({
    reason,
    status,
    message: message.trim(),
    retryAfterMs: retryAfterOf(field(cause, "headers")),
  })
}

/** An error that a wire found in a reply. */
export const failedWith = (body: unknown): Error => Object.assign(new Error("The reply failed."), { error: body })
