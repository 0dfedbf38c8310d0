/** As much of highlight.js as Peri uses. Its own types would bring all of the browser's globals into the project. */
export interface Engine {
  newInstance(): Engine
  registerLanguage(name: string, language: unknown): void
  registerAliases(aliases: string | ReadonlyArray<string>, options: { languageName: string }): void
  getLanguage(name: string): unknown
  highlight(code: string, options: { language: string; ignoreIllegals: boolean }): { value: string }
}

declare const engine: Engine
export default engine
