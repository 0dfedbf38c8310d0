/** An npm flag that fixes what other programs depend on, so that a later release of it cannot fail a test. */
export const AS_TESTED = "--before=2026-12-31"
