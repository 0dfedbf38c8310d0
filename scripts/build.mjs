// Bundles src into dist: the launcher, and split CommonJS chunks that load only when a run needs them.
// With --package, also what only the published package needs: the library, the settings' schema and licence notices.
import { execFileSync } from "node:child_process"
import { chmodSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { fileURLToPath } from "node:url"
import { build } from "rolldown"
import {
  lightBodies,
  lightHeaders,
  noStackProbe,
  quickLibsql,
  readyToRun,
  shakeableSchemas,
} from "./bundler-plugins.mjs"
import { noticesFor } from "./notices.mjs"
import { warmCache } from "./warm-cache.mjs"

process.chdir(fileURLToPath(new URL("..", import.meta.url)))
const installed = [...Object.keys(JSON.parse(readFileSync("package.json", "utf8")).dependencies), "node:sqlite"]

const shared = {
  platform: "node",
  // Its paths are for the type checker alone.
  tsconfig: false,
  moduleTypes: { ".md": "text" },
  transform: { target: "node20.19" },
  // @effect/cli can read option files in these formats, and imports the parsers whether or not it does.
  treeshake: { moduleSideEffects: [{ test: /node_modules\/(ini|toml|yaml)\//, sideEffects: false }] },
  checks: { pluginTimings: false },
}
const minify = !process.argv.includes("--readable")

rmSync("dist", { recursive: true, force: true })
const program = await build({
  ...shared,
  input: { main: "src/main.ts" },
  // libsql's few lines of JavaScript are bundled. Its native part stays a dependency.
  external: installed.filter((name) => name !== "libsql"),
  plugins: [lightHeaders, lightBodies, shakeableSchemas, noStackProbe, quickLibsql, readyToRun],
  output: {
    dir: "dist/chunks",
    format: "cjs",
    entryFileNames: "[name].cjs",
    chunkFileNames: "[name]-[hash].cjs",
    dynamicImportInCjs: false,
    minify,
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

if (process.argv.includes("--package")) {
  const library = await build({
    ...shared,
    input: "src/index.ts",
    external: [...installed, /^effect(\/|$)/],
    plugins: [lightHeaders, lightBodies],
    output: { dir: "dist/lib", format: "esm", minify, comments: false },
  })
  execFileSync("node_modules/.bin/tsc", ["-p", "scripts/tsconfig.library.json"], { stdio: "inherit" })
  writeFileSync(
    "dist/settings.schema.json",
    execFileSync(process.execPath, ["dist/peri.cjs", "schema"], { env: { HOME: "/nonexistent" } }),
  )
  writeFileSync(
    "dist/THIRD-PARTY-NOTICES.txt",
    noticesFor([...program.output, ...library.output].flatMap(({ moduleIds = [] }) => moduleIds)),
  )
}
