/** Turns a skill into the text that the model gets, and puts its grants, hooks and model into effect. */
import { Effect, Option } from "effect"
import * as Schema from "effect/Schema"
import { Controls } from "../../core/agent/controls.ts"
import { Role } from "../../core/agent/role.ts"
import { textOf } from "../../core/conversation/message.ts"
import { Effort } from "../../core/protocol/choices.ts"
import { type Failure, ToolError } from "../../core/tool/tool.ts"
import { Toolbox } from "../../core/tool/toolbox.ts"
import { SkillHooks } from "../../layers/agents/added-hooks.ts"
import { type AttachmentServices, attachmentsFor } from "../../layers/agents/attachments.ts"
import { Policy } from "../../layers/permissions/policy.ts"
import { SessionOptions } from "../../layers/settings/session-options.ts"
import * as Setting from "../../layers/settings/setting.ts"
import { Settings } from "../../layers/settings/settings.ts"
import { heading, mentioningOf, withArguments, withVariables } from "../../layers/skills/render.ts"
import { INJECTION, type Skill } from "../../layers/skills/skill.ts"
import { escapePlainDollars } from "./dollars.ts"

export const DisableSkillShell = Setting.make({
  key: "disableSkillShellExecution",
  description: "Keeps skills and commands from running the shell commands in their text.",
  schema: Schema.Boolean,
})

/** The name under which a turn's grants are made, and revoked. */
export const grantor: Effect.Effect<string, never, Role> = Effect.map(
  Role,
  ({ agentId }) => `a skill in use (${agentId.slice(0, 8)})`,
)

/** Nobody is asked: a rule allows the command, or the skill fails. */
const inject = (skill: Skill, command: string) =>
  Effect.gen(function* () {
    if (!skill.trusted) return "[Not run, because the user has not trusted it.]"
    if (yield* (yield* Settings).get(DisableSkillShell)) return "[Not run, because the settings forbid it.]"
    const result = yield* (yield* Toolbox).call({ name: "Bash", input: { command }, caller: "unattended" })
    const output = textOf(result)
    const foundNothing = /\b(?:grep|rg|diff|test)\b/.test(command) && /^Exit code 1$/m.test(output)
    if (!result.isError) return output.replace(/\n?^\(Exit code \d+: .*\)$/m, "")
    if (foundNothing) return output.replace(/^Exit code 1\n?/, "")
    return yield* new ToolError({
      message: `${skill.name} was not loaded, because its command \`${command}\` failed. ${output}`,
    })
  })

export type InvokeServices = AttachmentServices | Controls | Policy | Role | SessionOptions | Settings | SkillHooks

export const invoke = (skill: Skill, args: string): Effect.Effect<string, Failure, InvokeServices> =>
  Effect.gen(function* () {
    const policy = yield* Policy
    const controls = yield* Controls
    const { effort = "" } = yield* controls.get
    const session = {
      CLAUDE_SESSION_ID: (yield* Role).agentId,
      CLAUDE_EFFORT: effort,
      CLAUDE_PROJECT_DIR: (yield* SessionOptions).cwd,
    }

    yield* policy.add("deny", skill.disallowedTools, yield* grantor)
    if (skill.trusted) {
      yield* policy.add(
        "allow",
        skill.allowedTools.map((rule) => withVariables(rule, skill, session)),
        yield* grantor,
      )
      if (skill.kind === "skill" || skill.plugin) yield* policy.allowReading(skill.plugin?.root ?? skill.folder)
      if (skill.hooks) yield* (yield* SkillHooks).add({ path: skill.path, value: skill.hooks, plugin: skill.plugin })
    }

    // Commands are found before arguments go in, so that no argument or output can add one.
    let used = false
    const fill = (template: string) => {
      const filled = withArguments(withVariables(template, skill, session), args, skill.argumentNames)
      used ||= filled.used
      return filled.text
    }
    const body = escapePlainDollars(skill.body)
    let text = heading(skill)
    let done = 0
    for (const match of body.matchAll(INJECTION)) {
      text += fill(body.slice(done, match.index)) + (yield* inject(skill, fill(match[1] ?? match[2] ?? "")))
      done = match.index + match[0].length
    }
    text = (text + fill(body.slice(done))).trim()
    if (args && !used) text += `\n\nARGUMENTS: ${args}`

    if (skill.agent !== undefined) {
      const attachments = yield* attachmentsFor(mentioningOf(skill, text, [(yield* Role).cwd]))
      const prompt = [text, ...attachments.map(textOf)].join("\n\n")
      const input = { description: skill.name, prompt, subagent_type: skill.agent, model: skill.model }
      const result = yield* (yield* Toolbox).call({ name: "Agent", input, caller: "model" })
      return `The skill ${skill.name} ran in a sub-agent, which reports:\n${textOf(result)}`
    }
    const chosen = Option.getOrUndefined(Schema.decodeUnknownOption(Effort)(skill.effort))
    yield* controls.setForTurn({ ...(skill.model && { model: skill.model }), ...(chosen && { effort: chosen }) })
    return text
  })
