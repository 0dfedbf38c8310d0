/**
 * All of Peri's HTTP. It is built on `node:http`, because the global `fetch` would add a third to start-up time
 * and memory, and knows nothing of proxies.
 */
import { readFileSync } from "node:fs"
import type { Agent, IncomingHttpHeaders, IncomingMessage } from "node:http"
import type { LookupFunction } from "node:net"
import { Context, Data, type Duration, Effect, Layer } from "effect"
import { Settings } from "../../settings/settings.ts"
import { codeOf, messageOf } from "../disk.ts"
import { type Variables, VERSION } from "../environment.ts"
import { proxyFor } from "./route.ts"
import { withStandby } from "./standby.ts"

export class HttpError extends Data.TaggedError("HttpError")<{ readonly message: string }> {}

export interface HttpRequest {
  readonly url: string | URL
  readonly method?: string | undefined
  readonly headers?: Readonly<Record<string, string>> | undefined
  readonly body?: string | Uint8Array | undefined
  /** Resolves the name in place of the system, on a connection that no other request shares. */
  readonly lookup?: LookupFunction | undefined
}

export interface HttpReply {
  readonly status: number
  readonly headers: IncomingHttpHeaders
  readonly body: Buffer
}

/** Redirects are never followed: where a request may go is the caller's decision. */
export interface HttpClient {
  /** For the adapters of SDKs. Resolves when the headers have come. */
  readonly open: (request: HttpRequest, signal: AbortSignal | undefined) => Promise<IncomingMessage>
  readonly exchange: (
    request: HttpRequest,
    limits: { readonly timeout: Duration.DurationInput; readonly maxBytes: number },
  ) => Effect.Effect<HttpReply, HttpError>
  /** Says that a request to this server is coming, so that a connection is open by then. It sends nothing. */
  readonly expect: (url: string) => Effect.Effect<void>
}

/** Owns the connections. Proxies and certificates are each session's own, so a client is made from its variables. */
export class Http extends Context.Tag("peri/Http")<Http, { readonly client: (variables: Variables) => HttpClient }>() {}

export const client: Effect.Effect<HttpClient, never, Http | Settings> = Effect.zipWith(
  Http,
  Settings,
  (http, { variables }) => http.client(variables),
)

/** Says what really went wrong. It names hosts only, since a URL may hold a password. */
const unreachable = (url: URL, proxy: string | undefined, cause: unknown) => {
  const reason = messageOf(cause instanceof AggregateError ? cause.errors[0] : cause)
  const route = proxy ? ` through the proxy ${URL.parse(proxy)?.host ?? "that is set"}` : ""
  const hint = /CERT|SIGNATURE/.test(codeOf(cause) ?? "")
    ? " If your network intercepts TLS, name its certificate file in NODE_EXTRA_CA_CERTS."
    : ""
  return new HttpError({ message: `Could not reach ${url.host}${route}: ${reason}.${hint}` })
}

/**
 * How long an idle connection is kept. Only an agent with such a limit heeds the shorter one that a server announces,
 * and so sends no request on a connection that the server is just closing. It ends no request.
 */
const IDLE_MS = 60 * 60_000

/** All that requests of one scheme, through one proxy and with one certificate file, have in common. */
const makeRoute = async (secure: boolean, proxy: string | undefined, caFile: string | undefined) => {
  const transport = await (secure ? import("node:https") : import("node:http"))
  const ca =
    secure && caFile ? [...(await import("node:tls")).rootCertificates, readFileSync(caFile, "utf8")] : undefined
  const options = { keepAlive: true, timeout: IDLE_MS, ca }
  const agent: Agent = !proxy
    ? new transport.Agent(options)
    : secure
      ? new (await import("https-proxy-agent")).HttpsProxyAgent(proxy, options)
      : new (await import("http-proxy-agent")).HttpProxyAgent(proxy, options)
  // A proxy's agent makes its connections in a way of its own.
  return { begin: transport.request, agent, ca, standby: proxy ? undefined : withStandby(agent, ca) }
}

type Route = Awaited<ReturnType<typeof makeRoute>>

const collect = async (response: IncomingMessage, maxBytes: number): Promise<HttpReply> => {
  const chunks: Array<Buffer> = []
  let size = 0
  for await (const chunk of response) {
    size += chunk.length
    if (size > maxBytes) throw new Error(`The answer is larger than the limit of ${maxBytes / 1024 / 1024} MiB.`)
    chunks.push(chunk)
  }
  return { status: response.statusCode ?? 0, headers: response.headers, body: Buffer.concat(chunks) }
}

export const layer = Layer.scoped(
  Http,
  Effect.gen(function* () {
    const routes = new Map<string, Route>()
    const close = ({ agent, standby }: Route) => {
      standby?.close()
      agent.destroy()
    }
    yield* Effect.addFinalizer(() => Effect.sync(() => routes.forEach(close)))

    const routeTo = async (url: URL, proxy: string | undefined, caFile: string | undefined) => {
      const secure = url.protocol === "https:"
      const key = [secure, proxy, caFile].join(" ")
      const made = routes.get(key) ?? (await makeRoute(secure, proxy, caFile))
      // Another request may have made one meanwhile.
      const route = routes.get(key) ?? made
      routes.set(key, route)
      return route
    }

    const send = async (
      url: URL,
      proxy: string | undefined,
      caFile: string | undefined,
      request: HttpRequest,
      signal: AbortSignal | undefined,
    ) => {
      const { begin, agent, ca, standby } = await routeTo(url, proxy, caFile)
      standby?.arrived(url)
      const { method = "GET", lookup, body } = request
      const headers = { "user-agent": `peri/${VERSION}`, ...request.headers }
      const options = { method, headers, signal, ca, lookup, agent: lookup && !proxy ? false : agent }
      return new Promise<IncomingMessage>((resolve, reject) =>
        begin(url, options, resolve).on("error", reject).end(body),
      )
    }

    const client = (variables: Variables): HttpClient => {
      const open: HttpClient["open"] = async (request, signal) => {
        const url = new URL(request.url)
        const proxy = proxyFor(url, variables)
        return send(url, proxy, variables.NODE_EXTRA_CA_CERTS, request, signal).catch((cause) => {
          throw signal?.aborted || cause instanceof HttpError ? cause : unreachable(url, proxy, cause)
        })
      }
      const expect = async (url: URL) => {
        if (proxyFor(url, variables)) return
        const { standby } = await routeTo(url, undefined, variables.NODE_EXTRA_CA_CERTS)
        standby?.expect(url)
      }
      return {
        open,
        // Whatever is wrong with the address or the certificates, the request itself will report.
        expect: (url) => Effect.ignore(Effect.tryPromise(() => expect(new URL(url)))),
        exchange: (request, { timeout, maxBytes }) =>
          Effect.tryPromise({
            try: async (signal) => collect(await open(request, signal), maxBytes),
            catch: (cause) => new HttpError({ message: messageOf(cause) }),
          }).pipe(
            Effect.timeoutFail({
              duration: timeout,
              onTimeout: () => new HttpError({ message: `${new URL(request.url).host} did not answer in time.` }),
            }),
          ),
      }
    }
    return { client }
  }),
)
