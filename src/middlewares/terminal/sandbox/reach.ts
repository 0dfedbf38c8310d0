/** Which paths a confined command may read and write. */
import { join, resolve } from "node:path"
import { Effect } from "effect"
import type { Failure } from "../../../core/protocol/sessions.ts"
import type { Situation } from "../../../layers/permissions/file-rules.ts"
import { anchored } from "../../../layers/permissions/paths.ts"
import { Policy } from "../../../layers/permissions/policy.ts"
import type { Sourced } from "../../../layers/settings/settings.ts"
import * as Disk from "../../../layers/system/disk.ts"
import { Environment } from "../../../layers/system/environment.ts"
import type { Processes } from "../../../layers/system/processes/processes.ts"
import { isWorktree, projectOf } from "../../../layers/system/project.ts"
import { Scratch } from "../../../layers/system/scratch.ts"
import { forDenyRead, forDenyWrite, isPattern, pathsMatching, spelledOut } from "./patterns.ts"
import type { SandboxFields } from "./settings.ts"
import { type Guarded, isVacant, placesToHold, standInsAmong } from "./stand-ins.ts"

type ListName = keyof NonNullable<SandboxFields["filesystem"]>

export interface Reach {
  /** As the runtime's settings take it. */
  readonly filesystem: Readonly<Record<ListName, ReadonlyArray<string>>>
  /** What must exist while the command runs, so that it can be guarded. */
  readonly places: ReadonlyArray<Guarded>
  readonly standIns: ReadonlyArray<Guarded>
  /** The unreadable paths that lie where the command may write. */
  readonly masked: ReadonlyArray<string>
}

/** A folder's name ends in a slash. */
const named = (folder: string, ...names: ReadonlyArray<string>): ReadonlyArray<Guarded> =>
  names.map((name) => ({ path: resolve(folder, name), isFolder: name.endsWith("/") }))

const pathsOf = (guarded: ReadonlyArray<Guarded>) => guarded.map(({ path }) => path)

/** Settings that run code, which a confined command must not be able to plant. */
const protectedIn = (folder: string): ReadonlyArray<Guarded> => {
  const repository = join(folder, ".git")
  const ofGit = isVacant(repository) ? named(folder, ".git/") : named(repository, "hooks/", "config")
  return [...named(folder, ".claude/", ".peri/", ".mcp.json"), ...ofGit]
}

/** A worktree commits into the repository that it belongs to, but must not point git at another. */
const gitPathsOf = (root: string) => {
  const project = projectOf(root)
  if (!project.repository || !isWorktree(project)) return { open: [], guarded: [] }
  const { gitFolder, commonFolder } = project.repository
  const pointers = ["commondir", "gitdir", "config.worktree"].map((name) => join(gitFolder, name))
  return {
    open: [gitFolder, ...["objects", "refs", "logs"].map((name) => join(commonFolder, name))],
    guarded: [join(project.root, ".git"), ...pointers].map((path) => ({ path, isFolder: false })),
  }
}

const pathsDeniedTo = (tool: "Read" | "Edit", situation: Situation) =>
  situation.rules.deny
    .filter((rule) => rule.tool === tool && rule.specifier !== undefined)
    .map((rule) => {
      const { root, line } = anchored(rule, "deny", situation)
      return join(root, line.startsWith("/") ? "" : "**", line).replace(/(?<=.)\/(?:\*\*)?$/, "")
    })

/** The runtime guards these by itself, in the folder that it starts in. */
const GUARDED_BY_RUNTIME = [
  ".gitconfig",
  ".gitmodules",
  ".bashrc",
  ".bash_profile",
  ".zshrc",
  ".zprofile",
  ".profile",
  ".ripgreprc",
  ".vscode/",
  ".idea/",
]

/** In other folders they get no stand-ins: an empty `.bash_profile` in a home folder would hide its `.profile`. */
const startUpFilesIn = (folder: string) => named(folder, ...GUARDED_BY_RUNTIME).filter(({ path }) => Disk.stat(path))

export const reachOf = (
  root: string,
  configured: ReadonlyArray<Sourced<SandboxFields>>,
): Effect.Effect<Reach, Failure, Policy | Scratch | Environment | Processes> =>
  Effect.gen(function* () {
    const situation = yield* (yield* Policy).situation
    const { home, periHome } = yield* Environment
    const scratch = yield* (yield* Scratch).folder
    const paths = (key: ListName) =>
      configured.flatMap(({ value, source }) =>
        (value.filesystem?.[key] ?? []).map((path) => Disk.absolute(path, source.base, home)),
      )

    const isIsolated = [...situation.mirrors.keys()].some((copy) => Disk.isWithin(copy, root))
    const writable = [root, ...(isIsolated ? [] : situation.workspace)]
    const ofGit = gitPathsOf(root)
    const allowWrite = [...writable, ...ofGit.open, scratch, ...paths("allowWrite")]
    const protectedPaths = [...writable.flatMap(protectedIn), ...ofGit.guarded]

    const deniedByUser = spelledOut([...paths("denyWrite"), ...pathsDeniedTo("Edit", situation)])
    const unreadable = spelledOut([...paths("denyRead"), ...pathsDeniedTo("Read", situation)])
    const plainlyDenied = deniedByUser.filter((path) => !isPattern(path))
    // Elsewhere the system follows patterns by itself, and hides nothing behind a mask.
    const searched = process.platform === "linux" ? [...writable, ...paths("allowWrite")] : []
    const unwritableNow = yield* pathsMatching(deniedByUser, searched)
    const unreadableNow = yield* pathsMatching(unreadable, searched)
    const masked = [...unreadable, ...unreadableNow].filter((path) => searched.some((top) => Disk.isWithin(top, path)))

    const guarded = [...protectedPaths, ...named(root, ...GUARDED_BY_RUNTIME, ...plainlyDenied)]
    const places = process.platform === "linux" ? placesToHold(guarded, allowWrite) : []
    const standIns = standInsAmong(places)
    const isOutsideGit = (path: string) => !ofGit.open.some((folder) => Disk.isWithin(folder, path))
    const filesystem = {
      allowWrite,
      denyWrite: [
        ...pathsOf([...protectedPaths, ...writable.flatMap(startUpFilesIn)]),
        ...deniedByUser,
        ...unwritableNow.map(forDenyWrite),
      ],
      denyRead: [
        ...["settings.json", "oauth.json"].map((name) => join(periHome, name)),
        ...unreadable,
        ...unreadableNow.map(forDenyRead),
        // This makes each a device, which programs such as npm do not take for a file of the project.
        ...pathsOf(standIns.filter(({ isFolder }) => !isFolder)).filter(isOutsideGit),
      ],
      allowRead: paths("allowRead"),
    }
    return { filesystem, places, standIns, masked }
  })
