/** The files that a command reaches, and what the rules make of them. A folder stands for all that it holds. */
import { basename, dirname, join } from "node:path"
import { isWithin, stat } from "../../system/disk.ts"
import type { FileRules, Situation } from "../file-rules.ts"
import { insist, type Objection, softened, type Verdict } from "../verdict.ts"
import type { Placing } from "./account.ts"
import { type Role, type Use, writes } from "./grammar.ts"
import type { Folder } from "./step.ts"
import { type Entry, MAX_ENTRIES, type Tree } from "./tree.ts"
import type { Word } from "./word.ts"

/** Takes what is found out about one command. */
export interface Findings {
  /** It holds whatever rule or mode allows the command. */
  readonly object: (verdict: Objection | undefined) => void
  /** It matters only if nothing but the command's own harmlessness lets it run. Worked out only then. */
  readonly require: (permit: () => Verdict) => void
  /** It cannot be told which file the word is. */
  readonly lose: (use: Use) => void
}

export interface Reach {
  /** The absolute paths that a word names. Absent if that cannot be told. */
  readonly pathsOf: (word: Word, folder: Folder) => ReadonlyArray<string> | undefined
  readonly use: (use: Use, folder: Folder, findings: Findings) => void
  readonly path: (role: Role, path: string, findings: Findings) => void
  /** For the real paths that a recursive search opens. */
  readonly readEach: (paths: ReadonlyArray<string>, findings: Findings) => void
  readonly place: (placing: Placing, folder: Folder, findings: Findings) => void
}

export const NO_FILE = /^\/dev\/(?:null|stdout|stderr|stdin|fd\/\d+)$/

/** What lies in an installed package configures nothing here, and there is a great deal of it. */
const PACKAGES = /\/node_modules(?:\/|$)/

const USE_GREP = " The Grep tool skips such files."

export const makeReach = (situation: Situation, files: FileRules, tree: Tree): Reach => {
  const isPackages = (folder: string) =>
    PACKAGES.test(folder.slice(isWithin(situation.cwd, folder) ? situation.cwd.length : 0)) &&
    !situation.rules.deny.some(({ tool, specifier }) => tool !== "Read" && specifier?.includes("node_modules"))

  const tooLarge = (folder: string) =>
    insist(`${folder} cannot be checked: it holds more than ${MAX_ENTRIES} files, or a name that is not UTF-8.`)

  const explained = (verdict: Objection | undefined, action: string, advice = "") =>
    verdict && { ...verdict, reason: `It would ${action}. ${verdict.reason}${advice}` }

  const readEach: Reach["readEach"] = (paths, findings) => {
    for (const path of paths) {
      const objection = files.objectionInside(path, false)
      findings.object(explained(objection, `read ${path}`, USE_GREP))
      if (objection?.kind === "deny") return
    }
  }

  const readBelow = (top: string, followsLinks: boolean, findings: Findings) => {
    const folders = new Set([top])
    for (const folder of folders) {
      const isGuarded = files.guardsBelow(folder, "Read")
      if (!isGuarded && !followsLinks) continue
      const { entries, isComplete } = tree.below(folder, (inner) => basename(inner) !== ".git")
      for (const { path, kind } of entries) {
        const isFollowed = kind === "link" && followsLinks
        for (const real of isFollowed ? tree.targetsOf(path) : [path]) {
          const objection = isFollowed ? files.objection({ path, real }, false) : files.objectionInside(path, false)
          findings.object(explained(objection, `read ${path}`, USE_GREP))
          if (objection?.kind === "deny") return
          if (isFollowed) findings.require(() => files.permit({ path, real }, false))
          if (isFollowed && tree.isFolder(real) && !isWithin(top, real) && folders.size < 100) folders.add(real)
        }
      }
      if (!isComplete && isGuarded) findings.object(tooLarge(folder))
      if (!isComplete) findings.require(() => tooLarge(folder))
    }
  }

  const writeBelow = (folder: string, findings: Findings) => {
    const held = [...situation.workspace, ...situation.mirrors.keys()].find((each) => isWithin(folder, each))
    if (held) findings.object(files.asProtected(`It would change all of the workspace ${held}.`))
    if (isPackages(folder)) return
    const { entries, isComplete } = tree.below(folder, (inner) => !isPackages(inner) && basename(inner) !== ".git")
    for (const { path } of entries) {
      const objection = files.objectionInside(path, true)
      findings.object(explained(objection, `change ${path}`))
      if (objection?.kind === "deny") return
    }
    if (!isComplete && files.guardsBelow(folder, "Edit")) findings.object(tooLarge(folder))
  }

  const reachPath: Reach["path"] = (role, path, findings) => {
    if (role === "text" || NO_FILE.test(path)) return
    const isThere = tree.exists(path)
    for (const real of tree.targetsOf(path)) {
      const file = { path, real }
      if (role === "mention") {
        findings.object(files.whenMentioned(file, isThere))
        continue
      }
      // What is not there cannot be read, and the word may be no path at all.
      if (!writes(role) && !isThere) continue
      if (role !== "list") findings.object(files.objection(file, writes(role)))
      findings.require(() => files.permit(file, writes(role)))
      if (role === "write" && !stat(real)?.isDirectory()) tree.make({ path: real, kind: "file" })
      if (role === "list" || role === "read" || role === "write" || !tree.isFolder(real)) continue
      if (role === "writeBelow") writeBelow(real, findings)
      else readBelow(real, role === "readThrough", findings)
    }
  }

  const argumentsOf = (word: Word, folder: Folder) => {
    const start = folder ?? (word.value.startsWith("/") ? "/" : undefined)
    const found = word.kind === "dynamic" || start === undefined ? undefined : tree.matchesOf(word, start)
    return found?.map((argument) => ({ argument, paths: tree.locate(argument, start ?? "/") }))
  }

  const pathsOf: Reach["pathsOf"] = (word, folder) => argumentsOf(word, folder)?.flatMap(({ paths }) => paths)

  const use: Reach["use"] = ({ role, word }, folder, findings) => {
    if (role === "text" || word.value === "") return
    const paths = pathsOf(word, folder)
    for (const path of paths ?? []) reachPath(role, path, findings)
    if (paths) return
    findings.lose({ role, word })
    if (role === "list") return
    // A folder that is not known is most likely the project's, or one above it.
    const guessing = { ...findings, object: (verdict?: Objection) => findings.object(softened(verdict)) }
    if (folder === undefined && !writes(role)) use({ role, word }, situation.cwd, guessing)
    // The part that is known may say enough, as in "$folder/.env".
    for (const path of tree.locate(word.value, folder ?? situation.cwd)) {
      const file = { path, real: tree.targetsOf(path)[0] ?? path }
      findings.object(
        softened(role === "mention" ? files.whenMentioned(file, true) : files.objection(file, writes(role))),
      )
    }
  }

  /** Notes one file at its new place. A link that arrives there leads on from there. */
  const arrive = (entry: Entry, linkTexts: ReadonlyArray<string>, findings: Findings) => {
    const { path } = entry
    const ownNames = tree.targetsOf(dirname(path)).map((folder) => join(folder, basename(path)))
    // A link takes the place of what is there, and content goes through it.
    const reals = linkTexts.length > 0 ? ownNames : tree.targetsOf(path)
    for (const real of reals) {
      findings.object(explained(files.objection({ path, real }, true), `write ${path}`))
      findings.require(() => files.permit({ path, real }, true))
      for (const text of linkTexts) tree.make({ path: real, kind: "link" }, text)
      if (linkTexts.length === 0) tree.make({ path: real, kind: entry.kind })
    }
  }

  const bring = (source: string, argument: string, destination: string, { brings }: Placing, findings: Findings) => {
    if (brings === "content") return arrive({ path: destination, kind: "file" }, [], findings)
    if (brings !== "tree")
      return arrive({ path: destination, kind: "link" }, [brings === "link" ? source : argument], findings)
    const linkTexts = /\/\.?$/.test(argument) ? [] : tree.linkTexts(source)
    const isFolder = tree.isFolder(source)
    arrive({ path: destination, kind: isFolder ? "folder" : "file" }, linkTexts, findings)
    if (!isFolder || linkTexts.length > 0 || isPackages(destination)) return
    for (const real of tree.targetsOf(source)) {
      const moved = (path: string) => join(destination, path.slice(real.length))
      const { entries, isComplete } = tree.below(
        real,
        (inner) => !isPackages(moved(inner)) && basename(inner) !== ".git",
      )
      for (const { path, kind } of entries) {
        arrive({ path: moved(path), kind }, kind === "link" ? tree.linkTexts(path) : [], findings)
      }
      if (!isComplete) findings.require(() => tooLarge(source))
    }
  }

  const place: Reach["place"] = (placing, folder, findings) => {
    const { sources, target, isNewName, keepsPath } = placing
    const targets = pathsOf(target, folder)
    if (!targets) return use({ role: "write", word: target }, folder, findings)
    for (const word of sources) {
      const known = argumentsOf(word, folder) ?? [{ argument: word.value, paths: [join(situation.cwd, word.value)] }]
      for (const { argument, paths } of known) {
        for (const path of targets) {
          const inside = join(path, keepsPath ? argument : basename(argument))
          // With a final slash, rsync and BSD's cp bring what is in the folder. And the script may yet make or remove it.
          const goesInside = !isNewName && (tree.isFolder(path) || tree.isMade(path) || target.value.endsWith("/"))
          const mayReplace = !goesInside || !stat(path) || tree.isMade(path) || argument.endsWith("/")
          const destinations = new Set([...(goesInside ? [inside] : []), ...(mayReplace ? [path] : [])])
          for (const destination of destinations) {
            for (const source of paths) bring(source, argument, destination, placing, findings)
          }
        }
      }
    }
  }

  return { pathsOf, use, path: reachPath, readEach, place }
}
