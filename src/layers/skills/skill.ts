/** A skill or a command: Markdown that joins the conversation when it is called for. */
import { dirname } from "node:path"
import { Predicate } from "effect"
import { shorten } from "../../core/conversation/unicode.ts"
import { asFlag, asGlobs, asList, asModel, asText, type Document } from "../claude/front-matter.ts"
import type { Scope } from "../claude/scope.ts"
import type { Plugin } from "../plugins/plugin.ts"
import { type JsonObject } from "../text/json.ts"

export const FIELDS = [
  "name",
  "description",
  "when_to_use",
  "argument-hint",
  "arguments",
  "disable-model-invocation",
  "user-invocable",
  "allowed-tools",
  "disallowed-tools",
  "model",
  "effort",
  "context",
  "agent",
  "hooks",
  "paths",
  "shell",
  "license",
  "metadata",
]

export interface Origin {
  readonly kind: "skill" | "command"
  readonly name: string
  readonly aliases: ReadonlyArray<string>
  readonly path: string
  readonly plugin: Plugin | undefined
  /** Whether it may run commands, add hooks and grant permissions. */
  readonly trusted: boolean
  /** The folder that its `paths` start from. */
  readonly base: string
  /** Set if it belongs to a subfolder of the project, and so is for that folder's files alone. */
  readonly subfolder: string | undefined
}

export interface Skill extends Origin {
  readonly folder: string
  readonly description: string
  readonly argumentHint: string | undefined
  readonly argumentNames: ReadonlyArray<string>
  readonly forModel: boolean
  readonly forUser: boolean
  readonly allowedTools: ReadonlyArray<string>
  readonly disallowedTools: ReadonlyArray<string>
  readonly model: string | undefined
  readonly effort: string | undefined
  /** The type of sub-agent that it runs in, if it runs in one. */
  readonly agent: string | undefined
  readonly hooks: JsonObject | undefined
  /** If it has one, the model learns of it only once it has seen a file there. */
  readonly scope: Scope | undefined
  readonly body: string
}

export const isSkillFile = (name: string): boolean => name.toUpperCase() === "SKILL.MD"

const MAX_DESCRIPTION = 1536

/** `` !`command` `` at the start of a line or after a space, or a fence marked `!`. */
export const INJECTION = /^```![ \t]*\n(.*?)\n```[ \t]*$|(?<=^|\s)!`([^`\n]+)`/gms

export const toSkill = (origin: Origin, { fields, body }: Document): Skill => {
  const opening = /^[#\s]*(.+)/m.exec(body.slice(0, 2000))?.[1] ?? ""
  const patterns = origin.kind === "skill" ? asGlobs(fields.paths) : []
  return {
    folder: dirname(origin.path),
    description: shorten(
      [asText(fields.description) ?? shorten(opening, 200), asText(fields.when_to_use)].filter(Boolean).join(" "),
      MAX_DESCRIPTION,
    ),
    argumentHint: asText(fields["argument-hint"]),
    argumentNames: asList(fields.arguments)?.filter((name) => /^[A-Za-z_]\w*$/.test(name)) ?? [],
    forModel: asFlag(fields["disable-model-invocation"]) !== true,
    forUser: asFlag(fields["user-invocable"]) !== false,
    allowedTools: asList(fields["allowed-tools"]) ?? [],
    disallowedTools: asList(fields["disallowed-tools"]) ?? [],
    model: asModel(fields.model),
    effort: asText(fields.effort),
    agent: fields.context === "fork" ? (asText(fields.agent) ?? "general-purpose") : undefined,
    hooks: Predicate.isRecord(fields.hooks) ? fields.hooks : undefined,
    scope: patterns.length > 0 || origin.subfolder !== undefined ? { folder: origin.base, patterns } : undefined,
    body,
    // Last, since Node 20 is thirty times slower at adding many keys after a spread.
    ...origin,
  }
}

/** What it has that needs trust. */
export const powersOf = ({ allowedTools, hooks, body }: Skill): string =>
  [allowedTools.length > 0 && "allowed-tools", hooks && "hooks", body.search(INJECTION) >= 0 && "shell injection"]
    .filter(Boolean)
    .join(", ")

/** By name, then by alias, in any case. An alias that two skills share finds neither. */
export const findSkill = (skills: ReadonlyArray<Skill>, given: string): Skill | undefined => {
  const wanted = given.trim().replace(/^\//, "")
  const others = skills.filter(({ name, aliases }) =>
    [name, ...aliases].some((known) => known.toLowerCase() === wanted.toLowerCase()),
  )
  return skills.find(({ name }) => name === wanted) ?? (others.length === 1 ? others[0] : undefined)
}
