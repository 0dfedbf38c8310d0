import { defineConfig } from "vitest/config"
import { JSON_BIN } from "./test/support/json/build.mjs"

/** Prompts are Markdown files, imported as text. The bundler does the same. */
const markdownAsText = {
  name: "markdown-as-text",
  transform: (text, id) => (id.endsWith(".md") ? `export default ${JSON.stringify(text)}` : undefined),
}

const project = (test) => ({
  plugins: [markdownAsText],
  test: { setupFiles: "test/support/between-tests.ts", testTimeout: 120_000, hookTimeout: 60_000, ...test },
})

const SLOW = ["test/slow/*.test.ts", "test/docs/examples.test.ts"]

const main = project({
  name: "main",
  include: ["test/**/*.test.ts"],
  exclude: [...SLOW, "test/release/**", "test/**/fixtures/**"],
})

/** They start the program so often that `npm test` would take ten minutes with them. */
const slow = project({ name: "slow", include: SLOW })

/** The proof that front ends need nothing but the protocol: the same tests, on a build that sends it all as JSON. */
const json = project({
  name: "json",
  include: ["test/e2e/print.test.ts", "test/e2e/acp.test.ts", "test/e2e/sdk-protocol.test.ts"],
  globalSetup: "test/support/json/build.mjs",
  env: { PERI_UNDER_TEST: JSON_BIN },
})

/** These install from the registry and rebuild dist, so they run apart, one file at a time. */
const release = project({
  include: ["test/release/*.test.ts"],
  fileParallelism: false,
  testTimeout: 300_000,
  hookTimeout: 600_000,
})

export default defineConfig(({ mode }) => {
  if (mode === "release") return release
  return { test: { maxWorkers: 3, projects: mode === "slow" ? [slow, json] : [main] } }
})
