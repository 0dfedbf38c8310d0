import { expect, it } from "@effect/vitest"
import { Effect, TestClock } from "effect"
import * as Processes from "../../src/layers/system/processes/processes.ts"
import { makeSpare } from "../../src/middlewares/terminal/spare.ts"

const program = { command: "/bin/cat", args: [], cwd: "/", env: {}, pipes: ["stdin"] }

it.scoped("keeps a spare while commands keep coming, and ends one that is left idle", () =>
  Effect.gen(function* () {
    const { spawn } = yield* Processes.Processes
    const started = []
    const noting = { spawn: (given) => Effect.tap(spawn(given), (child) => started.push(child)) }
    const spare = yield* Effect.provideService(makeSpare, Processes.Processes, noting)

    // The second round finds no spare, and so nothing that watches one.
    for (const _ of ["first", "second"]) {
      for (let commands = 0; commands < 3; commands++) {
        yield* spare.prepare(program)
        const waiting = started.at(-1)
        yield* TestClock.adjust("50 seconds")
        expect(yield* Effect.scoped(spare.take(program))).toBe(waiting)
      }
      yield* spare.prepare(program)
      yield* TestClock.adjust("2 minutes")
      expect((yield* started.at(-1).finished).signal).toBe("SIGTERM")
      yield* Effect.scoped(spare.take(program))
    }
  }).pipe(Effect.provide(Processes.layer)),
)
