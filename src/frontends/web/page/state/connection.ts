/** The socket on which the gateway tells the page what changes. It comes back by itself, and goes on where it was. */
import { computed, effect, signal } from "@preact/signals"
import { HEARTBEAT_MS } from "../../limits.ts"
import type { Listing, Push, Watch } from "../../messages.ts"
import { ask, isSigningIn, token } from "./gateway.ts"
import { shownId } from "./route.ts"
import { applyUpdate, newSession, type Session } from "./session.ts"

const FIRST_RETRY_MS = 250
const LONGEST_RETRY_MS = 4000
const SILENCE_MS = 2.5 * HEARTBEAT_MS

export const listing = signal<Listing | undefined>(undefined)
export const shown = computed(() => (shownId.value === undefined ? undefined : newSession(shownId.value)))
/** The row of the session on show. */
export const shownRow = computed(() => listing.value?.rows.find(({ id }) => id === shownId.value))
export const isLost = signal(false)

const addressFor = (session: Session | undefined) => {
  const watch: Watch | undefined = session && { session: session.id, cursor: session.history.peek()?.cursor }
  const query = watch ? `?watch=${encodeURIComponent(JSON.stringify(watch))}` : ""
  return `${location.origin.replace(/^http/, "ws")}/api/socket${query}`
}

const receive = (push: Push, session: Session | undefined) => {
  if (push._tag === "Listing") listing.value = push.listing
  if (push._tag === "Update" && session) applyUpdate(session, push.update)
  if (push._tag === "Missing" && session) session.isMissing.value = true
}

/** Gives the function that disconnects. */
const connect = (key: string, session: Session | undefined) => {
  let retryMs = FIRST_RETRY_MS
  let timer: number | undefined
  let hangUp = () => {}

  const lose = () => {
    hangUp()
    isLost.value = true
    // A browser does not say why a socket was refused. This signs the page out if its token is the reason.
    ask("Ping", {}).catch(() => {})
    timer = setTimeout(open, retryMs)
    retryMs = Math.min(2 * retryMs, LONGEST_RETRY_MS)
  }

  const expectNews = () => {
    clearTimeout(timer)
    timer = setTimeout(lose, SILENCE_MS)
  }

  const open = () => {
    const socket = new WebSocket(addressFor(session), ["peri", key])
    const listening = new AbortController()
    hangUp = () => {
      clearTimeout(timer)
      listening.abort()
      socket.close()
    }
    const onMessage = ({ data }: MessageEvent<string>) => {
      retryMs = FIRST_RETRY_MS
      isLost.value = false
      expectNews()
      receive(JSON.parse(data), session)
    }
    socket.addEventListener("message", onMessage, { signal: listening.signal })
    socket.addEventListener("close", lose, { signal: listening.signal })
    addEventListener("offline", lose, { signal: listening.signal })
    expectNews()
  }

  open()
  return () => hangUp()
}

export const stayConnected = (): void =>
  void effect(() => (token.value && !isSigningIn.value ? connect(token.value, shown.value) : undefined))
