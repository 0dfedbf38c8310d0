/**
 * Gives the event loop a turn after each test. Vitest fails a run whose worker reads no message for a minute, which a
 * file of tests that never wait can reach on a busy machine.
 */
import { setTimeout } from "node:timers/promises"
import { afterEach } from "vitest"

afterEach(() => setTimeout(0))
