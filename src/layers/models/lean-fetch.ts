/** As much of `fetch` as the model SDKs use for a stream. A real `Response` would load all of Node's own fetch. */
import type { IncomingMessage } from "node:http"
import type { HttpClient } from "../system/http/http.ts"
import { Headers } from "./light-headers.ts"

const MAX_ERROR_CHARACTERS = 100_000
const MAX_REPLY_BYTES = 256 * 1024 * 1024

/** Sees the bytes of a reply before the SDK does. */
export type Watch = (chunk: Buffer) => void

/** Once aborted it fails with the signal's reason, as `fetch` does, and not with the closed socket's. */
export async function* bodyOf(response: IncomingMessage, signal?: AbortSignal, watch?: Watch): AsyncGenerator<Buffer> {
  let size = 0
  try {
    for await (const chunk of response) {
      size += chunk.length
      if (size > MAX_REPLY_BYTES) throw new Error("The reply is larger than the limit of 256 MiB.")
      watch?.(chunk)
      yield chunk
    }
  } catch (cause) {
    signal?.throwIfAborted()
    throw cause
  }
}

const errorText = async (body: AsyncIterable<Buffer>): Promise<string> => {
  const decoder = new TextDecoder()
  let text = ""
  for await (const chunk of body) {
    text += decoder.decode(chunk, { stream: true })
    if (text.length > MAX_ERROR_CHARACTERS) break
  }
  return text + decoder.decode()
}

const headersOf = ({ headersDistinct }: IncomingMessage): Headers =>
  new Headers(Object.entries(headersDistinct).map(([name, values = []]): [string, string] => [name, values.join(", ")]))

/** Beyond `fetch`, a request may have a `watch`. */
export function leanFetch(http: HttpClient): typeof fetch
export function leanFetch(http: HttpClient): unknown {
  return async (
    url: string,
    init: {
      method: string
      headers: Iterable<[string, string]>
      body: string | Uint8Array
      signal: AbortSignal
      watch?: Watch
    },
  ) => {
    const { method, body, signal, watch } = init
    const response = await http.open({ url, method, body, headers: Object.fromEntries(init.headers) }, signal)
    const status = response.statusCode ?? 0
    const headers = headersOf(response)
    const bytes = bodyOf(response, signal, watch)
    return { url, status, headers, ok: status < 300, body: bytes, text: () => errorText(bytes) }
  }
}
