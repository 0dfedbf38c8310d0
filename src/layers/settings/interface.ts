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
  schema: Schema.Struct({ type: Schema.optional(Schema.Literal("command")), command: Schema.String }),
})
