/**
 * `bin.peri`. Loads the bundle's chunks through V8's code cache, which spares most of the parsing and compiling.
 * The cache only ever saves time: if it is absent, stale, damaged or cannot be written, Peri runs without it.
 */
import { mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs"
import { dirname, join } from "node:path"
import { setFlagsFromString } from "node:v8"
import { Script } from "node:vm"
import { crc32 } from "node:zlib"

const cacheName = `v8-${process.versions.v8}-${process.arch}`
const besideCode = join(__dirname, "cache", cacheName)
const inHome = process.env.HOME ? [join(process.env.HOME, ".peri", "cache", cacheName)] : []

const loaded = new Map<string, { exports: unknown }>()
const uncached = new Map<string, { readonly script: Script; readonly sum: number }>()

/** V8 checks little more than the length of the source, and crashes on damaged data. The sum covers both. */
const readCache = (chunk: string, sourceSum: number) => {
  for (const folder of [...inHome, besideCode]) {
    try {
      const file = readFileSync(join(folder, `${chunk}.bin`))
      const data = file.subarray(8)
      if (file.readUInt32LE(0) === crc32(data, sourceSum)) return data
    } catch {}
  }
  return undefined
}

const writeCache = (folder: string) => {
  mkdirSync(folder, { recursive: true, mode: folder === besideCode ? 0o755 : 0o700 })
  for (const [chunk, { script, sum }] of uncached) {
    const data = withUsualFlags(() => script.createCachedData())
    const header = Buffer.alloc(8)
    header.writeUInt32LE(crc32(data, sum))
    const temporary = join(folder, `${process.pid}.tmp`)
    writeFileSync(temporary, Buffer.concat([header, data]))
    renameSync(temporary, join(folder, `${chunk}.bin`))
  }
}

// Left alone, V8 grows its young generation to 32 MB in any long run, and lets the old one reach four times what is
// live before it collects. The first is held at its initial size, and the second to half as much again.
const HELD_HEAP = "--semi-space-growth-factor=1 --heap-growing-percent=50"
const USUAL_HEAP = "--semi-space-growth-factor=2 --heap-growing-percent=0"

/** V8 refuses a cache that was made under other flags, Node's own caches included. */
const withUsualFlags = <A>(step: () => A): A => {
  setFlagsFromString(USUAL_HEAP)
  const result = step()
  setFlagsFromString(HELD_HEAP)
  return result
}

const load = (chunk: string): unknown => {
  const known = loaded.get(chunk)
  if (known) return known.exports
  const filename = join(__dirname, "chunks", chunk)
  const source = readFileSync(filename)
  const sum = crc32(source)
  const cachedData = readCache(chunk, sum)
  // The bundler has wrapped each chunk in a function, and escaped all that is not ASCII.
  const script = withUsualFlags(
    () =>
      new Script(source.toString("latin1"), {
        filename,
        ...(cachedData ? { cachedData } : {}),
      }),
  )
  if (!cachedData || script.cachedDataRejected) uncached.set(chunk, { script, sum })
  // Without a prototype it is a plain table, which V8 fills with a thousand exports far sooner.
  const module = { exports: Object.create(null) }
  loaded.set(chunk, module)
  script.runInThisContext()(module.exports, requireFromChunk, module, filename, dirname(filename))
  return module.exports
}

const requireFromChunk = Object.assign(
  (name: string) => (name.startsWith("./") ? load(name.slice(2)) : withUsualFlags(() => require(name))),
  {
    resolve: require.resolve,
  },
)

// A cache made at exit holds every function that the run compiled.
process.on("exit", () => {
  for (const folder of uncached.size > 0 ? [besideCode, ...inHome] : []) {
    try {
      return writeCache(folder)
    } catch {}
  }
})

// Node loads these when they are first named, as every run does. Later, it would have to do so without its cache.
for (const name of ["crypto", "performance", "ReadableStream"]) Reflect.get(globalThis, name)

load("main.cjs")
