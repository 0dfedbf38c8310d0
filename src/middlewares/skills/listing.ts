/** The list of skills that the model is given. Past its budget, descriptions shrink, and then names go. */
import { shorten } from "../../core/unicode.ts"
import type { Skill } from "../../layers/skills/skill.ts"

const WIDTHS = [1536, 500, 250, 120, 60, 0]

export const lineOf = ({ name, description }: Skill, width = Infinity): string =>
  width > 0 && description ? `- ${name}: ${shorten(description.replace(/\s+/g, " "), width)}` : `- ${name}`

/** One hundredth of the window, in characters, within reason. */
export const budgetFor = (contextWindow: number): number => Math.min(16_000, Math.max(4000, contextWindow * 0.04))

export const listingOf = (skills: ReadonlyArray<Skill>, budget: number): string => {
  const sizeAt = (width: number) =>
    skills.reduce((sum, skill) => sum + skill.name.length + 5 + Math.min(skill.description.length, width), 0)
  const width = WIDTHS.find((width) => sizeAt(width) <= budget) ?? 0
  let room = budget
  const lines = skills.map((skill) => lineOf(skill, width)).filter((line) => (room -= line.length + 1) >= 0)
  const left = skills.length - lines.length
  const more =
    width < 120
      ? [`${left > 0 ? `There are ${left} more. ` : ""}To search all skills by topic, give the Skill tool a query.`]
      : []
  return ["# Skills", "When one fits the task, load it with the Skill tool before you begin.", ...lines, ...more].join(
    "\n",
  )
}
