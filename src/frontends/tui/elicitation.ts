/** Puts an MCP server's request to the user: a page to open, or a form to fill in, field by field. */
import { Effect } from "effect"
import type { Answer, Request } from "../../core/protocol/request.ts"
import { openPage } from "../../layers/system/browser.ts"
import type { Variables } from "../../layers/system/environment.ts"
import { asText, type Field, fieldsOf, problemWith, valueIn } from "../mcp-form.ts"
import { pick, prose, type Screen } from "./screen.ts"
import { clean, wrap } from "./text.ts"
import type { Sheet } from "./widgets.ts"

/** Nothing if the question was dismissed. */
type Filled = { readonly value: unknown } | undefined

/** A wrong answer is asked for again, since a server refuses the whole form for one. */
const typeIn = (screen: Screen, field: Field, problem?: string): Effect.Effect<Filled> =>
  Effect.gen(function* () {
    const usual = field.usual === undefined ? undefined : asText(field.usual)
    const text = yield* screen.fillIn({ title: field.title, usual, body: prose(problem) })
    if (text === undefined) return undefined
    const wrong = problemWith(text, field)
    return wrong === undefined ? { value: valueIn(text, field) } : yield* typeIn(screen, field, wrong)
  })

const fill = (screen: Screen, field: Field): Effect.Effect<Filled> => {
  const { title, choices, isMultiple } = field
  if (choices.length === 0) return typeIn(screen, field)
  return Effect.map(screen.choose({ title, choices, multiple: isMultiple }), (chosen) => {
    const picked = chosen?.map((place) => choices[place]?.value)
    return picked && { value: isMultiple ? picked : picked[0] }
  })
}

export const elicitation = (
  screen: Screen,
  { server, message, schema, url }: Extract<Request, { readonly kind: "elicitation" }>,
  variables: Variables,
): Effect.Effect<Answer> =>
  Effect.gen(function* () {
    const choices = [
      { value: true, label: url ? "Open the page" : "Answer" },
      { value: false, label: "Decline" },
    ]
    const body: Sheet["body"] = (width) => wrap(clean([message, url].filter(Boolean).join("\n")), width)
    const agrees = yield* pick(screen, { title: `The MCP server ${server} asks`, body }, choices, true)
    if (!agrees) return { kind: "refusal" }
    if (url && /^https?:/.test(url)) yield* openPage(url, variables)
    const content: Record<string, unknown> = {}
    for (const field of fieldsOf(schema)) {
      const filled = yield* fill(screen, field)
      if (!filled) return { kind: "refusal" }
      if (filled.value !== undefined) content[field.name] = filled.value
    }
    return { kind: "elicitation", content }
  })
