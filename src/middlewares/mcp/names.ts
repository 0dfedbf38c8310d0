/** From a server's names and schemas to ones that every provider takes. */

import { crc32 } from "node:zlib"
import { legal, prefixOf } from "../../layers/mcp/prefix.ts"
import { type JsonObject, objectAt } from "../../layers/text/json.ts"

const MAX_NAME = 64

/** Of names that collide, one that needed no change keeps its own. The hash depends on the raw names alone. */
export const nameAll = <A extends { readonly server: string; readonly raw: string }>(
  items: ReadonlyArray<A>,
): ReadonlyArray<A & { readonly name: string }> => {
  const plain = ({ server, raw }: A) => prefixOf(server) + legal(raw)
  const isUnchanged = (item: A) => plain(item) === `mcp__${item.server}__${item.raw}`
  const holders = new Map<string, A>()
  for (const item of [...items.filter(isUnchanged), ...items])
    if (!holders.has(plain(item))) holders.set(plain(item), item)
  return items.map((item) => {
    const name = plain(item)
    const hash = crc32(`${item.server}\0${item.raw}`).toString(16).padStart(8, "0")
    return {
      ...item,
      name: name.length <= MAX_NAME && holders.get(name) === item ? name : `${name.slice(0, MAX_NAME - 9)}_${hash}`,
    }
  })
}

/** Providers want an object at the root, with no `anyOf`, `oneOf` or `allOf`. The server still checks the real schema. */
export const flattened = ({ anyOf, oneOf, allOf, $schema: _, ...root }: JsonObject = {}): JsonObject => {
  const branches = [anyOf, oneOf, allOf].flatMap((list) => (Array.isArray(list) ? list.map(objectAt) : []))
  const properties = Object.fromEntries(
    [...branches, root].flatMap((branch) => Object.entries(objectAt(branch.properties))),
  )
  const required = [root, ...(Array.isArray(allOf) ? allOf.map(objectAt) : [])].flatMap((branch) =>
    Array.isArray(branch.required) ? branch.required : [],
  )
  return { ...root, type: "object", properties, ...(required.length > 0 && { required: [...new Set(required)] }) }
}
