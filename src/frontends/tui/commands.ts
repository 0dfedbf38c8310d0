/** The commands that belong to the terminal itself. All others are the session's. */

import { Effect } from "effect"
import { shorten } from "../../core/conversation/unicode.ts"
import { Effort } from "../../core/protocol/choices.ts"
import { Command } from "../../core/protocol/client.ts"
import type { CommandInfo, SessionInfo } from "../../core/protocol/views.ts"
import { editSetting } from "../../layers/settings/edit.ts"
import type { LocalCommand } from "./attachment.ts"
import { everydayCommands } from "./everyday-commands.ts"
import { pickModel, switchModel, userSettings } from "./models.ts"
import type { Screen } from "./screen.ts"
import { pick } from "./screen.ts"
import { setUp } from "./setup.ts"
import { THEMES } from "./theme.ts"
import { pickThread } from "./thread-picker.ts"

const named = (screen: Screen, title: string, names: ReadonlyArray<string>, current?: string) =>
  screen.oneDialog(
    pick(
      screen,
      { title, current: names.indexOf(current ?? "") },
      names.map((name) => ({ value: name, label: name, note: name === current ? "current" : "" })),
    ),
  )

const localCommands: ReadonlyArray<LocalCommand> = [
  {
    name: "help",
    description: "List the commands and keys",
    run: ({ screen, session }) =>
      Effect.flatMap(session.describe, (info) => {
        const lines = allCommands(info)
          .toSorted((a, b) => a.name.localeCompare(b.name))
          .map(
            ({ name, description }) =>
              `\`/${name}\`${" ".repeat(Math.max(1, 20 - name.length))}${shorten(description, 80)}`,
          )
        return screen.say("output", `${lines.join("\n")}\n\n${screen.settings().keys.help}`)
      }),
  },
  {
    name: "model",
    description: "Choose the model",
    argumentHint: "[name]",
    run: ({ screen, session }, args) =>
      Effect.gen(function* () {
        const model = args || (yield* screen.oneDialog(pickModel(screen, session)))
        if (model) yield* switchModel(screen, session, model, args !== "")
      }),
  },
  {
    name: "effort",
    description: "Choose how hard the model thinks",
    run: ({ screen, session }, args) =>
      Effect.gen(function* () {
        const chosen = Effort.literals.some((level) => level === args)
          ? args
          : yield* named(
              screen,
              "How hard should it think?",
              Effort.literals,
              (yield* session.describe).controls.effort,
            )
        const effort = Effort.literals.find((level) => level === chosen)
        if (effort)
          yield* Effect.zipRight(
            session.submit(Command.Configure({ change: { effort } })),
            screen.say("info", `The effort is now ${effort}.`),
          )
      }),
  },
  {
    name: "login",
    description: "Set up a provider, key and model",
    run: ({ screen, session, reopen }) =>
      Effect.gen(function* () {
        const model = yield* screen.oneDialog(setUp(screen, session.cwd))
        if (!model) return
        if (yield* reopen(model)) return
        yield* screen.say("info", `${model} is saved for new sessions. This one can choose it after /reload.`)
      }),
  },
  {
    name: "resume",
    description: "Go on with an earlier thread",
    argumentHint: "[id]",
    run: ({ screen, session, leave }, args) =>
      Effect.flatMap(args ? Effect.succeed(args) : pickThread(screen, session.cwd, session.id), (id) =>
        id ? leave({ open: { resume: { id } } }) : Effect.void,
      ),
  },
  {
    name: "clear",
    aliases: ["new", "reset"],
    description: "Start a new thread",
    run: ({ leave }) => leave({ open: { cleared: true } }),
  },
  {
    name: "theme",
    description: "Choose the colours",
    run: ({ screen }, args) =>
      Effect.gen(function* () {
        const name =
          THEMES.find((known) => known === args) ??
          (yield* named(screen, "Choose the colours", THEMES, screen.settings().theme))
        if (!name) return
        screen.applySettings({ ...screen.settings(), theme: name })
        yield* editSetting(yield* userSettings, "theme", () => name)
      }),
  },
  ...everydayCommands,
  { name: "detach", description: "Leave, and let the session go on", run: ({ detach }) => detach },
  { name: "exit", aliases: ["quit"], description: "Leave Peri", run: ({ leave }) => leave(undefined) },
]

type Offered = Pick<SessionInfo, "commands">

/** The terminal's command for what was typed, unless it is the session's to run. */
export const localCommandFor = (name: string, args: string, { commands }: Offered): LocalCommand | undefined => {
  const local = localCommands.find((own) => own.name === name || own.aliases?.includes(name))
  if (local?.givesWay && commands.some((other) => other.name === name)) return undefined
  return local?.takes?.(args) === false ? undefined : local
}

export const allCommands = (offered: Offered): ReadonlyArray<CommandInfo> => {
  const own = localCommands.filter(({ name }) => localCommandFor(name, "", offered))
  return [...own, ...offered.commands.filter(({ name }) => !own.some((local) => local.name === name))]
}
