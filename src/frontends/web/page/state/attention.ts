/** Calls the user back when a session needs an answer or has finished: by the tab's title, and by a notification. */
import { effect, signal } from "@preact/signals"
import type { SessionRow } from "../../messages.ts"
import { listing, shownRow } from "./connection.ts"
import { go, linkTo, shownId } from "./route.ts"
import { stored } from "./stored.ts"
import { toast } from "./toasts.ts"

export const wantsNotifications = stored(localStorage, "notifications", false)
/** For screen readers. */
export const announcement = signal("")
/** The sessions that have finished since the user last looked at them. */
export const unread = signal<ReadonlySet<string>>(new Set())

const hasFocus = signal(document.hasFocus())

export const titleOf = (row: SessionRow | undefined): string => row?.title || "New session"

export const toggleNotifications = async (): Promise<void> => {
  const isTurningOn = !wantsNotifications.peek()
  const isAllowed = isTurningOn && "Notification" in window && (await Notification.requestPermission()) === "granted"
  if (isTurningOn && !isAllowed) toast("This browser does not let the page show notifications.")
  wantsNotifications.value = isAllowed
}

const notify = (row: SessionRow, body: string) => {
  try {
    const notification = new Notification(titleOf(row), { body, tag: row.id, icon: "/icon.svg" })
    notification.addEventListener("click", () => {
      window.focus()
      go(linkTo(row.id))
    })
  } catch {
    // Phones allow them only to a service worker. The title still tells.
  }
}

const newsOf = (row: SessionRow, before: SessionRow | undefined): string | undefined => {
  if (!before) return row.state === "waiting" ? `Needs you: ${row.question}` : undefined
  if (row.state === "waiting" && row.question !== before.question) return `Needs you: ${row.question}`
  // A short turn may begin and end between two listings, and then only its cost tells.
  const hasWorked = before.state === "working" || before.state === "waiting" || row.costUsd > before.costUsd
  return row.state === "idle" && hasWorked ? (row.problem ?? "Finished") : undefined
}

const tell = (row: SessionRow, news: string) => {
  announcement.value = `${titleOf(row)}. ${news}`
  if (hasFocus.peek() && shownId.peek() === row.id) return
  if (row.state === "idle") unread.value = new Set(unread.peek()).add(row.id)
  if (wantsNotifications.peek()) notify(row, news)
}

const tabTitle = () => {
  const rows = listing.value?.rows ?? []
  const waiting = rows.filter(({ state }) => state === "waiting").length
  const finished = rows.filter(({ id, state }) => state === "idle" && unread.value.has(id)).length
  const parts = [
    waiting > 0 && `(${waiting}) Needs you`,
    finished > 0 && `${finished} finished`,
    shownRow.value?.title,
    "Peri",
  ]
  return parts.filter(Boolean).join(" · ")
}

export const callUserBack = (): void => {
  for (const event of ["focus", "blur"]) {
    addEventListener(event, () => {
      hasFocus.value = event === "focus"
    })
  }

  let earlier: ReadonlyMap<string, SessionRow> | undefined
  listing.subscribe((latest) => {
    if (!latest) return
    for (const row of latest.rows) {
      const news = earlier && newsOf(row, earlier.get(row.id))
      if (news) tell(row, news)
    }
    earlier = new Map(latest.rows.map((row) => [row.id, row]))
  })

  effect(() => {
    const seen = hasFocus.value ? shownId.value : undefined
    if (seen && unread.peek().has(seen)) unread.value = new Set([...unread.peek()].filter((id) => id !== seen))
  })
  effect(() => {
    document.title = tabTitle()
  })
}
