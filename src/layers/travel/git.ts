/** Git as travel runs it: on this machine, and against a remote. */
import { mkdirSync, mkdtempSync } from "node:fs"
import { rm } from "node:fs/promises"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { Effect, Either, Option, type Scope } from "effect"
import { hostSecrets } from "../settings/host-secrets.ts"
import * as Disk from "../system/disk.ts"
import { Environment, type Variables } from "../system/environment.ts"
import { git, withoutRepository } from "../system/processes/git.ts"
import { inspectRepository } from "../system/processes/git-repository.ts"
import type { ProcessError, Processes } from "../system/processes/processes.ts"
import { failed, TravelError } from "./errors.ts"
import type { SentTree } from "./sent-tree.ts"

export type Travelling<A, R = never> = Effect.Effect<A, TravelError, Processes | Environment | R>

interface Extras {
  readonly env?: Variables
  readonly input?: string
}

export const gitVariables: Effect.Effect<Variables, never, Environment> = Effect.gen(function* () {
  return (yield* hostSecrets).withhold(withoutRepository((yield* Environment).variables))
})

const run = (cwd: string, args: ReadonlyArray<string>, { env, input = "" }: Extras = {}) =>
  Effect.gen(function* () {
    const inherited = yield* gitVariables
    const output = yield* git(args, { cwd, env: { ...inherited, ...env }, input, timeout: "10 minutes" })
    return output.replace(/\n$/, "")
  })

/** Gives what git prints, less the last line break. */
export const local = (cwd: string, args: ReadonlyArray<string>, extras?: Extras): Travelling<string> =>
  Effect.mapError(run(cwd, args, extras), failed)

/** For a question to which git says no with the status 1. */
export const lookUp = (cwd: string, args: ReadonlyArray<string>): Travelling<string | undefined> =>
  Effect.catchAll(run(cwd, args), (error) => (error.code === "1" ? Effect.succeed(undefined) : failed(error)))

/** The items of a list that git has printed with `-z`. */
export const itemsOf = (output: string): ReadonlyArray<string> => output.split("\0").slice(0, -1)

export const listOf = (items: ReadonlyArray<string>): string => items.map((item) => `${item}\0`).join("")

/** The options with which git reads such a list of paths from its input. */
export const PATHS_FROM_INPUT = ["--pathspec-from-file=-", "--pathspec-file-nul"]

export const removeFolder = (folder: string): Effect.Effect<void, TravelError> =>
  Effect.tryPromise({
    try: () => rm(folder, { recursive: true, force: true }),
    catch: (cause) => failed(Disk.fileError(folder, cause)),
  })

/** It goes when the scope closes, unless it has been renamed. */
export const temporaryFolder = (parent = tmpdir()): Effect.Effect<string, TravelError, Scope.Scope> =>
  Effect.acquireRelease(
    Disk.attempt(parent, () => {
      mkdirSync(parent, { recursive: true, mode: 0o700 })
      return mkdtempSync(join(parent, ".peri-travel-"))
    }).pipe(Effect.mapError(failed)),
    (folder) => Effect.ignore(removeFolder(folder)),
  )

/** Makes an empty repository that can hold the tree's objects. */
export const initFor = ({ commit }: SentTree, folder: string, ...options: ReadonlyArray<string>): Travelling<string> =>
  local(folder, ["init", "--quiet", `--object-format=${commit.length === 40 ? "sha1" : "sha256"}`, ...options])

/** Git has no terminal here, so these close the ways to ask through a window. Helpers and ssh keys still work. */
const UNATTENDED: Variables = {
  GIT_ASKPASS: "",
  SSH_ASKPASS_REQUIRE: "never",
  GCM_INTERACTIVE: "never",
  GIT_ALLOW_PROTOCOL: "file:git:http:https:ssh",
  GIT_HTTP_LOW_SPEED_LIMIT: "1",
  GIT_HTTP_LOW_SPEED_TIME: "60",
}

const unreachable = (url: string, { message }: ProcessError, note = "") =>
  new TravelError({
    reason: "unreachable",
    message: `The remote ${url} could not be used. Check that git on this machine can push to it and fetch from it without asking for anything.${note} ${message}`,
  })

const namesTransportProgram = (cwd: string, home: string) =>
  Option.exists(Either.getRight(inspectRepository({ cwd, home, withSubmodules: false })), ({ programs }) =>
    programs.some(({ occasion }) => occasion === "transport"),
  )

/**
 * Runs a git command that reaches the tree's remote, from the checkout at `cwd` or from none. Peri starts no program
 * that a repository names, so where one names its own ssh or credential helper, an empty repository takes its place,
 * with the same objects and the user's own configuration alone.
 */
export const remotely = (sent: SentTree, cwd: string | undefined, args: ReadonlyArray<string>): Travelling<string> =>
  Effect.gen(function* () {
    if (cwd !== undefined && !namesTransportProgram(cwd, (yield* Environment).home))
      return yield* Effect.mapError(run(cwd, args, { env: UNATTENDED }), (error) => unreachable(sent.url, error))

    const standIn = yield* temporaryFolder()
    yield* initFor(sent, standIn, "--bare")
    const objects = cwd && (yield* local(cwd, ["rev-parse", "--path-format=absolute", "--git-path", "objects"]))
    const env = { ...UNATTENDED, GIT_DIR: standIn, GIT_OBJECT_DIRECTORY: objects }
    const note = cwd && " The ssh command or credential helper of the repository's own configuration is not used."
    return yield* Effect.mapError(run(standIn, args, { env }), (error) => unreachable(sent.url, error, note))
  }).pipe(Effect.scoped)

/** Whatever the user's configuration says, these send and take only what they are given. */
export const PUSH = ["push", "--quiet", "--no-follow-tags", "--no-signed", "--recurse-submodules=no"]
export const FETCH = ["fetch", "--quiet", "--no-prune", "--no-write-fetch-head", "--recurse-submodules=no"]
