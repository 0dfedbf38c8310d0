/** Whether WebFetch may connect to what a name resolves to. */

import ipaddr from "ipaddr.js"
import type { Rule } from "../../layers/permissions/rule.ts"

const isPublic = (address: string) => ipaddr.isValid(address) && ipaddr.process(address).range() === "unicast"

/** A wildcard, a mode or a plain `WebFetch` rule is not enough: a private address needs its host named. */
export const objectionTo = (
  host: string,
  addresses: ReadonlyArray<string>,
  allowRules: ReadonlyArray<Pick<Rule, "tool" | "specifier">>,
): string | undefined => {
  const hidden = addresses.find((address) => !isPublic(address))
  const isNamed = allowRules.some(
    ({ tool, specifier }) =>
      tool === "WebFetch" && specifier?.replace(/^domain:\s*/, "").toLowerCase() === host.toLowerCase(),
  )
  return hidden === undefined || isNamed
    ? undefined
    : `${host} is at the private address ${hidden}. The user can allow it with the rule WebFetch(domain:${host}).`
}
