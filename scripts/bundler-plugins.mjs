// Changes to libraries that save start-up time. Each fails the build if a new version no longer fits it.
import { resolve } from "node:path"

const rewriting = (name, id, ...replacements) => ({
  name,
  transform: {
    filter: { id },
    handler: (code, path) =>
      replacements.reduce((text, [pattern, replacement]) => {
        const changed = text.replace(pattern, replacement)
        if (changed === text) throw new Error(`${name}: ${path} no longer holds ${pattern}`)
        return changed
      }, code),
  },
})

export const lightHeaders = {
  name: "light-headers",
  transform: {
    filter: { id: /node_modules\/(@anthropic-ai\/sdk|openai)\//, code: /(new|instanceof) Headers\b/ },
    handler: (code) =>
      `import { Headers } from ${JSON.stringify(resolve("src/layers/models/light-headers.ts"))};${code}`,
  },
}

/** Merely naming one of these globals loads it. The SDKs do so to see that a request's body is none of them. */
export const lightBodies = rewriting(
  "light-bodies",
  /node_modules\/(@anthropic-ai\/sdk|openai)\/client\.mjs$/,
  [/body instanceof FormData/g, 'body[Symbol.toStringTag] === "FormData"'],
  [
    /globalThis\.ReadableStream &&\s+([\w.]+) instanceof globalThis\.ReadableStream/g,
    '$1?.[Symbol.toStringTag] === "ReadableStream"',
  ],
)

/** Effect declares a hundred ready-made schemas as classes, which a bundler must otherwise keep and Peri evaluate. */
export const shakeableSchemas = rewriting("shakeable-schemas", /effect\/dist\/esm\/Schema\.js$/, [
  /^(export )?class (\w+) extends (?:(?!^(?:export|class|const|function|\/\*\*))[^])*? \{\}$/gm,
  (whole, exported = "", name) => `${exported}const ${name} = /*#__PURE__*/ (() => ${whole.slice(exported.length)})();`,
])

/** As it loads, Effect formats a stack trace to learn whether a frame was optimised away. In V8 it never is. */
export const noStackProbe = rewriting("no-stack-probe", /effect\/dist\/esm\/Utils\.js$/, [
  /(const isNotOptimizedAway =).*/,
  "$1 true;",
])

/** libsql asks for a whole diagnostic report of the process, only to learn which C library it runs on. */
export const quickLibsql = rewriting(
  "quick-libsql",
  /libsql\/index\.js$/,
  [/^const .* = require\("(?:@neon-rs\/load|detect-libc)"\);$/gm, ""],
  [
    /^function requireNative\(\) \{[^]*?^\}/m,
    () => `function requireNative() {
      const { platform, arch } = process
      const libc = platform === "linux" && require("node:fs").readFileSync("/proc/self/maps", "latin1").includes("ld-musl") ? "musl" : "gnu"
      const name = "@libsql/" + platform + "-" + arch + ({ linux: "-" + libc + (arch === "arm" ? "eabihf" : ""), win32: "-msvc" }[platform] ?? "")
      // pnpm keeps it beside libsql alone.
      try { return require(name) } catch { return require(require.resolve(name, { paths: [require.resolve("libsql")] })) }
    }`,
  ],
)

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
