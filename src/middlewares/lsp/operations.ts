/** The LSP tool's operations. */

import { basename, extname } from "node:path"
import { Effect, Option, Predicate } from "effect"
import { Role } from "../../core/agent/role.ts"
import type { Failure } from "../../core/protocol/sessions.ts"
import { ToolError } from "../../core/tool/tool.ts"
import type { Policy } from "../../layers/permissions/policy.ts"
import * as Disk from "../../layers/system/disk.ts"
import { objectAt } from "../../layers/text/json.ts"
import { anyFileOf } from "./any-file.ts"
import { type LspClient, REQUEST_TIMEOUT_MS, uriOf } from "./client.ts"
import type { Input } from "./input.ts"
import { listIn, placesIn, render } from "./places.ts"
import { linesOf, toProtocol } from "./positions.ts"
import type { LanguageServer, LanguageServers } from "./servers.ts"

/** Lines of text, which are empty if nothing was found. */
type Question = Effect.Effect<string, Failure, Role | Policy>

const SEVERITIES = ["error", "warning", "info", "hint"]
const METHODS = {
  goToDefinition: "textDocument/definition",
  goToImplementation: "textDocument/implementation",
  prepareCallHierarchy: "textDocument/prepareCallHierarchy",
}
/** What a server finds for these is whole, even before it knows the project. */
const OF_ONE_FILE: ReadonlyArray<Input["operation"]> = ["hover", "documentSymbol", "prepareCallHierarchy"]

/** Asks once the server is ready. If it is not in time, the answer says so. */
const whenReady = ({ name, readiness, warmUp }: LspClient, path: string | undefined, question: Question): Question =>
  Effect.gen(function* () {
    if (path === undefined) return yield* question
    yield* warmUp(path)
    const wasBusy = readiness.busyWith() !== undefined
    let answer = yield* question
    // The question itself may have set it loading.
    if (!wasBusy && readiness.busyWith() !== undefined) {
      yield* warmUp(path)
      answer = yield* question
    }
    const activity = readiness.busyWith()
    if (activity === undefined) return answer
    const state = `The language server ${name} is not ready yet (${activity})`
    if (answer === "") return `${state}, so it cannot tell. Ask again shortly, or use Grep.`
    return `${answer}\n${state}, so there may be more. Ask again shortly, or use Grep.`
  })

const symbolsMatching = ({ request }: LspClient, query = ""): Question =>
  Effect.flatMap(request("workspace/symbol", { query }), (answer) => render(placesIn(answer, "")))

const diagnosticsOf = ({ diagnostics }: LspClient, path: string, timeoutMs: number): Question =>
  Effect.gen(function* () {
    const found = yield* Effect.timeoutOption(diagnostics(path), timeoutMs)
    if (Option.isNone(found)) return "The server has reported nothing of this file."
    return yield* render(
      found.value.map(({ range, severity = 1, message }) => ({
        uri: uriOf(path),
        start: range.start,
        label: `${SEVERITIES[severity - 1]}: ${message}`,
      })),
    )
  })

const hoverText = (answer: unknown) =>
  [objectAt(answer).contents]
    .flat()
    .map((part) => objectAt(part).value ?? part)
    .filter(Predicate.isString)
    .join("\n")

const questionAbout = (server: LanguageServer, client: LspClient, input: Input, path: string, text: string): Question =>
  Effect.gen(function* () {
    const { operation, line = 1, character = 1 } = input
    const textDocument = { uri: uriOf(path) }
    const at = { textDocument, position: toProtocol(linesOf(text), { line, character }) }
    const places = (method: string, params: object) =>
      Effect.flatMap(client.request(method, params), (answer) => render(placesIn(answer, textDocument.uri)))
    switch (operation) {
      case "workspaceSymbol":
        return yield* symbolsMatching(client, input.query)
      case "documentSymbol":
        return yield* places("textDocument/documentSymbol", { textDocument })
      case "diagnostics":
        return yield* diagnosticsOf(client, path, server.config.requestTimeout ?? REQUEST_TIMEOUT_MS)
      case "hover":
        return hoverText(yield* client.request("textDocument/hover", at))
      case "findReferences":
        return yield* places("textDocument/references", { ...at, context: { includeDeclaration: true } })
      case "incomingCalls":
      case "outgoingCalls": {
        const [item] = listIn(yield* client.request(METHODS.prepareCallHierarchy, at))
        return item ? yield* places(`callHierarchy/${operation}`, { item }) : ""
      }
      default:
        return yield* places(METHODS[operation], at)
    }
  })

const needsPosition = ({ operation }: Input) =>
  operation !== "workspaceSymbol" && operation !== "documentSymbol" && operation !== "diagnostics"

const inFile = (servers: LanguageServers, input: Input, path: string): Question =>
  Effect.gen(function* () {
    const server = servers.forFile(path)
    const kind = extname(path) || basename(path)
    if (!server) return yield* new ToolError({ message: `No language server is set up for ${kind} files.` })
    const text = yield* Disk.readText(path)
    if (text === undefined) return yield* new ToolError({ message: `${path} does not exist.` })
    if (needsPosition(input) && (input.line === undefined || input.character === undefined))
      return yield* new ToolError({ message: `${input.operation} needs line and character.` })

    const client = yield* server.client
    yield* client.catchUp()
    yield* client.show(path, text)
    const question = questionAbout(server, client, input, path, text)
    const early = OF_ONE_FILE.includes(input.operation) ? yield* question : ""
    return early || (yield* whenReady(client, path, question))
  })

const inWorkspace = (server: LanguageServer, query: string | undefined): Question =>
  Effect.gen(function* () {
    const client = yield* server.client
    yield* client.catchUp()
    const extensions = Object.keys(server.config.extensionToLanguage)
    const path = client.openFiles().at(-1) ?? (yield* anyFileOf((yield* Role).cwd, extensions))
    const text = path && (yield* Effect.orElseSucceed(Disk.readText(path), () => undefined))
    if (path && text !== undefined) yield* client.show(path, text)
    return yield* whenReady(client, path, symbolsMatching(client, query))
  })

export const operate = (servers: LanguageServers, input: Input, path: string | undefined): Question =>
  Effect.gen(function* () {
    if (path !== undefined) return yield* inFile(servers, input, path)
    if (input.operation !== "workspaceSymbol")
      return yield* new ToolError({ message: `${input.operation} needs file_path.` })
    const answers = yield* Effect.forEach(servers.all, (server) => inWorkspace(server, input.query), {
      concurrency: "unbounded",
    })
    return answers.filter(Boolean).join("\n")
  }).pipe(Effect.map((answer) => answer || "Nothing was found."))
