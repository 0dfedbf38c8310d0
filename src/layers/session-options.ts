/** How a front end wants a session opened. Plain data; most of it mirrors a command-line flag. */
import { Context } from "effect"
import type { PermissionMode } from "../core/controls.ts"
import type { Effort } from "../core/model.ts"

export interface Options {
  /** An absolute path. */
  readonly cwd: string
  /** Whether somebody will answer approvals and questions. */
  readonly attended?: boolean | undefined
  /** The thread to go on with: an id, or the latest one in `cwd`. A new thread when absent. */
  readonly resume?: { readonly id: string } | "latest" | undefined
  /** The id of a new thread. */
  readonly sessionId?: string | undefined
  readonly model?: string | undefined
  readonly fallbackModel?: string | undefined
  readonly effort?: Effort | undefined
  readonly maxTurns?: number | undefined
  readonly maxBudgetUsd?: number | undefined
  readonly permissionMode?: PermissionMode | undefined
  /** Permission rules. */
  readonly allowedTools?: ReadonlyArray<string> | undefined
  readonly disallowedTools?: ReadonlyArray<string> | undefined
  /** Further folders to treat as the workspace. Absolute paths. */
  readonly addDirs?: ReadonlyArray<string> | undefined
  /** Replaces Peri's own system prompt. */
  readonly systemPrompt?: string | undefined
  readonly appendSystemPrompt?: string | undefined
  /** The path of a settings file, or settings as JSON text. */
  readonly settings?: string | undefined
  /** Trusts the folder for this session only. */
  readonly trust?: boolean | undefined
  /** A JSON Schema that each turn's result must satisfy. */
  readonly outputSchema?: Readonly<Record<string, unknown>> | undefined
}

export class SessionOptions extends Context.Tag("peri/SessionOptions")<SessionOptions, Options>() {}
