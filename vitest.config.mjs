import { defineConfig } from "vitest/config"

/** Prompts are Markdown files, imported as text. The bundler does the same. */
const markdownAsText = {
  name: "markdown-as-text",
  transform: (text, id) => (id.endsWith(".md") ? `export default ${JSON.stringify(text)}` : undefined),
}

export default defineConfig({
  plugins: [markdownAsText],
  test: {
    include: ["test/**/*.test.ts"],
    exclude: ["test/**/fixtures/**"],
    // The source keeps no module-level state, so files can share a worker and load Effect once.
    isolate: false,
    testTimeout: 60_000,
    hookTimeout: 60_000,
  },
})
