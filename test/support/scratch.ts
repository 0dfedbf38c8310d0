import { mkdirSync, mkdtempSync, readFileSync, realpathSync, writeFileSync } from "node:fs"
import { rm } from "node:fs/promises"
import { tmpdir } from "node:os"
import { dirname, join } from "node:path"
import { onTestFinished } from "vitest"

/** Writes `{ "relative/path": text | Buffer | JSON value }` below a folder. */
export const writeFiles = (folder, files) => {
  for (const [name, content] of Object.entries(files)) {
    const path = join(folder, name)
    mkdirSync(dirname(path), { recursive: true })
    writeFileSync(path, typeof content === "string" || Buffer.isBuffer(content) ? content : JSON.stringify(content))
  }
}

/** A process that is ending may still write here. `rm` lists the folder again when it retries, and `rmSync` does not. */
export const removeFolder = (folder) => rm(folder, { recursive: true, force: true, maxRetries: 10 })

/** A zone in which it is about noon, since a thread that goes on past midnight is told the new date. */
const hoursPastNoon = new Date().getUTCHours() - 12
const TZ = `Etc/GMT${hoursPastNoon < 0 ? "" : "+"}${hoursPastNoon}`

/** A project folder and a home folder that last for one test. The space in the path is on purpose. */
export const scratch = (files = {}, homeFiles = {}) => {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "peri-test-")))
  onTestFinished(() => removeFolder(root))
  const cwd = join(root, "my project")
  const home = join(root, "home")
  for (const folder of [cwd, home]) mkdirSync(folder)
  writeFiles(cwd, files)
  writeFiles(home, homeFiles)
  return {
    root,
    cwd,
    home,
    /** All that a process under test gets. Nothing of the machine's own settings or keys is in it. */
    env: { HOME: home, PATH: `${dirname(process.execPath)}:/usr/local/bin:/usr/bin:/bin`, LANG: "C.UTF-8", TZ },
    path: (name) => join(cwd, name),
    read: (name) => readFileSync(join(cwd, name), "utf8"),
    write: (more) => writeFiles(cwd, more),
  }
}
