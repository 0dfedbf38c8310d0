/** One session as an editor has it: events go out as updates, and each prompt is answered when the session rests. */

import type * as Acp from "@agentclientprotocol/sdk/unstable"
import type { Queue } from "effect"
import { Context, Deferred, Effect, ExecutionStrategy, Exit, Scope } from "effect"
import type { Content } from "../../core/conversation/message.ts"
import { Command, eventQueue, interrupt, resumedOptions, watch } from "../../core/protocol/client.ts"
import type { Published } from "../../core/protocol/event.ts"
import type { Options } from "../../core/protocol/options.ts"
import type { Outcome } from "../../core/protocol/outcome.ts"
import type { Failure, SessionHandle } from "../../core/protocol/sessions.ts"
import { Sessions } from "../../core/protocol/sessions.ts"
import { ClientServers, type ServerSpec } from "../../layers/mcp/spec.ts"
import * as Trust from "../../layers/settings/trust.ts"
import { Environment } from "../../layers/system/environment.ts"
import { asksFor, checkAtRest } from "../own-command.ts"
import { relayQuestions } from "../questions.ts"
import { needsTrust, trustQuestion } from "../trust-question.ts"
import type { Client } from "./client.ts"
import { lentServices } from "./lending.ts"
import { READ_AGAIN, RELOAD } from "./reload.ts"
import { ask, askForTrust } from "./requests.ts"
import * as Updates from "./updates.ts"

/** A `session/prompt` that has not been answered. */
interface Waiter {
  /** Absent until the prompt has been submitted. */
  outcomeAt: ((event: Published) => Outcome | undefined) | undefined
  isCancelled: boolean
  readonly done: Deferred.Deferred<Outcome>
}

export interface Conversation {
  /** Trusting the folder or reloading opens the session again, so it may be another from one prompt to the next. */
  readonly session: () => SessionHandle
  /** Lets updates flow. An editor can place them only once it has the session's id. */
  readonly announce: Effect.Effect<void>
  readonly replay: Effect.Effect<void, Failure>
  readonly prompt: <E>(content: Effect.Effect<ReadonlyArray<Content>, E>) => Effect.Effect<Outcome, E | Failure>
  readonly cancel: Effect.Effect<void>
}

const COMPLETED: Outcome = { reason: "completed", text: "", steps: 0 }
const CANCELLED: Outcome = { reason: "cancelled", text: "", steps: 0 }

/** `isStored` says that the thread is to be read from the store. */
export const openConversation = (
  client: Client,
  id: string,
  isStored: boolean,
  options: Options,
  servers: ReadonlyArray<ServerSpec>,
): Effect.Effect<Conversation, Failure, Sessions | Environment | Scope.Scope> =>
  Effect.gen(function* () {
    const sessions = yield* Sessions
    const environment = yield* Environment
    const outer = yield* Effect.scope
    const terminals = new Map<string, string>()
    const lent = Context.add(lentServices(client, id, environment.variables, terminals), ClientServers, servers)
    const translate = Updates.translator(client.capabilities, terminals)
    const waiters = new Set<Waiter>()
    const oneAtATime = (yield* Effect.makeSemaphore(1)).withPermits(1)
    const announced = yield* Effect.makeLatch()
    /** Held from a prompt's submission until its waiter has the receipt, so that no event passes it unseen. */
    const betweenEvents = (yield* Effect.makeSemaphore(1)).withPermits(1)

    const show = (updates: ReadonlyArray<Acp.SessionUpdate>) =>
      Effect.forEach(updates, (update) => client.notify("session/update", { sessionId: id, update }), { discard: true })
    /** A cancelled prompt is answered as soon as a turn ends, and any other when the session rests. */
    const answerWaiters = (event: Published) =>
      Effect.sync(() => {
        const endsTurn = event._tag === "TurnEnded" && !event.source.parent
        for (const { outcomeAt, isCancelled, done } of waiters) {
          const outcome = outcomeAt?.(event)
          if (isCancelled && (outcome || endsTurn)) Deferred.unsafeDone(done, Exit.succeed(CANCELLED))
          else if (outcome) Deferred.unsafeDone(done, Exit.succeed(outcome))
        }
      })
    const cancelWaiters = (isDue: (waiter: Waiter) => boolean) =>
      Effect.suspend(() => Effect.forEach([...waiters].filter(isDue), ({ done }) => Deferred.succeed(done, CANCELLED)))
    yield* Effect.addFinalizer(() => cancelWaiters(() => true))

    const pump = (session: SessionHandle, events: Queue.Dequeue<Published>) =>
      Effect.gen(function* () {
        const relay = yield* relayQuestions(session, ({ id: questionId, request, source }) =>
          ask({ client, sessionId: id, id: questionId, source }, request),
        )
        yield* announced.await
        yield* show([Updates.commands(yield* session.describe)])
        for (let event = yield* events.take; event._tag !== "Closed"; event = yield* events.take) {
          const ofState = Updates.fromState(event)
          yield* show([...translate(event), ...(ofState ? ofState(yield* session.describe) : [])])
          yield* relay(event)
          yield* betweenEvents(answerWaiters(event))
        }
        yield* cancelWaiters(({ outcomeAt }) => outcomeAt !== undefined)
      })

    const open = (more: Partial<Options>) =>
      Effect.gen(function* () {
        const scope = yield* Scope.fork(outer, ExecutionStrategy.sequential)
        const thread = isStored || more.resume ? { resume: { id } } : { sessionId: id }
        const session = yield* sessions
          .open({ ...options, ...thread, attended: true, ...more })
          .pipe(Effect.provide(lent), Scope.extend(scope))
        const events = yield* Scope.extend(eventQueue(session, 0), scope)
        yield* Effect.forkIn(Effect.interruptible(Effect.scoped(pump(session, events))), scope)
        return { session, scope }
      })
    let current = yield* open({})
    let mayAskForTrust = needsTrust(yield* current.session.describe)

    let trust: Partial<Options> = {}
    /** Set from the closing of a session until the next has opened, which a broken settings file can prevent. */
    let toReopen: Partial<Options> | undefined
    const finishReopening = Effect.gen(function* () {
      if (!toReopen) return
      yield* Scope.close(current.scope, Exit.void)
      current = yield* open({ ...toReopen, ...trust })
      toReopen = undefined
    }).pipe(Effect.uninterruptible)

    const reload = Effect.gen(function* () {
      const { session } = current
      yield* checkAtRest(session, RELOAD)
      const isUsed = (yield* session.history).length > 0
      toReopen = { ...resumedOptions(options, yield* session.describe), ...(isUsed && { resume: { id } }) }
      yield* finishReopening
      mayAskForTrust = needsTrust(yield* current.session.describe)
      yield* show([{ sessionUpdate: "agent_message_chunk", content: { type: "text", text: READ_AGAIN } }])
    })

    const settleTrust = Effect.gen(function* () {
      if (!mayAskForTrust) return
      const { session } = current
      const choice = yield* askForTrust(
        { client, sessionId: id, id: "trust" },
        trustQuestion(Trust.subjectOf(options.cwd), yield* session.describe),
      )
      mayAskForTrust = choice === undefined
      if (choice !== "always" && choice !== "once") return
      if (choice === "always") yield* Effect.provideService(Trust.grant(options.cwd), Environment, environment)
      // What was withheld is read when a session opens, so it opens again.
      const { mode, model, effort } = (yield* session.describe).controls
      trust = { trust: true }
      toReopen = { model, effort, permissionMode: mode === "default" ? undefined : mode }
      yield* finishReopening
    })

    return {
      session: () => current.session,
      announce: announced.open,
      replay: Effect.flatMap(
        Effect.suspend(() => current.session.replay),
        (replay) => show(Updates.replayed(replay)),
      ),
      prompt: <E>(content: Effect.Effect<ReadonlyArray<Content>, E>) =>
        Effect.gen(function* () {
          const waiter: Waiter = { outcomeAt: undefined, isCancelled: false, done: yield* Deferred.make<Outcome>() }
          waiters.add(waiter)
          const submit = Effect.gen(function* () {
            const command = Command.Prompt({ content: yield* content })
            yield* finishReopening
            if (yield* asksFor(RELOAD, command.content, current.session)) {
              yield* reload
              yield* Deferred.succeed(waiter.done, COMPLETED)
              return
            }
            yield* settleTrust
            const watching = Effect.map(current.session.submit(command), (receipt) => {
              waiter.outcomeAt = watch(receipt, "idle")
            })
            yield* betweenEvents(Effect.uninterruptible(watching))
          })
          return yield* Effect.raceFirst(Effect.zipRight(oneAtATime(submit), Effect.never), waiter.done).pipe(
            Effect.ensuring(Effect.sync(() => waiters.delete(waiter))),
          )
        }),

      cancel: betweenEvents(
        Effect.gen(function* () {
          for (const waiter of waiters) waiter.isCancelled = true
          yield* cancelWaiters(({ outcomeAt }) => outcomeAt === undefined)
          yield* interrupt(current.session)
        }),
      ),
    }
  })
