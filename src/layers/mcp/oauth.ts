/** OAuth for remote servers. The SDK does discovery, registration and PKCE; this decides when, and keeps the result. */

import {
  auth,
  ClientCredentialsProvider,
  extractWWWAuthenticateParams,
  type OAuthClientProvider,
  type OAuthDiscoveryState,
  PrivateKeyJwtProvider,
} from "@modelcontextprotocol/client"
import { Effect, Predicate } from "effect"
import * as Schema from "effect/Schema"
import { shorten } from "../../core/conversation/unicode.ts"
import type { Failure } from "../../core/protocol/sessions.ts"
import { messageOf } from "../system/disk.ts"
import { type Authorization, listenForCode } from "./callback.ts"
import { type Credentials, credentialsFor } from "./credentials.ts"
import type { Fetch } from "./fetch.ts"
import { SILENT } from "./sdk-errors.ts"
import { McpError, type OAuthOptions, type Remote } from "./spec.ts"
import type { Surroundings } from "./surroundings.ts"

const STEP_TIMEOUT = "30 seconds"

/** The least that the SDK needs. It gets back all that it stored. */
const RegisteredClient = Schema.Struct({ client_id: Schema.String })
const Tokens = Schema.Struct({ access_token: Schema.String, token_type: Schema.String })

interface Held {
  credentials: Credentials
  verifier: string
  page?: URL
  discovery?: OAuthDiscoveryState
}

export interface OAuth {
  readonly token: Effect.Effect<string | undefined, Failure>
  /** A better token than the one that was refused. Another process may have got one while this waited for the lock. */
  readonly renew: (refused: string | undefined, response: Response) => Effect.Effect<string | undefined, Failure>
  /** `show` gets the page to open, and is interrupted when the login is over. */
  readonly login: (show: (url: string) => Effect.Effect<void, Failure>) => Effect.Effect<void, Failure>
  readonly needsLogin: McpError
}

const isSameAddress = (a: string, b: string) => {
  const plain = (address: string) => (URL.parse(address)?.href ?? address).replace(/\/$/, "")
  return plain(a) === plain(b)
}

/** Works on a copy of what is stored. `held` has the outcome. */
const providerFor = ({ oauth }: Remote, known: Credentials, redirectUrl: string, state = "") => {
  const held: Held = { credentials: known, verifier: "" }
  const keep = (change: Credentials) => {
    held.credentials = { ...held.credentials, ...change }
  }
  // A secret goes back only to the address at which its login server was found. The SDK would go by the issuer that the
  // server claims to be, which for many real ones is not their address.
  const fromHere = (secret: object) => ({ ...secret, issuer: held.discovery?.authorizationServerUrl })
  const ifFromHere = (secret: Credentials["tokens"]): unknown => {
    const { issuer, ...unbound } = secret ?? {}
    const isFromHere = typeof issuer !== "string" || isSameAddress(issuer, held.discovery?.authorizationServerUrl ?? "")
    return isFromHere ? unbound : undefined
  }
  const provider: OAuthClientProvider = {
    redirectUrl,
    sdkLogger: SILENT,
    ...(oauth.clientMetadataUrl && { clientMetadataUrl: oauth.clientMetadataUrl }),
    clientMetadata: {
      client_name: "Peri",
      redirect_uris: [redirectUrl],
      grant_types: ["authorization_code", "refresh_token"],
      response_types: ["code"],
      token_endpoint_auth_method: oauth.clientSecret ? "client_secret_basic" : "none",
    },
    state: () => state,
    clientInformation: () => {
      if (oauth.clientId) return { client_id: oauth.clientId, client_secret: oauth.clientSecret }
      const client = ifFromHere(held.credentials.client)
      return Schema.is(RegisteredClient)(client) ? client : undefined
    },
    saveClientInformation: (client) => keep(oauth.clientId ? {} : { client: fromHere(client) }),
    tokens: () => {
      const tokens = ifFromHere(held.credentials.tokens)
      return Schema.is(Tokens)(tokens) ? tokens : undefined
    },
    saveTokens: (tokens) => keep({ tokens: fromHere(tokens) }),
    invalidateCredentials: (what) => {
      if (what === "all" || what === "client") keep({ client: undefined })
      if (what === "all" || what === "tokens") keep({ tokens: undefined })
    },
    // Kept between a login's two steps, so that the code goes to the server that the user was sent to.
    saveDiscoveryState: (discovery) => void Object.assign(held, { discovery }),
    discoveryState: () => held.discovery,
    redirectToAuthorization: (page) => void Object.assign(held, { page }),
    saveCodeVerifier: (verifier) => void Object.assign(held, { verifier }),
    codeVerifier: () => held.verifier,
  }
  return { provider, held }
}

const machineProvider = ({ clientId = "", clientSecret = "", privateKey, algorithm = "ES256" }: OAuthOptions) =>
  privateKey
    ? new PrivateKeyJwtProvider({ clientId, privateKey, algorithm, logger: SILENT })
    : new ClientCredentialsProvider({ clientId, clientSecret, logger: SILENT })

const accessToken = ({ tokens }: Credentials) =>
  typeof tokens?.access_token === "string" ? tokens.access_token : undefined

const secretsIn = ({ tokens, client }: Credentials): ReadonlyArray<string> =>
  [tokens?.access_token, tokens?.refresh_token, tokens?.id_token, client?.client_secret].filter(Predicate.isString)

export const makeOAuth = (name: string, remote: Remote, around: Surroundings, fetchFn: Fetch): OAuth => {
  const store = credentialsFor(around.periHome, remote.url)
  // Every secret is masked from when it is first seen, whichever process got it.
  const hold = (known: Credentials) => Effect.forEach(secretsIn(known), around.holdSecret, { discard: true })
  const read = Effect.tap(store.read, hold)
  const save = (known: Credentials) =>
    Effect.zipRight(
      hold(known),
      store.update(() => known),
    )
  const needsLogin = new McpError({
    reason: "auth",
    message: `it needs a login. Run /mcp login ${name}, or peri mcp login ${name}`,
  })

  const step = (provider: OAuthClientProvider, known: Credentials, authorization?: Authorization) => {
    const scope = remote.oauth.scopes ?? known.scope
    const resourceMetadataUrl = URL.parse(known.resourceMetadataUrl ?? "")
    return Effect.tryPromise({
      try: (signal) =>
        auth(provider, {
          serverUrl: remote.url,
          // Widely used servers, Atlassian's and Slack's among them, give an issuer that is not their address, and could
          // not be logged in to. `providerFor` binds secrets to the address instead.
          skipIssuerMetadataValidation: true,
          fetchFn: (url, init) => fetchFn(url, { ...init, signal }),
          ...(scope && { scope }),
          ...(resourceMetadataUrl && { resourceMetadataUrl }),
          ...authorization,
        }),
      catch: (cause) => new McpError({ message: `its login failed: ${shorten(messageOf(cause), 300)}` }),
    }).pipe(
      Effect.interruptible,
      Effect.timeoutFail({
        duration: STEP_TIMEOUT,
        onTimeout: () => new McpError({ message: "its login server did not answer" }),
      }),
    )
  }

  return {
    token: Effect.map(read, accessToken),

    renew: (refused, response) =>
      Effect.gen(function* () {
        yield* store.lock
        const stored = yield* read
        if (accessToken(stored) && accessToken(stored) !== refused) return accessToken(stored)

        const challenge = extractWWWAuthenticateParams(response)
        const scope = [...new Set(`${stored.scope ?? ""} ${challenge.scope ?? ""}`.split(" ").filter(Boolean))].join(
          " ",
        )
        let known: Credentials = {
          ...stored,
          scope: scope || undefined,
          resourceMetadataUrl: challenge.resourceMetadataUrl?.href ?? stored.resourceMetadataUrl,
        }
        if (remote.oauth.grant === "client_credentials") {
          const provider = machineProvider(remote.oauth)
          yield* step(provider, known)
          known = { ...known, tokens: provider.tokens() }
        } else if (response.status === 401 && known.tokens?.refresh_token) {
          const { provider, held } = providerFor(remote, known, "http://127.0.0.1/callback")
          yield* step(provider, known)
          known = held.credentials
        }
        yield* Effect.uninterruptible(save(known))
        return accessToken(known) && accessToken(known) !== refused ? accessToken(known) : yield* needsLogin
      }).pipe(Effect.scoped),

    login: (show) =>
      Effect.gen(function* () {
        const { redirectUrl, state, code } = yield* listenForCode(remote.oauth.callbackPort)
        // A registration is for one redirect address, and this one is new.
        const known = { ...(yield* read), tokens: undefined, client: undefined }
        const { provider, held } = providerFor(remote, known, redirectUrl, state)
        yield* step(provider, known)
        if (!/^https?:$/.test(held.page?.protocol ?? ""))
          return yield* new McpError({ message: "its login page is not a web address" })
        yield* step(
          provider,
          known,
          yield* Effect.raceFirst(code, Effect.zipRight(show(String(held.page)), Effect.never)),
        )
        yield* save(held.credentials)
      }).pipe(Effect.scoped),

    needsLogin,
  }
}
