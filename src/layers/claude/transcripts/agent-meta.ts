/** The file beside a sub-agent's transcript, by which an editor finds the call that started it. */
import { Effect } from "effect"
import * as Disk from "../../system/disk.ts"
import { WRITER } from "./file.ts"
import { metaPath } from "./places.ts"

const FORMAT_VERSION = 1

export interface AgentMeta {
  readonly agentType: string
  readonly toolUseId: string
  /** Absent if the main agent started it. */
  readonly parentAgentId: string | undefined
  /** The result of a `background` call is not the sub-agent's report. */
  readonly requestShape: "foreground" | "background"
}

/** One that is there stays, since a sub-agent that is resumed still belongs to its first call. */
export const writeAgentMeta = (transcript: string, meta: AgentMeta): Effect.Effect<void, Disk.FileError> =>
  Effect.suspend(() => {
    const path = metaPath(transcript)
    if (Disk.isEntry(path)) return Effect.void
    return Disk.writeAtomically(path, JSON.stringify({ ...meta, version: FORMAT_VERSION, writer: WRITER }))
  })
