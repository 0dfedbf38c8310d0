/**
 * Linux can guard only a path that exists, so an empty stand-in holds the place of each that does not. Removing one
 * lifts its guard in every sandbox. The runtime would remove its own as soon as one command ends, so Peri makes them
 * first, and the last command that needs them removes them.
 */
import { readdirSync } from "node:fs"
import { dirname } from "node:path"
import { Array as Arr, Effect, Either } from "effect"
import * as Disk from "../../../layers/system/disk.ts"
import { lockPathFor, locksFolder, prepareFolder } from "../../../layers/system/lock.ts"
import { findProgram, SYSTEM_PATH } from "../../../layers/system/processes/find-program.ts"
import type { Program } from "../../../layers/system/processes/processes.ts"
import { quote } from "../../../layers/system/shell-setup.ts"

/** A path that a confined command must neither change nor make. */
export interface Guarded {
  readonly path: string
  readonly isFolder: boolean
}

/** Whether it is absent or empty, and so may be a stand-in by the time that a command runs. */
export const isVacant = (path: string): boolean => {
  const stats = Disk.stat(path)
  if (!stats?.isDirectory()) return !stats?.size
  return Either.getOrUndefined(Either.try(() => readdirSync(path)))?.length === 0
}

const isBelow = (folder: string, path: string) => folder !== path && Disk.isWithin(folder, path)

/** Each guarded path that a command could otherwise make, after the folders that lead to it. */
export const placesToHold = (
  guarded: ReadonlyArray<Guarded>,
  writable: ReadonlyArray<string>,
): ReadonlyArray<Guarded> => {
  const real = guarded.map(({ path, isFolder }) => ({ path: Disk.realTarget(path), isFolder }))
  const open = writable.map((folder) => Disk.realTarget(folder))
  const outermost = real.filter(({ path }) => !real.some((other) => isBelow(other.path, path)))
  const places = outermost.flatMap((place) => {
    const folders = Disk.ancestors(dirname(place.path)).map((path) => ({ path, isFolder: true }))
    return [...folders.toReversed(), place].filter(({ path }) => open.some((folder) => isBelow(folder, path)))
  })
  return Arr.dedupeWith(places, (a, b) => a.path === b.path)
}

/** Those of the places that a command is to find empty and guarded. The others lead to one, or are the user's. */
export const standInsAmong = (places: ReadonlyArray<Guarded>): ReadonlyArray<Guarded> =>
  places.filter(({ path }) => {
    const stats = Disk.stat(path)
    const leadsToAnother = places.some((other) => isBelow(path, other.path))
    return (!stats || Disk.isStandIn(stats)) && !leadsToAnother
  })

/**
 * Each folder has a list of its stand-ins, on which every running command holds a shared lock. Whoever can then lock it
 * alone was the last. The system counts the holders, so this works across processes, and after Peri is killed.
 */
const FUNCTIONS = `
system() { PATH=${SYSTEM_PATH} "$@"; }
hold() {
  exec {PERI_LOCK}>>"$1" && system flock -s "$PERI_LOCK" || exit
  PERI_LOCKS+=("$PERI_LOCK")
}
is_taken() { [[ -e $1 || -L $1 ]]; }
note() { printf '%s\\0' "$1" >>"$2"; PERI_MADE+=("$1"); }
mark() { system touch -c -d @${Disk.STAND_IN_TIME_MS / 1000} -- "\${PERI_MADE[@]}"; } 2>/dev/null
make_folder() { is_taken "$1" || { system mkdir -- "$1" && note "$@"; } 2>/dev/null; }
make_file() { is_taken "$1" || { (set -C; : >"$1") && note "$@"; } 2>/dev/null; }
without_locks() (
  for PERI_LOCK in "\${PERI_LOCKS[@]}"; do exec {PERI_LOCK}>&-; done
  exec "$@"
)
release() {
  local lock=\${PERI_LOCKS[$1]} list=$2 path files=() folders=()
  system flock -u "$lock"
  system flock -xn "$lock" || return
  while IFS= read -rd '' path; do
    if [[ -d $path ]]; then folders+=("$path"); elif [[ -f $path && ! -s $path ]]; then files+=("$path"); fi
  done <"$list"
  system rm -f -- "\${files[@]}"
  system rmdir -- "\${folders[@]}"
  : >"$list"
  system flock -u "$lock"
} 2>/dev/null
# A signal to the group ends the command, and this shell stays to clear up.
trap : HUP INT TERM`

/** The program that runs this one while the places are held. */
export const holdingPlaces = (
  program: Program,
  places: ReadonlyArray<Guarded>,
  periHome: string,
): Effect.Effect<Program, Disk.FileError> => {
  const listOf = (folder: string) => quote(`${lockPathFor(periHome, folder)}.stand-ins`)
  const lists = Arr.dedupe(places.map(({ path }) => listOf(dirname(path))))
  const script = [
    FUNCTIONS,
    ...lists.map((list) => `hold ${list}`),
    ...places.map(
      ({ path, isFolder }) => `make_${isFolder ? "folder" : "file"} ${quote(path)} ${listOf(dirname(path))}`,
    ),
    "mark",
    'without_locks "$@"',
    "PERI_STATUS=$?",
    // Inner folders first, so that the outer ones are empty.
    ...lists.map((list, at) => `release ${at} ${list}`).toReversed(),
    'exit "$PERI_STATUS"',
  ].join("\n")
  // With -p, bash reads neither BASH_ENV nor exported functions.
  const args = ["--norc", "-p", "-c", script, "peri", program.command, ...program.args]
  const command = findProgram("bash", { cwd: "/", env: { PATH: SYSTEM_PATH } }) ?? "bash"
  const locks = locksFolder(periHome)
  const makeLocksFolder = Disk.attempt(locks, () => prepareFolder(locks))
  return Effect.as(makeLocksFolder, { ...program, command, args })
}
