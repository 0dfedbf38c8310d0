/** Puts an agent's questions to the user. */

import { Effect } from "effect"
import { shorten } from "../../core/conversation/unicode.ts"
import type { Source } from "../../core/protocol/event.ts"
import type { Answer, Request } from "../../core/protocol/request.ts"
import type { CallView, FileChange } from "../../core/protocol/views.ts"
import { hunksOf } from "../../layers/system/files/diff.ts"
import type { TrustQuestion } from "../trust-question.ts"
import type { Attachment } from "./attachment.ts"
import { diffLines, storedHunks } from "./diff.ts"
import { elicitation } from "./elicitation.ts"
import { editOutside } from "./outside.ts"
import type { Screen } from "./screen.ts"
import { pick, prose } from "./screen.ts"
import { clean, wrap } from "./text.ts"
import type { View } from "./view.ts"
import type { Sheet } from "./widgets.ts"

type Asking<K> = Extract<Request, { readonly kind: K }>

const REFUSAL: Answer = { kind: "refusal" }

const refuseWithReason = (screen: Screen, title: string) =>
  Effect.map(screen.fillIn({ title }), (message): Answer => ({ kind: "refusal", message }))

type Place = Pick<Attachment, "screen" | "outbox" | "variables">

/** What a call would act on, for a call that has no diff to show. */
const subjectOf = ({ access, input }: CallView): string => {
  if (access.kind === "execute") return access.command
  return "path" in access ? access.path : JSON.stringify(input, null, 2)
}

/** What the model says that a command is for. It stands below the command, and cannot push that out of sight. */
const descriptionOf = ({ access, input: { description } }: CallView): ReadonlyArray<string> =>
  access.kind === "execute" && typeof description === "string" ? [shorten(description.replace(/\s+/g, " "), 300)] : []

const reasonWithWarning = ({ access }: CallView, reason: string): string => {
  const warning = access.kind === "external" ? access.warning : undefined
  return warning && warning !== reason ? `${warning} ${reason}` : reason
}

const intentOf = ({ access, name, title }: CallView, change: FileChange | undefined): string => {
  if (access.kind === "execute") return "run a command"
  if (!change) return access.kind === "edit" ? `change ${title}` : `use ${name}`
  return `${change.before === undefined ? "create" : "edit"} ${title}`
}

const approval = (place: Place, { call, change, reason, rules }: Asking<"approval">, who: string) =>
  Effect.gen(function* () {
    const { screen } = place
    // An edit that does not fit the file as it is now has no preview, but it may fit by the time that it runs.
    const hunks = change ? hunksOf(change) : storedHunks(call)
    const body: Sheet["body"] = (width, look) =>
      hunks
        ? diffLines(hunks, change?.path ?? call.title, width, look)
        : wrap(clean(subjectOf(call)), width).map(look.theme.accent)
    const remarks: Sheet["remarks"] = (width, { theme }) => [
      ...descriptionOf(call).flatMap((description) => wrap(clean(description), width)),
      ...wrap(clean(reasonWithWarning(call, reason)), width).map(theme.dim),
    ]
    const lasting = [
      { value: "session", label: "Allow for this session", note: rules.join(", ") },
      { value: "always", label: "Always allow", note: `saves ${rules.join(", ")}` },
    ] as const
    const heading = `${who} wants to ${intentOf(call, change)}`
    const choice = yield* pick<"once" | "session" | "always" | "no" | "why">(
      screen,
      { title: heading, body, remarks },
      [
        { value: "once", label: "Allow once" },
        ...(rules.length > 0 ? lasting : []),
        { value: "no", label: "Refuse" },
        { value: "why", label: "Refuse, and say what to do instead" },
      ],
      true,
    )
    if (choice === undefined) yield* place.outbox.interrupt
    if (choice === "why") return yield* refuseWithReason(screen, "What should it do instead?")
    return choice === undefined || choice === "no" ? REFUSAL : ({ kind: "approval", scope: choice } satisfies Answer)
  })

const plan = ({ screen, variables }: Place, proposed: string) =>
  Effect.gen(function* () {
    const choices = [
      { value: "default", label: "Yes, and ask before each edit" },
      { value: "acceptEdits", label: "Yes, and accept its edits" },
      { value: "plan", label: "No, keep planning" },
      { value: "edit", label: "Open it in your editor" },
    ] as const
    let text = proposed
    const ask = (isUnasked: boolean) =>
      pick(screen, { title: "Carry out this plan?", body: prose(text) }, choices, isUnasked)
    let mode = yield* ask(true)
    while (mode === "edit") {
      const editing = screen.lend(editOutside(text, variables))
      text = yield* Effect.catchAll(editing, ({ message }) => Effect.as(screen.say("error", message), text))
      mode = yield* ask(false)
    }
    const isRewritten = text.trimEnd() !== proposed.trimEnd()
    if (mode && mode !== "plan") return { kind: "plan", mode, ...(isRewritten && { plan: text }) } satisfies Answer
    const wish = mode && (yield* screen.fillIn({ title: "What should change?" }))
    const message = [wish, isRewritten && `They rewrote the plan as follows:\n\n${text}`].filter(Boolean).join("\n")
    return { kind: "refusal", message } satisfies Answer
  })

const questions = ({ screen, outbox }: Place, request: Asking<"questions">) =>
  Effect.gen(function* () {
    const answers: Array<ReadonlyArray<string>> = []
    const { length } = request.questions
    const ranCommand = (yield* outbox.openCommands).length > 0
    for (const { question, options, multiSelect, closed, detail } of request.questions) {
      const title = length > 1 ? `${question} (${answers.length + 1} of ${length})` : question
      const choices = [
        ...options.map(({ label, description }) => ({ label, note: description })),
        ...(closed ? [] : [{ label: "Something else…" }]),
      ]
      // A closed question is a command's picker, which is expected only in the terminal that ran the command.
      const isExpected = answers.length > 0 || (closed === true && ranCommand)
      const chosen = yield* screen.choose({ title, body: prose(detail), choices, multiple: multiSelect }, !isExpected)
      const own = chosen?.includes(options.length) ? yield* screen.fillIn({ title }) : ""
      // The answers so far stand, and the rest are left open.
      if (!chosen || own === undefined)
        return closed || answers.length === 0 ? REFUSAL : ({ kind: "questions", answers } satisfies Answer)
      answers.push(chosen.map((place) => options[place]?.label ?? own))
    }
    return { kind: "questions", answers } satisfies Answer
  })

const nameOf = ({ items }: View, { parent }: Source) => {
  if (!parent) return "Peri"
  const card = items.findLast((item) => item.kind === "tool" && item.call.id === parent.callId)
  return `The ${parent.agentType} sub-agent${card?.kind === "tool" ? ` (${card.call.title})` : ""}`
}

export const answerTo = (place: Place, request: Request, source: Source): Effect.Effect<Answer> => {
  const { screen, variables } = place
  switch (request.kind) {
    case "approval":
      return approval(place, request, nameOf(screen.view(), source))
    case "plan":
      return plan(place, request.plan)
    case "questions":
      return questions(place, request)
    case "elicitation":
      return elicitation(screen, request, variables)
  }
}

export const askForTrust = (
  screen: Screen,
  { title, text }: TrustQuestion,
): Effect.Effect<"no" | "once" | "always" | undefined> => {
  const body: Sheet["body"] = (width) => wrap(clean(text), width)
  const choices = [
    { value: "no", label: "Go on without it" },
    { value: "once", label: "Trust it for this session" },
    { value: "always", label: "Always trust it" },
  ] as const
  return pick(screen, { title, body }, choices, true)
}
