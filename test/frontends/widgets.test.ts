import { stripVTControlCharacters } from "node:util"
import { expect, it } from "vitest"
import { form, picker } from "../../src/widgets.ts"

const choices = [{ label: "patch" }, { label: "minor" }, { label: "major" }]

const answersTo = (spec, keys) => {
  const answers = []
  const control = picker({ title: "Which?", choices, ...spec }, (chosen) => answers.push(chosen))
  for (const key of keys) control.handleInput(key)
  return answers
}

it.each([
  ["maj\r", [[2]]],
  ["maj \x7f\x7f\x7f \r", [[0, 2]]],
  ["zzz\r", []],
])("gives the places in the whole list when several are chosen by a search: %j", (keys, wanted) => {
  expect(answersTo({ multiple: true, searchable: true }, keys)).toEqual(wanted)
})

it("draws the controls with colour codes alone, and shows the cursor", () => {
  const asking = (field) => form([{ name: "a", title: "A", ...field }], () => {})
  const typed = asking({})
  for (const key of ["a", "b", "\x1b[D"]) typed.handleInput(key)
  const searching = picker({ title: "Which?", choices, searchable: true }, () => {})
  for (const control of [typed, searching, asking({ usual: "main" }), asking({ secret: true })]) {
    const drawn = control.render(40).join("\n")
    expect(drawn.split("\x1b").slice(1)).toSatisfy((codes) => codes.every((code) => /^\[[\d;]*m/.test(code)))
    expect(drawn).toContain("\x1b[7m")
  }
  expect(stripVTControlCharacters(typed.render(40).join("\n"))).toContain("❯ ab")
})

it("draws a secret field in a window of any width", () => {
  const control = form([{ name: "key", title: "Key", secret: true }], () => {})
  control.handleInput("hunter2")
  for (const width of [1, 4, 5, 40]) expect(control.render(width).join("")).not.toContain("hunter")
})
