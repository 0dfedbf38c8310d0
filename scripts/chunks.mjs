// Bundler plugins that work on the finished chunks.

/** Leaves the launcher no work: each chunk is one function, and all ASCII, which needs no decoding and half the memory. */
export const readyToRun = {
  name: "ready-to-run",
  generateBundle: (_, bundle) => {
    for (const chunk of Object.values(bundle)) {
      const escaped = chunk.code.replace(
        /[\u0080-\uffff]/g,
        (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
      )
      chunk.code = `(function(exports,require,module,__filename,__dirname){${escaped}\n})`
    }
  },
}

/** The protocol's codecs, whose types alone a process needs of its own sessions, those of stored entries, and the library of subcommands. */
const NOT_AT_START =
  /src\/core\/protocol\/(command|event|features|json|options|outcome|request|views)\.ts$|conversation\/entry\.ts$|@effect\/cli\//

/** The modules of a chunk, and of all that it loads before it runs. */
const modulesOf = (chunk, bundle) => [
  ...Object.keys(chunk.modules).filter((id) => chunk.modules[id].renderedLength > 0),
  ...chunk.imports.flatMap((name) => (bundle[name] ? modulesOf(bundle[name], bundle) : [])),
]

/** One import without `type` would make every start slower, and no test would notice. */
export const leanStart = {
  name: "lean-start",
  generateBundle: (_, bundle) => {
    const entry = Object.values(bundle).find(({ isEntry }) => isEntry)
    const found = modulesOf(entry, bundle).find((id) => NOT_AT_START.test(id))
    if (found) throw new Error(`Every start would load ${found}. Import its types alone, or load it with import().`)
  },
}
