/** Jupyter notebooks, read as cells and edited one cell at a time. */
import { stripVTControlCharacters } from "node:util"
import { Effect, Predicate } from "effect"
import * as Schema from "effect/Schema"
import { type Content, text } from "../../core/conversation/message.ts"
import { abridge } from "../../core/conversation/unicode.ts"
import * as Tool from "../../core/tool/tool.ts"
import { parseJson } from "../../layers/system/disk.ts"
import { toImage } from "../../layers/system/files/images.ts"
import { changing, type Plan } from "./change.ts"
import { missingFile } from "./missing.ts"
import { unlessStale, type Workspace } from "./workspace.ts"

type Fields = Readonly<Record<string, unknown>>

const records = (value: unknown) => (Array.isArray(value) ? value.filter(Predicate.isRecord) : [])
/** A notebook holds text as one string or as a list of lines. */
const joined = (value: unknown) => [value].flat().filter(Predicate.isString).join("")
const idOf = (cell: Fields, at: number) => (Predicate.isString(cell.id) ? cell.id : `cell-${at}`)

const parse = (path: string, source: string) =>
  Effect.flatMap(parseJson(path, source), (json) =>
    Predicate.isRecord(json) && Array.isArray(json.cells)
      ? Effect.succeed({ json, cells: records(json.cells) })
      : new Tool.ToolError({ message: `${path} is not a notebook: it has no list of cells.` }),
  )

const outputOf = (output: Fields): Effect.Effect<Content> => {
  const data = Predicate.isRecord(output.data) ? output.data : {}
  const picture = joined(data["image/png"] ?? data["image/jpeg"])
  if (picture)
    return Effect.catchAll(toImage("An output", Buffer.from(picture, "base64")), ({ message }) =>
      Effect.succeed(text(message)),
    )
  const said = Array.isArray(output.traceback) ? output.traceback.join("\n") : joined(output.text ?? data["text/plain"])
  return Effect.succeed(text(`<output>\n${abridge(stripVTControlCharacters(said), 5000)}\n</output>`))
}

/** `first` and `limit` count cells. */
export const readNotebook = (
  path: string,
  source: string,
  first: number,
  limit: number,
): Effect.Effect<ReadonlyArray<Content>, Tool.Failure> =>
  Effect.gen(function* () {
    const { cells } = yield* parse(path, source)
    const content: Array<Content> = []
    for (const [at, cell] of [...cells.entries()].slice(first - 1, first - 1 + limit)) {
      content.push(
        text(`<cell id="${idOf(cell, at)}" type="${joined(cell.cell_type)}">\n${joined(cell.source)}\n</cell>`),
      )
      content.push(...(yield* Effect.forEach(records(cell.outputs), outputOf)))
    }
    return content
  })

const Input = () =>
  Schema.Struct({
    notebook_path: Schema.String,
    new_source: Schema.optionalWith(Schema.String, { default: () => "" }),
    cell_id: Schema.optional(Schema.String),
    cell_type: Schema.optional(Schema.Literal("code", "markdown")),
    edit_mode: Schema.optional(Schema.Literal("replace", "insert", "delete")),
  })

const withSource = ({ outputs: _, execution_count: __, ...cell }: Fields, type: unknown, source: string) => ({
  ...cell,
  cell_type: type,
  ...(type === "code" && { execution_count: null, outputs: [] }),
  source: source.match(/[^\n]*\n|[^\n]+/g) ?? [],
})

/** Absent when the cell that the edit names does not exist. */
const editedCells = (
  cells: ReadonlyArray<Fields>,
  input: ReturnType<typeof Input>["Type"],
): ReadonlyArray<Fields> | undefined => {
  const { new_source, cell_id, cell_type, edit_mode = "replace" } = input
  const at = cells.findIndex((cell, index) => cell_id === idOf(cell, index) || cell_id === `cell-${index}`)
  const cell = cells[at]
  if (edit_mode === "insert" && (cell || cell_id === undefined)) {
    const id = cells.some((other) => "id" in other) ? { id: crypto.randomUUID().slice(0, 8) } : {}
    return cells.toSpliced(at + 1, 0, withSource({ ...id, metadata: {} }, cell_type ?? "code", new_source))
  }
  if (!cell) return undefined
  if (edit_mode === "delete") return cells.toSpliced(at, 1)
  return cells.with(at, withSource(cell, cell_type ?? cell.cell_type, new_source))
}

/** With the indentation and the line ends of `source`. */
const printedLike = (source: string, notebook: Fields) => {
  const indent = /\n([ \t]*)/.exec(source)?.[1] ?? ""
  const printed = JSON.stringify(notebook, null, indent) + (source.endsWith("\n") ? "\n" : "")
  return source.includes("\r\n") ? printed.replaceAll("\n", "\r\n") : printed
}

const plan = (
  workspace: Workspace,
  input: ReturnType<typeof Input>["Type"],
  path: string,
): Effect.Effect<Plan, Tool.Failure> =>
  Effect.gen(function* () {
    const loaded = yield* Effect.flatMap(workspace.forChange(path), unlessStale)
    if (!loaded.bytes) return yield* missingFile(path)
    const source = loaded.file.text
    const { json, cells } = yield* parse(path, source)
    const edited = editedCells(cells, input)
    if (!edited)
      return yield* new Tool.ToolError({ message: `There is no such cell. Cells: ${cells.map(idOf).join(", ")}.` })
    return { loaded, text: printedLike(source, { ...json, cells: edited }), said: `Changed ${path}.`, details: {} }
  })

export const notebookEdit = (workspace: Workspace): Tool.Tool =>
  Tool.make({
    name: "NotebookEdit",
    description:
      "Replace or delete a cell of a Jupyter notebook, or insert one after cell_id (at the start without it). Read shows the ids.",
    visibility: "deferred",
    input: Input,
    ...changing(
      workspace,
      ({ notebook_path }: ReturnType<typeof Input>["Type"]) => notebook_path,
      (input, path) => plan(workspace, input, path),
    ),
  })
