/** What a handler's exit status and output mean. */
import { Predicate } from "effect"
import type { HookEvent } from "../../layers/claude/hook-events.ts"
import { type JsonObject, objectAt } from "../../layers/text/json.ts"

export interface RawReply {
  readonly code: number | null
  readonly stdout: string
  readonly stderr: string
}

export interface Reply {
  /** The reason, when it blocks. What that does depends on the event. */
  readonly block?: string | undefined
  /** `continue: false`, which ends the turn and outranks any decision. */
  readonly halt?: string | undefined
  /** For the model. */
  readonly context?: string | undefined
  /** For the user. */
  readonly message?: string | undefined
  /** `hookSpecificOutput` */
  readonly specific: JsonObject
}

/** At these, output that is not JSON goes to the model. */
const TAKE_PLAIN_OUTPUT: ReadonlyArray<HookEvent> = ["SessionStart", "UserPromptSubmit", "UserPromptExpansion"]

const jsonIn = (stdout: string): JsonObject | undefined => {
  try {
    return stdout.trimStart().startsWith("{") ? objectAt(JSON.parse(stdout.trim())) : undefined
  } catch {
    return undefined
  }
}

export const textIn = (value: unknown): string | undefined => (Predicate.isString(value) && value.trim()) || undefined

/** A guard whose answer is not understood must not pass for one that agrees. */
const mistakeIn = (
  event: HookEvent,
  stdout: string,
  json: JsonObject | undefined,
  { permissionDecision }: JsonObject,
) => {
  const isAmong = (value: unknown, ...known: ReadonlyArray<unknown>) => [undefined, null, ...known].includes(value)
  const mistake =
    (!json && stdout.trimStart().startsWith("{") && "it is not valid JSON") ||
    (!isAmong(json?.decision, "approve", "block") && '"decision" must be approve or block') ||
    (!isAmong(permissionDecision, "allow", "ask", "deny", "defer") && '"permissionDecision" must be allow, ask or deny')
  return mistake ? `The output of a ${event} hook decided nothing: ${mistake}.` : undefined
}

/** Absent when the handler failed, and said nothing that counts. */
export const interpret = (event: HookEvent, { code, stdout, stderr }: RawReply): Reply | undefined => {
  const parsed = jsonIn(stdout)
  if (code !== 0 && code !== 2 && !parsed) return undefined
  const json = parsed ?? {}
  const legacy = event === "PreToolUse" && json.decision === "approve" ? { permissionDecision: "allow" } : {}
  const printed = event === "WorktreeCreate" && !parsed ? { worktreePath: stdout.trim().split(/\r?\n/).at(-1) } : {}
  const specific: JsonObject = { ...legacy, ...printed, ...objectAt(json.hookSpecificOutput) }
  const denies = (event === "PreToolUse" || event === "PreModelSwitch") && specific.permissionDecision === "deny"
  const blocks = code === 2 || json.decision === "block" || denies
  const reason =
    textIn(denies && specific.permissionDecisionReason) ??
    textIn(json.reason) ??
    textIn(stderr) ??
    `A ${event} hook blocked it.`
  const plain = code === 0 && !parsed && TAKE_PLAIN_OUTPUT.includes(event) ? stdout : undefined
  return {
    block: blocks ? reason : undefined,
    halt: json.continue === false ? (textIn(json.stopReason) ?? `A ${event} hook ended the turn.`) : undefined,
    context: textIn(specific.additionalContext) ?? textIn(plain),
    message: mistakeIn(event, stdout, parsed, specific) ?? textIn(json.systemMessage),
    specific,
  }
}
