/** The settings that say which skills there are. */
import * as Schema from "effect/Schema"
import * as Setting from "../settings/setting.ts"

export const SkillsDir = Setting.make({
  key: "skillsDir",
  aliases: ["skills_dir"],
  description: "A further folder of skills, after the user's and before the project's.",
  schema: Schema.String,
})

export const SkillOverrides = Setting.make({
  key: "skillOverrides",
  description: "By a skill's name, how far it is shown.",
  schema: () =>
    Schema.Record({ key: Schema.String, value: Schema.Literal("on", "name-only", "user-invocable-only", "off") }),
})
