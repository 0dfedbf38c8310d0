/** The widgets, for other programs. Each draws itself as lines, so it fits any screen that can print them. */
import { CURSOR_MARKER, renderFakeCursor } from "@earendil-works/pi-tui"
import { hunksOf } from "../../layers/system/files/diff.ts"
import { itemLines, markdownLines } from "./cards.ts"
import { diffLines } from "./diff.ts"
import { makeHighlighter } from "./highlight.ts"
import type { Look } from "./look.ts"
import { spinnerFrame } from "./spinner.ts"
import { clean, fit } from "./text.ts"
import { themeNamed } from "./theme.ts"
import { field, menu, type Room } from "./widgets.ts"

export interface Drawing {
  /** Lines with colour codes, none wider than `width`. */
  readonly render: (width: number) => ReadonlyArray<string>
}

export interface Control extends Drawing {
  /** Takes one key, as the terminal sends it. */
  readonly handleInput: (key: string) => void
}

export interface Style {
  readonly theme?: "auto" | "dark" | "light" | "none"
  /** Shows all of a long output. */
  readonly expanded?: boolean
  /** The height of the screen, which a control keeps within. */
  readonly rows?: number
}

export interface Change {
  readonly path: string
  /** Absent for a new file. */
  readonly before?: string | undefined
  readonly after: string
}

export interface ToolCall {
  readonly name: string
  readonly title: string
  readonly status: "waiting" | "running" | "done" | "failed"
  readonly output?: string
  readonly change?: Change
}

export interface Picker {
  readonly title: string
  readonly choices: ReadonlyArray<{ readonly label: string; readonly note?: string }>
  readonly multiple?: boolean
  readonly searchable?: boolean
}

export interface Field {
  readonly name: string
  readonly title: string
  /** What an empty answer stands for. */
  readonly usual?: string
  readonly secret?: boolean
}

const USUAL_ROWS = 24

const highlight = makeHighlighter()

const lookOf = ({ theme = "auto", expanded = false }: Style): Look => ({
  theme: themeNamed(theme),
  expanded,
  highlight,
})

const roomOf = (style: Style): Room => {
  const look = lookOf(style)
  return { look: () => look, rows: () => style.rows ?? USUAL_ROWS }
}

const [CURSOR_BEGINS = "", CURSOR_ENDS = ""] = renderFakeCursor("\n").split("\n")

/** The marks for the cursor are meant for Peri's own screen. A terminal would swallow the text that follows them. */
const printable = ({ render, handleInput }: Control): Control => ({
  handleInput,
  render: (width) =>
    render(width).map((line) =>
      line.replace(CURSOR_MARKER, "").replace(CURSOR_BEGINS, "\x1b[7m").replace(CURSOR_ENDS, "\x1b[27m"),
    ),
})

const hunksIn = ({ before, after }: Change) => hunksOf({ before, after })

export const markdown = (text: string, style: Style = {}): Drawing => ({
  render: (width) => markdownLines(text, width, lookOf(style)),
})

export const diff = (change: Change, style: Style = {}): Drawing => ({
  render: (width) => diffLines(hunksIn(change), change.path, width, lookOf(style)),
})

export const toolCall = ({ name, title, status, output = "", change }: ToolCall, style: Style = {}): Drawing => {
  const access = change ? ({ kind: "edit", path: change.path } as const) : ({ kind: "external" } as const)
  const call = { id: "", name, title, input: {}, access, caller: "model" } as const
  const hunks = change && hunksIn(change)
  return {
    render: (width) => itemLines({ kind: "tool", call, status, output, hunks, children: [] }, width, lookOf(style)),
  }
}

/** It moves with the clock, so draw it again about ten times a second. */
export const spinner = (label: string, style: Style = {}): Drawing => ({
  render: (width) => [fit(`${lookOf(style).theme.accent(spinnerFrame(Date.now()))} ${clean(label)}`, width)],
})

/** `done` gets the places of the chosen ones; nothing after Esc. */
export const picker = (
  spec: Picker,
  done: (chosen: ReadonlyArray<number> | undefined) => void,
  style: Style = {},
): Control => printable(menu(spec, roomOf(style), done))

/** Asks for the fields in turn. `done` gets the answers by name; nothing after Esc. */
export const form = (
  fields: readonly [Field, ...ReadonlyArray<Field>],
  done: (answers: Readonly<Record<string, string>> | undefined) => void,
  style: Style = {},
): Control => {
  const answers = new Map<string, string>()
  const ask = (current: Field, [next, ...rest]: ReadonlyArray<Field>): Control =>
    field(current, roomOf(style), (text) => {
      if (text === undefined) return done(undefined)
      answers.set(current.name, text)
      if (next) shown = ask(next, rest)
      else done(Object.fromEntries(answers))
    })
  let shown = ask(fields[0], fields.slice(1))
  return printable({ render: (width) => shown.render(width), handleInput: (key) => shown.handleInput(key) })
}
