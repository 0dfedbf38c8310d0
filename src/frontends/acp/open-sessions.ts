/** The sessions that one editor has open, and what it can do with them. */
import { isAbsolute } from "node:path"
import * as Acp from "@agentclientprotocol/sdk/unstable"
import { Effect, ExecutionStrategy, Exit, Option, Scope } from "effect"
import { Command } from "../../core/protocol/client.ts"
import type { Options } from "../../core/protocol/options.ts"
import type { Failure, Sessions } from "../../core/protocol/sessions.ts"
import { ThreadStore } from "../../core/thread/thread-store.ts"
import { deleteFamily } from "../../layers/stores/family.ts"
import * as Disk from "../../layers/system/disk.ts"
import type { Environment } from "../../layers/system/environment.ts"
import type { Client } from "./client.ts"
import { changeFor, configOptions, modes } from "./controls.ts"
import { type Conversation, openConversation } from "./conversation.ts"
import { invalidParams } from "./errors.ts"
import type { EditorServers } from "./mcp.ts"
import { authRequired, contentOf, responseTo } from "./prompts.ts"

export type Services = Sessions | Environment | ThreadStore
type Answer<A> = Effect.Effect<A, Failure | Acp.RequestError, Services>

interface Setup {
  readonly cwd: string
  readonly additionalDirectories?: ReadonlyArray<string> | undefined
  readonly mcpServers?: ReadonlyArray<Acp.McpServer> | undefined
}

interface Named {
  readonly sessionId: string
}

export interface OpenSessions {
  readonly create: (setup: Setup, client: Client) => Answer<Acp.NewSessionResponse>
  readonly fork: (setup: Setup & Named, client: Client) => Answer<Acp.NewSessionResponse>
  /** Sends the whole conversation as updates, which `resume` does not. */
  readonly load: (setup: Setup & Named, client: Client) => Answer<Acp.LoadSessionResponse>
  readonly resume: (setup: Setup & Named, client: Client) => Answer<Acp.LoadSessionResponse>
  readonly close: (session: Named) => Effect.Effect<object>
  readonly remove: (session: Named) => Answer<object>
  readonly configure: (sessionId: string, key: string, value: unknown) => Answer<Acp.SetSessionConfigOptionResponse>
  readonly prompt: (request: Acp.PromptRequest) => Answer<Acp.PromptResponse>
  readonly cancel: (session: Named) => Effect.Effect<void>
  readonly cancelAll: Effect.Effect<void>
  readonly closeAll: Effect.Effect<void>
}

const isFolder = (path: string) => isAbsolute(path) && Disk.stat(path)?.isDirectory() === true

const checkFolders = ({ cwd, additionalDirectories = [] }: Setup) => {
  const absent = [cwd, ...additionalDirectories].find((folder) => !isFolder(folder))
  return absent === undefined ? Effect.void : invalidParams(`${absent} is not the absolute path of a folder.`)
}

/** `defaults` are the options that every session starts from. */
export const makeOpenSessions = (
  defaults: Options,
  editorServers: EditorServers,
): Effect.Effect<OpenSessions, never, ThreadStore | Scope.Scope> =>
  Effect.gen(function* () {
    const store = yield* ThreadStore
    const scopeOfAll = yield* Scope.fork(yield* Effect.scope, ExecutionStrategy.parallel)
    const open = new Map<string, { readonly conversation: Conversation; readonly scope: Scope.CloseableScope }>()

    const find = (sessionId: string): Effect.Effect<Conversation, Acp.RequestError> => {
      const found = open.get(sessionId)
      return found ? Effect.succeed(found.conversation) : Effect.fail(Acp.RequestError.sessionNotFound(sessionId))
    }

    const close = ({ sessionId }: Named) =>
      Effect.gen(function* () {
        const found = open.get(sessionId)
        open.delete(sessionId)
        if (found) yield* Scope.close(found.scope, Exit.void)
        return {}
      })

    /** A session is stored with its first prompt. */
    const isUnused = (sessionId: string) => {
      if (!open.has(sessionId)) return Effect.succeed(false)
      return Effect.match(store.read(sessionId), {
        onSuccess: () => false,
        onFailure: ({ reason }) => reason === "missing",
      })
    }

    const start = (how: "new" | "resume" | "load", setup: Setup & Named, client: Client) =>
      Effect.gen(function* () {
        const { sessionId, cwd, additionalDirectories = [], mcpServers = [] } = setup
        yield* checkFolders(setup)
        const isStored = how !== "new" && !(yield* isUnused(sessionId))
        yield* close(setup)

        const scope = yield* Scope.fork(scopeOfAll, ExecutionStrategy.sequential)
        const addDirs = [...(defaults.addDirs ?? []), ...additionalDirectories]
        const options = { ...defaults, cwd: Disk.realTarget(cwd), addDirs }
        const servers = mcpServers.map((server) => editorServers.specOf(client, sessionId, server))
        return yield* Effect.gen(function* () {
          const conversation = yield* openConversation(client, sessionId, isStored, options, servers)
          const info = yield* conversation.session().describe
          // The folder's own settings may name a provider, once it is trusted.
          if (info.modelProblem && info.withheld.length === 0)
            return yield* Effect.fail(authRequired(info.modelProblem))
          if (how === "load") yield* conversation.replay
          open.set(sessionId, { conversation, scope })
          yield* Effect.forkScoped(Effect.delay(conversation.announce, 1))
          return { modes: modes(info), configOptions: configOptions(info) }
        }).pipe(
          Scope.extend(scope),
          Effect.onError(() => Scope.close(scope, Exit.void)),
        )
      })

    const create: OpenSessions["create"] = (setup, client) =>
      Effect.gen(function* () {
        const sessionId = crypto.randomUUID()
        return { sessionId, ...(yield* start("new", { ...setup, sessionId }, client)) }
      })

    const fork: OpenSessions["fork"] = (setup, client) =>
      Effect.gen(function* () {
        if (yield* isUnused(setup.sessionId)) return yield* create(setup, client)
        // Before the copy is stored, which a refusal would leave behind.
        yield* checkFolders(setup)
        const sessionId = crypto.randomUUID()
        const { entries } = yield* store.read(setup.sessionId)
        const header = { id: sessionId, cwd: Disk.realTarget(setup.cwd), createdAt: Date.now() }
        yield* store.create({ header, entries })
        return { sessionId, ...(yield* start("resume", { ...setup, sessionId }, client)) }
      })

    const remove: OpenSessions["remove"] = (session) =>
      Effect.gen(function* () {
        yield* close(session)
        yield* Effect.catchIf(
          deleteFamily(session.sessionId),
          ({ reason }) => reason === "missing",
          () => Effect.void,
        )
        return {}
      })

    const configure: OpenSessions["configure"] = (sessionId, key, value) =>
      Effect.gen(function* () {
        const session = (yield* find(sessionId)).session()
        const change = Option.getOrUndefined(changeFor(key, value))
        if (!change) return yield* invalidParams(`${String(value)} is not a value of ${key}.`)
        yield* session.submit(Command.Configure({ change }))
        return { configOptions: configOptions(yield* session.describe) }
      })

    return {
      create,
      fork,
      load: (setup, client) => start("load", setup, client),
      resume: (setup, client) => start("resume", setup, client),
      close,
      remove,
      configure,
      prompt: ({ sessionId, prompt }) =>
        find(sessionId).pipe(
          Effect.flatMap((conversation) => conversation.prompt(contentOf(prompt))),
          Effect.flatMap(responseTo),
        ),
      cancel: ({ sessionId }) => open.get(sessionId)?.conversation.cancel ?? Effect.void,
      cancelAll: Effect.suspend(() => Effect.forEach(open.values(), ({ conversation }) => conversation.cancel)),
      closeAll: Scope.close(scopeOfAll, Exit.void),
    }
  })
