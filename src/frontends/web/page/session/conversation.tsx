/** The conversation, as it streams. */
import type { VNode } from "preact"
import { useEffect, useMemo } from "preact/hooks"
import type { Item } from "../../messages.ts"
import { Icon } from "../parts/icon.tsx"
import { Loading, Placeholder } from "../parts/placeholder.tsx"
import { shownRow } from "../state/connection.ts"
import { outbox } from "../state/outbox.ts"
import type { History, Session } from "../state/session.ts"
import { storedById } from "../state/stored.ts"
import { ItemView, type Tree } from "./items.tsx"
import { Tail } from "./tail.tsx"
import { type Place, useWindow } from "./use-window.ts"

const placeOf = storedById<Place>(sessionStorage, "place", null)

export const showLatest = (session: string): void => {
  placeOf(session).value = null
}

/** A call that shows itself in other ways, such as the list of todos, needs a card only when it fails. */
const isWorthShowing = (item: Item) => item.kind !== "tool" || item.style !== "silent" || item.status === "failed"

const treeOf = (session: string, { items }: History): Tree => {
  const children = new Map<number | undefined, Array<number>>()
  items.forEach((item, index) => {
    if (!item || !isWorthShowing(item)) return
    const siblings = children.get(item.parent)
    if (siblings) siblings.push(index)
    else children.set(item.parent, [index])
  })
  return { session, thread: session, items, childrenOf: (index) => children.get(index) ?? [] }
}

const Untrusted = ({ session }: { readonly session: Session }) => {
  const withheld = session.facts.value?.withheld ?? []
  if (withheld.length === 0) return null
  const remedy = shownRow.value?.runner
    ? ["start a session with ", <code>--trust</code>]
    : ["run ", <code>peri trust</code>, " there, then stop the session and bring it back"]
  return (
    <p class="note warning">
      <Icon name="lock" />
      <span>
        This folder is not trusted, so the session goes without: {withheld.join("; ")}. To use that, {remedy}.
      </span>
    </p>
  )
}

const Rows = ({ session, history }: { readonly session: Session; readonly history: History }) => {
  const tree = useMemo(() => treeOf(session.id, history), [history])
  const rows = tree.childrenOf(undefined)
  const place = placeOf(session.id)
  const view = useWindow(rows, place)
  const isEmpty = rows.length === 0 && !session.activity.value?.isBusy && outbox.value.length === 0
  useEffect(() => place.subscribe((wanted) => wanted === null && view.moveTo(null)), [place])

  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key !== "Home" && event.key !== "End") return
    event.preventDefault()
    view.moveTo(event.key === "Home" ? { row: rows[0] ?? 0, offset: 24 } : null)
  }

  return (
    <div class="conversation">
      <div
        ref={view.scroller}
        class="scroller"
        role="region"
        aria-label="Conversation"
        tabIndex={0}
        onScroll={view.onScroll}
        onKeyDown={onKeyDown}
        onClick={({ target }) => target instanceof Element && target.closest("[aria-expanded]") && view.holdStill()}
      >
        <div class="rows">
          <Untrusted session={session} />
          {isEmpty && (
            <Placeholder icon="speech" title="Describe a task">
              <p>
                <kbd>/</kbd> lists commands, <kbd>@</kbd> adds a file, and <kbd>!</kbd> runs a shell command.
              </p>
            </Placeholder>
          )}
          <div style={{ height: `${view.spaceAbove}px` }} />
          {view.visible.map((index) => (
            <div class="row" key={index} data-row={index}>
              <ItemView tree={tree} index={index} />
            </div>
          ))}
          <div style={{ height: `${view.spaceBelow}px` }} />
          <Tail session={session} history={history} />
        </div>
      </div>
      {!view.isFollowing && (
        <button type="button" class="button latest" onClick={() => view.moveTo(null)}>
          <Icon name="down" /> Latest
        </button>
      )}
    </div>
  )
}

export const Conversation = ({ session }: { readonly session: Session }): VNode => {
  const history = session.history.value
  const place = placeOf(session.id)
  const row = place.peek()?.row
  if (!history || (row !== undefined && row < history.cursor.first)) return <Loading what="Finding your place" />
  // A rewind has taken back what the user was reading.
  if (row !== undefined && row >= history.items.length) place.value = null
  return <Rows key={history.cursor.epoch} session={session} history={history} />
}
