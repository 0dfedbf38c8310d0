/**
 * Whether a script may run. A denial anywhere in it wins. Each command then needs a rule or a mode, unless every word
 * of it is accounted for and it only reads inside the workspace.
 */
import { Effect, Either } from "effect"
import { shorten } from "../../../core/conversation/unicode.ts"
import type { Variables } from "../../system/environment.ts"
import { inspectRepository } from "../../system/processes/git-repository.ts"
import { NO_DEFINITIONS, type UserDefinitions } from "../../system/shell-setup.ts"
import type { FileRules, Situation } from "../file-rules.ts"
import { matchesCommand, type Rule } from "../rule.ts"
import { ALLOW, ask, insist, objection, softened, strictest, type Verdict } from "../verdict.ts"
import { type Account, onlyReads } from "./account.ts"
import {
  exactRuleFor,
  formsOf,
  type GitAliases,
  matchesAny,
  mightMatch,
  ruleFor,
  spellingsOf,
} from "./command-rules.ts"
import { type Tracing, traceCommand } from "./commands.ts"
import type { RunGit } from "./git-content.ts"
import { usersConfig } from "./git-programs.ts"
import { makeGitQuestions } from "./git-questions.ts"
import { type Role, writes } from "./grammar.ts"
import { makeLooseNames } from "./loose-names.ts"
import { type Findings, makeReach, NO_FILE } from "./reach.ts"
import { filesSearchedBy, type RunRipgrep, type Search } from "./ripgrep-files.ts"
import { isEnvironmentFile, secretShownBy } from "./secrets.ts"
import type { CommandStep, Folder, RedirectStep, Step } from "./step.ts"
import { stepsOf } from "./steps.ts"
import { makeTree } from "./tree.ts"
import { isHarmlessToSet } from "./variables.ts"
import { walkScript } from "./walk.ts"
import { programOf } from "./word.ts"
import { coreOf, layersOf, needsExactRule } from "./wrappers.ts"

export interface Script {
  readonly text: string
  readonly cwd: string
  /** A rule or the mode allows all commands. Only objections are then left to look for. */
  readonly isAllAllowed: boolean
  /** It runs in a sandbox, which stands in for approval of all but showing a secret. */
  readonly isContained: boolean
  readonly definitions: UserDefinitions
  readonly variables: Variables
  readonly git: RunGit
  readonly ripgrep: RunRipgrep
}

type CommandRule = Rule & { readonly specifier: string }

const isCommandRule = (rule: Rule): rule is CommandRule => rule.tool === "Bash" && rule.specifier !== undefined

const isReading = ({ does, uses }: Account) => does === "reads" && !uses.some(({ role }) => writes(role))

const gitAliasesIn =
  (folder: Folder, home: string, variables: Variables): GitAliases =>
  (name) => {
    const inspection =
      folder === undefined ? undefined : inspectRepository({ cwd: folder, home, withSubmodules: false })
    const own = inspection && Either.isRight(inspection) ? inspection.right.entries : []
    const key = `alias.${name.toLowerCase()}`
    return [...usersConfig({ home, variables }), ...own].findLast((entry) => entry.key === key)?.value
  }

/** Whether a rule's specifier matches any command in the script. */
export const mentions = (specifier: string, text: string, cwd: string, home: string): boolean =>
  matchesCommand(specifier, text.trim()) ||
  stepsOf(text, { cwd, home, definitions: NO_DEFINITIONS, followsCode: true }).some((step) => {
    if (step.type !== "command") return step.type === "unclear"
    return [...step.written, step.words].some((words) =>
      matchesAny(
        specifier,
        formsOf(words, () => undefined),
      ),
    )
  })

export const judgeScript = (situation: Situation, files: FileRules, script: Script): Effect.Effect<Verdict> => {
  const { rules, mode, home } = situation
  const { text, cwd, definitions, variables } = script
  const guards = [...rules.deny, ...rules.ask].filter(isCommandRule)
  const hasRule = (command: string, mustBeExact: boolean) =>
    mode !== "plan" &&
    rules.allow
      .filter(isCommandRule)
      .some(({ specifier }) => !(mustBeExact && /(?<!\\)\*/.test(specifier)) && matchesCommand(specifier, command))
  const isRuledWhole = script.isAllAllowed || hasRule(text.trim(), true)
  const isWaived = isRuledWhole || script.isContained

  const verdicts = [objection(rules, (rule) => isCommandRule(rule) && matchesCommand(rule.specifier, text.trim()))]
  const object = (verdict: Verdict | undefined) => {
    if (verdict && verdict.kind !== "allow") verdicts.push(verdict)
  }
  const lostRoles = new Set<Role>()
  let mayHaveChanged = false
  let mayHaveStaged = false
  const searches = new Map<string, { readonly search: Search; readonly folder: string }>()
  /** Whether nothing in it could change what a search passes over, as a new ignore file or a variable would. */
  let onlyLooks = true

  const tree = makeTree()
  const reach = makeReach(situation, files, tree)
  const looseNames = makeLooseNames(cwd, tree, reach)
  const questions = makeGitQuestions(files, script.git)
  const tracing: Tracing = {
    cwd,
    home,
    variables,
    tree,
    files,
    reach,
    looseNames,
    showsFiles: (call, folder) => questions.addShown(call, folder, mayHaveStaged),
    listsFiles: questions.addListed,
    searchesFiles: (search, folder) => searches.set(JSON.stringify([search, folder]), { search, folder }),
    functions: definitions.functions,
  }

  /** Collects what stands in the way of running without a rule. */
  const findingsInto = (permits: Array<() => Verdict>): Findings => ({
    object,
    require: (permit) => void permits.push(permit),
    lose: ({ role, word }) => {
      permits.push(() => ask(`It is unclear which file ${word.text} is.`))
      if (role !== "list") lostRoles.add(role === "mention" ? "read" : role)
      const mayRead = role !== "list" && role !== "mention" && files.hasReadRules
      if (mayRead && !isWaived) object(insist("It is unclear which files it reads, and some are denied."))
    },
  })

  const isAllowedByRule = ({ written, words }: CommandStep) =>
    [...written, words]
      .flatMap((command) => layersOf(command).flatMap(spellingsOf))
      .some((spelling) => spelling !== "" && hasRule(spelling, needsExactRule(coreOf(words))))

  /** Why the command may not run on its own merits. Absent if it may. */
  const obstacleTo = (account: Account, permits: ReadonlyArray<() => Verdict>) => {
    const { does, doubt } = account
    if (!isReading(account) && !(does === "edits" && mode === "acceptEdits")) return ""
    if (doubt) return `Peri cannot account for ${shorten(doubt.text, 40)}. `
    for (const permit of permits) {
      const verdict = permit()
      if (verdict.kind !== "allow") return `${verdict.reason} `
    }
    return undefined
  }

  const permitFor = (step: CommandStep, account: Account, permits: ReadonlyArray<() => Verdict>): Verdict => {
    if (isRuledWhole) return ALLOW
    const risky = step.sets.find(([name]) => !isHarmlessToSet(name))
    if (risky && !isWaived) return ask(`It sets ${risky[0]}, which could change what runs.`)
    if (isAllowedByRule(step)) return ALLOW
    const written = coreOf(step.written[0] ?? [])
    const secret = secretShownBy(step, variables)
    const obstacle = isWaived ? undefined : obstacleTo(account, permits)
    if (obstacle === undefined) return secret ? ask(secret, ...(written[0] ? [exactRuleFor(written)] : [])) : ALLOW
    if (mode !== "plan" || onlyReads(coreOf(step.words)))
      return ask(`${obstacle}No rule allows ${shorten(spellingsOf(written)[1], 60)}.`, ruleFor(written))
    const reason = `Plan mode allows only commands known to be read-only, and this use of ${programOf(written)} is not.`
    return { kind: "deny", reason: obstacle + reason }
  }

  const judgeCommand = (step: CommandStep) => {
    const aliases = gitAliasesIn(step.folder, home, variables)
    const forms = guards.length > 0 ? formsOf(step.words, aliases) : []
    const asWritten = guards.length > 0 ? step.written.flatMap((words) => formsOf(words, () => undefined)) : []
    object(objection(rules, (rule) => isCommandRule(rule) && matchesAny(rule.specifier, [...forms, ...asWritten])))
    const doubtful = guards.find(({ specifier }) => mightMatch(specifier, forms))
    if (doubtful) object(insist(`What it expands to might match the rule ${doubtful.text}.`))
    const name = step.words[0]?.value ?? ""
    if (guards.length > 0 && definitions.functions.has(name) && !isAllowedByRule(step)) {
      object(insist(`${name} is a function of your shell, which deny and ask rules cannot see into.`))
    }

    const permits: Array<() => Verdict> = []
    const account = traceCommand(step, tracing, findingsInto(permits))
    object(permitFor(step, account, permits))
    onlyLooks &&= isReading(account) && !account.doubt && step.sets.every(([name]) => isHarmlessToSet(name))
    mayHaveChanged ||= account.does !== "reads"
    mayHaveStaged ||= account.git?.onlyReads === false
  }

  const judgeRedirect = ({ target, folder, writes }: RedirectStep) => {
    if (target.kind === "plain" && NO_FILE.test(target.value)) return
    onlyLooks &&= !writes
    if (mode === "plan" && writes) return object({ kind: "deny", reason: "Plan mode allows no writing." })
    if (isEnvironmentFile(target.value) && !isRuledWhole)
      object(ask("It reads the environment, which may hold secrets."))
    // Bash gives some of these names a meaning of its own, such as a network connection.
    const isSpecial = /^\/(?:dev|proc)\//.test(target.value)
    const permits = isSpecial ? [() => ask(`It is unclear which file ${target.text} is.`)] : []
    const findings = findingsInto(permits)
    const lose: Findings["lose"] = ({ role }) => {
      lostRoles.add(role)
      permits.push(() => ask(`It is unclear which file ${target.text} is.`))
    }
    reach.use({ role: writes ? "write" : "read", word: target }, folder, { ...findings, lose })
    for (const permit of isWaived ? [] : permits) object(permit())
  }

  const visit = (step: Step) => {
    if (step.type === "command") return judgeCommand(step)
    if (step.type === "redirect") return judgeRedirect(step)
    if (step.type === "text") return looseNames.addWords(step.words, step.folder)
    onlyLooks = false
    const reason = `The command cannot be checked, because ${step.why}.`
    if (guards.length > 0) object(insist(reason))
    else if (!isWaived) object(ask(reason))
  }

  const surroundings = { tree, followsCode: true, searchPath: variables.CDPATH, mayHaveChanged: () => mayHaveChanged }
  const walk = () => walkScript(text, { ...surroundings, cwd, home: variables.HOME ?? home, definitions, visit })
  walk()
  // In a loop or a pipe, an earlier command can meet a link that a later one makes.
  if (tree.linksMade() > 0) walk()

  const guessing: Findings = { object: (verdict) => object(softened(verdict)), require: () => {}, lose: () => {} }
  const roles = [...lostRoles].filter((role) => writes(role) || files.guardsReading)
  const loose = roles.length > 0 ? looseNames.paths() : []
  for (const role of roles) for (const path of loose) reach.path(role, path, guessing)
  const readsListed = files.hasReadRules && roles.some((role) => !writes(role))
  for (const path of readsListed ? looseNames.listed() : []) reach.path("read", path, guessing)

  const judgeSearch = ({ search, folder }: { readonly search: Search; readonly folder: string }) =>
    Effect.gen(function* () {
      const searched = onlyLooks ? yield* filesSearchedBy(search, folder, tree, script.ripgrep) : undefined
      if (searched) return reach.readEach(searched, findingsInto([]))
      for (const word of search.places) reach.use({ role: "readBelow", word }, folder, findingsInto([]))
    })

  return Effect.gen(function* () {
    const isDenied = () => strictest(verdicts).kind === "deny"
    for (const search of searches.values()) if (!isDenied()) yield* judgeSearch(search)
    if (tree.hasGivenUp()) object(insist("It makes a loop of links, or more files than can be checked."))
    if (!isDenied()) verdicts.push(...(yield* questions.objections(readsListed)))
    return strictest(verdicts)
  })
}
