/** The settings of the terminal UI. */
import * as Schema from "effect/Schema"
import * as Setting from "./setting.ts"

export const ThemeSetting = Setting.make({
  key: "theme",
  description: "The terminal UI's colours: auto (the terminal's own palette), dark, light or none.",
  schema: Schema.String,
})

export const Inline = Setting.make({
  key: "inline",
  description: "Keeps the terminal's own scrollback, in place of the full screen.",
  schema: Schema.Boolean,
})

export const StatusLine = Setting.make({
  key: "statusLine",
  description: "A command that prints a status line, given the session as JSON on stdin.",
  schema: () =>
    Schema.Struct({
      type: Schema.optional(Schema.Literal("command")),
      command: Schema.String,
      padding: Schema.optional(Schema.Int.pipe(Schema.between(0, 100))),
      refreshInterval: Schema.optional(Schema.Positive),
    }),
})

export const EditorMode = Setting.make({
  key: "editorMode",
  description: "With vim, the input has Vim's modes and keys.",
  schema: () => Schema.Literal("normal", "emacs", "vim"),
})

export const RespectGitignore = Setting.make({
  key: "respectGitignore",
  description: "Whether the completion of @files leaves out those that git ignores. By default it does.",
  schema: Schema.Boolean,
})

export const NOTIFICATION_CHANNELS = [
  "auto",
  "terminal_bell",
  "iterm2",
  "iterm2_with_bell",
  "kitty",
  "ghostty",
  "notifications_disabled",
] as const

export const NotificationChannel = Setting.make({
  key: "preferredNotifChannel",
  description: "How the terminal calls you back for a question, or at the end of a long turn.",
  schema: () => Schema.Literal(...NOTIFICATION_CHANNELS),
})

export const NotifyAfterSeconds = Setting.make({
  key: "notifyAfterSeconds",
  description: "How long a turn must take for its end to call you back.",
  schema: Schema.NonNegative,
})

export const Keybindings = Setting.make({
  key: "keybindings",
  description: 'The keys of actions in the terminal UI, as in {"background": "ctrl+x"}. An empty list unbinds one.',
  schema: () => Schema.Record({ key: Schema.String, value: Schema.Union(Schema.String, Schema.Array(Schema.String)) }),
})

export const INTERFACE_SETTINGS: ReadonlyArray<Setting.Setting<unknown>> = [
  ThemeSetting,
  Inline,
  StatusLine,
  EditorMode,
  RespectGitignore,
  NotificationChannel,
  NotifyAfterSeconds,
  Keybindings,
]
