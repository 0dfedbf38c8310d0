/** The keys and tokens that a session holds. Each is masked in tool results, progress and saved output. */
import { readFileSync } from "node:fs"
import { join } from "node:path"
import { Context, Effect, Either, Predicate } from "effect"
import { type MaskText } from "../../core/tool/mask.ts"
import { secretsIn } from "../stores/credentials.ts"
import { stat } from "../system/disk.ts"
import { Environment } from "../system/environment.ts"
import { hostSecrets } from "./host-secrets.ts"
import { Settings } from "./settings.ts"

export const MASKED = "[masked secret]"

type Write = (text: string) => void

export class Secrets extends Context.Tag("peri/Secrets")<
  Secrets,
  {
    /** For whatever obtains a secret while the session runs. Those in variables and settings are held already. */
    readonly hold: (secret: string | undefined) => Effect.Effect<void>
    readonly mask: MaskText
    /** Runs `use` with a `write` that masks, also a secret that comes in two pieces. */
    readonly masking: <A, E, R>(write: Write, use: (write: Write) => Effect.Effect<A, E, R>) => Effect.Effect<A, E, R>
  }
>() {}

/** A shorter key is a placeholder for a local server, such as `ollama`. Masking it would garble ordinary text. */
const SHORTEST = 8

/** The names of variables, settings and headers under which Peri is given keys of its own. */
const OWN_KEY =
  /^(?:(?:ANTHROPIC|OPENAI|LANGFUSE|CLAUDE|PERI)_\w*(?:(?:API|SECRET)_KEY|TOKEN)|(?:x-)?api-?key|authToken|secretKey|client_?secret|(?:access|refresh|id)_token|authorization)$/i
/** Other programs' keys are masked too, if the value is no word or path, as `POSTGRES_PASSWORD=postgres` is. */
const OTHER_KEY = /(?:key|token|secret|password)$/i
const LOOKS_RANDOM = /^(?=.*\d)(?=.*[a-z])\w[\w+/=.-]{19,}$/i

const MAX_DEPTH = 8

const keysIn = (data: unknown, settings: Settings["Type"], depth = 0): ReadonlyArray<string | undefined> => {
  if (!Predicate.isObject(data) || depth > MAX_DEPTH) return []
  return Object.entries(data).flatMap(([name, value]: [string, unknown]) => {
    if (typeof value !== "string") return keysIn(value, settings, depth + 1)
    if (name === "store") return secretsIn(value)
    if (name === "apiKeyEnv") return [settings.variables[value]]
    if (/^(?:ANTHROPIC_CUSTOM|OTEL_\w+)_HEADERS$/.test(name)) {
      const pairs = Array.from(value.matchAll(/([\w-]+) *[:=] *([^\n,]+)/g), (match) => [match[1], match[2]])
      return keysIn(Object.fromEntries(pairs), settings, depth + 1)
    }
    const key = value.replace(/^(?:Bearer|Basic) /, "")
    const isKey = OWN_KEY.test(name) || (OTHER_KEY.test(name) && LOOKS_RANDOM.test(key))
    return isKey && !key.includes("${") ? [key] : []
  })
}

/** How many characters at the end of the text could be the start of the secret. */
const overlap = (text: string, secret: string) => {
  const end = text.slice(-(secret.length - 1))
  const first = secret.charAt(0)
  let at = end.indexOf(first)
  while (at >= 0 && !secret.startsWith(end.slice(at))) at = end.indexOf(first, at + 1)
  return at < 0 ? 0 : end.length - at
}

/** The tokens of MCP servers. Whoever needs them reports a file that cannot be read. */
const loginsIn = (file: string): unknown =>
  stat(file)?.isFile() && Either.getOrUndefined(Either.try((): unknown => JSON.parse(readFileSync(file, "utf8"))))

const secretsOf = (settings: Settings["Type"], loginsFile: string, ofHost: ReadonlyArray<string>): Secrets["Type"] => {
  const added = new Set<string | undefined>(ofHost)
  let longestFirst: ReadonlyArray<string> | undefined

  const held = () => {
    longestFirst ??= [
      ...new Set([...added, ...keysIn([settings.variables, settings.sources, loginsIn(loginsFile)], settings)]),
    ]
      .map((secret) => secret?.trim() ?? "")
      .filter(({ length }) => length >= SHORTEST)
      .sort((a, b) => b.length - a.length)
    return longestFirst
  }
  const mask = (text: string) => held().reduce((rest, secret) => rest.replaceAll(secret, MASKED), text)

  return {
    mask,
    hold: (secret) =>
      Effect.sync(() => {
        added.add(secret)
        longestFirst = undefined
      }),
    masking: (write, use) =>
      Effect.suspend(() => {
        let undecided = ""
        const masked = (piece: string) => {
          const text = mask(undecided + piece)
          const decided = text.length - Math.max(0, ...held().map((secret) => overlap(text, secret)))
          undecided = text.slice(decided)
          if (decided > 0) write(text.slice(0, decided))
        }
        const flush = Effect.sync(() => {
          if (undecided) write(undecided)
          undecided = ""
        })
        return Effect.ensuring(use(masked), flush)
      }),
  }
}

export const make: Effect.Effect<Secrets["Type"], never, Settings | Environment> = Effect.gen(function* () {
  const { periHome } = yield* Environment
  return secretsOf(yield* Settings, join(periHome, "oauth.json"), (yield* hostSecrets).values)
})

/** All that the core needs of them. */
export const mask: Effect.Effect<MaskText, never, Secrets> = Effect.map(Secrets, (secrets) => secrets.mask)
