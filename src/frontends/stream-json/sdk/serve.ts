/** A session, and each that `/clear` puts in its place, driven by an Agent SDK over stdin and stdout. */
import { isDeepStrictEqual } from "node:util"
import { Deferred, Effect, Queue, Exit as Result } from "effect"
import { resumedOptions } from "../../../core/protocol/client.ts"
import type { Options } from "../../../core/protocol/options.ts"
import { type Failure, type SessionHandle, Sessions } from "../../../core/protocol/sessions.ts"
import { LeaseWaitMs } from "../../../core/thread/thread-store.ts"
import { decodeIn } from "../../../layers/settings/setting.ts"
import type { Environment } from "../../../layers/system/environment.ts"
import { objectAt } from "../../../layers/text/json.ts"
import { describeConnected } from "../../print/connected.ts"
import { Problem } from "../../problem.ts"
import { Exit, report, usageError } from "../../stdio.ts"
import { ControlLine, type InputLine, isInitialize, type NextLine } from "../input.ts"
import { relayToHost } from "./approvals.ts"
import { makeFeed } from "./feed.ts"
import type { HostFlags } from "./flags.ts"
import { configure, type Initialize, readInitialize } from "./initialize.ts"
import { type Lending, lend } from "./lending.ts"
import { type Link, makeLink, respond } from "./link.ts"
import { makePrinter } from "./printer.ts"
import { handlePrompt } from "./prompts.ts"
import { handleRequest, isSlow, type Served } from "./requests.ts"
import { ensureResumedThread } from "./resumed-thread.ts"
import { introduction } from "./status.ts"
import { makeTurns, type Prompt } from "./turns.ts"

const HOOKS_ARE_OFF = "The setting middlewares.hooks is false, so the host's hooks would not run."
const ALREADY_OPEN = "initialize must be the first line: a session that is open cannot take other options."
/** An SDK's `close()` returns at once, and kills its process within this time. The next query may want the same thread. */
const CLOSING_MS = 10_000

/** Answers and servers' messages are taken at once, even while the session opens. Gives the reader of all else. */
const readAhead = (next: NextLine, link: Link, { deliver }: Lending) =>
  Effect.gen(function* () {
    const lines = yield* Queue.unbounded<Result.Exit<InputLine | undefined, Failure>>()
    const sort = (line: InputLine) => {
      const { subtype, server_name, message } = objectAt(line.json.request)
      if (line.type === "control_response") return link.receive(line.json)
      if (subtype !== "mcp_message") return lines.offer(Result.succeed(line))
      const name = String(server_name)
      const outcome: Effect.Effect<object, Problem> = deliver(name, message)
        ? Effect.succeed({})
        : new Problem({ message: `There is no server ${name}.` })
      return respond(String(line.json.request_id), outcome)
    }
    yield* Effect.gen(function* () {
      for (let line = yield* next; line; line = yield* next) yield* sort(line)
    }).pipe(
      Effect.ensuring(link.close),
      Effect.exit,
      Effect.flatMap((exit) => lines.offer(Result.as(exit, undefined))),
      Effect.forkScoped,
    )
    return Effect.flatten(lines.take)
  })

/** With somebody to ask, the session leaves it to its client to speak of trust. */
const reportWithheld = (session: SessionHandle) =>
  Effect.flatMap(session.describe, ({ withheld }) =>
    withheld.length === 0
      ? Effect.void
      : report(
          `peri: This folder is not trusted as it is, so Peri skipped ${withheld.join("; ")}. Add --trust, or run peri trust.`,
        ),
  )

/** Takes the lines in order, until stdin ends or a prompt is `/clear`. Gives that prompt. */
const answerLines = (next: NextLine, served: Served, given: Initialize) =>
  Effect.gen(function* () {
    // The first `init` line must tell which servers there are.
    const awaitServers = yield* Effect.once(describeConnected(served.session))

    const control = (line: InputLine) =>
      Effect.gen(function* () {
        const { request_id, request } = yield* decodeIn(line.place, [], ControlLine, line.json)
        if (isInitialize(line)) {
          if (!isDeepStrictEqual(yield* readInitialize(request), given)) return yield* usageError(ALREADY_OPEN)
          return yield* respond(request_id, introduction(served.session))
        }
        const answering = respond(request_id, handleRequest(request, served))
        yield* isSlow(request) ? Effect.forkScoped(answering) : answering
      })

    for (let line = yield* next; line; line = yield* next) {
      if (line.type === "control_request") yield* control(line)
      if (line.type !== "user") continue
      const clear = yield* Effect.zipRight(awaitServers, handlePrompt(line, served))
      if (clear) return clear
    }
    return undefined
  })

/** What lasts from one session to the next. */
interface Host {
  readonly flags: HostFlags
  readonly given: Initialize
  readonly link: Link
  readonly lending: Lending
  readonly next: NextLine
}

/** A session that is to be opened, and the line that waits for it. */
interface Opening {
  readonly options: Options
  readonly initializeId?: string | undefined
  readonly clear?: Prompt
}

/** Gives the session that is to follow, if this one was cleared. */
const serveSession = ({ flags, given, link, lending, next }: Host, { options, initializeId, clear }: Opening) =>
  Effect.gen(function* () {
    const session = yield* (yield* Sessions)
      .open(options)
      .pipe(Effect.provide(lending.services), Effect.provideService(LeaseWaitMs, CLOSING_MS))
    // Unless the host is still there to answer, the hooks of a closing session must not wait for it.
    yield* Effect.addFinalizer((exit) => (Result.isFailure(exit) ? link.close : Effect.void))
    if (lending.hasUnusedHooks()) return yield* new Problem({ message: HOOKS_ARE_OFF })
    if (flags.asksHost && !clear) yield* reportWithheld(session)

    const aborted = yield* Deferred.make<never, Failure>()
    const abort = (failure: Failure) => Effect.asVoid(Deferred.fail(aborted, failure))
    const printing = { partialMessages: flags.partialMessages, showsSubagentText: given.forwardSubagentText === true }
    const printer = yield* makePrinter(session, printing)
    const turns = yield* makeTurns(session, printer, flags, given.perTaskStopAffordance === true)
    const relay = yield* relayToHost({ session, link, flags, abort })
    const feed = yield* makeFeed(session)
    yield* feed
      .run((event) => Effect.zipRight(turns.see(event), relay(event)))
      .pipe(Effect.catchAll(abort), Effect.forkScoped)
    yield* link.sendAfter(feed.caughtUp)

    const serve = Effect.gen(function* () {
      if (initializeId !== undefined) yield* respond(initializeId, introduction(session))
      if (clear) yield* Effect.zipRight(describeConnected(session), turns.answerClear(clear))
      const clearing = yield* answerLines(next, { session, turns, flags }, given)
      const hasCompleted = yield* turns.finished
      yield* feed.caughtUp
      if (!clearing) return hasCompleted ? undefined : yield* new Exit({ code: 1, message: "" })
      const sessionId = crypto.randomUUID()
      yield* printer.line({
        type: "conversation_reset",
        new_conversation_id: sessionId,
        trigger: "clear",
        user_message_uuid: clearing.uuid,
      })
      const lasting = resumedOptions(options, yield* session.describe)
      return { options: { ...lasting, sessionId, cleared: true }, clear: clearing } satisfies Opening
    })
    return yield* Effect.raceFirst(aborted, serve)
  }).pipe(Effect.scoped)

/**
 * `initialize` is answered only once the session is open. If it cannot be honoured the run ends, since the TypeScript
 * SDK would carry on after an error, without its hooks.
 */
export const serveHost = (
  launch: Options,
  flags: HostFlags,
  initialize: InputLine | undefined,
  input: NextLine,
): Effect.Effect<void, Failure, Sessions | Environment> =>
  Effect.gen(function* () {
    if (flags.awaitsInitialize && !initialize) return yield* usageError("The first line of stdin must be initialize.")
    const first = initialize && (yield* decodeIn(initialize.place, [], ControlLine, initialize.json))
    const given = yield* readInitialize(first?.request ?? {})
    const { options, servers } = yield* configure({ ...launch, attended: flags.asksHost }, given)
    yield* ensureResumedThread(options)

    const link = makeLink()
    const lending = lend(link, given, servers)
    const host = { flags, given, link, lending, next: yield* readAhead(input, link, lending) }
    let opening: Opening | undefined = { options, initializeId: first?.request_id }
    while (opening) opening = yield* serveSession(host, opening)
  }).pipe(Effect.scoped)
