/** The Messages wire, to Anthropic and to the servers that imitate it. */
import { BaseAnthropic } from "@anthropic-ai/sdk/client"
import { Messages } from "@anthropic-ai/sdk/resources/messages/messages"
import { Redacted } from "effect"
import { leanFetch } from "../lean-fetch.ts"
import { sending } from "./history.ts"
import { messagesWire, QUIET_CLIENT } from "./messages.ts"
import type { Connect } from "./wire.ts"

export const connect: Connect = (target, http) => {
  const { baseUrl, apiKey, authToken, headers } = target.provider
  const key = apiKey && Redacted.value(apiKey)
  const options = {
    ...QUIET_CLIENT,
    baseURL: baseUrl,
    ...(authToken ? { authToken: Redacted.value(authToken) } : { apiKey: key ?? "none" }),
    // The SDK sends a key as a bearer token.
    defaultHeaders: { ...(key && target.quirks.has("key-header") && { "x-api-key": key }), ...headers },
  }
  // The base client and one resource, since the whole client would load every API that Anthropic has.
  const messages = new Messages(new BaseAnthropic({ ...options, fetch: leanFetch(http) }))
  return messagesWire(target, (params, body, signal, tap) => messages.create(params, sending(body, signal, tap.watch)))
}
