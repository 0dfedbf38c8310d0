/**
 * `bin.peri`. Loads the bundle's chunks through V8's code cache, which spares most of the parsing and compiling.
 * The cache only ever saves time: if it is absent, stale, damaged or cannot be written, Peri runs without it.
 */
import * as fs from "node:fs"
import { dirname, join } from "node:path"
import { Script } from "node:vm"
import { crc32 } from "node:zlib"

const cacheName = `v8-${process.versions.v8}-${process.arch}`
const besideCode = join(__dirname, "cache", cacheName)
const inHome = process.env.HOME ? [join(process.env.HOME, ".peri", "cache", cacheName)] : []

const loaded = new Map<
  string,
  { readonly module: { exports: unknown }; readonly script: Script; readonly sum: number }
>()
let cacheIsBehind = false

/** V8 checks little more than the length of the source, and crashes on damaged data. The sum covers both. */
const readCache = (chunk: string, sourceSum: number) => {
  for (const folder of [besideCode, ...inHome]) {
    try {
      const file = fs.readFileSync(join(folder, `${chunk}.bin`))
      const data = file.subarray(8)
      if (file.readUInt32LE(0) === crc32(data, sourceSum)) return data
    } catch {}
  }
  return undefined
}

const writeCache = (folder: string) => {
  fs.mkdirSync(folder, { recursive: true, mode: folder === besideCode ? 0o755 : 0o700 })
  for (const [chunk, { script, sum }] of loaded) {
    const data = script.createCachedData()
    const header = Buffer.alloc(8)
    header.writeUInt32LE(crc32(data, sum))
    const temporary = join(folder, `${process.pid}.tmp`)
    fs.writeFileSync(temporary, Buffer.concat([header, data]))
    fs.renameSync(temporary, join(folder, `${chunk}.bin`))
  }
}

const load = (chunk: string): unknown => {
  const known = loaded.get(chunk)
  if (known) return known.module.exports
  const filename = join(__dirname, "chunks", chunk)
  const source = fs.readFileSync(filename)
  const sum = crc32(source)
  const cachedData = readCache(chunk, sum)
  const script = new Script(`(function(exports,require,module,__filename,__dirname){${source.toString()}\n})`, {
    filename,
    ...(cachedData ? { cachedData } : {}),
  })
  if (!cachedData || script.cachedDataRejected) cacheIsBehind = true
  const module = { exports: {} }
  loaded.set(chunk, { module, script, sum })
  script.runInThisContext()(module.exports, requireFromChunk, module, filename, dirname(filename))
  return module.exports
}

const requireFromChunk = Object.assign(
  (name: string) => (name.startsWith("./") ? load(name.slice(2)) : require(name)),
  {
    resolve: require.resolve,
  },
)

// A cache made at exit holds every function that the run compiled. A new chunk means new paths through the
// old ones too, so all are written again.
process.on("exit", () => {
  for (const folder of cacheIsBehind ? [besideCode, ...inHome] : []) {
    try {
      return writeCache(folder)
    } catch {}
  }
})

load("main.cjs")
