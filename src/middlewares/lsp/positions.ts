/** The tool counts lines and characters from 1. The protocol counts from 0, in UTF-16 units, where an emoji is two. */
interface Position {
  readonly line: number
  readonly character: number
}

export const linesOf = (text: string): ReadonlyArray<string> => text.split(/\r\n|\r|\n/)

export const toProtocol = (lines: ReadonlyArray<string>, { line, character }: Position): Position => ({
  line: line - 1,
  character: Array.from(lines[line - 1] ?? "")
    .slice(0, character - 1)
    .join("").length,
})

/** As `line:character`. */
export const fromProtocol = (lines: ReadonlyArray<string>, { line, character }: Position): string =>
  `${line + 1}:${(lines[line] === undefined ? character : Array.from(lines[line].slice(0, character)).length) + 1}`
