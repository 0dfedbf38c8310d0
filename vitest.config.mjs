import { defineConfig } from "vitest/config"

/** Prompts are Markdown files, imported as text. The bundler does the same. */
const markdownAsText = {
  name: "markdown-as-text",
  transform: (text, id) => (id.endsWith(".md") ? `export default ${JSON.stringify(text)}` : undefined),
}

/** The tests in test/release install from the registry and rebuild dist, so they run apart, one file at a time. */
export default defineConfig(({ mode }) => ({
  plugins: [markdownAsText],
  test:
    mode === "release"
      ? { include: ["test/release/*.test.ts"], fileParallelism: false, testTimeout: 300_000, hookTimeout: 600_000 }
      : {
          include: ["test/**/*.test.ts"],
          exclude: ["test/release/**", "test/**/fixtures/**"],
          maxWorkers: 3,
          testTimeout: 120_000,
          hookTimeout: 60_000,
        },
}))
