/** Markdown as elements. It goes from the library's tokens straight to nodes, so no text ever becomes HTML. */
import { Lexer, type MarkedToken, type Token, type Tokens } from "marked"
import { type ComponentChildren, h, type VNode } from "preact"
import { useMemo } from "preact/hooks"
import { withoutEntities } from "../../../entities.ts"
import { Code, CodeBlock } from "./code.tsx"

/** Some texts take the parser quadratic time, so a longer one is shown as it is. */
const MAX_CHARACTERS = 100_000
const MAX_DEPTH = 40

/** Only a whole address of the web or of mail is live, and it opens in a tab that knows nothing of this one. */
export const Link = ({ href, children }: { readonly href: string; readonly children: ComponentChildren }): VNode =>
  /^(?:https?:\/\/|mailto:)/i.test(href) ? (
    <a href={href} title={href} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  ) : (
    <span title={href}>{children}</span>
  )

/** The library's type allows for the tokens of extensions, of which there are none here. */
const isStandard = (token: Token): token is MarkedToken => typeof token.type === "string"

const all = (tokens: ReadonlyArray<Token>, depth: number): ComponentChildren =>
  tokens.filter(isStandard).map((token) => (depth > MAX_DEPTH ? token.raw : one(token, depth + 1)))

const table = ({ header, rows }: Tokens.Table, depth: number) => {
  const cells = (tag: "th" | "td", row: ReadonlyArray<Tokens.TableCell>) =>
    row.map(({ align, tokens }) => h(tag, { class: align ?? undefined }, all(tokens, depth)))
  return (
    <div class="table" tabIndex={0}>
      <table>
        <thead>
          <tr>{cells("th", header)}</tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr>{cells("td", row)}</tr>
          ))}
        </tbody>
      </table>
    </div>
  )
}

const one = (token: MarkedToken, depth: number): ComponentChildren => {
  switch (token.type) {
    case "paragraph":
      return <p>{all(token.tokens, depth)}</p>
    case "heading":
      // The page's own headings are above these.
      return h(`h${Math.min(6, Math.max(2, token.depth))}`, {}, all(token.tokens, depth))
    case "blockquote":
    case "strong":
    case "em":
    case "del":
      return h(token.type, {}, all(token.tokens, depth))
    case "list":
      return token.ordered ? (
        <ol start={Number(token.start)}>{all(token.items, depth)}</ol>
      ) : (
        <ul>{all(token.items, depth)}</ul>
      )
    case "list_item":
      return <li>{all(token.tokens, depth)}</li>
    case "checkbox":
      return <input type="checkbox" checked={token.checked} disabled aria-label={token.checked ? "Done" : "Not done"} />
    case "table":
      return table(token, depth)
    case "code":
      return <CodeBlock text={token.text} language={token.lang?.split(/\s/, 1)[0] ?? ""} />
    case "codespan":
      return <code>{token.text}</code>
    case "link":
      return <Link href={token.href}>{all(token.tokens, depth)}</Link>
    case "image":
      // Its address could carry a secret out, so it is fetched only by a click.
      return <Link href={token.href}>Image: {token.text || token.href}</Link>
    case "text":
      return token.tokens ? all(token.tokens, depth) : withoutEntities(token.text)
    case "escape":
      return token.text
    case "html":
      return token.block ? <p class="verbatim">{token.text}</p> : token.text
    case "br":
    case "hr":
      return h(token.type, {})
    case "space":
    case "def":
      return null
  }
}

const render = (text: string): ComponentChildren => {
  try {
    if (text.length <= MAX_CHARACTERS) return all(Lexer.lex(text, { gfm: true, breaks: true }), 0)
  } catch {
    // It is nested too deeply for the parser's stack.
  }
  return <Code text={text} />
}

export const Markdown = ({ text }: { readonly text: string }): VNode =>
  useMemo(() => <div class="markdown">{render(text)}</div>, [text])
