/** `@path`, `@"a path"` and `@path#L10-20` in a prompt, outside its code. An e-mail address has a word before its @. */
import { withoutFences } from "../../layers/claude/prose.ts"

export interface Mention {
  /** The path as written, then as it would be without the punctuation of the sentence around it. */
  readonly spellings: ReadonlyArray<string>
  readonly offset?: number
  readonly limit?: number
}

const MAX_MENTIONS = 50
const MENTION = /(?<![\w@./+-])@(?:"([^"\n]{1,1000})"(#L[\dL-]+)?|([^\s"，。；：！？、）]{1,1000}))/g

export const mentionsIn = (prompt: string): ReadonlyArray<Mention> =>
  Array.from(new Map(Array.from(withoutFences(prompt).matchAll(MENTION), (match) => [match[0], match])).values())
    .slice(0, MAX_MENTIONS)
    .map(([, quoted, lines = "", plain = ""]) => {
      const written = quoted === undefined ? plain : quoted + lines
      const [, path = written, from, to] = /^(.*?)#L(\d{1,9})(?:-L?(\d{1,9}))?\W*$/.exec(written) ?? []
      const spellings = [path, path.replace(/(?:'s|[.,;:!?)\]}`']{1,4})$/, "")].filter(Boolean)
      if (from === undefined) return { spellings }
      const [first = 1, last] = [from, to]
        .flatMap((line) => (line === undefined ? [] : [Math.max(1, Number(line))]))
        .sort((a, b) => a - b)
      return { spellings, offset: first, ...(last !== undefined && { limit: last - first + 1 }) }
    })
