/** What the user has written for each session, and not sent. */
import type { Image } from "../../../../core/conversation/message.ts"
import type { Draft } from "../../messages.ts"
import { storedById } from "./stored.ts"

export const draftOf = storedById(localStorage, "draft", "")
export const imagesOf = storedById<ReadonlyArray<Image>>(localStorage, "images", [])

/** Puts prompts that were taken back ahead of what has been typed since. */
export const returnToDraft = (session: string, prompts: ReadonlyArray<Draft>): void => {
  const [draft, attached] = [draftOf(session), imagesOf(session)]
  draft.value = [...prompts.map(({ text }) => text), draft.peek()].filter(Boolean).join("\n")
  attached.value = [...prompts.flatMap(({ images }) => images), ...attached.peek()]
}

const offeredIn = storedById(localStorage, "rewound", "")

/** The prompt that a rewind took back becomes the draft, if there is none. Once, so that it can be cleared for good. */
export const offerRewound = (session: string, text: string, epoch: string): void => {
  if (offeredIn(session).peek() !== epoch && draftOf(session).peek() === "") draftOf(session).value = text
  offeredIn(session).value = epoch
}
