import type { Published } from "../core/protocol/event.ts"

const CHANGES_INFO: ReadonlySet<Published["_tag"]> = new Set([
  "ControlsChanged",
  "InventoryChanged",
  "Compacted",
  "Spent",
  "TurnEnded",
  "Rewound",
  "Snapshot",
] as const)

/** Whether a front end that shows the session's status has to `describe` it again after this event. */
export const makesInfoStale = ({ _tag }: Published): boolean => CHANGES_INFO.has(_tag)
