/** Calls, results and questions, cut down to what the page draws. */
import { stripVTControlCharacters } from "node:util"
import { Predicate } from "effect"
import { type Content, textOf } from "../../../core/conversation/message.ts"
import { abridge, shorten, tail } from "../../../core/conversation/unicode.ts"
import type { Numbered } from "../../../core/protocol/event.ts"
import type { Hunk } from "../../../core/protocol/features.ts"
import type { Request } from "../../../core/protocol/request.ts"
import type { CallView, FileChange } from "../../../core/protocol/views.ts"
import { hunksOf } from "../../../layers/system/files/diff.ts"
import { plainText } from "../../plain-text.ts"
import { storedChange } from "../../stored-change.ts"
import type { Approval, Diff, Question, ToolItem } from "../messages.ts"

const MAX_OUTPUT = 12_000
const MAX_CARD_LINES = 400
const MAX_CARD_LINE = 1000
/** So many characters of a title fit on a wide card. */
const GLANCE = 80

const wholeDiff = (change: FileChange): Diff => ({
  path: change.path,
  hunks: hunksOf(change),
  isNumbered: true,
  linesLeftOut: 0,
})

/** As much of a change as a card keeps. The review has all of it. */
const cardDiff = (change: FileChange, isNumbered: boolean): Diff => {
  let room = MAX_CARD_LINES
  const hunks: Array<Hunk> = []
  for (const { oldStart, newStart, lines } of hunksOf(change)) {
    const kept = lines.slice(0, Math.max(0, room)).map((line) => shorten(line, MAX_CARD_LINE))
    if (kept.length > 0) hunks.push({ oldStart, newStart, lines: kept })
    room -= lines.length
  }
  return { path: change.path, hunks, isNumbered, linesLeftOut: Math.max(0, -room) }
}

const titleOf = ({ title, input }: CallView): string => {
  if (Predicate.isString(input.plan)) return /[^#\s].*/.exec(input.plan)?.[0] ?? ""
  if (Object.keys(input).length === 0) return ""
  // With no session to ask, the first argument is the best guess at what a call was about.
  return title || (Object.values(input).find(Predicate.isString) ?? "")
}

const isPlainAtAGlance = (value: unknown) => Predicate.isString(value) && value.length <= GLANCE

const inputOf = ({ access, input, display }: CallView): ToolItem["input"] => {
  const prose = display?.style === "report" ? input.prompt : input.plan
  if (Predicate.isString(prose)) return { language: "markdown", text: abridge(prose, MAX_OUTPUT) }
  if (access.kind === "execute") return { language: "bash", text: abridge(access.command, MAX_OUTPUT) }
  const values = Object.values(input)
  const isInTitle = values.length <= 1 && values.every(isPlainAtAGlance)
  if (access.kind === "edit" || isInTitle) return undefined
  return { language: "json", text: abridge(JSON.stringify(input, null, 2), MAX_OUTPUT) }
}

export const cardOf = (call: CallView): ToolItem => ({
  kind: "tool",
  name: call.display?.label ?? call.name,
  title: shorten(titleOf(call), 300),
  style: call.display?.style,
  isTyped: call.caller === "user" && call.access.kind === "execute",
  input: inputOf(call),
  status: "waiting",
  output: "",
  images: [],
  diff: undefined,
})

export const withProgress = (card: ToolItem, output: string): ToolItem => ({
  ...card,
  output: tail(card.output + stripVTControlCharacters(output), MAX_OUTPUT),
})

export interface Result {
  readonly content: ReadonlyArray<Content>
  readonly isError: boolean
  readonly change?: FileChange
}

const diffOf = (call: CallView, { change, isError }: Result): Diff | undefined => {
  if (change) return cardDiff(change, true)
  const stored = isError ? undefined : storedChange(call)
  return stored && cardDiff(stored, false)
}

/** The last lines of a sub-agent's report, which are for the model. */
const RECEIPT = /\n(?:action: resume\n)?thread_id: (\S+)$/

export const finishedCard = (call: CallView, result: Result): ToolItem => {
  const text = abridge(textOf(result), MAX_OUTPUT)
  const receipt = call.display?.style === "report" ? RECEIPT.exec(text) : null
  return {
    ...cardOf(call),
    status: result.isError ? "failed" : "done",
    output: stripVTControlCharacters(text.slice(0, receipt?.index)).trimEnd(),
    images: result.content.filter((block) => block.type === "image"),
    diff: diffOf(call, result),
    thread: receipt?.[1],
  }
}

type ApprovalRequest = Extract<Request, { readonly kind: "approval" }>

/** Never cut: what the user approves is what they were shown. */
const subjectOf = ({ call: { access, input }, change }: ApprovalRequest): Approval["subject"] => {
  if (change) return wholeDiff(change)
  if (access.kind === "execute") return { language: "bash", text: access.command }
  if (access.kind === "read") return { language: "", text: access.path }
  return { language: "json", text: JSON.stringify(input, null, 2) }
}

const intentOf = ({ call, change }: ApprovalRequest): string => {
  if (call.access.kind === "execute") return "run a command"
  if (!change) return `use ${call.name}`
  return `${change.before === undefined ? "create" : "edit"} ${call.title}`
}

const approvalOf = (request: ApprovalRequest): Approval => {
  const { call, reason, rules } = request
  const purpose = call.access.kind === "execute" ? call.input.description : undefined
  const warning = call.access.kind === "external" ? call.access.warning : undefined
  const remarks = [Predicate.isString(purpose) ? shorten(purpose, 300) : undefined, warning, reason]
  return {
    kind: "approval",
    // A character that reorders others must not make one file's name look like another's.
    intent: plainText(intentOf(request)),
    subject: subjectOf(request),
    remarks: [...new Set(remarks.filter(Predicate.isString))].map(plainText),
    rules: rules.map(plainText),
  }
}

export const questionOf = ({ id, request, source }: Extract<Numbered, { readonly _tag: "Asked" }>): Question => ({
  id,
  asker: source.parent ? `The ${source.parent.agentType} sub-agent` : "Peri",
  request: request.kind === "approval" ? approvalOf(request) : request,
})
