/** The session's changes, file by file. */
import type { VNode } from "preact"
import type { ChangeView } from "../../../../core/protocol/features.ts"
import { Icon, IconButton } from "../parts/icon.tsx"
import { Loading, Placeholder, Problem } from "../parts/placeholder.tsx"
import { showLatest } from "../session/conversation.tsx"
import { shownRow } from "../state/connection.ts"
import { ask } from "../state/gateway.ts"
import { send } from "../state/outbox.ts"
import { go, linkTo } from "../state/route.ts"
import type { Session } from "../state/session.ts"
import { stored, storedById } from "../state/stored.ts"
import { useReply } from "../state/use-reply.ts"
import { DiffView, LineCounts } from "../text/diff.tsx"
import { counted } from "../text/words.ts"
import { annotatorFor, commentsOf, moveAmongLines, placeOf, promptOf, written } from "./comments.tsx"

const isSplit = stored(localStorage, "side-by-side", false)
const chosenFileOf = storedById(sessionStorage, "file", "")

const FATES = { new: "Added", changed: "Modified", deleted: "Deleted" }

const sendAndWatch = (session: string, prompt: string) => {
  send(session, prompt)
  showLatest(session)
  go(linkTo(session))
}

interface FileProps {
  readonly session: string
  readonly file: ChangeView
  /** Changes when the file may have. */
  readonly writes: number
}

const FileDiff = ({ session, file: { path, lines, isShared }, writes }: FileProps) => {
  const { value: diff, problem } = useReply((signal) => ask("ReadChange", { session, path }, signal), [writes])
  if (problem) return <Problem text={problem} />
  if (!diff) return <Loading what="Reading the change" />
  if (diff.hunks.length === 0)
    return <Placeholder icon="file" title={lines ? "No line has changed" : "This is not text"} />
  return (
    <div class="file-diff" role="region" aria-label={`Changes to ${path}`} tabIndex={0} onKeyDown={moveAmongLines}>
      {isShared && <p class="note warning">Someone else changed this file too, and their changes show as well.</p>}
      <DiffView diff={diff} isSplit={isSplit.value} annotator={annotatorFor(path, commentsOf(session))} />
    </div>
  )
}

const LayoutSwitch = () => {
  const choice = (label: string, value: boolean) => (
    <button
      type="button"
      aria-pressed={isSplit.value === value}
      onClick={() => {
        isSplit.value = value
      }}
    >
      {label}
    </button>
  )
  return (
    <div class="switch" role="group" aria-label="Layout">
      {choice("Unified", false)}
      {choice("Side by side", true)}
    </div>
  )
}

interface FilesProps extends Omit<FileProps, "file"> {
  readonly files: ReadonlyArray<ChangeView>
}

const Files = ({ session, files, writes }: FilesProps) => {
  const chosen = chosenFileOf(session)
  const file = files.find(({ path }) => path === chosen.value) ?? files[0]
  if (!file) return <Placeholder icon="file" title="Nothing has changed" text="Files that Peri changes show up here." />
  const commented = new Set(written(commentsOf(session).value).map(({ path }) => path))
  const choose = (other: ChangeView | undefined) => {
    if (other) chosen.value = other.path
  }
  const [previous, next] = [files[files.indexOf(file) - 1], files[files.indexOf(file) + 1]]
  return (
    <div class="files">
      <ul class="file-list" aria-label="Changed files">
        {files.map((other) => (
          <li key={other.path}>
            <button type="button" aria-current={other === file} title={other.path} onClick={() => choose(other)}>
              <span class={`fate ${other.fate}`} role="img" aria-label={FATES[other.fate]}>
                {FATES[other.fate][0]}
              </span>
              <span class="file-name">{other.path}</span>
              {commented.has(other.path) && <Icon name="speech" />}
              {other.lines && <LineCounts {...other.lines} />}
            </button>
          </li>
        ))}
      </ul>
      <div class="file">
        <div class="file-head">
          <h2>{file.path}</h2>
          <LayoutSwitch />
          <IconButton icon="up" label="Previous file" disabled={!previous} onClick={() => choose(previous)} />
          <IconButton icon="down" label="Next file" disabled={!next} onClick={() => choose(next)} />
        </div>
        <FileDiff key={file.path} session={session} file={file} writes={writes} />
      </div>
    </div>
  )
}

interface FooterProps {
  readonly session: string
  readonly isBusy: boolean
  readonly hasFiles: boolean
}

const Footer = ({ session, isBusy, hasFiles }: FooterProps) => {
  const comments = commentsOf(session)
  const ready = written(comments.value)
  const discard = () => {
    comments.value = []
  }
  const sendComments = () => {
    sendAndWatch(session, promptOf(ready))
    discard()
  }
  return (
    <div class="review-foot">
      <button type="button" class="button" disabled={isBusy} onClick={() => sendAndWatch(session, "/rewind")}>
        <Icon name="rewind" /> Rewind…
      </button>
      <p class="hint">{ready.map(placeOf).join(", ") || (hasFiles && "Choose a line's number to comment on it.")}</p>
      {ready.length > 0 && [
        <IconButton icon="trash" label="Discard all comments" onClick={discard} />,
        <button type="button" class="button primary" onClick={sendComments}>
          Send {counted(ready.length, "comment")}
        </button>,
      ]}
    </div>
  )
}

export const Review = ({ session: { id, activity } }: { readonly session: Session }): VNode => {
  const { presence, writes = 0, isBusy = false } = activity.value ?? {}
  const isLive = presence === "live"
  const { value, problem } = useReply(
    async (signal) => (isLive ? ask("ListChanges", { session: id }, signal) : undefined),
    [isLive, writes],
  )
  if (presence === "offline")
    return <Placeholder icon="power" title="The session is offline" text="Bring it back to see its changes." />
  return (
    <div class="review">
      {problem && <Problem text={problem} />}
      {!value && !problem && <Loading what="Reading the changes" />}
      {value?.isPartial && (
        <p class="note info">
          Some calls are running or were not recorded, so there may be more.
          {shownRow.value?.runner && " Changes from before a move are among those, and peri pull brings them all."}
        </p>
      )}
      {value && <Files session={id} files={value.files} writes={writes} />}
      <Footer session={id} isBusy={isBusy} hasFiles={Boolean(value?.files.length)} />
    </div>
  )
}
