/** The terminal's commands for a day's work: the clipboard, the editor, its own settings, tasks and copies of a thread. */
import { mkdirSync } from "node:fs"
import { dirname, join } from "node:path"
import { Effect } from "effect"
import { textOf } from "../../core/conversation/message.ts"
import { editSetting } from "../../layers/settings/edit.ts"
import { INTERFACE_SETTINGS, NOTIFICATION_CHANNELS } from "../../layers/settings/interface.ts"
import { ownSettingIn, read } from "../../layers/settings/sources.ts"
import * as Disk from "../../layers/system/disk.ts"
import { Environment } from "../../layers/system/environment.ts"
import { projectOf } from "../../layers/system/project.ts"
import { Problem } from "../problem.ts"
import type { Attachment, LocalCommand } from "./attachment.ts"
import { userSettings } from "./models.ts"
import { copyWithProgram, editFile } from "./outside.ts"
import { pick } from "./screen.ts"
import { showTasks } from "./task-view.ts"
import { THEMES } from "./theme.ts"

const isEmpty = (args: string) => args === ""

const copy = ({ screen, session, variables }: Attachment, args: string) =>
  Effect.gen(function* () {
    const { messages } = yield* session.replay
    const replies = messages.flatMap((message) => (message.role === "assistant" && textOf(message).trim()) || [])
    const reply = replies[replies.length - Number(args || 1)]
    if (!reply) return yield* new Problem({ message: `There is no such reply: this thread has ${replies.length}.` })
    screen.tui.terminal.write(`\x1b]52;c;${Buffer.from(reply).toString("base64")}\x07`)
    yield* copyWithProgram(reply, variables)
    yield* screen.say("info", `Sent ${reply.length} characters to the clipboard.`)
  })

const editInstructions = ({ screen, session, variables, reopen }: Attachment) =>
  Effect.gen(function* () {
    const { claudeHome, home } = yield* Environment
    const loaded = (yield* session.diagnose).flatMap(({ area, status, name, path = name }) =>
      area === "memory" && status === "loaded" ? [path] : [],
    )
    const usual = [join(projectOf(session.cwd).root, "CLAUDE.md"), join(claudeHome, "CLAUDE.md")]
    const choices = [...new Set([...loaded, ...usual])].map((path) => ({
      value: path,
      label: Disk.withTilde(path, home),
      note: loaded.includes(path) ? "" : "not in use yet",
    }))
    const path = yield* screen.oneDialog(pick(screen, { title: "Edit which instructions?" }, choices))
    if (!path) return
    yield* Disk.attempt(path, () => mkdirSync(dirname(path), { recursive: true }))
    yield* screen.lend(editFile(path, variables))
    const isIdle = screen.view().busySince === undefined && screen.view().tasks.length === 0
    const isReloaded = isIdle && (yield* reopen())
    if (!isReloaded) yield* screen.say("info", "The model gets the change after /reload.")
  })

/** The settings that have a few values to choose from. The first is the default. */
const CHOICES: Readonly<Record<string, ReadonlyArray<string | boolean>>> = {
  theme: THEMES,
  editorMode: ["normal", "vim"],
  preferredNotifChannel: NOTIFICATION_CHANNELS,
  inline: [false, true],
}

const configure = ({ screen, session, outbox, refreshSettings }: Attachment) =>
  Effect.gen(function* () {
    const sources = yield* read(session.cwd, undefined)
    const settings = yield* Effect.forEach(
      INTERFACE_SETTINGS.filter(({ key }) => key in CHOICES),
      (setting) =>
        Effect.map(ownSettingIn(sources, setting), (found) => ({
          value: setting.key,
          label: setting.key,
          note: JSON.stringify(found?.value ?? CHOICES[setting.key]?.[0]).replaceAll('"', ""),
        })),
    )
    const key = yield* pick(screen, { title: "Change a saved setting" }, [
      ...settings,
      { value: "", label: "List all the others" },
    ])
    if (key === "") yield* outbox.send("/config")
    if (!key) return
    const values = (CHOICES[key] ?? []).map((value) => ({ value, label: String(value) }))
    const now = settings.find(({ value }) => value === key)?.note
    const value = yield* pick(screen, { title: key, current: values.findIndex(({ label }) => label === now) }, values)
    if (value === undefined) return
    const { home } = yield* Environment
    const file = yield* userSettings
    yield* editSetting(file, key, () => value)
    yield* refreshSettings
    yield* screen.say(
      "info",
      `Saved ${key} in ${Disk.withTilde(file, home)}.${key === "inline" ? " It holds from the next start." : ""}`,
    )
  }).pipe(screen.oneDialog)

const fork = ({ screen, session, leave }: Attachment) =>
  Effect.gen(function* () {
    if (screen.view().busySince !== undefined)
      return yield* new Problem({ message: "Interrupt the turn before you fork." })
    if ((yield* session.history).length === 0) return yield* new Problem({ message: "There is nothing to fork yet." })
    yield* leave({ open: { resume: { id: session.id }, fork: true } })
  })

export const everydayCommands: ReadonlyArray<LocalCommand> = [
  { name: "tasks", description: "Watch or stop background work", takes: isEmpty, run: showTasks },
  {
    name: "copy",
    givesWay: true,
    description: "Copy the last reply, or an earlier one",
    argumentHint: "[replies back]",
    run: copy,
  },
  { name: "memory", description: "Edit the instruction files", takes: isEmpty, run: editInstructions },
  {
    name: "config",
    description: "Change and save settings",
    argumentHint: "[key [value]]",
    takes: isEmpty,
    run: configure,
  },
  { name: "fork", givesWay: true, description: "Go on in a copy of this thread", run: fork },
  {
    name: "reload-plugins",
    givesWay: true,
    aliases: ["reload"],
    description: "Read plugins, settings and instructions again",
    run: ({ screen, reopen, refreshSettings }) =>
      screen.view().busySince === undefined
        ? Effect.zipRight(refreshSettings, reopen())
        : new Problem({ message: "Interrupt the turn before you reload." }),
  },
]
