/** `peri threads`. */

import { Args, Command, Options } from "@effect/cli"
import { Effect, Option } from "effect"
import { conversation } from "../../core/conversation/transcript.ts"
import { type StoredThread, type StoreError, ThreadStore, type ThreadSummary } from "../../core/thread/thread-store.ts"
import { excerptOf } from "../../layers/stores/excerpt.ts"
import { deleteFamily, familyOf } from "../../layers/stores/family.ts"
import { toMarkdown } from "../../layers/stores/markdown.ts"
import * as Stores from "../../layers/stores/stores.ts"
import { exportLines } from "../../layers/stores/transfer.ts"
import { printJson, printLine, report } from "../stdio.ts"
import { optionsOf } from "./flag-options.ts"
import { type SessionFlags, sessionFlags } from "./flags.ts"
import { importAll, importOne } from "./import-threads.ts"
import { LaunchFolder } from "./launch.ts"
import { runCommand } from "./one-command.ts"
import { hostOptions } from "./session-flags.ts"
import { described, json, subcommand } from "./subcommand.ts"

const id = Args.text({ name: "id" }).pipe(Args.withDescription("A thread's id, as peri threads list prints it"))
const all = Options.boolean("all").pipe(Options.withDescription("In every folder, not only this one"))
const flags = optionsOf({ store: sessionFlags.store, settings: sessionFlags.settings })
type Flags = Pick<SessionFlags, "store" | "settings">

const withStore = <A, E, R>(given: Flags, use: (store: ThreadStore["Type"], cwd: string) => Effect.Effect<A, E, R>) =>
  Effect.gen(function* () {
    const cwd = yield* LaunchFolder
    return yield* Effect.provide(
      Effect.flatMap(ThreadStore, (store) => use(store, cwd)),
      Stores.layer(yield* hostOptions(given, cwd)),
    )
  })

const rowOf = ({ id, updatedAt, title, cwd }: ThreadSummary, everywhere: boolean) =>
  [id, new Date(updatedAt).toISOString().slice(0, 16), everywhere && cwd, title].filter(Boolean).join("  ")

const printRows = <A>(items: ReadonlyArray<A>, json: boolean, row: (item: A) => string, none: string) =>
  json ? printJson(items) : printLine(items.map(row).join("\n") || none)

const reportDamage = ({ damage }: StoredThread) => (damage ? report(`peri: ${damage}`) : Effect.void)

/** As much of the thread as can be read. What cannot is named on stderr. */
const read = (store: ThreadStore["Type"], id: string) => Effect.tap(store.read(id), reportDamage)

const limit = Options.integer("limit").pipe(Options.withDescription("List only this many"), Options.withDefault(0))

const list = Command.make("list", { all, json, flags, limit }, ({ all, json, flags, limit }) =>
  withStore(flags, (store, cwd) =>
    Effect.gen(function* () {
      const threads = yield* store.list({ cwd: all ? undefined : cwd, limit: limit > 0 ? limit : undefined })
      yield* printRows(threads, json, (thread) => rowOf(thread, all), "There are no threads here.")
    }),
  ),
)

/** One thread that cannot be read costs only itself. A store that cannot even list any more fails the command. */
const skipThread = (store: ThreadStore["Type"], id: string, { message }: StoreError) =>
  Effect.gen(function* () {
    yield* store.list({ limit: 1 })
    yield* report(`peri: Thread ${id} was not searched. ${message}`)
    return undefined
  })

const search = Command.make(
  "search",
  { all, json, flags, words: Args.text({ name: "text" }) },
  ({ all, json, flags, words }) =>
    withStore(flags, (store, cwd) =>
      Effect.gen(function* () {
        const hits: Array<ThreadSummary & { readonly excerpt: string }> = []
        for (const summary of yield* store.list({ cwd: all ? undefined : cwd })) {
          const excerpt = yield* read(store, summary.id).pipe(
            Effect.map((thread) => excerptOf(thread, words)),
            Effect.catchAll((error) => skipThread(store, summary.id, error)),
          )
          if (excerpt) hits.push({ ...summary, excerpt })
        }
        yield* printRows(hits, json, (hit) => `${rowOf(hit, all)}\n    ${hit.excerpt}`, "No thread holds that.")
      }),
    ),
)

const show = Command.make("show", { json, flags, id }, ({ json, flags, id }) =>
  withStore(flags, (store) =>
    Effect.flatMap(read(store, id), (thread) =>
      json ? printJson({ ...thread.header, messages: conversation(thread.entries) }) : printLine(toMarkdown(thread)),
    ),
  ),
)

const format = Options.choice("format", ["jsonl", "markdown"]).pipe(
  Options.withDescription("jsonl (the default) can be imported; markdown is for reading"),
  Options.withDefault("jsonl"),
)

const exporting = Command.make("export", { format, flags, id }, ({ format, flags, id }) =>
  withStore(flags, (store) =>
    Effect.gen(function* () {
      if (format === "markdown") return yield* printLine(toMarkdown(yield* read(store, id)))
      const threads = yield* familyOf(id)
      for (const thread of threads) yield* reportDamage(thread)
      for (const line of exportLines(threads)) yield* printLine(line)
    }),
  ),
)

const importing = Command.make(
  "import",
  { flags, source: Args.optional(Args.text({ name: "file or Claude Code session id" })) },
  ({ flags, source }) =>
    withStore(flags, (_, cwd) => (Option.isSome(source) ? importOne(source.value, cwd) : importAll(cwd))),
)

const fork = Command.make("fork", { flags, id }, ({ flags, id }) =>
  withStore(flags, (store) =>
    Effect.gen(function* () {
      const original = yield* read(store, id)
      const header = { id: crypto.randomUUID(), cwd: original.header.cwd, createdAt: Date.now() }
      yield* store.create({ header, entries: original.entries })
      yield* printLine(header.id)
    }),
  ),
)

const deleting = Command.make("delete", { flags, id }, ({ flags, id }) =>
  withStore(flags, () => Effect.zipRight(deleteFamily(id), printLine(`Deleted ${id}.`))),
)

const rewind = Command.make(
  "rewind",
  {
    to: Options.text("to").pipe(
      Options.withDescription("The number of a prompt, or undo. Without it, the prompts are listed"),
      Options.withDefault(""),
    ),
    what: Options.choice("what", ["both", "files", "conversation"]).pipe(
      Options.withDescription("What to put back. By default, both"),
      Options.withDefault("both"),
    ),
    yes: Options.boolean("yes").pipe(Options.withDescription("Do it. Without this, it only shows what would change")),
    skip: Options.repeated(Options.text("skip")).pipe(Options.withDescription("A file or folder to leave as it is")),
    include: Options.repeated(Options.text("include")).pipe(
      Options.withDescription("A file or folder to put back even if the change may not be the agent's"),
    ),
    flags,
    id,
  },
  ({ to, what, yes, skip, include, flags, id }) =>
    Effect.gen(function* () {
      const { cwd } = (yield* withStore(flags, (store) => store.read(id))).header
      const options = { cwd, resume: { id }, bare: true, settings: flags.settings }
      const paths = [
        ...skip.map((path) => `--skip ${JSON.stringify(path)}`),
        ...include.map((path) => `--include ${JSON.stringify(path)}`),
      ]
      yield* runCommand(
        options,
        yield* hostOptions(flags, yield* LaunchFolder),
        `/rewind ${to && `${to} ${what} ${paths.join(" ")} ${yes ? "--yes" : ""}`}`,
      )
    }),
)

const command = Command.make("threads").pipe(
  Command.withSubcommands([
    described("List threads, the latest first", list),
    described("Print a conversation", show),
    described("Find the threads that hold a text", search),
    described("Print a thread, to import elsewhere or as Markdown", exporting),
    described("Read an export, or Claude Code's conversations", importing),
    described("Copy a thread, and print the copy's id", fork),
    described("Delete a thread and those of its sub-agents", deleting),
    described("Put files or the conversation back to before a prompt", rewind),
  ]),
)

export const run = subcommand(command)
