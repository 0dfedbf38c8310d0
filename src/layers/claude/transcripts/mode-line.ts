/**
 * How a transcript tells the permission mode. `claude-agent-acp` reopens a session in the `permissionMode` of the last
 * `user` line that has one, and in `auto` if it finds none that it offers.
 */
import type { PermissionMode } from "../../../core/protocol/choices.ts"
import type { JsonObject } from "../../text/json.ts"

/** The adapter does not offer `dontAsk`. In `default`, too, nothing runs without a rule or a person's word. */
export const recordedMode = (mode: PermissionMode): PermissionMode => (mode === "dontAsk" ? "default" : mode)

/** For a change that no prompt follows. It has a UUID, since an SDK copies only such lines into a fork. */
export const modeLine = (permissionMode: PermissionMode): JsonObject => ({
  type: "user",
  isMeta: true,
  isModeChange: true,
  permissionMode,
  message: { role: "user", content: `The permission mode is now ${permissionMode}.` },
  uuid: crypto.randomUUID(),
})

/** The model never saw such a line, so it is no part of the conversation. */
export const isModeLine = ({ isModeChange }: JsonObject): boolean => isModeChange === true
