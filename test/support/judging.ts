/** The shell judge on its own, without a session. */
import { symlinkSync } from "node:fs"
import { rgPath } from "@vscode/ripgrep"
import { Effect } from "effect"
import { makeFileRules } from "../../src/layers/permissions/file-rules.ts"
import { parseRule } from "../../src/layers/permissions/rule.ts"
import { judgeScript } from "../../src/layers/permissions/shell/script.ts"
import { git as safeGit } from "../../src/layers/system/processes/git.ts"
import * as Processes from "../../src/layers/system/processes/processes.ts"
import { git } from "./peri.ts"
import { scratch } from "./scratch.ts"

/** Gives the verdict on a command in this place. */
export const judging =
  ({ cwd, home, env }, options = {}) =>
  (command) => {
    const {
      allow = [],
      ask = [],
      deny = [],
      mode = "default",
      aliases = {},
      functions = [],
      contained = false,
    } = options
    const parsed = (rules) => rules.map((rule) => parseRule(rule, cwd))
    const rules = { allow: parsed(allow), ask: parsed(ask), deny: parsed(deny) }
    const situation = {
      cwd,
      home,
      rules,
      mode,
      workspace: [cwd],
      readable: [],
      mirrors: new Map(),
      matchers: new WeakMap(),
    }
    const script = {
      text: command,
      cwd,
      variables: env,
      isAllAllowed: allow.includes("Bash"),
      isContained: contained,
      definitions: { aliases: new Map(Object.entries(aliases)), functions: new Set(functions) },
      git: (args, folder, input = "") => Effect.provide(safeGit(args, { cwd: folder, env, input }), Processes.layer),
      ripgrep: (args, folder) =>
        Effect.provide(
          Processes.run({ command: rgPath, args, cwd: folder, env, timeout: "1 minute" }),
          Processes.layer,
        ),
    }
    return Effect.runPromise(judgeScript(situation, makeFileRules(situation), script))
  }

/** The commands that run unasked, of those given. */
export const allowedOf = async (verdictOn, commands) => {
  const allowed = []
  for (const command of commands) if ((await verdictOn(command)).kind === "allow") allowed.push(command)
  return allowed
}

/** A small project with two commits and a change since. */
export const everydayProject = (more = {}) => {
  const place = scratch({
    "package.json": { name: "x", version: "1.0.0", scripts: {} },
    "README.md": "one\ntwo\n",
    "data.csv": "a,1\nb,2\n",
    ".gitignore": "node_modules\n",
    ".claude/settings.json": {},
    "src/a.ts": "export const a = 1\n// TODO\n",
    "src/b.ts": "export const b = 2\n",
    "test/a.test.ts": "",
    "docs/my notes.md": "notes\n",
    "app/[id]/page.tsx": "",
    "node_modules/x/.vscode/settings.json": "",
    ...more,
  })
  symlinkSync("README.md", place.path("link.md"))
  git(place.cwd, "init", "-qb", "main")
  git(place.cwd, "add", ".")
  git(place.cwd, "commit", "-qm", "First")
  place.write({ "src/b.ts": "export const b = 3\n" })
  git(place.cwd, "commit", "-qam", "Second")
  place.write({ "README.md": "one\ntwo\nthree\n" })
  return place
}
