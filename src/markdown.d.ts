/** Prompts are Markdown files, imported as text. */
declare module "*.md" {
  const text: string
  export default text
}
