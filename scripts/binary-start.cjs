// The single executable's entry. Native modules and ripgrep must be real files, so the first run unpacks them.
const fs = require("node:fs")
const { createRequire } = require("node:module")
const { homedir, tmpdir } = require("node:os")
const path = require("node:path")
const { getAsset } = require("node:sea")

const unpack = (folder) => {
  const temporary = `${folder}.${process.pid}`
  for (const [name, mode] of JSON.parse(getAsset("files", "utf8"))) {
    fs.mkdirSync(path.dirname(path.join(temporary, name)), { recursive: true, mode: 0o700 })
    fs.writeFileSync(path.join(temporary, name), new Uint8Array(getAsset(name)), { mode })
  }
  try {
    fs.renameSync(temporary, folder)
  } catch {
    // Another process was quicker.
    fs.rmSync(temporary, { recursive: true })
  }
}

let folder = path.join(homedir(), ".peri", "runtime", getAsset("digest", "utf8"))
try {
  if (!fs.existsSync(folder)) unpack(folder)
} catch {
  const parent = fs.mkdtempSync(path.join(tmpdir(), "peri-runtime-"))
  process.on("exit", () => fs.rmSync(parent, { recursive: true }))
  folder = path.join(parent, "files")
  unpack(folder)
}

const requireFromFolder = createRequire(path.join(folder, "start.cjs"))
// The sandbox starts its own script with this executable, as it would with Node.
if (process.argv[2]?.endsWith(path.join(path.sep, "sandbox-runtime", "dist", "cli.js"))) {
  process.argv.splice(1, 1)
  requireFromFolder("./import.cjs")
} else requireFromFolder("./dist/peri.cjs")
