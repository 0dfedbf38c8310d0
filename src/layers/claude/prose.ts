/** The parts of a Markdown text that are not code. */

const FENCE = /^ {0,3}(`{3,}|~{3,})/

/** Applies `change` to each stretch of text between fenced blocks. */
export const outsideFences = (text: string, change: (prose: string) => string): string => {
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

export const withoutFences = (text: string): string => {
  const stretches: Array<string> = []
  outsideFences(text, (prose) => {
    stretches.push(prose)
    return prose
  })
  return stretches.join("")
}
