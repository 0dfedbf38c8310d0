/** One agent's open thread. Whatever is appended is in the store before anything else can see it. */

import { Context, Data, Effect, Option, type Scope } from "effect"
import * as Schema from "effect/Schema"
import { SessionEvent, SessionEvents } from "../agent/events.ts"
import { type Entry, type ThreadHeader } from "../conversation/entry.ts"
import type { Message } from "../conversation/message.ts"
import * as Transcript from "../conversation/transcript.ts"
import { messageEntry } from "../conversation/transcript.ts"
import { wellFormed } from "../conversation/unicode.ts"
import { type LazySchema, onDemand } from "../schema/lazy.ts"
import { LeaseWaitMs, type StoredThread, type StoreError, ThreadStore } from "./thread-store.ts"

export type ThreadSource = Data.TaggedEnum<{
  /** A thread that begins with `entries`: none, or those of the thread that it forks. */
  New: StoredThread
  /** With `rewoundTo`, it goes on from when its log had that length. That is stored with the next append. */
  Stored: { readonly id: string; readonly rewoundTo?: number | undefined }
}>
export const ThreadSource = Data.taggedEnum<ThreadSource>()

export class Thread extends Context.Tag("peri/Thread")<
  Thread,
  {
    readonly header: ThreadHeader
    readonly began: "startup" | "resume" | "fork"
    readonly transcript: Effect.Effect<Transcript.Transcript>
    /** The whole log, read from the store, with what compaction and rewinds have hidden. */
    readonly log: Effect.Effect<ReadonlyArray<Entry>, StoreError>
    /** All that was said, with what compaction has hidden. Only then does it have to read the store. */
    readonly conversation: Effect.Effect<ReadonlyArray<Message>, StoreError>
    /** The same, and what `effect` gives at that instant: no message is stored or announced in between. */
    readonly conversationWith: <A>(
      effect: Effect.Effect<A>,
    ) => Effect.Effect<readonly [ReadonlyArray<Message>, A], StoreError>
    /** The number of entries in the log. */
    readonly length: Effect.Effect<number>
    /** Stores the entries, all or nothing, and announces the messages among them. */
    readonly append: (entries: ReadonlyArray<Entry>) => Effect.Effect<void, StoreError>
    /** Takes effect now and is stored with the next append, so that an unused session leaves no thread. */
    readonly stage: (entries: ReadonlyArray<Entry>) => Effect.Effect<void>
  }
>() {}

const beginningOf = (source: ThreadSource, { messages }: Transcript.Transcript): Thread["Type"]["began"] => {
  if (source._tag === "Stored") return "resume"
  return messages.length > 0 ? "fork" : "startup"
}

const LEASE_POLL_MS = 100

const patiently = <R>(lease: Effect.Effect<void, StoreError, R>, waitMs: number): Effect.Effect<void, StoreError, R> =>
  Effect.catchIf(
    lease,
    ({ reason }) => reason === "busy" && waitMs > 0,
    () => Effect.delay(patiently(lease, waitMs - LEASE_POLL_MS), LEASE_POLL_MS),
  )

export const make = (
  source: ThreadSource,
): Effect.Effect<Thread["Type"], StoreError, ThreadStore | SessionEvents | Scope.Scope> =>
  Effect.gen(function* () {
    const store = yield* ThreadStore
    const events = yield* SessionEvents
    const writing = yield* Effect.makeSemaphore(1)
    const isNew = source._tag === "New"

    yield* patiently(store.lease(isNew ? source.header.id : source.id, events.warn), yield* LeaseWaitMs)
    const { header, entries, damage }: StoredThread = isNew ? source : yield* store.read(source.id)
    if (damage) yield* events.warn(damage)
    const length = isNew ? undefined : source.rewoundTo
    const rewind: ReadonlyArray<Entry> = length === undefined ? [] : [{ type: "rewind", length }]
    let transcript = Transcript.fromLog(entries.concat(rewind))
    let stored = isNew ? undefined : entries.length
    let staged = isNew ? entries : rewind

    const log = Effect.suspend(() =>
      stored === undefined
        ? Effect.succeed(staged)
        : Effect.map(store.read(header.id), ({ entries }) => [...entries, ...staged]),
    )

    const conversation = Effect.suspend(() =>
      transcript.isEdited ? Effect.map(log, Transcript.conversation) : Effect.succeed(transcript.messages),
    )

    const write = (added: ReadonlyArray<Entry>) =>
      Effect.gen(function* () {
        const entries = [...staged, ...added]
        yield* stored === undefined ? store.create({ header, entries }) : store.append(header.id, stored, entries)
        stored = (stored ?? 0) + entries.length
        staged = []
        transcript = added.some(({ type }) => type === "rewind")
          ? Transcript.fromLog(yield* log)
          : Transcript.apply(transcript, added)
        for (const entry of added) {
          if (entry.type === "message") yield* events.publish(SessionEvent.MessageAdded({ message: entry.message }))
        }
      })

    const stage = (added: ReadonlyArray<Entry>) =>
      Effect.sync(() => {
        staged = [...staged, ...added]
        transcript = Transcript.apply(transcript, added)
      })

    return {
      header,
      began: beginningOf(source, transcript),
      transcript: Effect.sync(() => transcript),
      log: writing.withPermits(1)(log),
      conversation: writing.withPermits(1)(conversation),
      conversationWith: (effect) => writing.withPermits(1)(Effect.zip(conversation, effect)),
      length: Effect.sync(() => (stored ?? 0) + staged.length),
      append: (added) => writing.withPermits(1)(Effect.uninterruptible(write(wellFormed(added)))),
      stage: (added) => writing.withPermits(1)(stage(wellFormed(added))),
    }
  })

/** Sub-agents share a prefix with the agent that started them, so they share its key. */
export const cacheKeyOf = ({ id, parentId }: ThreadHeader): string => parentId ?? id

/** Appends messages to the current agent's thread. */
export const record = (messages: ReadonlyArray<Message>): Effect.Effect<void, StoreError, Thread> =>
  messages.length === 0 ? Effect.void : Effect.flatMap(Thread, (thread) => thread.append(messages.map(messageEntry)))

export interface ThreadState<A> {
  readonly get: Effect.Effect<A | undefined>
  readonly set: (value: A) => Effect.Effect<void, StoreError>
}

/** A JSON value that a middleware keeps with the thread, so that it survives resume and compaction. */
export const state = <A>(key: string, lazy: LazySchema<A>): Effect.Effect<ThreadState<A>, never, Thread> =>
  Effect.map(Thread, (thread) => {
    const schema = onDemand(lazy)
    return {
      get: Effect.map(thread.transcript, ({ state }) =>
        state.has(key) ? Option.getOrUndefined(Schema.decodeUnknownOption(schema())(state.get(key))) : undefined,
      ),
      set: (value) => thread.append([{ type: "state", key, value }]),
    }
  })
