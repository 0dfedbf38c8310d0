/**
 * Prompts that have no receipt yet. Each is stored first and sent until the gateway answers, always with the same key,
 * so that neither a reload nor a lost connection can lose or double one.
 */
import { effect } from "@preact/signals"
import type { Image } from "../../../../core/conversation/message.ts"
import { isLost } from "./connection.ts"
import { returnToDraft } from "./drafts.ts"
import { ask, Refused, token } from "./gateway.ts"
import { stored } from "./stored.ts"

export interface Outgoing {
  readonly session: string
  readonly key: string
  readonly text: string
  readonly images: ReadonlyArray<Image>
  /** Why it was refused. It then waits for the user. */
  readonly problem?: string | undefined
}

const RETRY_MS = 1000
/** After these a prompt is sent again: the page is signed out, or has asked too much at once. */
const PASSING = new Set([401, 429])

export const outbox = stored<ReadonlyArray<Outgoing>>(localStorage, "outbox", [])

/** Those typed in this tab. Another tab that has not seen them yet may store its own outbox over them. */
const typedHere = new Map<string, Outgoing>()

const drop = (key: string) => {
  typedHere.delete(key)
  outbox.value = outbox.peek().filter((prompt) => prompt.key !== key)
}

const setProblem = (key: string, problem: string | undefined) => {
  const own = typedHere.get(key)
  typedHere.delete(key)
  const isStored = outbox.peek().some((prompt) => prompt.key === key)
  const all = own && !isStored ? [...outbox.peek(), own] : outbox.peek()
  outbox.value = all.map((prompt) => (prompt.key === key ? { ...prompt, problem } : prompt))
}

export const send = (session: string, text: string, images: ReadonlyArray<Image> = []): void => {
  const prompt = { session, key: crypto.randomUUID(), text, images }
  typedHere.set(prompt.key, prompt)
  outbox.value = [...outbox.peek(), prompt]
}

export const sendAgain = ({ key }: Outgoing): void => setProblem(key, undefined)

export const takeBack = (prompt: Outgoing): void => {
  drop(prompt.key)
  returnToDraft(prompt.session, [prompt])
}

const deliver = async ({ session, key, text, images }: Outgoing) => {
  try {
    await ask("Prompt", { session, key, text, images })
    drop(key)
  } catch (error) {
    if (error instanceof Refused && !PASSING.has(error.status)) setProblem(key, error.message)
    else await new Promise((resolve) => setTimeout(resolve, RETRY_MS))
  }
}

/** One at a time, so that they arrive in order. */
export const keepSending = (): void => {
  let isSending = false
  const waiting = () => [...outbox.value, ...typedHere.values()].find(({ problem }) => !problem)
  const next = () => (token.value && !isLost.value ? waiting() : undefined)
  const sendAll = async () => {
    isSending = true
    for (let prompt = next(); prompt; prompt = next()) await deliver(prompt)
    isSending = false
  }
  effect(() => {
    if (next() && !isSending) void sendAll()
  })
}
