/** Marks the commits that the agent makes. The shell adds the trailer, so it does not rest on the model's memory. */

import { Effect, Layer } from "effect"
import * as Schema from "effect/Schema"
import { Role } from "../../core/agent/role.ts"
import { Middleware } from "../../core/chain/middleware.ts"
import * as Slot from "../../layers/host/slot.ts"
import * as Setting from "../../layers/settings/setting.ts"
import { Settings } from "../../layers/settings/settings.ts"
import { git } from "../../layers/system/processes/git.ts"
import { Processes } from "../../layers/system/processes/processes.ts"
import { ShellSetup } from "../../layers/system/shell-setup.ts"
import { additionsFor, gitFunction, takesTrailers } from "./trailers.ts"

const Attribution = Setting.make({
  key: "attribution",
  description: "What ends the agent's commit messages and pull requests. Empty text means nothing.",
  schema: () =>
    Schema.Union(
      Schema.Boolean,
      Schema.Struct({ commit: Schema.optional(Schema.String), pr: Schema.optional(Schema.String) }),
    ),
})

const IncludeCoAuthoredBy = Setting.make({
  key: "includeCoAuthoredBy",
  description: "False leaves the Co-Authored-By trailer out. The attribution key wins over it.",
  schema: Schema.Boolean,
})

const USUAL = "Co-Authored-By: Peri <noreply@peri.invalid>"

/** Only the commands that the agent writes are marked, and not the commits of a test suite that it runs. */
const markCommits = (trailers: ReadonlyArray<string>) =>
  Effect.gen(function* () {
    const setup = yield* ShellSetup
    const role = yield* Role
    const processes = yield* Processes
    const { variables: env } = yield* Settings
    const additions = additionsFor(trailers)
    const isPossible = yield* git(["version"], { cwd: "/", env }).pipe(
      Effect.match({ onSuccess: takesTrailers, onFailure: () => false }),
      Effect.provideService(Processes, processes),
      Effect.uninterruptible,
      Effect.cached,
    )
    yield* setup.addToPrelude(gitFunction(additions))
    const listAliases = Effect.suspend(() =>
      git(["config", "--name-only", "--get-regexp", "^alias\\."], { cwd: role.cwd, env }),
    ).pipe(
      Effect.match({ onSuccess: (names) => names.split("\n"), onFailure: (): Array<string> => [] }),
      Effect.provideService(Processes, processes),
    )
    const mark = (command: string) =>
      Effect.gen(function* () {
        const { withTrailers } = yield* Effect.promise(() => import("./wrapped.ts"))
        const markGiven = (isAlias: (name: string) => boolean) =>
          Effect.try(() => withTrailers(command, { ...additions, isAlias }))
        // Git is asked for its aliases only if the line has a word that could be one.
        let mayWrapAlias = false
        let marked = yield* markGiven(() => {
          mayWrapAlias = true
          return false
        })
        if (mayWrapAlias) {
          const aliases = yield* listAliases
          marked = yield* markGiven((name) => aliases.includes(`alias.${name.toLowerCase()}`))
        }
        return marked !== command && (yield* isPossible) ? marked : command
      })
    yield* setup.addRewrite((command) =>
      /\bgit\b/.test(command) ? Effect.orElseSucceed(mark(command), () => command) : Effect.succeed(command),
    )
  })

const layer = Layer.effect(
  Middleware,
  Effect.gen(function* () {
    const settings = yield* Settings
    const given = yield* settings.get(Attribution)
    const isWanted = (given ?? (yield* settings.get(IncludeCoAuthoredBy))) !== false
    const texts = typeof given === "object" ? given : {}
    const { commit = isWanted ? USUAL : "", pr = "" } = texts
    const trailers = commit.split("\n").filter((line) => /^[\w-]+: \S/.test(line))
    // The shell's set-up is the session's, so the main agent's call serves all.
    if (trailers.length > 0 && (yield* Role).depth === 0) yield* markCommits(trailers)
    const text = [
      commit && `End your commit messages with:\n${commit}`,
      pr && `End your pull request descriptions with:\n${pr}`,
    ]
      .filter(Boolean)
      .join("\n")
    return { promptContribution: Effect.succeed([{ zone: "session" as const, text }]) }
  }),
)

export const GitAttribution: Slot.Slot = Slot.make({
  name: "git-attribution",
  settings: [Attribution, IncludeCoAuthoredBy],
  layer,
})
