/** The rules that would spare a question next time, as the updates that a program or a hook can send back. */
import type { Request } from "../../core/protocol/request.ts"
import { partsOfRule } from "../permissions/rule.ts"

const ruleShape = (rule: string) => {
  const { name = rule, inner } = partsOfRule(rule)
  return { toolName: name, ruleContent: inner }
}

export const suggestionsFor = ({
  rules,
  call,
}: Extract<Request, { readonly kind: "approval" }>): ReadonlyArray<object> => {
  if (rules.length === 0) return []
  // As in the terminal, leave to edit is given for a session, and not saved.
  const destination = call.access.kind === "edit" ? "session" : "localSettings"
  return [{ type: "addRules", rules: rules.map(ruleShape), behavior: "allow", destination }]
}
