/** One running language server: its requests, its open documents and their diagnostics. */

import { basename, extname } from "node:path"
import { PassThrough } from "node:stream"
import { fileURLToPath, pathToFileURL } from "node:url"
import { Data, Deferred, Effect, Either, Exit, Option, type Scope } from "effect"
import * as Schema from "effect/Schema"
import { CancellationTokenSource, createMessageConnection, StreamMessageWriter } from "vscode-jsonrpc/node"
import type { ClientCapabilities } from "vscode-languageserver-protocol"
import { shorten } from "../../core/conversation/unicode.ts"
import type { Failure } from "../../core/protocol/sessions.ts"
import { messageOf, readText } from "../../layers/system/disk.ts"
import type { Variables } from "../../layers/system/environment.ts"
import { Processes } from "../../layers/system/processes/processes.ts"
import { objectAt } from "../../layers/text/json.ts"
import type { LspConfig } from "./config.ts"
import { BoundedReader } from "./reader.ts"
import { makeReadiness, type Readiness } from "./readiness.ts"

class LspError extends Data.TaggedError("LspError")<{ readonly message: string }> {}

export const Position = Schema.Struct({ line: Schema.Number, character: Schema.Number })
export const Range = Schema.Struct({ start: Position })
const Diagnostics = Schema.Array(
  Schema.Struct({ range: Range, message: Schema.String, severity: Schema.optional(Schema.Number) }),
)
export type Diagnostic = (typeof Diagnostics.Type)[number]

interface Document {
  text: string
  version: number
  /** What the server last pushed for this very text. */
  pushed: ReadonlyArray<Diagnostic> | undefined
}

export interface LspClient {
  readonly name: string
  readonly request: (method: string, params: object) => Effect.Effect<unknown, LspError>
  /** Has the server see this text in the file. */
  readonly show: (path: string, text: string) => Effect.Effect<void>
  /** Shows the open files as they are now. Commands change them too, and an open one hides the disk from the server. */
  readonly catchUp: (except?: string) => Effect.Effect<void>
  readonly openFiles: () => ReadonlyArray<string>
  /** It may wait for ever, so give it a deadline. */
  readonly diagnostics: (path: string) => Effect.Effect<ReadonlyArray<Diagnostic>, LspError>
  readonly readiness: Readiness
  /** Waits, within a limit, until the server knows the project of a file that it has been shown. */
  readonly warmUp: (path: string) => Effect.Effect<void, LspError>
  readonly isLost: Effect.Effect<boolean>
}

export const REQUEST_TIMEOUT_MS = 20_000
const INDEXING_TIMEOUT_MS = 30_000
const MAX_OPEN = 50
const POLL_MS = 20
/** Some servers push syntax errors first, and type errors a moment later. */
const QUIET_MS = 200

const CAPABILITIES: ClientCapabilities = {
  workspace: { configuration: true, workspaceFolders: true, symbol: {} },
  window: { workDoneProgress: true },
  experimental: { serverStatusNotification: true },
  textDocument: {
    synchronization: { didSave: true },
    hover: { contentFormat: ["markdown", "plaintext"] },
    documentSymbol: { hierarchicalDocumentSymbolSupport: true },
    publishDiagnostics: { versionSupport: true },
    callHierarchy: {},
    diagnostic: {},
  },
}

export const uriOf = (path: string): string => pathToFileURL(path).href

/** A URI that names no file stays as it is. */
export const pathOf = (uri: string): string => Either.getOrUndefined(Either.try(() => fileURLToPath(uri))) ?? uri

/** `section` is a path with dots, such as `python.analysis`. */
const sectionOf = (settings: unknown, section: unknown): unknown => {
  const keys = typeof section === "string" ? section.split(".").filter(Boolean) : []
  return keys.reduce((value: unknown, key) => objectAt(value)[key], settings) ?? null
}

export const startClient = (
  config: LspConfig,
  cwd: string,
  variables: Variables,
): Effect.Effect<LspClient, Failure, Processes | Scope.Scope> =>
  Effect.gen(function* () {
    const fault = (why: string) => new LspError({ message: `The language server ${config.name} ${why}` })
    const child = yield* (yield* Processes).spawn({
      command: config.command,
      args: config.args ?? [],
      cwd,
      env: { ...variables, ...config.env },
      pipes: ["stdin", "stdout"],
    })
    if (!child.stdin || !child.stdout) return yield* fault("has no pipes.")
    // A failed write would be an unhandled rejection inside the library, so it writes to a stream that cannot fail.
    const outgoing = new PassThrough().on("data", (bytes) => child.stdin?.write(bytes))
    const lost = yield* Deferred.make<never, LspError>()
    const lose = (why: string) => Deferred.unsafeDone(lost, Exit.fail(fault(why)))
    const readiness = makeReadiness(config.indexingTimeout ?? INDEXING_TIMEOUT_MS)
    const documents = new Map<string, Document>()
    const reader = new BoundedReader(child.stdout, lose)
    const connection = createMessageConnection(reader, new StreamMessageWriter(outgoing))
    connection.onClose(() => lose("has exited."))
    connection.onRequest((method, params) => {
      readiness.onMessage(method, params)
      const { items } = objectAt(params)
      if (method !== "workspace/configuration" || !Array.isArray(items)) return null
      return items.map((item) => sectionOf(config.settings, objectAt(item).section))
    })
    connection.onUnhandledProgress((params) => readiness.onMessage("$/progress", params))
    connection.onNotification((method, params) => {
      readiness.onMessage(method, params)
      if (method !== "textDocument/publishDiagnostics") return
      const { uri, version, diagnostics } = objectAt(params)
      const document = documents.get(pathOf(String(uri)))
      const isCurrent = document && (version ?? document.version) === document.version
      if (isCurrent && Schema.is(Diagnostics)(diagnostics)) document.pushed = diagnostics
    })
    connection.listen()
    yield* Effect.addFinalizer(() => Effect.sync(() => connection.dispose()))

    const notify = (method: string, params: object) =>
      Effect.ignore(Effect.tryPromise(() => connection.sendNotification(method, params)))
    const request = (method: string, params: object, timeoutMs = config.requestTimeout ?? REQUEST_TIMEOUT_MS) =>
      Effect.tryPromise({
        try: (signal): Promise<unknown> => {
          const cancellation = new CancellationTokenSource()
          signal.addEventListener("abort", () => cancellation.cancel())
          return connection.sendRequest(method, params, cancellation.token)
        },
        catch: (cause) => fault(`answered ${method} with an error: ${shorten(messageOf(cause), 300)}`),
      }).pipe(
        Effect.raceFirst(lost),
        readiness.during,
        Effect.timeoutFail({
          duration: timeoutMs,
          onTimeout: () => fault(`did not answer ${method} within ${timeoutMs} ms.`),
        }),
      )

    const rootUri = uriOf(cwd)
    const { initializationOptions, settings, startupTimeout = 30_000 } = config
    const hello = {
      processId: process.pid,
      rootUri,
      workspaceFolders: [{ uri: rootUri, name: basename(cwd) }],
      capabilities: CAPABILITIES,
      initializationOptions,
    }
    const { capabilities } = objectAt(yield* request("initialize", hello, startupTimeout))
    const pulls = Boolean(objectAt(capabilities).diagnosticProvider)
    readiness.onInitialized()
    yield* notify("initialized", {})
    yield* notify("workspace/didChangeConfiguration", { settings: settings ?? {} })

    const identify = (path: string) => ({ uri: uriOf(path) })
    const close = (path: string) =>
      Effect.suspend(() =>
        documents.delete(path) ? notify("textDocument/didClose", { textDocument: identify(path) }) : Effect.void,
      )
    const show = (path: string, text: string) =>
      Effect.gen(function* () {
        const known = documents.get(path)
        if (known?.text === text) return
        const version = (known?.version ?? 0) + 1
        documents.set(path, { text, version, pushed: undefined })
        const textDocument = { ...identify(path), version }
        if (!known)
          yield* notify("textDocument/didOpen", {
            textDocument: { ...textDocument, text, languageId: config.extensionToLanguage[extname(path)] },
          })
        else
          yield* Effect.zipRight(
            notify("textDocument/didChange", { textDocument, contentChanges: [{ text }] }),
            notify("textDocument/didSave", { textDocument }),
          )
        yield* Effect.forEach([...documents.keys()].slice(0, -MAX_OPEN), close)
      })

    const pushedFor = (path: string) =>
      Effect.gen(function* () {
        while (true) {
          const seen = documents.get(path)?.pushed
          yield* Effect.sleep(seen ? QUIET_MS : POLL_MS)
          if (seen && seen === documents.get(path)?.pushed) return seen
        }
      })
    const pulledFor = (path: string) =>
      Effect.map(request("textDocument/diagnostic", { textDocument: identify(path) }), (report) => {
        readiness.onDiagnosed()
        return Option.getOrElse(Schema.decodeUnknownOption(Diagnostics)(objectAt(report).items), () => [])
      })
    const warmUp = (path: string) =>
      Effect.gen(function* () {
        // Such a server gives its first sign only when asked.
        if (pulls && readiness.busyWith() !== undefined) yield* Effect.ignore(pulledFor(path))
        yield* Effect.raceFirst(readiness.settled, lost)
      })

    return {
      name: config.name,
      request,
      show,
      readiness,
      warmUp,
      openFiles: () => [...documents.keys()],
      isLost: Deferred.isDone(lost),
      catchUp: (except) =>
        Effect.gen(function* () {
          for (const path of [...documents.keys()].filter((path) => path !== except)) {
            const text = yield* Effect.orElseSucceed(readText(path), () => undefined)
            yield* text === undefined ? close(path) : show(path, text)
          }
        }),
      diagnostics: (path) => (pulls ? pulledFor(path) : Effect.raceFirst(pushedFor(path), lost)),
    }
  })
