/** One session: its conversation or its changes, above whatever it asks. */
import type { VNode } from "preact"
import { Loading, Placeholder, Problem } from "../parts/placeholder.tsx"
import { Review } from "../review/review.tsx"
import { shownRow } from "../state/connection.ts"
import { ask, attempt } from "../state/gateway.ts"
import { outbox } from "../state/outbox.ts"
import type { Tab } from "../state/route.ts"
import type { Session } from "../state/session.ts"
import { Composer } from "./composer.tsx"
import { Conversation } from "./conversation.tsx"
import { Header } from "./header.tsx"
import { Progress } from "./progress.tsx"
import { Questions } from "./questions.tsx"

interface Props {
  readonly session: Session
  readonly tab: Tab
}

const Offline = ({ session }: Pick<Props, "session">) => {
  const activity = session.activity.value
  if (activity?.presence !== "offline") return null
  // The list says why a runner is away now. An attempt to reach it may date from when it was only stopping.
  const row = shownRow.value
  const reason = (row?.runner && row.state === "offline" ? row.problem : undefined) ?? activity.problem
  const isBesidePrompt = outbox.value.some(({ problem }) => problem === reason)
  return (
    <>
      {reason && !isBesidePrompt && <Problem text={reason} />}
      <div class="offline-note">
        <p>This session is offline. A prompt brings it back.</p>
        <button type="button" class="button" onClick={() => attempt(ask("Revive", { session: session.id }))}>
          Bring it back
        </button>
      </div>
    </>
  )
}

export const SessionScreen = ({ session, tab }: Props): VNode => {
  const row = shownRow.value
  if (session.isMissing.value) {
    return (
      <Placeholder icon="alert" title="There is no such session" text="If it was removed, its thread is still stored.">
        <div class="actions">
          <a class="button" href="#/">
            All sessions
          </a>
          <a class="button" href="#/threads">
            Search past threads
          </a>
        </div>
      </Placeholder>
    )
  }
  const body = tab === "changes" ? <Review session={session} /> : <Conversation session={session} />
  return (
    <div class="session">
      <Header session={session} row={row} tab={tab} />
      {session.activity.value ? body : <Loading what="Opening the session" />}
      <div class="dock">
        <Offline session={session} />
        {tab === "conversation" && <Progress session={session} />}
        <Questions session={session} />
        {tab === "conversation" && <Composer session={session} row={row} />}
      </div>
    </div>
  )
}
