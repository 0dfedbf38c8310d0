/** Where transcripts are kept: under `~/.peri/projects`, or in the same layout under Claude Code's `~/.claude/projects`. */
import { join } from "node:path"
import * as Schema from "effect/Schema"
import * as Setting from "../../settings/setting.ts"
import { MAX_NAME_LENGTH, projectName } from "../project-name.ts"

export const CleanupPeriodDays = Setting.make({
  key: "cleanupPeriodDays",
  description: "For how many days after its last change a transcript is kept. Never read from a project's settings.",
  schema: Schema.NonNegative,
})

export const ShareTranscripts = Setting.make({
  key: "shareTranscripts",
  description: "Whether transcripts go in ~/.claude/projects, as they do when an Agent SDK drives Peri.",
  schema: Schema.Boolean,
})

/** Ends the name of the link, in Peri's folder, to a transcript that it wrote in Claude Code's. */
export const SHARED_SUFFIX = ".shared"

/** `home` is `~/.peri` or `~/.claude`. */
export const transcriptsHome = (home: string): string => join(home, "projects")

/** Whose transcript it is. */
export interface Subject {
  readonly sessionId: string
  readonly cwd: string
  /** The name of the file's folder, if it does not follow from `cwd`. */
  readonly project?: string | undefined
  /** Set for a sub-agent. */
  readonly agentId?: string | undefined
}

export const nameOfThread = (id: string): string => id.replace(/[^\w-]/g, "-").slice(0, MAX_NAME_LENGTH)

export const transcriptPath = (home: string, { sessionId, cwd, project, agentId }: Subject): string => {
  const session = join(home, project ?? projectName(cwd), nameOfThread(sessionId))
  return agentId === undefined ? `${session}.jsonl` : join(session, "subagents", `agent-${nameOfThread(agentId)}.jsonl`)
}

/** The file beside a sub-agent's shared transcript. */
export const metaPath = (transcript: string): string => transcript.replace(/\.jsonl$/, ".meta.json")

/** The key under which a thread that was made of another's transcript keeps where that is. */
export const ADOPTION = "transcript.adoption"
