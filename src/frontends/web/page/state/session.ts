/** The page's copy of the session on show. */
import { batch, type Signal, signal } from "@preact/signals"
import type { Activity, Cursor, Facts, Item, Question, TextItem, Update } from "../../messages.ts"

export interface History {
  readonly cursor: Cursor
  /** Those before the cursor's `first` are still on their way. */
  readonly items: ReadonlyArray<Item | undefined>
}

export interface Session {
  readonly id: string
  readonly history: Signal<History | undefined>
  readonly reply: Signal<ReadonlyArray<TextItem>>
  readonly activity: Signal<Activity | undefined>
  readonly questions: Signal<ReadonlyArray<Question>>
  readonly facts: Signal<Facts | undefined>
  readonly isMissing: Signal<boolean>
}

export const newSession = (id: string): Session => ({
  id,
  history: signal(undefined),
  reply: signal([]),
  activity: signal(undefined),
  questions: signal([]),
  facts: signal(undefined),
  isMissing: signal(false),
})

const historyAfter = (held: History | undefined, { cursor, items: news }: Update): History => {
  const isOfSameEpoch = held?.cursor.epoch === cursor.epoch
  if (isOfSameEpoch && news.length === 0) return held
  const items = isOfSameEpoch ? held.items.slice() : []
  for (const [index, item] of news) items[index] = item
  return { cursor, items }
}

export const applyUpdate = (session: Session, update: Update): void =>
  batch(() => {
    const { reply, activity, questions, facts } = update
    const blocks = session.reply.peek()
    session.history.value = historyAfter(session.history.peek(), update)
    if (activity) session.activity.value = activity
    if (questions) session.questions.value = questions
    if (facts) session.facts.value = facts
    if (!reply) return
    session.reply.value = reply.map(({ kind, kept, text }, at) => ({
      kind,
      text: (blocks[at]?.text.slice(0, kept) ?? "") + text,
    }))
  })
