/** What surrounds the input: above it the work in progress, below it the status line. */

import { visibleWidth } from "@earendil-works/pi-tui"
import { shorten } from "../../core/conversation/unicode.ts"
import type { PermissionMode } from "../../core/protocol/choices.ts"
import type { SessionInfo } from "../../core/protocol/views.ts"
import type { Keys } from "./keys.ts"
import { spinnerFrame } from "./spinner.ts"
import type { Lines } from "./text.ts"
import { clean, fit, plural, wrap } from "./text.ts"
import type { Theme } from "./theme.ts"
import type { View } from "./view.ts"

const CHARACTERS_PER_TOKEN = 4
const MAX_TODOS = 6
const MAX_QUEUED = 3

const MODE_NAMES: Record<PermissionMode, string> = {
  default: "ask first",
  acceptEdits: "accept edits",
  plan: "plan",
  auto: "auto",
  dontAsk: "don't ask",
  bypassPermissions: "bypass permissions",
}

const todoLines = (todos: View["todos"], theme: Theme): Lines => {
  const next = todos.findIndex(({ status }) => status !== "completed")
  const from = Math.max(0, Math.min(next - 1, todos.length - MAX_TODOS))
  const marks = {
    completed: (text: string) => theme.dim(`☑ ${text}`),
    in_progress: (text: string) => theme.bold(`◐ ${text}`),
    pending: (text: string) => `☐ ${text}`,
  }
  const more = todos.length - from - MAX_TODOS
  return next < 0
    ? []
    : [
        ...todos.slice(from, from + MAX_TODOS).map(({ status, content }) => `  ${marks[status](clean(content))}`),
        ...(more > 0 ? [theme.dim(`  … ${more} more`)] : []),
      ]
}

const duration = (ms: number) => {
  const seconds = Math.max(0, Math.round(ms / 1000))
  return seconds < 60 ? `${seconds}s` : `${Math.floor(seconds / 60)}m ${seconds % 60}s`
}

const canMove = (item: View["items"][number]) =>
  item.kind === "tool" &&
  item.status === "running" &&
  (item.call.access.kind === "execute" || item.call.display?.style === "report")

const progressOf = ({ written, items }: View, elapsedMs: number, keys: Keys) => {
  const tokens = written.tokens + Math.ceil(written.characters / CHARACTERS_PER_TOKEN)
  const facts = [
    duration(elapsedMs),
    tokens > 0 && `↓ ${tokens < 1000 ? tokens : `${(tokens / 1000).toFixed(1)}k`} tokens`,
    "esc to interrupt",
    items.slice(-20).some(canMove) &&
      keys
        .of("background")
        .slice(0, 1)
        .map((key) => `${key} to background`)[0],
  ]
  return facts.filter(Boolean).join(" · ")
}

export const activityLines = (view: View, keys: Keys, now: number, width: number, theme: Theme): Lines => {
  const { busySince, retry, todos, queued } = view
  const doing = view.hookStatus || (todos.find(({ status }) => status === "in_progress")?.activeForm ?? "Working")
  const resting = view.hookStatus ? [theme.dim(clean(view.hookStatus))] : []
  const spinner = theme.accent(spinnerFrame(now))
  const working =
    busySince === undefined
      ? resting
      : [`${spinner} ${clean(doing)} ${theme.dim(progressOf(view, now - busySince, keys))}`]
  return [
    ...(retry ? wrap(theme.warn(`${clean(shorten(retry.text, 300))} in ${duration(retry.at - now)}`), width) : []),
    ...[
      ...working,
      ...todoLines(todos, theme),
      ...queued.slice(-MAX_QUEUED).map((text) => theme.dim(`↳ queued: ${clean(shorten(text, 300))}`)),
    ].map((line) => fit(line, width)),
  ]
}

export interface StatusFacts {
  readonly info: SessionInfo
  readonly cwd: string
  readonly branch: string | undefined
  /** What the user's `statusLine` command printed. */
  readonly custom: string
}

/** What does not fit goes on a second line, unless it is only the hint of keys. */
export const statusLines = (
  { info: { controls, model, spend, contextTokens }, branch, custom }: StatusFacts,
  tasks: number,
  width: number,
  theme: Theme,
): Lines => {
  const { input, cacheRead, cacheWrite } = spend.usage
  const percent = (part: number, whole: number) => `${Math.round((100 * part) / whole)}%`
  const modePaints: Partial<Record<PermissionMode, Theme["dim"]>> = { default: theme.dim, bypassPermissions: theme.bad }
  const paintMode = modePaints[controls.mode] ?? theme.accent
  const facts = [
    clean(model?.origin.model ?? "no model: /login"),
    branch && clean(shorten(branch, 30)),
    model && `context ${percent(contextTokens, model.contextWindow)}`,
    model?.prices && `$${spend.costUsd.toFixed(2)}`,
    input + cacheRead + cacheWrite > 0 && `cache ${percent(cacheRead, input + cacheRead + cacheWrite)}`,
  ].flatMap((fact) => (fact ? [theme.dim(fact)] : []))
  const keys = theme.dim("? for keys")
  const parts = [
    paintMode(MODE_NAMES[controls.mode]),
    ...facts,
    ...(tasks > 0 ? [theme.accent(plural(tasks, "task"))] : []),
    keys,
  ]
  const lines = [""]
  for (const part of parts) {
    const joined = lines.at(-1) ? `${lines.at(-1)}${theme.dim(" · ")}${part}` : part
    if (visibleWidth(joined) <= width - 2) lines[lines.length - 1] = joined
    else if (part !== keys) lines.push(part)
  }
  return [...lines, ...custom.split("\n").filter(Boolean).slice(0, 5)].map((line) => fit(`  ${line}`, width))
}
