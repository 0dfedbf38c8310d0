/**
 * Sessions that work side by side tell each other what they change. A survey sees only that a file has changed, and
 * not who changed it. While a session surveys, it has an inbox, to which all sessions post their records.
 */
import { randomUUID } from "node:crypto"
import { appendFileSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import * as Schema from "effect/Schema"
import * as Disk from "../../../layers/system/disk.ts"
import { type Change, type Step, StoredRecord } from "../store/format.ts"
import type { Packs } from "../store/packs.ts"
import { isSame } from "../store/states.ts"

/** The neighbours' view of one command, for the paths that it names. */
export interface Watch {
  readonly withoutClaimed: Neighbours["withoutClaimed"]
  /** To be called once its record is posted. */
  readonly close: () => void
}

export interface Neighbours {
  /** `listening` keeps an inbox. `busy` also tells the others that a command of this session may write anywhere. */
  readonly announce: (status: "idle" | "listening" | "busy") => void
  /** Tells the others that a command may write these paths, and keeps an inbox for it. */
  readonly watch: (key: string, roots: ReadonlyArray<string>) => Watch
  /** Claims the record's steps, so that no survey takes them for its own. */
  readonly post: (record: StoredRecord, to: "all" | "others") => void
  /** The steps without those that were claimed since the last time. What may be another's is put in doubt. */
  readonly withoutClaimed: (steps: ReadonlyArray<Step>) => ReadonlyArray<Step>
}

/** A sign that is older than any foreground command was left by a process whose id has been reused. */
const MAX_BUSY_MS = 3600 * 1000

/** Telling the neighbours is a courtesy, which must not cost a call its own record. */
const orElse = <A>(fallback: A, attempt: () => A): A => {
  try {
    return attempt()
  } catch {
    return fallback
  }
}

const isAlive = (sign: string) => orElse(false, () => process.kill(Number.parseInt(sign), 0))

const decodeClaim = Schema.decodeUnknownSync(Schema.parseJson(StoredRecord))

/** What is left of a change once the claims on its path are taken out. */
const unclaimedPart = (change: Change, claims: ReadonlyArray<Step>): ReadonlyArray<Step> => {
  const [first, last] = [claims[0], claims.at(-1)]
  if (!first || !last) return [change]
  if (claims.some(({ doubt }) => doubt)) return [{ ...change, doubt: "other-session" }]
  if ("from" in first || "from" in last) return []
  const earlier: Change = { ...change, after: first.before, doubt: "other-session" }
  const later: Change = { ...change, before: last.after }
  return [earlier, later].filter(({ before, after }) => {
    const isKnown = before.kind !== "unkept" && after.kind !== "unkept"
    return isKnown && !isSame(before, after)
  })
}

/** Gives the function that takes out of some steps what has been posted to the inbox since its last call. */
const inboxReader = (packs: Packs, inbox: string) => {
  let claimsRead = 0
  const newClaims = () => {
    const lines = readFileSync(inbox, "utf8").split("\n").slice(claimsRead, -1)
    claimsRead += lines.length
    return lines.flatMap((line) => orElse([], () => packs.readSteps(decodeClaim(line))))
  }
  return (steps: ReadonlyArray<Step>): ReadonlyArray<Step> => {
    const claims = new Map<string, Array<Step>>()
    for (const claim of orElse([], newClaims))
      for (const path of "from" in claim ? [claim.from, claim.path] : [claim.path])
        claims.set(path, [...(claims.get(path) ?? []), claim])
    return steps.flatMap((step) => {
      if ("from" in step) return claims.has(step.path) ? [] : [step]
      return unclaimedPart(step, claims.get(step.path) ?? [])
    })
  }
}

const inDoubt = (step: Step): Step => ({ ...step, doubt: "other-session" })

const inDoubtWithin = (roots: ReadonlyArray<string>, steps: ReadonlyArray<Step>) =>
  steps.map((step) => (roots.some((root) => Disk.isWithin(root, step.path)) ? inDoubt(step) : step))

export const makeNeighbours = (packs: Packs, workspace: string): Neighbours => {
  const folder = join(packs.folder, "running")
  /** The start of the path of each of this session's signs. */
  const own = join(folder, `${process.pid}-${randomUUID()}`)
  const inbox = `${own}.inbox`
  const busy = `${own}.busy`
  let readInbox = inboxReader(packs, inbox)

  const signsOfOthers = (ending: string) =>
    orElse([], () => (Disk.stat(folder) ? readdirSync(folder) : []))
      .filter((name) => name.endsWith(ending) && isAlive(name))
      .map((name) => join(folder, name))
      .filter((sign) => !sign.startsWith(own))

  /** Where the running commands of other sessions may write, by their signs of one kind. */
  const rootsOfOthers = (ending: ".busy" | ".named") =>
    signsOfOthers(ending)
      .filter((sign) => Date.now() - (Disk.stat(sign)?.mtimeMs ?? 0) < MAX_BUSY_MS)
      .flatMap((sign) => orElse([], () => readFileSync(sign, "utf8").split("\0")))
      .filter(Boolean)

  const openInbox = (path: string) => {
    mkdirSync(folder, { recursive: true, mode: 0o700 })
    appendFileSync(path, "")
  }

  const announce: Neighbours["announce"] = (status) => {
    if (status !== "busy") rmSync(busy, { force: true })
    if (status === "idle") {
      readInbox = inboxReader(packs, inbox)
      return rmSync(inbox, { force: true })
    }
    openInbox(inbox)
    if (status === "busy") writeFileSync(busy, workspace)
  }

  const watch: Neighbours["watch"] = (key, roots) => {
    const files = { inbox: `${own}-${key}.inbox`, sign: `${own}-${key}.named` }
    const read = inboxReader(packs, files.inbox)
    orElse(undefined, () => {
      openInbox(files.inbox)
      writeFileSync(files.sign, roots.join("\0"))
    })
    return {
      withoutClaimed: (steps) => inDoubtWithin(rootsOfOthers(".named"), read(steps)),
      close: () => {
        for (const path of Object.values(files)) orElse(undefined, () => rmSync(path))
      },
    }
  }

  return {
    announce: (status) => orElse(undefined, () => announce(status)),
    watch,
    post: (record, to) => {
      const ownInbox = to === "all" && Disk.stat(inbox) ? [inbox] : []
      for (const path of [...signsOfOthers(".inbox"), ...ownInbox])
        orElse(undefined, () => appendFileSync(path, `${JSON.stringify(record)}\n`))
    },
    withoutClaimed: (steps) => {
      // A rival posts its record before it takes its sign down, so in this order one of the two is seen.
      const overlaps = (theirs: string) => Disk.isWithin(theirs, workspace) || Disk.isWithin(workspace, theirs)
      const hasRival = rootsOfOthers(".busy").some(overlaps)
      const named = rootsOfOthers(".named")
      const unclaimed = readInbox(steps)
      return hasRival ? unclaimed.map(inDoubt) : inDoubtWithin(named, unclaimed)
    },
  }
}
