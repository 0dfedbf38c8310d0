/**
 * What the page and the gateway say to each other. The page posts a `Request` and gets its reply; on a socket it only
 * listens, to `Push`es. It imports the types alone, so Effect stays out of its bundle.
 */
import * as Schema from "effect/Schema"
import { Image } from "../../core/conversation/message.ts"
import { Effort, PermissionMode } from "../../core/protocol/choices.ts"
import { MAX_KEY_LENGTH } from "../../core/protocol/command.ts"
import type { ChangeView, Hunk, TaskView, TodoItem } from "../../core/protocol/features.ts"
import { type Request as AgentRequest, Answer } from "../../core/protocol/request.ts"
import type { CommandInfo, ControlValues, Display } from "../../core/protocol/views.ts"
import { MAX_IMAGES, MAX_PROMPT_CHARACTERS } from "./limits.ts"

const Short = Schema.String.pipe(Schema.maxLength(4096))
const ofSession = { session: Short }

export const SignIn = Schema.Struct({ secret: Short })

export const Request = Schema.Union(
  /** Tells a page whose socket was refused whether its token still holds. */
  Schema.TaggedStruct("Ping", {}),
  /** What a session in that folder would be offered. */
  Schema.TaggedStruct("Preview", { folder: Short, trust: Schema.Boolean }),
  Schema.TaggedStruct("Start", {
    folder: Short,
    trust: Schema.Boolean,
    model: Schema.optional(Short),
    mode: Schema.optional(PermissionMode),
    /** An empty name stands for a random one. */
    worktree: Schema.optional(Short),
  }),
  Schema.TaggedStruct("SearchThreads", { query: Short }),
  Schema.TaggedStruct("Resume", { thread: Short }),
  Schema.TaggedStruct("Revive", ofSession),
  Schema.TaggedStruct("Stop", ofSession),
  Schema.TaggedStruct("Remove", ofSession),
  Schema.TaggedStruct("Prompt", {
    ...ofSession,
    key: Schema.NonEmptyString.pipe(Schema.maxLength(MAX_KEY_LENGTH)),
    text: Schema.String.pipe(Schema.maxLength(MAX_PROMPT_CHARACTERS)),
    images: Schema.Array(Image).pipe(Schema.maxItems(MAX_IMAGES)),
  }),
  Schema.TaggedStruct("Interrupt", ofSession),
  Schema.TaggedStruct("Answer", { ...ofSession, question: Short, answer: Answer }),
  Schema.TaggedStruct("SetMode", { ...ofSession, mode: PermissionMode }),
  Schema.TaggedStruct("SetModel", { ...ofSession, model: Short }),
  Schema.TaggedStruct("SetEffort", { ...ofSession, effort: Schema.optional(Effort) }),
  Schema.TaggedStruct("ListModels", ofSession),
  Schema.TaggedStruct("FindFiles", { ...ofSession, query: Short }),
  Schema.TaggedStruct("ListChanges", ofSession),
  Schema.TaggedStruct("ReadChange", { ...ofSession, path: Short }),
  /** What a sub-agent did while no page was watching. */
  Schema.TaggedStruct("ReadSteps", { ...ofSession, thread: Short }),
  Schema.TaggedStruct("StopTask", { ...ofSession, task: Short }),
)
export type Request = typeof Request.Type
export type Requests = { readonly [R in Request as R["_tag"]]: R }

export interface Replies {
  readonly Ping: void
  readonly Preview: Preview
  readonly Start: Started
  readonly SearchThreads: { readonly hits: ReadonlyArray<ThreadHit>; readonly isPartial: boolean }
  readonly Resume: Started
  readonly Revive: void
  readonly Stop: void
  /** What was left behind, and why. */
  readonly Remove: ReadonlyArray<string>
  readonly Prompt: void
  /** The prompts from pages that were waiting, and have been taken back. */
  readonly Interrupt: ReadonlyArray<Draft>
  readonly Answer: void
  readonly SetMode: void
  readonly SetModel: void
  readonly SetEffort: void
  readonly ListModels: ModelList
  readonly FindFiles: ReadonlyArray<string>
  readonly ListChanges: { readonly files: ReadonlyArray<ChangeView>; readonly isPartial: boolean }
  readonly ReadChange: Diff
  readonly ReadSteps: ReadonlyArray<Item>
  readonly StopTask: void
}

/** A prompt as it was written. */
export type Draft = Pick<Requests["Prompt"], "text" | "images">

export interface Started {
  readonly id: string
  readonly warnings: ReadonlyArray<string>
}

export interface ModelList {
  readonly models: ReadonlyArray<{ readonly name: string; readonly note: string; readonly isCurrent: boolean }>
  readonly problems: ReadonlyArray<string>
}

export interface Preview extends ModelList {
  readonly mode: PermissionMode
  /** Present if some of the folder's own configuration counts only once it is trusted. */
  readonly trustQuestion: string | undefined
}

export interface ThreadHit {
  readonly id: string
  readonly title: string
  readonly folder: string
  readonly updatedAt: number
  readonly excerpt: string
}

export interface SessionRow {
  readonly id: string
  readonly state: "working" | "waiting" | "idle" | "offline"
  readonly title: string
  /** With `~` for the home folder. */
  readonly folder: string
  /** Absent for a session on this machine. */
  readonly runner: string | undefined
  readonly branch: string | undefined
  readonly costUsd: number
  readonly createdAt: number
  readonly question: string | undefined
  readonly problem: string | undefined
}

export interface Listing {
  readonly rows: ReadonlyArray<SessionRow>
  readonly problems: ReadonlyArray<string>
  /** Where `peri web` was run. */
  readonly folder: string
}

export interface Diff {
  readonly path: string
  readonly hunks: ReadonlyArray<Hunk>
  /** The history tells what an edit replaced, and not where. */
  readonly isNumbered: boolean
  readonly linesLeftOut: number
}

export interface PromptItem {
  readonly kind: "prompt"
  readonly text: string
  readonly images: ReadonlyArray<Image>
  readonly key?: string | undefined
  /** As `/rewind` counts. Absent for a command, which is not in the thread. */
  readonly number?: number | undefined
}

export interface ToolItem {
  readonly kind: "tool"
  readonly name: string
  readonly title: string
  readonly style: Display["style"]
  /** It is a shell command that the user typed. */
  readonly isTyped: boolean
  /** The command, a plan, a sub-agent's task, or else the input as JSON, unless the title says it all. */
  readonly input: { readonly language: string; readonly text: string } | undefined
  readonly status: "waiting" | "running" | "done" | "failed"
  readonly output: string
  readonly images: ReadonlyArray<Image>
  readonly diff: Diff | undefined
  /** Of its sub-agent, once that has reported. */
  readonly thread?: string | undefined
}

export interface TextItem {
  readonly kind: "text" | "thinking" | "output" | "info" | "warning" | "error"
  readonly text: string
}

/** One thing in a conversation. A sub-agent's has the index of the call that started it as its `parent`. */
export type Item = (PromptItem | ToolItem | TextItem) & { readonly parent?: number | undefined }

export interface Approval {
  readonly kind: "approval"
  /** Such as "run a command". */
  readonly intent: string
  /** The diff, or else the whole of the command, the path or the input. */
  readonly subject: Diff | { readonly language: string; readonly text: string }
  readonly remarks: ReadonlyArray<string>
  readonly rules: ReadonlyArray<string>
}

export interface Question {
  readonly id: string
  /** "Peri", or the sub-agent that asks. */
  readonly asker: string
  readonly request: Approval | Exclude<AgentRequest, { readonly kind: "approval" }>
}

/** What is going on, besides the conversation. */
export interface Activity {
  readonly presence: "connecting" | "live" | "offline"
  /** Why the session cannot be shown or reached. */
  readonly problem: string | undefined
  readonly isBusy: boolean
  readonly retry: string | undefined
  /** Prompts that the session has accepted, and not read yet. */
  readonly queued: ReadonlyArray<{ readonly key: string; readonly text: string }>
  readonly todos: ReadonlyArray<TodoItem>
  readonly tasks: ReadonlyArray<TaskView & { readonly tail: string }>
  /** Grows whenever files may have changed. */
  readonly writes: number
  /** The prompt that a rewind took back. */
  readonly rewound: string | undefined
}

export interface Facts {
  readonly controls: ControlValues
  readonly model: string | undefined
  readonly commands: ReadonlyArray<CommandInfo>
  readonly context: { readonly used: number; readonly window: number } | undefined
  /** What is left out because the folder is not trusted. */
  readonly withheld: ReadonlyArray<string>
}

/** How much of a conversation a page holds. It names this when it connects again, and gets only the rest. */
export const Cursor = Schema.Struct({
  /** Changes when the history is read anew, as after a rewind. Nothing of another epoch still holds. */
  epoch: Schema.String,
  /** The page has every change up to this one, for the items from `first` on. */
  revision: Schema.NonNegativeInt,
  first: Schema.NonNegativeInt,
})
export type Cursor = typeof Cursor.Type

/** The query of a socket's address. Without one, it gets only the list of sessions. */
export const Watch = Schema.Struct({ ...ofSession, cursor: Schema.optional(Cursor) })
export type Watch = typeof Watch.Type

/** A block of the reply that is being streamed. `text` follows the first `kept` characters that the page has of it. */
export interface ReplyPiece {
  readonly kind: "text" | "thinking"
  readonly kept: number
  readonly text: string
}

/** A part that is left out has not changed. */
export interface Update {
  readonly cursor: Cursor
  readonly items: ReadonlyArray<readonly [index: number, item: Item]>
  readonly reply?: ReadonlyArray<ReplyPiece> | undefined
  readonly activity?: Activity | undefined
  readonly questions?: ReadonlyArray<Question> | undefined
  readonly facts?: Facts | undefined
}

export type Push =
  | { readonly _tag: "Listing"; readonly listing: Listing }
  | { readonly _tag: "Update"; readonly update: Update }
  /** There is no session with the id that the socket watches. */
  | { readonly _tag: "Missing" }
