/** Syntax colours for code blocks. Loaded by the first block that names a language. */

import core from "highlight.js/lib/core"
import bash from "highlight.js/lib/languages/bash"
import cpp from "highlight.js/lib/languages/cpp"
import csharp from "highlight.js/lib/languages/csharp"
import css from "highlight.js/lib/languages/css"
import diff from "highlight.js/lib/languages/diff"
import go from "highlight.js/lib/languages/go"
import ini from "highlight.js/lib/languages/ini"
import java from "highlight.js/lib/languages/java"
import json from "highlight.js/lib/languages/json"
import python from "highlight.js/lib/languages/python"
import ruby from "highlight.js/lib/languages/ruby"
import rust from "highlight.js/lib/languages/rust"
import sql from "highlight.js/lib/languages/sql"
import typescript from "highlight.js/lib/languages/typescript"
import xml from "highlight.js/lib/languages/xml"
import yaml from "highlight.js/lib/languages/yaml"
import { withoutEntities } from "../entities.ts"
import type { Theme } from "./theme.ts"

const MAX_CHARACTERS = 20_000
const INSIDE_COMMENT = /^ +\*(?:[ /].*)?$/
const ROLES: ReadonlyArray<readonly [RegExp, keyof Theme]> = [
  [/comment|meta/, "dim"],
  [/keyword|tag|name/, "keyword"],
  [/string|regexp|addition/, "good"],
  [/number|literal/, "warn"],
  [/deletion/, "bad"],
  [/title|type|built_in|attr/, "accent"],
]

export const makeHighlighter = () => {
  const engine = core.newInstance()
  for (const [name, language] of Object.entries({
    bash,
    cpp,
    csharp,
    css,
    diff,
    go,
    ini,
    java,
    json,
    python,
    ruby,
    rust,
    sql,
    typescript,
    xml,
    yaml,
  }))
    engine.registerLanguage(name, language)
  engine.registerAliases(["js", "jsx", "javascript", "mjs"], { languageName: "typescript" })
  engine.registerAliases("c", { languageName: "cpp" })
  engine.registerAliases("shell", { languageName: "bash" })

  return (code: string, language: string, theme: Theme): string => {
    if (!engine.getLanguage(language) || code.length > MAX_CHARACTERS) return code
    // A diff is coloured line by line, so the start of the comment is out of sight.
    if (INSIDE_COMMENT.test(code)) return theme.dim(code)
    const open: Array<keyof Theme | undefined> = []
    return engine
      .highlight(code, { language, ignoreIllegals: true })
      .value.replace(/<span class="([^"]*)">|<\/span>|[^<\n]+/g, (piece, classes?: string) => {
        if (classes !== undefined) open.push(ROLES.find(([pattern]) => pattern.test(classes))?.[1])
        if (piece === "</span>") open.pop()
        const [text, role] = [piece.startsWith("<") ? "" : withoutEntities(piece), open.at(-1)]
        return role ? theme[role](text) : text
      })
  }
}
