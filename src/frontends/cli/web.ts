/** `peri web`. */
import { X509Certificate } from "node:crypto"
import { isIPv6 } from "node:net"
import * as Command from "@effect/cli/Command"
import { Effect, Layer, Predicate } from "effect"
import * as Schema from "effect/Schema"
import { Sessions } from "../../core/protocol/sessions.ts"
import { StoreFlag } from "../../layers/fleet/configured.ts"
import { sharingConnections } from "../../layers/fleet/sharing.ts"
import * as Stores from "../../layers/stores/stores.ts"
import { openPage } from "../../layers/system/browser.ts"
import { absolute, readText } from "../../layers/system/disk.ts"
import { Environment } from "../../layers/system/environment.ts"
import { printLine, report, usageError } from "../stdio.ts"
import * as Feeds from "../web/server/feeds.ts"
import { type Address, openGateway } from "../web/server/gateway.ts"
import { isLoopback, isOwnName } from "../web/server/guards.ts"
import { Workplace } from "../web/server/workplace.ts"
import { hostLayer } from "./backend.ts"
import * as Flag from "./flag.ts"
import { optionsOf } from "./flag-options.ts"
import { sessionFlags } from "./flags.ts"
import { LaunchFolder } from "./launch.ts"
import { hostOptions } from "./session-flags.ts"
import { described, subcommand } from "./subcommand.ts"

const Port = () => Schema.NumberFromString.pipe(Schema.int(), Schema.between(1, 65_535))

const webFlags = {
  noOpen: Flag.toggle("--no-open", "Print the link, and open no browser"),
  port: Flag.checked("--port <number>", "The port to listen on, in place of a free one", "from 1 to 65535", Port),
  host: Flag.text("--host <address>", "The address to listen on, in place of 127.0.0.1. Beyond loopback it needs TLS"),
  cert: Flag.text("--tls-cert <file>", "The certificate for TLS, in PEM"),
  key: Flag.text("--tls-key <file>", "Its private key"),
  store: sessionFlags.store,
  settings: sessionFlags.settings,
}
type WebFlags = Flag.Values<typeof webFlags>

const pathOf = (given: string) =>
  Effect.map(Effect.all([LaunchFolder, Environment]), ([cwd, { home }]) => absolute(given, cwd, home))

const readPem = (file: string) =>
  pathOf(file).pipe(
    Effect.flatMap((path) => readText(path)),
    Effect.filterOrFail(Predicate.isString, () => usageError(`There is no file ${file}.`)),
  )

const inUrl = (host: string) => (isIPv6(host) ? `[${host}]` : host)

/** The name for the link, which a browser must find in the certificate. */
const certifiedName = (host: string, cert: string) =>
  Effect.gen(function* () {
    const certificate = yield* Effect.try({
      try: () => new X509Certificate(cert),
      catch: () => usageError("--tls-cert does not hold a certificate in PEM."),
    })
    const listed = certificate.subjectAltName?.match(/(?<=DNS:|IP Address:)[\w.:-]+/g) ?? []
    const name = [host, ...listed].map(inUrl).find((candidate) => isOwnName(candidate, certificate))
    return name ?? (yield* usageError(`The certificate is not for ${host}, and has no other name to put in the link.`))
  })

/** Where to listen, and how the link begins. */
const placeOf = ({ host = "127.0.0.1", port = 0, cert, key }: WebFlags) =>
  Effect.gen(function* () {
    if (cert !== undefined && key !== undefined) {
      const tls = { cert: yield* readPem(cert), key: yield* readPem(key) }
      return { address: { host, port, tls } satisfies Address, site: `https://${yield* certifiedName(host, tls.cert)}` }
    }
    if (cert !== undefined || key !== undefined) return yield* usageError("Give both --tls-cert and --tls-key.")
    if (!isLoopback(inUrl(host))) {
      const advice = "Give --tls-cert and --tls-key, or stay on loopback and use an SSH tunnel."
      return yield* usageError(`Whoever reads the traffic to ${host} could run commands as you. ${advice}`)
    }
    return { address: { host, port, tls: undefined } satisfies Address, site: `http://${inUrl(host)}` }
  })

const workplace = (store: string | undefined, given: string | undefined) =>
  Layer.effect(
    Workplace,
    Effect.gen(function* () {
      const { open } = yield* Sessions
      // A file is where the user typed it, in whichever folder a session starts.
      const settings = given === undefined || /^\s*\{/.test(given) ? given : yield* pathOf(given)
      return { cwd: yield* LaunchFolder, store, settings, inspect: (options) => open({ ...options, inspecting: true }) }
    }),
  ).pipe(Layer.provide(hostLayer({ persist: false })))

const serveFrom = (store: string | undefined, flags: WebFlags) =>
  Effect.gen(function* () {
    const { address, site } = yield* placeOf(flags)
    const services = yield* Layer.build(
      Layer.mergeAll(Feeds.layer, Stores.layer({ store }), workplace(store, flags.settings)),
    )
    const gateway = yield* Effect.provide(openGateway(address), services)
    const link = () => `${site}:${gateway.port}/#secret=${gateway.secret()}`

    yield* printLine(link())
    yield* report("peri: The link works once. Ctrl+C closes the page's server, and leaves the sessions running.")
    if (!flags.noOpen) yield* openPage(link(), (yield* Environment).variables)
    while (true) {
      yield* gateway.signIn
      yield* report("peri: A browser has signed in. This link is for another:")
      // A script may have stopped reading after the first.
      yield* Effect.ignore(printLine(link()))
    }
  })

const serve = (flags: WebFlags) =>
  Effect.gen(function* () {
    const { store } = yield* hostOptions(flags, yield* LaunchFolder)
    return yield* serveFrom(store, flags).pipe(sharingConnections, Effect.provideService(StoreFlag, store))
  }).pipe(Effect.scoped)

export const run = subcommand(
  described(
    "Show every detached session on one page, in your browser.",
    Command.make("web", { flags: optionsOf(webFlags) }, ({ flags }) => serve(flags)),
  ),
)
