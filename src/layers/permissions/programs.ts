/** What is known of programs: which only read, which change files, and which run other programs. */
import { basename } from "node:path"
import type { Word } from "./shell-parse.ts"

const names = (list: string): ReadonlySet<string> => new Set(list.split(" "))

/** They open no file. */
const INERT = names("echo pwd true false : which whoami id uname basename dirname seq sleep tr exit nproc")
/** They show names and sizes, never content. */
const LISTING = names("ls stat du df find cd readlink realpath test [")
const SHOWING = names(
  "cat head tail wc grep egrep fgrep rg diff cmp cut nl tac comm paste od strings sort md5sum sha1sum sha256sum",
)
/** They read the files that they are given, and can also do more. */
const OPENING = names(
  "sed awk gawk less more base64 xxd hexdump jq yq uniq file rev fold bat source . tar zip gzip zcat dd curl scp rsync git",
)
const CHANGING = names("mkdir touch rm rmdir mv cp")
const WRITING = names("tee ln truncate chmod chown install shred unlink")

/** Options with which a reader writes, runs a program, or reads files that its arguments do not name. */
const OVERREACHING: Readonly<Record<string, RegExp>> = {
  find: /^-(?:exec|ok|delete|fprint|fls|files0)/,
  rg: /^--(?:pre|hostname-bin|search-zip|follow)|^-[a-zA-Z]*[zL]/,
  grep: /^--deref|^-[a-zA-Z]*R/,
  sort: /^--(?:o|co|files0|t)|^-[a-zA-Z]*[oT]/,
  wc: /^--f/,
  du: /^--f/,
  test: /^-v$/,
  "[": /^-v$/,
  git: /^--(?:ou|ext|textc|op|exec|upload|filters)|^-[a-zA-Z]*O/,
}

const GIT_READS = names(
  "status log diff show blame grep ls-files ls-tree rev-parse rev-list describe shortlog merge-base cat-file",
)
const GIT_LISTS = /^(?:(?:branch|tag|remote)(?: (?:-[arvl]+|--list|--show-current))*|stash list|worktree list)$/

export const programOf = (words: ReadonlyArray<Word>): string => basename(words[0]?.value ?? "")

const isGitRead = (args: ReadonlyArray<string>): boolean => {
  if (args[0] === "--no-pager" || args[0] === "-C") return isGitRead(args.slice(args[0] === "-C" ? 2 : 1))
  return GIT_READS.has(args[0] ?? "") || GIT_LISTS.test(args.join(" "))
}

export const isReadOnly = (words: ReadonlyArray<Word>): boolean => {
  const [name = "", ...args] = words.map(({ value }) => value)
  if (INERT.has(name)) return true
  // A pattern that starts a word could match a file whose name is an option.
  const hasOptions = Object.hasOwn(OVERREACHING, name)
  if (
    words.some(
      ({ kind, value }) =>
        kind === "dynamic" || (kind === "glob" && /^(?:find|rg|sort|git)$/.test(name) && /^[*?[-]/.test(value)),
    )
  )
    return false
  if (hasOptions && args.some((arg) => OVERREACHING[name]?.test(arg))) return false
  const operands = args.filter((arg) => !/^-./.test(arg))
  if (name === "date") return args.every((arg) => /^(?:\+|-[uR]$|-I|--iso)/.test(arg))
  if (name === "command") return args[0] === "-v"
  // A second operand is the file that it writes.
  if (name === "uniq")
    return operands.length <= 1 && !args.includes("--") && words.every(({ kind }) => kind === "plain")
  if (name === "jq") return !args.some((arg) => /\b(?:env|ENV|import|include)\b|^-[a-zA-Z]*[fL]|^--from/.test(arg))
  if (name === "sed")
    return (
      args[0] === "-n" &&
      /^\d+(?:,(?:\d+|\$))?p$/.test(args[1] ?? "") &&
      !args.slice(2).some((arg) => arg.startsWith("-"))
    )
  return name === "git" ? isGitRead(args) : LISTING.has(name) || SHOWING.has(name)
}

/** What a program does to the files that it is given. `tree` reads all that lies below a folder. */
export const useOf = (words: ReadonlyArray<Word>): "none" | "list" | "read" | "tree" | "write" => {
  const name = programOf(words)
  const has = (option: RegExp) => words.slice(1).some(({ value }) => option.test(value))
  if (
    name === "rg" ||
    name === "diff" ||
    (name === "git" && has(/^grep$/)) ||
    (name.endsWith("grep") && has(/^-[a-zA-Z]*[rRd]|^--(?:rec|dir|deref)/))
  )
    return "tree"
  if (CHANGING.has(name) || WRITING.has(name) || (name === "sed" && has(/^-[a-zA-Z]*i|^--in/))) return "write"
  return SHOWING.has(name) || OPENING.has(name) ? "read" : LISTING.has(name) ? "list" : "none"
}

/** The file commands that `acceptEdits` lets through. */
export const isSimpleChange = (words: ReadonlyArray<Word>): boolean =>
  CHANGING.has(words[0]?.value ?? "") &&
  words.every(({ kind, value }) => kind !== "dynamic" && /^(?:[^-]|-[prRfvn]+$)/.test(value))

const DURATION = /^[\d.]+[smhd]?$/

/** The command inside a wrapper that changes nothing of what it does. Absent if this is no such wrapper. */
export const unwrapped = (words: ReadonlyArray<Word>): ReadonlyArray<Word> | undefined => {
  const [name, first = "", second = ""] = words.map(({ value }) => value)
  const skip = (count: number) => {
    const isSimple =
      words.length > count &&
      words.slice(0, count).every(({ kind }) => kind === "plain") &&
      !words[count]?.value.startsWith("-")
    return isSimple ? words.slice(count) : undefined
  }
  if (name === "timeout") return DURATION.test(first) ? skip(2) : undefined
  if (name === "nice" && first === "-n") return /^-?\d+$/.test(second) ? skip(3) : undefined
  if (name === "stdbuf") return skip(1 + words.slice(1).findIndex(({ value }) => !/^-[ioe]\w+$/.test(value)))
  // What xargs adds to the command is as unknown as a variable.
  if (name === "xargs") return skip(1)?.concat({ value: "", text: "", kind: "dynamic" })
  return /^(?:time|nice|nohup|command|builtin|noglob)$/.test(name ?? "") ? skip(1) : undefined
}

const RUNNERS = names(
  "sudo doas su env exec xargs watch setsid ionice flock chroot unshare nsenter strace script parallel busybox taskset chrt timeout time nice nohup stdbuf command builtin",
)

/** Whether some later word is a command that this one runs. */
export const runsArguments = (words: ReadonlyArray<Word>): boolean =>
  RUNNERS.has(programOf(words)) ||
  (programOf(words) === "find" && words.some(({ value }) => /^-(?:exec|ok)/.test(value)))

/** A rule with a star never allows these: the star would stand for any program at all. */
export const needsExactRule = (words: ReadonlyArray<Word>): boolean =>
  /^(?:watch|setsid|ionice|flock)$/.test(programOf(words)) ||
  (programOf(words) === "find" && words.some(({ value }) => /^-(?:exec|ok|delete)/.test(value)))

/** The words that a command runs as shell code. `unknown` if it takes code from where a rule cannot see. */
export const codeIn = (words: ReadonlyArray<Word>): ReadonlyArray<Word> | "unknown" => {
  const name = programOf(words)
  if (/^(?:eval|trap|alias|watch)$/.test(name))
    return name === "alias" ? "unknown" : words.slice(1, name === "trap" ? 2 : undefined)
  if (!/^(?:ba|z|da|k|a)?sh$|^(?:su|source|\.)$/.test(name)) return []
  const flag = words.findIndex(({ value }) => /^-[a-z]*c[a-z]*$/.test(value))
  if (flag > 0)
    return words
      .slice(flag + 1)
      .filter(({ value }) => !value.startsWith("-"))
      .slice(0, 1)
  const script = words.slice(1).find(({ value }) => !value.startsWith("-"))
  return script?.kind === "plain" &&
    !/^\/(?:dev|proc)\//.test(script.value) &&
    !words.some(({ value }) => /^-[a-z]*s/.test(value))
    ? []
    : "unknown"
}

/** Variables that cannot change which code runs. Lower-case names are the script's own. */
export const isHarmlessVariable = (name: string): boolean =>
  /^(?:CI|NODE_ENV|DEBUG|NO_COLOR|FORCE_COLOR|TZ|LANG|LC_\w+|TERM|RUST_LOG|RUST_BACKTRACE|PYTHONUNBUFFERED|GOOS|GOARCH|CGO_ENABLED)$/.test(
    name,
  ) ||
  (/^[a-z_][a-z\d_]*$/.test(name) && !/^npm_|_proxy$/.test(name))
