/** Takes the keys that Peri knows of, and text that looks like one, out of what is logged or traced. */
import type { Settings } from "../settings/settings.ts"

const SECRET_NAME = /key|token|secret|passw|credential|authorization|headers/i
const LOOKS_SECRET =
  /\b(?:sk|pk)-[\w-]{16,}|\bgh[pousr]_\w{20,}|\bAKIA\w{16}|(?<=\b(?:Bearer|Basic) )[\w.+/=-]{16,}|(?<=:\/\/[^\s/:@]{0,99}:)[^\s/@]{1,200}(?=@)/g
const SHORTEST = 8

const secretsIn = (value: unknown, isSecret: boolean): ReadonlyArray<string> => {
  if (typeof value === "string") return isSecret && value.length >= SHORTEST ? [value] : []
  return typeof value === "object" && value
    ? Object.entries(value).flatMap(([name, inner]) => secretsIn(inner, isSecret || SECRET_NAME.test(name)))
    : []
}

export const redactor = ({ variables, sources }: Settings["Type"]): ((text: string) => string) => {
  const secrets = secretsIn([variables, sources.map(({ values }) => values)], false).toSorted(
    (a, b) => b.length - a.length,
  )
  const spellings = [...new Set(secrets.flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1)]))]
  return (text) =>
    spellings.reduce((rest, secret) => rest.replaceAll(secret, "[redacted]"), text).replace(LOOKS_SECRET, "[redacted]")
}
