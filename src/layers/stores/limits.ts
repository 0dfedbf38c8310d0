/** What no store goes beyond. */

/** A place past this one in a log is taken for damage. */
export const MAX_ENTRIES = 10_000_000
