/** An MCP server's request for a form to be filled in, or a page to be opened. */
import type { VNode } from "preact"
import { useState } from "preact/hooks"
import type { Request } from "../../../../core/protocol/request.ts"
import { asText, type Field, fieldsOf, problemWith, valueIn } from "../../../mcp-form.ts"
import { Link } from "../text/markdown.tsx"
import { type Asking, QuestionFrame } from "./question-frame.tsx"

interface FieldProps {
  readonly field: Field
  readonly onChange: (value: unknown) => void
}

const Chosen = ({ field: { choices, isMultiple, isRequired, usual }, onChange }: FieldProps) => {
  const onSelect = ({ selectedOptions }: HTMLSelectElement) => {
    const picked = [...selectedOptions].flatMap(({ value }) => (value ? [choices[Number(value)]?.value] : []))
    onChange(isMultiple ? picked : picked[0])
  }
  return (
    <select multiple={isMultiple} required={isRequired} onChange={(event) => onSelect(event.currentTarget)}>
      {!isMultiple && <option value="" />}
      {choices.map(({ label, value }, at) => (
        <option value={String(at)} selected={[usual].flat().includes(value)}>
          {label}
        </option>
      ))}
    </select>
  )
}

const Typed = ({ field, onChange }: FieldProps) => {
  // The browser shows the problem, and submits no form that has one.
  const check = (input: HTMLInputElement | null) => input?.setCustomValidity(problemWith(input.value, field) ?? "")
  const onInput = ({ currentTarget: input }: { readonly currentTarget: HTMLInputElement }) => {
    check(input)
    onChange(valueIn(input.value, field))
  }
  const props = { ref: check, required: field.isRequired, defaultValue: asText(field.usual), onInput }
  return field.range ? <input type="number" step="any" {...props} /> : <input {...props} />
}

type Props = Asking & { readonly request: Extract<Request, { readonly kind: "elicitation" }> }

export const ElicitationCard = ({ isReady, answer, request: { server, message, schema, url } }: Props): VNode => {
  const fields = fieldsOf(schema)
  const [content] = useState(() => new Map(fields.map(({ name, usual }) => [name, usual])))
  const actions = (
    <>
      <button type="submit" class="button primary">
        {url ? "Done" : "Answer"}
      </button>
      <button type="button" class="button" onClick={() => answer({ kind: "refusal" })}>
        Decline
      </button>
    </>
  )
  return (
    <QuestionFrame
      title={`The MCP server ${server} asks`}
      isReady={isReady}
      onSubmit={() => answer({ kind: "elicitation", content: Object.fromEntries(content) })}
      actions={actions}
    >
      <p class="verbatim">{message}</p>
      {url && <Link href={url}>{url}</Link>}
      {fields.map((field) => {
        const Input = field.choices.length > 0 ? Chosen : Typed
        return (
          <label class="field">
            {field.title}
            <Input field={field} onChange={(value) => content.set(field.name, value)} />
          </label>
        )
      })}
    </QuestionFrame>
  )
}
