/** The two widgets that every dialog is made of: a menu, and a line to fill in. */

import {
  type Component,
  CURSOR_MARKER,
  fuzzyFilter,
  Input,
  matchesKey,
  renderFakeCursor,
  visibleWidth,
} from "@earendil-works/pi-tui"
import type { Look } from "./look.ts"
import type { Lines } from "./text.ts"
import { clean, fit, hang, wrap } from "./text.ts"
import type { Theme } from "./theme.ts"

export interface Sheet {
  readonly title: string
  /** What to read before answering. It scrolls if it is long. */
  readonly body?: ((width: number, look: Look) => Lines) | undefined
  /** Comes after the body, and stays in sight while that scrolls, unless it is long itself. */
  readonly remarks?: Sheet["body"]
  /** The body changes while it is shown, and its end matters most. */
  readonly follows?: boolean
}

export interface Choice {
  readonly label: string
  readonly note?: string | undefined
  /** Further lines, below the label. */
  readonly details?: ReadonlyArray<string> | undefined
}

export interface MenuSpec extends Sheet {
  /** A function is asked anew at each key and each drawing, for a list that changes while it is shown. */
  readonly choices: ReadonlyArray<Choice> | (() => ReadonlyArray<Choice>)
  readonly whenEmpty?: string
  /** The place of the choice that is marked at first. */
  readonly current?: number
  readonly multiple?: boolean
  /** Typing narrows the choices. Otherwise a digit picks one. */
  readonly searchable?: boolean
}

export interface Room {
  readonly look: () => Look
  /** How many a widget may take. */
  readonly rows: () => number
}

export type Widget = Component & { readonly handleInput: (data: string) => void }

const VISIBLE_CHOICES = 8
const MAX_PINNED_REMARKS = 4
/** With fewer rows, as in an editor's panel, a widget does without its blank lines, last rule and line of keys. */
const ROOMY_ROWS = 16
/** The rules, the blank lines, and the line that says how much more there is. */
const FRAME_ROWS = { roomy: 5, cramped: 2 }
/** What a menu needs besides its choices. */
const MENU_ROWS = { roomy: 7, cramped: 4 }
/** A longer label does not push the notes of the others aside. */
const MAX_LABEL_COLUMNS = 32

const sizeOf = (room: Room) => (room.rows() < ROOMY_ROWS ? "cramped" : "roomy")

const sheet = (
  { title, body, remarks, follows }: Sheet,
  room: Room,
  controls: (width: number, theme: Theme) => Lines,
  onKey: (data: string) => void,
): Widget => {
  let top = 0
  let page = 1
  let drawn: { readonly width: number; readonly look?: Look; readonly lines: Lines } = { width: 0, lines: [] }
  return {
    capturesViewportInput: body !== undefined,
    invalidate: () => {},
    handleInput: (data) => {
      if (matchesKey(data, "pageDown")) top += page
      else if (matchesKey(data, "pageUp")) top = Math.max(0, top - page)
      else onKey(data)
    },
    render: (width) => {
      const look = room.look()
      const { theme } = look
      const inner = width - 2
      const wasAtEnd = top >= drawn.lines.length - page
      const said = remarks?.(inner, look) ?? []
      const pinned = said.length <= MAX_PINNED_REMARKS ? said : []
      if (follows || drawn.width !== width || drawn.look !== look)
        drawn = { width, look, lines: [...(body?.(inner, look) ?? []), ...said.slice(pinned.length)] }
      const [above, below] = [wrap(theme.bold(clean(title)), inner), controls(inner, theme)]
      page = Math.max(2, room.rows() - above.length - pinned.length - below.length - FRAME_ROWS[sizeOf(room)])
      // The line that says there is more might as well be the last line.
      if (drawn.lines.length === page + 1) page += 1
      if (follows && wasAtEnd) top = Infinity
      top = Math.max(0, Math.min(top, drawn.lines.length - page))
      const more =
        drawn.lines.length > page
          ? [theme.warn(fit(`Lines ${top + 1}-${top + page} of ${drawn.lines.length} · pgup/pgdn`, inner))]
          : []
      const middle = [...drawn.lines.slice(top, top + page), ...more, ...pinned]
      const rule = theme.accent("─".repeat(width))
      if (sizeOf(room) === "cramped") return [rule, ...hang("  ", "  ", [...above, ...middle, ...below])]
      return [rule, ...hang("  ", "  ", [...above, ...(middle.length > 0 ? ["", ...middle] : []), "", ...below]), rule]
    },
  }
}

/** Those that hold every word, in their own order. Failing that, the labels that hold its letters, the best first. */
const matching = <A extends Choice>(choices: Array<A>, query: string): Array<A> => {
  const words = query.toLowerCase().split(" ").filter(Boolean)
  if (words.length === 0) return choices
  const found = choices.filter(({ label, note = "", details = [] }) => {
    const text = [label, note, ...details].join(" ").toLowerCase()
    return words.every((word) => text.includes(word))
  })
  return found.length > 0 ? found : fuzzyFilter(choices, query, ({ label }) => label)
}

/** Where the notes begin, so that they form a column. */
const labelColumns = (choices: ReadonlyArray<Choice>, most: number) => {
  const widths = choices.flatMap(({ label, note }) => (note ? visibleWidth(clean(label)) : []))
  return Math.max(0, ...widths.filter((width) => width <= most))
}

/** A long note wraps in its own column, if that is wide enough to read. Later lines are indented by 3 already. */
const besideEachOther = (head: string, note: string, width: number): Lines => {
  const columns = visibleWidth(head)
  if (columns > width / 2 || head.includes("\n")) return wrap(head + note, width - 5)
  return hang(head, " ".repeat(Math.max(0, columns - 3)), wrap(note, width - 2 - columns))
}

/** `done` gets the places of the chosen ones; nothing if the menu was dismissed. */
export const menu = (spec: MenuSpec, room: Room, done: (chosen: ReadonlyArray<number> | undefined) => void): Widget => {
  const placed = () =>
    (typeof spec.choices === "function" ? spec.choices() : spec.choices).map((choice, place) => ({ ...choice, place }))
  const query = Object.assign(new Input({ prompt: "Search: " }), { focused: true })
  const ticked = new Set<number>()
  let shown = placed()
  let at = Math.max(0, spec.current ?? 0)

  const narrow = () => {
    shown = matching(placed(), query.getValue())
    at = Math.max(0, Math.min(at, shown.length - 1))
  }
  const isLive = typeof spec.choices === "function"

  const pick = (choice: (typeof shown)[number] | undefined) => {
    if (choice && !spec.multiple) done([choice.place])
    else if (choice && !ticked.delete(choice.place)) ticked.add(choice.place)
  }
  const confirm = () => {
    const current = shown[at]
    if (ticked.size > 0) done([...ticked].sort((a, b) => a - b))
    else if (current) done([current.place])
  }
  const onKey = (data: string) => {
    if (isLive) narrow()
    if (matchesKey(data, "escape") || matchesKey(data, "ctrl+c")) done(undefined)
    else if (matchesKey(data, "up")) at = (at + shown.length - 1) % shown.length || 0
    else if (matchesKey(data, "down")) at = (at + 1) % shown.length || 0
    else if (matchesKey(data, "enter")) confirm()
    else if (data === " " && spec.multiple) pick(shown[at])
    else if (spec.searchable) {
      query.handleInput(data)
      narrow()
      at = 0
    } else if (/^[1-9]$/.test(data)) pick(shown[Number(data) - 1])
  }

  const controls = (width: number, theme: Theme) => {
    if (isLive) narrow()
    const tallest = 1 + Math.max(0, ...shown.map(({ details = [] }) => details.length))
    const fitting = Math.max(2, Math.floor((room.rows() - MENU_ROWS[sizeOf(room)]) / tallest))
    const visible = tallest === 1 ? Math.min(fitting, VISIBLE_CHOICES) : fitting
    const from = Math.max(0, Math.min(at - Math.floor(visible / 2), shown.length - visible))
    const columns = labelColumns(shown, Math.min(MAX_LABEL_COLUMNS, width * 0.4))
    const rows = shown.slice(from, from + visible).flatMap(({ label, note, details = [], place }, index) => {
      const isCurrent = from + index === at
      const number = spec.searchable ? "" : `${place + 1}. `
      const box = ticked.has(place) ? "☑ " : "☐ "
      const lead = `${number}${spec.multiple ? box : ""}${clean(label)}`
      const name = isCurrent ? theme.accent(theme.bold(lead)) : lead
      const head = note ? name + " ".repeat(2 + Math.max(0, columns - visibleWidth(clean(label)))) : name
      const said = theme.dim(clean(note ?? ""))
      return hang(isCurrent ? theme.accent("❯ ") : "  ", "     ", [
        ...(spec.searchable ? [fit(head + said, width - 2)] : besideEachOther(head, said, width)),
        ...details.map((detail) => theme.dim(fit(clean(detail), width - 5))),
      ])
    })
    const keys = [
      shown.length > visible && `${at + 1}/${shown.length}`,
      spec.multiple && "space to tick",
      "enter to choose",
      "esc to cancel",
    ]
    return [
      ...(spec.searchable ? query.render(width) : []),
      ...rows,
      ...(shown.length === 0
        ? wrap(theme.dim(query.getValue() ? "Nothing matches." : (spec.whenEmpty ?? "")), width)
        : []),
      ...(sizeOf(room) === "roomy" || shown.length > visible
        ? [theme.dim(fit(keys.filter(Boolean).join(" · "), width))]
        : []),
    ]
  }
  return sheet(spec, room, controls, onKey)
}

export interface FieldSpec extends Sheet {
  /** What an empty answer stands for. */
  readonly usual?: string | undefined
  readonly secret?: boolean
}

export const field = (spec: FieldSpec, room: Room, done: (text: string | undefined) => void): Widget => {
  const input = Object.assign(
    new Input({ prompt: "❯ ", placeholder: clean(spec.usual ?? ""), placeholderStyle: room.look().theme.dim }),
    { focused: true },
  )
  input.onSubmit = (text) => done(text.trim() || (spec.usual ?? ""))
  input.onEscape = () => done(undefined)
  const masked = (width: number) => {
    const dots = "•".repeat(Math.min(input.getValue().length, Math.max(0, width - 4)))
    return `❯ ${dots}${CURSOR_MARKER}${renderFakeCursor(" ")}`
  }
  const controls = (width: number, theme: Theme) => [
    ...(spec.secret ? [masked(width)] : input.render(width)),
    theme.dim(fit("enter to confirm · esc to cancel", width)),
  ]
  return sheet(spec, room, controls, (data) => input.handleInput(data))
}
