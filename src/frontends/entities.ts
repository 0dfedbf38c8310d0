/** The HTML entities that the highlighter writes, and those that models often write in Markdown. */

const ENTITIES: Readonly<Record<string, string>> = {
  "&amp;": "&",
  "&lt;": "<",
  "&gt;": ">",
  "&quot;": '"',
  "&apos;": "'",
  "&#x27;": "'",
  "&nbsp;": "\u00a0",
  "&mdash;": "—",
  "&ndash;": "–",
  "&rarr;": "→",
}

export const withoutEntities = (text: string): string =>
  text.replace(/&[#\w]+;/g, (entity) => ENTITIES[entity] ?? entity)
