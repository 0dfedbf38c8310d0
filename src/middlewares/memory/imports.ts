/** What a memory file holds for the model, and the files that it imports. Code is left as it is. */

import { outsideFences, withoutFences } from "../../layers/claude/prose.ts"

const dropComments = (prose: string) => {
  const [first = "", ...rest] = prose.split(/^(?= {0,3}<!--)/m)
  return [first, ...rest]
    .map((part) =>
      /^ {0,3}<!--/.test(part) && part.includes("-->")
        ? part.slice(part.indexOf("-->") + 3).replace(/^[ \t]*\n/, "")
        : part,
    )
    .join("")
}

export const withoutComments = (text: string): string => outsideFences(text, dropComments)

const IMPORT = /(?<![\w@./+-])@((?:\\ |[^\s，。；：！？、）])+)/g

export const importsOf = (text: string): ReadonlyArray<string> =>
  Array.from(
    withoutFences(text)
      .replace(/`[^`\n]*`/g, " ")
      .matchAll(IMPORT),
    ([, path = ""]) => path.replaceAll("\\ ", " ").replace(/#.*/, ""),
  )
