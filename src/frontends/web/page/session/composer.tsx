/** Where prompts are written. */
import type { VNode } from "preact"
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks"
import { parseCommand } from "../../../../core/conversation/typed-command.ts"
import { MAX_PROMPT_CHARACTERS } from "../../limits.ts"
import type { SessionRow } from "../../messages.ts"
import { focusPrompt, isSendKey, submitting } from "../parts/forms.ts"
import { Icon, IconButton } from "../parts/icon.tsx"
import { draftOf, imagesOf, offerRewound, returnToDraft } from "../state/drafts.ts"
import { ask, attempt } from "../state/gateway.ts"
import { send } from "../state/outbox.ts"
import type { Session } from "../state/session.ts"
import { toast } from "../state/toasts.ts"
import { counted } from "../text/words.ts"
import { pageCommands } from "./commands.ts"
import { HelpDialog, ModelDialog, ModeSelect } from "./controls.tsx"
import { showLatest } from "./conversation.tsx"
import { attach } from "./images.ts"
import { sourceOf } from "./items.tsx"
import { type Suggestion, useSuggestions, wordToComplete } from "./suggestions.ts"

interface Props {
  readonly session: Session
  readonly row: SessionRow | undefined
}

const Attachments = ({ id }: { readonly id: string }) => {
  const images = imagesOf(id)
  const remove = (at: number) => {
    images.value = images.peek().toSpliced(at, 1)
  }
  return (
    <div class="attachments">
      {images.value.map((image, at) => (
        <div class="attachment">
          <img src={sourceOf(image)} alt={`Attachment ${at + 1}`} />
          <IconButton icon="close" label={`Remove attachment ${at + 1}`} onClick={() => remove(at)} />
        </div>
      ))}
    </div>
  )
}

const AttachButton = ({ id }: { readonly id: string }) => {
  const picker = useRef<HTMLInputElement>(null)
  const onPick = (input: HTMLInputElement) => {
    attempt(attach(id, [...(input.files ?? [])]))
    input.value = ""
  }
  return (
    <>
      <IconButton icon="image" label="Attach images" onClick={() => picker.current?.click()} />
      <input
        ref={picker}
        type="file"
        accept="image/*"
        multiple
        hidden
        onChange={(event) => onPick(event.currentTarget)}
      />
    </>
  )
}

interface ListProps {
  readonly suggestions: ReadonlyArray<Suggestion>
  readonly active: number
  readonly onPick: (suggestion: Suggestion) => void
}

const SuggestionList = ({ suggestions, active, onPick }: ListProps) => {
  useEffect(() => {
    document.getElementById(`suggestion-${active}`)?.scrollIntoView({ block: "nearest" })
  }, [active])
  return (
    <ul id="suggestions" class="suggestions" role="listbox" aria-label="Suggestions" tabIndex={0}>
      {suggestions.map((suggestion, at) => (
        <li id={`suggestion-${at}`} role="option" aria-selected={at === active} onClick={() => onPick(suggestion)}>
          <code>{suggestion.label}</code> <span>{suggestion.note}</span>
        </li>
      ))}
    </ul>
  )
}

export const Composer = ({ session, row }: Props): VNode => {
  const { id } = session
  const [draft, images] = [draftOf(id), imagesOf(id)]
  const { isBusy = false, rewound } = session.activity.value ?? {}
  const field = useRef<HTMLTextAreaElement>(null)
  const [dialog, setDialog] = useState<"model" | "help">()
  const [word, setWord] = useState<string>()
  const [step, setStep] = useState(0)
  const suggestions = useSuggestions(session, word)
  const active = Math.min(step, suggestions.length - 1)
  const isEmpty = draft.value.trim() === "" && images.value.length === 0

  useLayoutEffect(focusPrompt, [])
  useEffect(() => {
    if (rewound) offerRewound(id, rewound, session.history.peek()?.cursor.epoch ?? "")
  }, [rewound])

  const onInput = ({ value, selectionStart }: HTMLTextAreaElement) => {
    draft.value = value
    setWord(wordToComplete(value.slice(0, selectionStart)))
    setStep(0)
  }

  const complete = ({ value }: Suggestion) => {
    const textarea = field.current
    if (!textarea || word === undefined) return
    textarea.setRangeText(`${value} `, textarea.selectionStart - word.length, textarea.selectionStart, "end")
    textarea.focus()
    onInput(textarea)
  }

  const submit = () => {
    const text = draft.peek()
    if (text.trim() === "" && images.peek().length === 0) return
    if (text.length > MAX_PROMPT_CHARACTERS)
      return toast(`The limit is ${counted(MAX_PROMPT_CHARACTERS, "character")}.`)
    const typed = parseCommand(text)
    const own = pageCommands.find(({ name }) => name === typed?.name)
    const attached = images.peek()
    draft.value = ""
    setWord(undefined)
    if (own && typed) return own.run({ session: id, folder: row?.folder ?? "", open: setDialog }, typed.args)
    // Before they are stored again, since the browser may not have room for both.
    images.value = []
    send(id, text, attached)
    showLatest(id)
  }

  const interrupt = () => attempt(ask("Interrupt", { session: id }).then((prompts) => returnToDraft(id, prompts)))

  const actionFor = (event: KeyboardEvent): (() => void) | undefined => {
    const { key, shiftKey, isComposing } = event
    const chosen = suggestions[active]
    if (isComposing) return undefined
    if (chosen && key === "ArrowDown") return () => setStep((active + 1) % suggestions.length)
    if (chosen && key === "ArrowUp") return () => setStep((active || suggestions.length) - 1)
    if (chosen && key === "Escape") return () => setWord(undefined)
    const isTakingIt = !shiftKey && (key === "Tab" || (key === "Enter" && chosen?.value !== word))
    if (chosen && isTakingIt) return () => complete(chosen)
    if (key === "Escape" && isBusy) return interrupt
    return isSendKey(event) ? submit : undefined
  }

  const onKeyDown = (event: KeyboardEvent) => {
    const action = actionFor(event)
    if (action) submitting(action)(event)
    else if (["ArrowLeft", "ArrowRight", "Home", "End"].includes(event.key)) setWord(undefined)
  }

  const onFiles = (event: Event, data: DataTransfer | null) => {
    if (data?.files.length) submitting(() => attempt(attach(id, [...data.files])))(event)
  }

  return (
    <>
      <form
        class="composer"
        onSubmit={submitting(submit)}
        onDragOver={(event) => event.preventDefault()}
        onDrop={(event) => onFiles(event, event.dataTransfer)}
      >
        {active >= 0 && <SuggestionList suggestions={suggestions} active={active} onPick={complete} />}
        <Attachments id={id} />
        <textarea
          ref={field}
          id="prompt"
          rows={2}
          aria-label="Prompt"
          aria-autocomplete="list"
          aria-controls={active >= 0 ? "suggestions" : undefined}
          aria-activedescendant={active >= 0 ? `suggestion-${active}` : undefined}
          placeholder={isBusy ? "Steer the turn…" : "Write a prompt, / or @"}
          value={draft.value}
          onInput={(event) => onInput(event.currentTarget)}
          onKeyDown={onKeyDown}
          onClick={() => setWord(undefined)}
          onPaste={(event) => onFiles(event, event.clipboardData)}
        />
        <div class="composer-bar">
          <AttachButton id={id} />
          <ModeSelect session={session} />
          <button type="button" class="quiet model" title="Change the model" onClick={() => setDialog("model")}>
            <span class="unseen">Model: </span>
            {session.facts.value?.model ?? "Model"}
          </button>
          {isBusy && <IconButton icon="stop" label="Interrupt" onClick={interrupt} />}
          <button type="submit" class="send" aria-label={isBusy ? "Steer" : "Send"} disabled={isEmpty}>
            <Icon name="up" />
          </button>
        </div>
      </form>
      {dialog === "model" && <ModelDialog session={session} onClose={() => setDialog(undefined)} />}
      {dialog === "help" && <HelpDialog session={session} onClose={() => setDialog(undefined)} />}
    </>
  )
}
