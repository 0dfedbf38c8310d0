/** What the terminal shows, as a pure fold over a session's events. */

import type { AssistantMessage, ToolMessage } from "../../core/conversation/message.ts"
import { callsOf, textOf } from "../../core/conversation/message.ts"
import { abridge, tail } from "../../core/conversation/unicode.ts"
import { callViewer } from "../../core/protocol/client.ts"
import type { Published } from "../../core/protocol/event.ts"
import type { TaskView, TodoItem } from "../../core/protocol/features.ts"
import type { Replay } from "../../core/protocol/replay.ts"
import type { CallView } from "../../core/protocol/views.ts"
import type { Hunk } from "./diff.ts"
import { shownHunks, storedHunks } from "./diff.ts"

export interface ToolItem {
  readonly kind: "tool"
  readonly call: CallView
  readonly status: "waiting" | "running" | "done" | "failed"
  readonly output: string
  /** Of the whole result, of which `output` may be only the ends. */
  readonly size?: { readonly linesLeftOut: number; readonly numberedLines: number } | undefined
  readonly hunks?: ReadonlyArray<Hunk> | undefined
  /** It was read from the history before its call had a result, and no event has told of it yet. */
  readonly isUnheard?: boolean | undefined
  /** The background task that its work goes on as. */
  readonly taskId?: string | undefined
  /** What its sub-agent has done. */
  readonly children: ReadonlyArray<Item>
}

export type Item =
  | { readonly kind: "prompt" | "output" | "info" | "warning" | "error"; readonly text: string }
  /** `index` is the block's place in a reply that is still being streamed. */
  | { readonly kind: "text" | "thinking"; readonly text: string; readonly index?: number }
  | ToolItem

export interface RunningTask extends TaskView {
  /** The end of what it has printed. */
  readonly tail: string
}

export interface View {
  readonly items: ReadonlyArray<Item>
  /** When the running turn began. */
  readonly busySince: number | undefined
  readonly retry: { readonly text: string; readonly at: number } | undefined
  /** What a running hook says of itself. */
  readonly hookStatus: string
  /** Typed during a turn, and not read yet. */
  readonly queued: ReadonlyArray<string>
  /** A prompt that is shown already, ahead of its event. */
  readonly echoed: string | undefined
  readonly todos: ReadonlyArray<TodoItem>
  readonly tasks: ReadonlyArray<RunningTask>
  /** What the model has written in this turn: the tokens of its whole replies, and the characters of the one under way. */
  readonly written: { readonly tokens: number; readonly characters: number }
}

export const empty: View = {
  items: [],
  busySince: undefined,
  retry: undefined,
  hookStatus: "",
  queued: [],
  echoed: undefined,
  todos: [],
  tasks: [],
  written: { tokens: 0, characters: 0 },
}

const MAX_ITEMS = 10_000
const MAX_OUTPUT = 12_000
const MAX_CHILDREN = 200

export const isSettled = (item: Item): boolean =>
  item.kind === "tool" ? item.status === "done" || item.status === "failed" : !("index" in item)

export const add = (view: View, ...items: ReadonlyArray<Item>): View => ({ ...view, items: [...view.items, ...items] })

/** Drops the oldest items, many at a time, so that a session of any length takes bounded memory. */
const bounded = (items: ReadonlyArray<Item>) => (items.length > MAX_ITEMS ? items.slice(-MAX_ITEMS * 0.9) : items)

export const submitted = (view: View, text: string, isImmediate: boolean): View => {
  if (view.busySince === undefined) return { ...add(view, { kind: "prompt", text }), echoed: text }
  return isImmediate ? add(view, { kind: "prompt", text }) : { ...view, queued: [...view.queued, text] }
}

/** Changes the latest call of that id, at any depth. Nothing if there is none. */
const changeCall = (
  items: ReadonlyArray<Item>,
  id: string,
  change: (item: ToolItem) => ToolItem,
): ReadonlyArray<Item> | undefined => {
  for (let at = items.length - 1; at >= 0; at--) {
    const item = items[at]
    if (item?.kind !== "tool") continue
    if (item.call.id === id) return items.with(at, change(item))
    const children = changeCall(item.children, id, change)
    if (children) return items.with(at, { ...item, children })
  }
  return undefined
}

const wordsOf = ({ content }: AssistantMessage): ReadonlyArray<Item> =>
  content.flatMap((block) =>
    block.type !== "tool_call" && block.text.trim() ? [{ kind: block.type, text: block.text }] : [],
  )

/** A whole reply takes the place of what was streamed of it. */
const withReply = (items: ReadonlyArray<Item>, reply: AssistantMessage): ReadonlyArray<Item> => {
  const at = items.findIndex((item) => "index" in item)
  const others = items.filter((item) => !("index" in item))
  return others.toSpliced(at < 0 ? others.length : at, 0, ...wordsOf(reply))
}

const card = (call: CallView): ToolItem => ({ kind: "tool", call, status: "waiting", output: "", children: [] })

/** Such cards are among those of the last reply. */
const isUnheard = (items: ReadonlyArray<Item>, callId: string): boolean =>
  items.slice(-MAX_CHILDREN).some((item) => item.kind === "tool" && item.isUnheard && item.call.id === callId)

const lineCount = (text: string) => text.trimEnd().split("\n").length

const kept = (whole: string): Pick<ToolItem, "output" | "size"> => {
  const output = abridge(whole, MAX_OUTPUT)
  const linesLeftOut = output === whole ? 0 : lineCount(whole) - lineCount(output)
  return { output, size: { linesLeftOut, numberedLines: whole.match(/^\d+→/gm)?.length ?? 0 } }
}

const withStoredResult = (item: ToolItem, result: ToolMessage): ToolItem => ({
  ...item,
  isUnheard: false,
  status: result.isError ? "failed" : "done",
  ...kept(textOf(result)),
  hunks: result.isError ? undefined : storedHunks(item.call),
})

/** The events that any agent has, on that agent's own items. */
const onItems = (items: ReadonlyArray<Item>, event: Published): ReadonlyArray<Item> => {
  const update = (id: string, change: (item: ToolItem) => Partial<ToolItem>) =>
    changeCall(items, id, (item) => ({ ...item, ...change(item) })) ?? items
  switch (event._tag) {
    case "Streamed": {
      const { delta } = event
      if (delta.type === "start") return items.filter((item) => !("index" in item))
      if (delta.type !== "text" && delta.type !== "thinking") return items
      // The output of a command may have come in between.
      const at = items.findLastIndex((item) => item.kind === "tool" || "index" in item || item.kind === "text")
      const last = items[at]
      const goesOn = last !== undefined && "index" in last && last.index === delta.index
      return goesOn
        ? items.with(at, { ...last, text: last.text + delta.text })
        : [...items, { kind: delta.type, text: delta.text, index: delta.index }]
    }
    case "MessageAdded": {
      const { message } = event
      if (message.role === "assistant") return withReply(items, message)
      if (message.role === "user" || !isUnheard(items, message.callId)) return items
      return update(message.callId, (item) => withStoredResult(item, message))
    }
    case "ToolStarted":
      if (isUnheard(items, event.call.id))
        return update(event.call.id, () => ({ ...card(event.call), isUnheard: false }))
      return [...items, card(event.call)]
    case "ToolRunning":
      return update(event.callId, () => ({ status: "running" }))
    case "ToolProgress":
      return update(event.callId, ({ output }) => ({ output: tail(output + event.output, MAX_OUTPUT) }))
    case "ToolFinished": {
      const { call, result } = event
      return update(call.id, () => ({
        call,
        status: result.isError ? "failed" : "done",
        ...kept(textOf(result)),
        hunks: result.change && shownHunks(result.change),
      }))
    }
    case "Notice":
      return [...items, { kind: event.level, text: event.message }]
    case "Compacted":
      // The command says so itself.
      if (event.trigger === "manual") return items
      return [...items, { kind: "info", text: `Compacted the history from ${event.before} to ${event.after} tokens.` }]
    default:
      return items
  }
}

const onPrompt = (view: View, text: string): View => {
  if (view.echoed !== undefined && text.startsWith(view.echoed)) return { ...view, echoed: undefined }
  // Another client of the session may have sent it.
  const own = view.queued.findIndex((typed) => text.startsWith(typed))
  // Prompts are read in order, so those ahead of it have been dealt with too.
  return { ...add(view, { kind: "prompt", text }), queued: view.queued.slice(own + 1) }
}

/** Output is that of the last line shown if that is a command, and else that of the first one that was queued. */
const onCommandOutput = (view: View, text: string): View => {
  const last = view.items.findLast((item) => !("index" in item))
  if (last?.kind === "prompt" && last.text.startsWith("/")) return add(view, { kind: "output", text })
  const at = view.queued.findIndex((typed) => /^[/!]/.test(typed))
  const rest = { ...view, queued: view.queued.filter((_, place) => place !== at) }
  // The output of a typed shell command is on its card.
  if (last?.kind === "tool" && last.call.caller === "user" && last.call.access.kind === "execute") return rest
  const asked = view.queued[at]
  return add(asked === undefined ? rest : add(rest, { kind: "prompt", text: asked }), { kind: "output", text })
}

const writtenAfter = ({ tokens, characters }: View["written"], event: Published): View["written"] => {
  if (event._tag === "Streamed" && "text" in event.delta)
    return { tokens, characters: characters + event.delta.text.length }
  if (event._tag !== "MessageAdded" || event.message.role !== "assistant") return { tokens, characters }
  return { tokens: tokens + event.message.usage.output, characters: 0 }
}

const tasksAfter = (tasks: View["tasks"], event: Published): View["tasks"] => {
  if (event._tag === "TaskProgress")
    return tasks.map((task) => (task.id === event.id ? { ...task, tail: event.tail } : task))
  if (event._tag !== "TaskChanged") return tasks
  const others = tasks.filter(({ id }) => id !== event.task.id)
  return event.task.status === "running" ? [...others, { ...event.task, tail: "" }] : others
}

export const endOfTask = ({ status, description }: TaskView): string => `Background task ${status}: ${description}`

const onTask = (view: View, task: TaskView): View => {
  if (task.status !== "running")
    return add(view, { kind: task.status === "failed" ? "warning" : "info", text: endOfTask(task) })
  const items = changeCall(view.items, task.callId, (item) => ({ ...item, taskId: task.id }))
  return { ...view, items: items ?? view.items }
}

export const reduce = (view: View, event: Published, now: number): View => {
  const { parent } = event.source
  if (event._tag === "TaskChanged" || event._tag === "TaskProgress") {
    const changed = { ...view, tasks: tasksAfter(view.tasks, event) }
    return event._tag === "TaskChanged" ? onTask(changed, event.task) : changed
  }
  if (parent) {
    if (event._tag === "Streamed") return view
    const items = changeCall(view.items, parent.callId, (item) => ({
      ...item,
      children: onItems(item.children, event).slice(-MAX_CHILDREN),
    }))
    return items ? { ...view, items } : view
  }
  switch (event._tag) {
    case "Snapshot": {
      const present = event.events.filter(({ _tag }) => _tag !== "TurnEnded")
      return present.reduce<View>((caughtUp, held) => reduce(caughtUp, held, now), { ...empty, items: view.items })
    }
    case "TurnStarted":
      return { ...view, busySince: now, written: empty.written }
    case "TurnEnded": {
      const { reason, message } = event.outcome
      const items = bounded(view.items.filter((item) => !("index" in item)))
      const ended = { ...view, items, busySince: undefined, retry: undefined, echoed: undefined }
      return message ? add(ended, { kind: reason === "failed" ? "error" : "warning", text: message }) : ended
    }
    case "Idle":
      return { ...view, queued: [] }
    case "Retrying":
      return {
        ...view,
        retry: { text: `${event.message} Retry ${event.attempt} of ${event.maxRetries}`, at: now + event.delayMs },
      }
    case "HookStatus":
      return { ...view, hookStatus: event.text }
    case "TodosChanged":
      return { ...view, todos: event.todos }
    case "CommandOutput":
      return onCommandOutput(view, event.text)
    default:
      if (event._tag === "MessageAdded" && event.message.role === "user" && event.message.kind === "prompt")
        return onPrompt(view, event.message.typed ?? textOf(event.message))
      return {
        ...view,
        items: onItems(view.items, event),
        written: writtenAfter(view.written, event),
        retry: event._tag === "Streamed" ? undefined : view.retry,
      }
  }
}

export const replayed = (replay: Replay): ReadonlyArray<Item> => {
  const { messages } = replay
  const viewOf = callViewer(replay)
  const items: Array<Item> = []
  const places = new Map<string, number>()
  // A call without a result is still to come if a turn is running. Otherwise a crash left it open.
  const isWorking = replay.snapshot.events.some(({ _tag }) => _tag === "TurnStarted")
  const unanswered: Partial<ToolItem> = isWorking ? { isUnheard: true } : { status: "failed" }
  for (const message of messages) {
    if (message.role === "user" && message.kind === "prompt")
      items.push({ kind: "prompt", text: message.typed ?? textOf(message) })
    if (message.role === "user" && message.kind === "info" && message.typed !== undefined)
      items.push(
        { kind: "prompt", text: message.typed },
        { kind: "output", text: textOf({ content: message.content.slice(-1) }) },
      )
    if (message.role === "assistant") {
      items.push(...wordsOf(message))
      for (const call of callsOf(message)) places.set(call.id, items.push({ ...card(viewOf(call)), ...unanswered }) - 1)
    }
    const at = message.role === "tool" ? (places.get(message.callId) ?? -1) : -1
    const item = items[at]
    if (message.role === "tool" && item?.kind === "tool") items[at] = withStoredResult(item, message)
  }
  return bounded(items)
}
