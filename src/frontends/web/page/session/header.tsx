/** A session's name, state and tabs, and the ways to end it. */
import type { VNode } from "preact"
import { useState } from "preact/hooks"
import type { SessionRow } from "../../messages.ts"
import { BackLink } from "../parts/back-link.tsx"
import { Dialog } from "../parts/dialog.tsx"
import { IconButton } from "../parts/icon.tsx"
import { STATES } from "../screens/sidebar.tsx"
import { titleOf } from "../state/attention.ts"
import { ask, attempt } from "../state/gateway.ts"
import { go, linkTo, type Tab } from "../state/route.ts"
import type { Session } from "../state/session.ts"
import { toast } from "../state/toasts.ts"
import { dollars } from "../text/words.ts"

interface Props {
  readonly session: Session
  readonly row: SessionRow | undefined
  readonly tab: Tab
}

const ENDINGS = {
  Stop: {
    text: "This ends its process and its commands. It stays on the list, and a prompt brings it back.",
    run: (session: string) => ask("Stop", { session }),
  },
  Remove: {
    text: "This stops it and takes it off the list. Its thread stays, and so does a worktree that holds work.",
    run: async (session: string) => {
      const remarks = await ask("Remove", { session })
      remarks.forEach(toast)
      go("#/")
    },
  },
}

const Context = ({ session }: Pick<Props, "session">) => {
  const context = session.facts.value?.context
  if (!context) return null
  const { used, window } = context
  return (
    <span class="context" title={`${used.toLocaleString("en")} of ${window.toLocaleString("en")} tokens`}>
      <progress value={used} max={window} aria-hidden="true" />
      {Math.ceil((100 * used) / window)}% context
    </span>
  )
}

export const Header = ({ session, row, tab }: Props): VNode => {
  const [ending, setEnding] = useState<keyof typeof ENDINGS>()
  const close = () => setEnding(undefined)
  const tabLink = (name: Tab, label: string) => (
    <a href={linkTo(session.id, name)} aria-current={tab === name ? "page" : undefined}>
      {label}
    </a>
  )
  return (
    <div class="session-head">
      <div class="session-name">
        <BackLink />
        <div>
          <h1>{titleOf(row)}</h1>
          <p>{[row?.folder, row?.runner && `on ${row.runner}`, row?.branch].filter(Boolean).join(" · ")}</p>
        </div>
        {row && (
          <span class={`state ${row.state}`}>
            <span class={`dot ${row.problem ? "failed" : row.state}`} /> <span>{STATES[row.state]}</span>
          </span>
        )}
        <IconButton
          icon="power"
          label="Stop the session"
          disabled={row?.state === "offline"}
          onClick={() => setEnding("Stop")}
        />
        <IconButton icon="trash" label="Remove the session" onClick={() => setEnding("Remove")} />
      </div>
      <div class="session-bar">
        <nav class="tabs" aria-label="Views of this session">
          {tabLink("conversation", "Conversation")}
          {tabLink("changes", "Changes")}
        </nav>
        <Context session={session} />
        {row && <span title="Cost so far">{dollars(row.costUsd)}</span>}
      </div>
      {ending && (
        <Dialog title={`${ending} this session?`} onClose={close}>
          <p>{ENDINGS[ending].text}</p>
          {ending === "Remove" && row?.runner && (
            <p>
              Its files leave the git remote too, so first bring them home with <code>peri pull</code>.
            </p>
          )}
          <div class="actions">
            <button type="button" class="button" onClick={close}>
              Cancel
            </button>
            <button
              type="button"
              class="button danger"
              onClick={() => {
                close()
                attempt(ENDINGS[ending].run(session.id))
              }}
            >
              {ending}
            </button>
          </div>
        </Dialog>
      )}
    </div>
  )
}
