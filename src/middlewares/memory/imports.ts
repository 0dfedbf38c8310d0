/** What a memory file holds for the model, and the files that it imports. Code is left as it is. */

const FENCE = /^ {0,3}(`{3,}|~{3,})/

/** Applies `change` to each stretch of text between fenced blocks. */
const outsideFences = (text: string, change: (prose: string) => string): string => {
  const parts: Array<string> = []
  let open: string | undefined
  let prose = ""
  for (const line of text.split(/(?<=\n)/)) {
    const fence = FENCE.exec(line)?.[1]
    if (open === undefined && fence === undefined) prose += line
    else {
      parts.push(change(prose), line)
      prose = ""
      open = open === undefined ? fence : fence?.startsWith(open) ? undefined : open
    }
  }
  return parts.join("") + change(prose)
}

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

export const importsOf = (text: string): ReadonlyArray<string> => {
  const found: Array<string> = []
  outsideFences(text, (prose) => {
    for (const [, path = ""] of prose.replace(/`[^`\n]*`/g, " ").matchAll(/(?<=^|[\s(])@((?:\\ |\S)+)/g))
      found.push(path.replaceAll("\\ ", " ").replace(/#.*/, ""))
    return prose
  })
  return found
}
