/** Markdown as a page of its own. Raw HTML in it stays text, and the page can run no script. */
import { Marked } from "marked"

const escaped = (text: string) => text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`)

const STYLE = `:root{color-scheme:light dark}body{font:16px/1.6 system-ui,sans-serif;max-width:46rem;margin:2rem auto;padding:0 1rem}
pre,code{background:#8882;border-radius:4px}pre{padding:.8rem;overflow:auto}pre code{background:none}img{max-width:100%}
table{border-collapse:collapse}td,th{border:1px solid #8886;padding:.3rem .7rem}blockquote{margin:0;padding-left:1rem;border-left:3px solid #8886}`

export const pageOf = (title: string, markdown: string): string => {
  const marked = new Marked({
    renderer: { html: ({ text }) => escaped(text) },
    walkTokens: (token) => {
      // After a raw <script> or <pre>, the lexer takes the text that follows to be safe as it is.
      if (token.type === "text") token.escaped = false
      if ((token.type === "link" || token.type === "image") && !/^(?:https?:|mailto:|#|[^:&]*$)/i.test(token.href))
        token.href = "#"
    },
  })
  return `<!doctype html>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src https:">
<title>${escaped(title)}</title>
<style>${STYLE}</style>
${marked.parse(markdown, { async: false })}`
}
