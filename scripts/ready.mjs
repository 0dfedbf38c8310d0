// Installs and builds whatever is missing or out of date, so that `npm start` and `npm test` work on a fresh clone.
// Its output goes to stderr, since stdout may be the agent's result.
import { execFileSync } from "node:child_process"
import { existsSync, readdirSync, statSync } from "node:fs"
import { join } from "node:path"
import { fileURLToPath } from "node:url"

const root = fileURLToPath(new URL("..", import.meta.url))
const run = (program, args) => execFileSync(program, args, { cwd: root, stdio: ["ignore", 2, 2] })
const changedAt = (path) => (existsSync(join(root, path)) ? statSync(join(root, path)).mtimeMs : 0)
const filesIn = (folder) => readdirSync(join(root, folder), { recursive: true }).map((name) => join(folder, name))

// A global install from git passes its own `global` and `omit` settings down, and they must not apply here.
if (!existsSync(join(root, "node_modules/rolldown"))) {
  run("npm", ["ci", "--global=false", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"])
}

const inputs = [...filesIn("src"), ...filesIn("scripts"), "src", "package.json", "package-lock.json"]
const flags = process.argv.slice(2)
const builtAt = changedAt(flags.includes("--package") ? "dist/THIRD-PARTY-NOTICES.txt" : "dist/peri.cjs")
if (inputs.some((path) => changedAt(path) > builtAt)) run(process.execPath, ["scripts/build.mjs", ...flags])
