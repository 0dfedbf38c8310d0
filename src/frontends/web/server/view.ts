/** All that pages are shown of one session, and the updates that keep each of them in step with it. */
import { parseCommand } from "../../../core/conversation/typed-command.ts"
import { callViewer, unknownCall } from "../../../core/protocol/client.ts"
import type { Receipt } from "../../../core/protocol/command.ts"
import type { Numbered } from "../../../core/protocol/event.ts"
import type { Replay } from "../../../core/protocol/replay.ts"
import type { SessionInfo } from "../../../core/protocol/views.ts"
import type { Activity, Cursor, Draft, Facts, ReplyPiece, Update } from "../messages.ts"
import { after, offline, type Present, withActivity } from "./present.ts"
import { type History, makeTranscript } from "./transcript.ts"

export interface Accepted {
  readonly key: string
  readonly draft: Draft
  readonly receipt: Receipt
}

export interface View {
  /** Begins anew, with a running session's history. `rewound` is the prompt that a rewind took back. */
  readonly showReplay: (replay: Replay, rewound?: string) => void
  readonly showStored: (history: History) => void
  /** Shows the stored history of a session that runs, unless something has been shown by now. */
  readonly showMeanwhile: (history: History) => void
  readonly showInfo: (info: SessionInfo) => void
  readonly showOffline: (problem?: string) => void
  readonly see: (event: Numbered) => void
  /** The queued prompts that have a receipt, the oldest first. */
  readonly waiting: () => ReadonlyArray<Accepted>
  /** A prompt is shown as queued from before it is submitted until the session has read it. */
  readonly enqueue: (key: string, text: string) => void
  readonly dequeue: (key: string) => void
  /** The prompt has its receipt. If the session has been idle since then, nothing more will come of it. */
  readonly accepted: (prompt: Accepted) => void
  /** Gives a function that gives all that has changed since it was last called, if anything has. */
  readonly reader: (cursor: Cursor | undefined) => () => Update | undefined
}

const factsOf = ({ controls, model, commands, contextTokens, withheld }: SessionInfo): Facts => ({
  controls,
  model: model?.origin.model,
  commands,
  context: model && { used: contextTokens, window: model.contextWindow },
  withheld,
})

const piecesOf = (reply: Present["reply"], sent: Present["reply"]): ReadonlyArray<ReplyPiece> =>
  reply.map(({ kind, text }, at) => {
    const had = sent[at]?.text ?? ""
    const kept = text.startsWith(had) ? had.length : 0
    return { kind, kept, text: text.slice(kept) }
  })

const isCommand = (text: string) => text.startsWith("!") || parseCommand(text) !== undefined

const comesOfCommand = (event: Numbered): boolean => {
  if (event._tag === "Asked") return event.request.kind === "questions" && event.request.questions[0]?.closed === true
  return event._tag === "CommandOutput"
}

/** Such as reading a file that it mentions, or being refused by a hook. */
const comesOfAnyPrompt = (event: Numbered, isOpening: boolean): boolean => {
  if (event._tag === "ToolStarted") return isOpening || event.call.caller === "user"
  return event._tag === "TurnEnded" && event.outcome.steps === 0 && event.outcome.reason === "failed"
}

/** The queued prompt that has caused the event, ahead of its own message or, as a command does, without one. */
const causeOf = (event: Numbered, queued: Activity["queued"], isOpening: boolean) => {
  if (event.source.parent) return undefined
  if (comesOfCommand(event)) return queued.find(({ text }) => isCommand(text))
  return comesOfAnyPrompt(event, isOpening) ? queued[0] : undefined
}

export const makeView = (sessionId: string): View => {
  let transcript = makeTranscript(sessionId, { messages: [], viewOf: unknownCall })
  let present = offline
  let facts: Facts | undefined
  /** The history that was read holds the events up to this one. */
  let shownUpTo = 0
  let idleAt = 0
  /** A turn has begun, and has no reply yet, so a call in it is not the model's. */
  let isOpening = false
  /** By key. */
  const waiting = new Map<string, Accepted>()

  const queued = () => present.activity.queued

  const dequeue = (key: string) => {
    waiting.delete(key)
    present = withActivity(present, { queued: queued().filter((prompt) => prompt.key !== key) })
  }

  const dropWhatIsOver = () => {
    for (const { key } of queued()) {
      if (transcript.hasPrompt(key) || (waiting.get(key)?.receipt.seq ?? Infinity) < idleAt) dequeue(key)
    }
  }

  const see = (event: Numbered) => {
    const isInNoHistory = event._tag === "CommandOutput" || event._tag === "Notice"
    if (event._tag === "Idle") idleAt = event.seq
    if (event.seq > shownUpTo || isInNoHistory) {
      const cause = causeOf(event, queued(), isOpening)
      if (cause) transcript.echo(cause.key, cause.text)
      if (cause || (event._tag === "MessageAdded" && event.message.role === "assistant")) isOpening = false
      if (event._tag === "TurnStarted" && !event.source.parent) isOpening = true
      transcript.see(event)
    }
    if (event.seq > shownUpTo) present = after(present, event)
    dropWhatIsOver()
  }

  const showReplay = (replay: Replay, rewound?: string) => {
    const { writes } = present.activity
    transcript = makeTranscript(sessionId, { messages: replay.messages, viewOf: callViewer(replay) })
    present = withActivity(offline, { presence: "live", queued: queued(), writes: writes + 1, rewound })
    for (const event of replay.snapshot.events) {
      if (event._tag === "TurnEnded" && replay.snapshot.events.some(({ _tag }) => _tag === "TurnStarted")) continue
      transcript.see(event)
      present = after(present, event)
    }
    if (!present.activity.isBusy) transcript.abandonCalls()
    shownUpTo = replay.snapshot.seq
    idleAt = 0
    dropWhatIsOver()
  }

  const reader = (start: Cursor | undefined) => {
    let cursor = start
    let sent: Partial<Present & { readonly facts: Facts | undefined }> = {}
    return (): Update | undefined => {
      const news = transcript.log.since(cursor)
      const { reply, activity, questions } = present
      const parts = {
        reply: reply === sent.reply ? undefined : piecesOf(reply, sent.reply ?? []),
        activity: activity === sent.activity ? undefined : activity,
        questions: questions === sent.questions ? undefined : questions,
        facts: facts === sent.facts ? undefined : facts,
      }
      const hasChanged = news.items.length > 0 || news.cursor.epoch !== cursor?.epoch
      cursor = news.cursor
      sent = { ...present, facts }
      return hasChanged || Object.values(parts).some(Boolean) ? { ...news, ...parts } : undefined
    }
  }

  return {
    showReplay,
    showStored: (history) => {
      transcript = makeTranscript(sessionId, history)
      transcript.abandonCalls()
      present = withActivity(present, { presence: "offline" })
    },
    showMeanwhile: (history) => {
      if (present !== offline) return
      transcript = makeTranscript(sessionId, history)
      present = withActivity(present, { presence: "connecting" })
    },
    showInfo: (info) => {
      facts = factsOf(info)
    },
    showOffline: (problem) => {
      transcript.abandonCalls()
      waiting.clear()
      present = withActivity(offline, { problem, todos: present.activity.todos })
    },
    see,
    waiting: () => [...waiting.values()],
    enqueue: (key, text) => {
      const isKnown = transcript.hasPrompt(key) || queued().some((prompt) => prompt.key === key)
      if (!isKnown) present = withActivity(present, { queued: [...queued(), { key, text }] })
    },
    dequeue,
    accepted: (prompt) => {
      if (queued().some(({ key }) => key === prompt.key)) waiting.set(prompt.key, prompt)
      dropWhatIsOver()
    },
    reader,
  }
}
