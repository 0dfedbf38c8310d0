/** Tells `$1`, a skill's second argument, from a price and from the `$1` of a program that the skill quotes. */

const DOLLAR_DIGITS = /(?<!\\)\$\d+(?!\w)/g
const FENCE = /^\s*(?:`{3,}|~{3,})\s*(\S*)/
/** As far as the text around a `$1` is looked at. */
const REACH = 200

const AFTER_PRICE =
  /^(?:[.,]\d|\+|\/?[元円月]|美元|\s?[-–]\s?\$?\d\d|\/(?:mo|month|yr|year|day|hr|hour|user|seat|unit)\b|\s(?:each|apiece|per|off|USD|dollars?|million|billion|an?\s(?:day|week|month|year|hour))\b)/i
const BEFORE_PRICE = /(?:\b(?:costs?|priced at|price (?:is|of)|worth|pays?|spend|budget (?:is|of))\s|\b(?:US|CA|AU))$/i

/** Programs whose own arguments, fields, groups or parameters are written so. */
const OWN_DOLLARS = [
  /\b(?:[gm]?awk|perl)\b[^'|;]*(?:'[^']*'[^'|;]*)*'[^']*$|\b(?:print|printf)\b[^}']*$(?<=\{.*)/,
  /\bs\/[^/]*\([^/]*\/[^/\s]*$|\.replace(?:All)?\(.*,\s*["'`][^"'`]*$|\b(?:rewrite|RewriteRule)\s+\^/,
  /\b(?:WHERE|AND|SET)\s+[\w.]+\s*(?:[=<>]+|I?LIKE)\s*$|\bVALUES\s*\([^)]*$|\b(?:LIMIT|OFFSET)\s$/,
  /\b(?:ba|z)?sh -c '[^']*$|\blocal\s+\w+="?$|\w\s*\(\)\s*\{[^}]*$/,
]
const LANGUAGES_WITH_DOLLARS = /^(?:awk|perl|nginx|apache|(?:p|pg|plpg|postgre)?sql|postgres|regexp?)$/i
/** A block with one of these lines is a script, which takes arguments of its own. */
const SCRIPT_LINE = /^\s*(?:#!\/|function\s+\w|\w+\s*\(\)\s*\{)/

const isPlain = (line: string, at: number, found: string): boolean => {
  const before = line.slice(Math.max(0, at - REACH), at)
  const after = line.slice(at + found.length, at + REACH)
  const hasSeveralDigits = found.length > 2
  if (hasSeveralDigits || AFTER_PRICE.test(after) || BEFORE_PRICE.test(before)) return true
  return OWN_DOLLARS.some((pattern) => pattern.test(before))
}

/** Puts a backslash before each such dollar, so that it comes through the filling in of arguments as it is. */
export const escapePlainDollars = (body: string): string => {
  let block: "none" | "plain" | "program" = "none"
  const lines = body.split("\n").map((line) => {
    const language = FENCE.exec(line)?.[1]
    if (language !== undefined && block !== "none") block = "none"
    else if (language !== undefined) block = LANGUAGES_WITH_DOLLARS.test(language) ? "program" : "plain"
    else if (block === "plain" && SCRIPT_LINE.test(line)) block = "program"
    return line.replace(DOLLAR_DIGITS, (found, at: number) =>
      block === "program" || isPlain(line, at, found) ? `\\${found}` : found,
    )
  })
  return lines.join("\n")
}
