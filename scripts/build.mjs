// Bundles src into dist: the launcher, and split CommonJS chunks that load only when a run needs them.
import { chmodSync, readFileSync, rmSync } from "node:fs"
import { fileURLToPath } from "node:url"
import { build } from "rolldown"
import { warmCache } from "./warm-cache.mjs"

process.chdir(fileURLToPath(new URL("..", import.meta.url)))
const { dependencies } = JSON.parse(readFileSync("package.json", "utf8"))

/** The first use of the global `Headers` loads all of Node's fetch, which costs 10 MB. The model SDKs get a light one. */
const lightHeaders = {
  name: "light-headers",
  transform: {
    filter: { id: /node_modules\/(@anthropic-ai\/sdk|openai)\//, code: /(new|instanceof) Headers\b/ },
    handler: (code) => `import { Headers } from "headers-polyfill";${code}`,
  },
}

const shared = {
  plugins: [lightHeaders],
  platform: "node",
  // Its paths are for the type checker alone.
  tsconfig: false,
  external: [...Object.keys(dependencies), "node:sqlite"],
  moduleTypes: { ".md": "text" },
  transform: { target: "node20.19" },
  // @effect/cli can read option files in these formats, and imports the parsers whether or not it does.
  treeshake: { moduleSideEffects: [{ test: /node_modules\/(ini|toml|yaml)\//, sideEffects: false }] },
  checks: { pluginTimings: false },
}

rmSync("dist", { recursive: true, force: true })
await build({
  ...shared,
  input: { main: "src/main.ts" },
  output: {
    dir: "dist/chunks",
    format: "cjs",
    entryFileNames: "[name].cjs",
    chunkFileNames: "[name]-[hash].cjs",
    dynamicImportInCjs: false,
    minify: !process.argv.includes("--readable"),
    comments: false,
  },
})
await build({
  ...shared,
  input: "src/launcher.ts",
  output: { file: "dist/peri.cjs", format: "cjs", banner: "#!/usr/bin/env node" },
})
chmodSync("dist/peri.cjs", 0o755)
await warmCache("dist/peri.cjs")
