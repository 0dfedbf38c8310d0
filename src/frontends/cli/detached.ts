/** The commands for detached sessions. Those that need a connection or a screen load it when they run. */
import * as Args from "@effect/cli/Args"
import * as Command from "@effect/cli/Command"
import * as Options from "@effect/cli/Options"
import { Effect, Option } from "effect"
import { MAX_KEY_LENGTH } from "../../core/protocol/command.ts"
import * as Directory from "../../layers/detached/directory.ts"
import { sharingConnections } from "../../layers/fleet/sharing.ts"
import * as Stores from "../../layers/stores/stores.ts"
import { Environment } from "../../layers/system/environment.ts"
import { headline, NO_SESSIONS, readRows, waitsForAnswer, whereAndCost } from "../detached/table.ts"
import { printJson, printLine, report, usageError } from "../stdio.ts"
import { hostLayer } from "./backend.ts"
import { store, withStore } from "./store-flag.ts"
import { described, sessionId as id, type Run, subcommand, toggle } from "./subcommand.ts"

const inline = toggle("inline", "Keep the terminal's own scrollback, in place of the full screen")

const hasTerminal = () => process.stdin.isTTY && process.stdout.isTTY

const showInTerminal = (id: string, inline: boolean) =>
  Effect.gen(function* () {
    const { options, store } = yield* Directory.definitionOf(id)
    const { runTui } = yield* Effect.promise(() => import("../tui/app.ts"))
    const launch = { attach: id, prompt: "", inline, store, persists: true, picksThread: false }
    yield* Effect.provide(runTui({ ...options, grants: undefined }, launch), hostLayer({ store }))
  })

const printRows = (json: boolean) =>
  Effect.gen(function* () {
    const { home } = yield* Environment
    const { rows, problems } = yield* readRows
    for (const problem of problems) yield* report(`peri: ${problem}`)
    if (json) return yield* printJson(rows)
    const lines = rows.map((row) =>
      [headline(row), whereAndCost(row, home), row.question ?? row.problem].filter(Boolean).join("  "),
    )
    yield* printLine(lines.join("\n") || NO_SESSIONS)
  })

const agents = Command.make(
  "agents",
  { json: toggle("json", "Print an array, and exit"), inline, store },
  ({ json, inline }) =>
    Effect.gen(function* () {
      if (json || !hasTerminal()) return yield* printRows(json)
      const { chooseSession } = yield* Effect.promise(() => import("../tui/agents-list.ts"))
      const chosen = yield* Effect.scoped(sharingConnections(chooseSession(inline)))
      if (chosen) yield* showInTerminal(chosen, inline)
    }),
)

const attach = Command.make("attach", { id, inline, store }, ({ id, inline }) =>
  Effect.gen(function* () {
    const whole = yield* Directory.resolve(id)
    if (!hasTerminal())
      return yield* usageError("There is no terminal to draw on. In a script, use peri send and peri logs.")
    yield* showInTerminal(whole, inline)
  }),
)

const sendOptions = {
  id,
  words: Args.repeated(Args.text({ name: "text" })),
  wait: toggle("wait", "Wait for the answer, and print it"),
  key: Options.text("key").pipe(
    Options.withDescription("A prompt that is sent again with the same key is recorded once"),
    Options.optional,
  ),
  store,
}

/** `afterDashes` are the words after `--`, in which `@effect/cli` would still find its `--help`. */
const send = (afterDashes: ReadonlyArray<string>) =>
  Command.make("send", sendOptions, ({ id, words, wait, key }) =>
    Effect.gen(function* () {
      const slip = words.find((word) => /^--[a-z][\w-]*(=\S*)?$/.test(word))
      if (slip) return yield* usageError(`Unknown flag ${slip}. To send it as text, put -- before it.`)
      const prompt = [...words, ...afterDashes].join(" ")
      if (!prompt.trim()) return yield* usageError("There is no prompt to send.")
      // An empty one is a variable that was never set, and would make every later prompt a repeat of the first.
      if (Option.exists(key, ({ length }) => length === 0 || length > MAX_KEY_LENGTH))
        return yield* usageError(`--key takes 1 to ${MAX_KEY_LENGTH} characters.`)
      const whole = yield* Directory.resolve(id)
      const { send } = yield* Effect.promise(() => import("../detached/send.ts"))
      yield* send(whole, { prompt, key: Option.getOrUndefined(key), waits: wait })
    }),
  )

const runSend: Run = (argv) => {
  const at = argv.includes("--") ? argv.indexOf("--") : argv.length
  return subcommand(described("Send a prompt to a detached session.", withStore(send(argv.slice(at + 1)))))(
    argv.slice(0, at),
  )
}

const follow = Options.withAlias(toggle("follow", "Go on printing, until the session's process ends"), "f")

const UNKNOWN = { state: "offline", problem: undefined, question: undefined }

const logs = Command.make("logs", { id, follow, store }, ({ id, follow }) =>
  Effect.gen(function* () {
    const whole = yield* Directory.resolve(id)
    const { followLog, printStored } = yield* Effect.promise(() => import("../detached/logs.ts"))
    const entry = yield* Effect.orElseSucceed(Directory.entry(whole), () => UNKNOWN)
    if (follow && entry.state !== "offline") return yield* followLog(whole)
    const { store } = yield* Directory.definitionOf(whole)
    yield* Effect.provide(printStored(whole), Stores.layer({ store }))
    const { problem, question } = entry
    if (problem) yield* report(`peri: ${problem}`)
    if (question) yield* report(waitsForAnswer(whole))
    if (follow) yield* report("peri: The session is offline, so there is nothing to follow.")
  }),
)

const stop = Command.make("stop", { id, store }, ({ id }) => Effect.flatMap(Directory.resolve(id), Directory.stop))

const rm = Command.make("rm", { id, store }, ({ id }) =>
  Effect.gen(function* () {
    const { forget } = yield* Effect.promise(() => import("../detached/forget.ts"))
    yield* forget(yield* Directory.resolve(id))
  }),
)

export const runs = {
  agents: subcommand(
    described("List the detached sessions. In a terminal the list is live, and Enter attaches.", withStore(agents)),
  ),
  attach: subcommand(
    described("Open the terminal UI on a detached session. /detach leaves it running.", withStore(attach)),
  ),
  send: runSend,
  logs: subcommand(described("Print a detached session's conversation.", withStore(logs))),
  stop: subcommand(described("End a detached session and its commands. Its thread can be resumed.", withStore(stop))),
  rm: subcommand(
    described(
      "Stop a detached session and forget it. Its thread stays, and so does a worktree that holds work.",
      withStore(rm),
    ),
  ),
}
