/** What only git can tell about a script. The questions are collected while it is read, and each is asked once. */
import { Effect } from "effect"
import type { FileRules } from "../file-rules.ts"
import { insist, type Objection, softened } from "../verdict.ts"
import type { GitCall } from "./git.ts"
import { filesShownBy, type RunGit } from "./git-content.ts"
import { type Fate, filesIn, type Listing } from "./git-listings.ts"

type Answer = Effect.Effect<Objection | undefined>

export interface GitQuestions {
  readonly addShown: (call: GitCall, folder: string, mayHaveStaged: boolean) => void
  readonly addListed: (fate: Fate, listing: Listing, folder: string) => void
  /** `readsPrinted` says that some command may open the files whose names git prints. */
  readonly objections: (readsPrinted: boolean) => Effect.Effect<ReadonlyArray<Objection | undefined>>
}

const ADVICE = "Name the files that you want, or leave that one out with ':!name'."

export const makeGitQuestions = (files: FileRules, git: RunGit): GitQuestions => {
  const certain = new Map<string, Answer>()
  const ifRead = new Map<string, Answer>()

  const objectionTo = (paths: ReadonlyArray<string>, verb: "show" | "name" | "change"): Objection | undefined => {
    let first: Objection | undefined
    for (const path of paths) {
      const found = files.objectionInside(path, verb === "change")
      const explained = found && { ...found, reason: `It would ${verb} ${path}. ${found.reason} ${ADVICE}` }
      if (explained?.kind === "deny") return explained
      first ??= explained
    }
    return first
  }

  return {
    addShown: (call, folder, mayHaveStaged) => {
      const answer = Effect.map(filesShownBy(call, folder, git, mayHaveStaged), (paths) =>
        paths ? objectionTo(paths, "show") : insist("It is unclear which files git would show, and some are denied."),
      )
      certain.set(JSON.stringify([folder, call.command, call.args]), answer)
    },
    addListed: (fate, listing, folder) => {
      const key = JSON.stringify([folder, listing])
      const listed = Effect.suspend(() => filesIn(listing, folder, git))
      const objection = Effect.map(listed, (paths) => objectionTo(paths, fate === "discarded" ? "change" : "name"))
      if (fate === "discarded") certain.set(key, objection)
      else ifRead.set(key, Effect.map(objection, softened))
    },
    objections: (readsPrinted) => {
      const answers = [...certain.values(), ...(readsPrinted ? ifRead.values() : [])]
      return answers.length > 0 ? Effect.all(answers) : Effect.succeed([])
    },
  }
}
