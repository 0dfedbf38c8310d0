/** Where threads are kept. A back end stores headers and entries as given, and gives them no meaning. */
import { Context, Data, Effect, Predicate, type Scope } from "effect"
import type { Entry, ThreadHeader } from "../conversation/entry.ts"

export class StoreError extends Data.TaggedError("StoreError")<{
  /** `conflict`: the id is taken, someone else appended first, or the lease is lost. `busy`: a live owner holds the lease. */
  readonly reason: "missing" | "conflict" | "busy" | "unavailable" | "unreadable"
  readonly message: string
}> {}

/** By its tag, since an error from a session in another process has lost its class. */
export const isStoreError = (error: unknown): error is StoreError => Predicate.isTagged(error, "StoreError")

export interface ThreadSummary extends ThreadHeader {
  /** The start of the first prompt. */
  readonly title: string
  readonly updatedAt: number
}

export interface StoredThread {
  readonly header: ThreadHeader
  readonly entries: ReadonlyArray<Entry>
  /** What the user should know of records that could not be read. */
  readonly damage?: string | undefined
}

/** What gives access to a store, and so is kept from a session's commands and masked in what they print. */
export interface StoreCredentials {
  readonly secrets: ReadonlyArray<string>
  /** The names of the variables that the store takes a secret from. */
  readonly variables: ReadonlyArray<string>
}

/**
 * A store runs this once, as soon as it learns that a lease taken in this context is lost. With `byWrite` it has just
 * refused a write, which fails afterwards. It must not block.
 */
export class OnLeaseLost extends Context.Reference<OnLeaseLost>()("peri/OnLeaseLost", {
  defaultValue: (): ((id: string, byWrite: boolean) => Effect.Effect<void>) => () => Effect.void,
}) {}

export class ThreadStore extends Context.Tag("peri/ThreadStore")<
  ThreadStore,
  {
    /** The file or folder that it lives in, if any, which a rewind must leave alone. */
    readonly location?: string | undefined
    /** It writes nothing down, so no other record of its threads should outlast the process either. */
    readonly isEphemeral?: boolean | undefined
    readonly credentials?: StoreCredentials | undefined
    /** Stores a new thread with its first entries, all or nothing. */
    readonly create: (thread: StoredThread) => Effect.Effect<void, StoreError>
    /** Appends all or nothing, and only if the log holds exactly `length` entries. */
    readonly append: (id: string, length: number, entries: ReadonlyArray<Entry>) => Effect.Effect<void, StoreError>
    readonly read: (id: string) => Effect.Effect<StoredThread, StoreError>
    /** Top-level threads, or with `parentId` those of its sub-agents. The most recently changed first. */
    readonly list: (filter: {
      readonly cwd?: string | undefined
      readonly parentId?: string | undefined
      readonly limit?: number | undefined
    }) => Effect.Effect<ReadonlyArray<ThreadSummary>, StoreError>
    readonly delete: (id: string) => Effect.Effect<void, StoreError>
    /**
     * Holds the sole right to run a thread until the scope closes, or its process dies. A store whose leases can be
     * lost tells `warn` when one is, or may be, and fails every later write to that thread with a `conflict`.
     */
    readonly lease: (
      id: string,
      warn?: (message: string) => Effect.Effect<void>,
    ) => Effect.Effect<void, StoreError, Scope.Scope>
    /** The number of the holding under which this process has a thread's lease. Absent if it has not taken it. */
    readonly epochOf?: (id: string) => number | undefined
    /** Ends a thread's lease by force, whoever holds it. That holder can write no more, and another can take it at once. */
    readonly revoke?: (id: string) => Effect.Effect<void, StoreError>
  }
>() {}

/** How long to wait for a thread that another process holds. */
export class LeaseWaitMs extends Context.Reference<LeaseWaitMs>()("peri/LeaseWaitMs", { defaultValue: () => 0 }) {}
