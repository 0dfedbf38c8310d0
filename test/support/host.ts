/** The whole blueprint in this process, on a model that is a function. */
import { Effect, Queue } from "effect"
import * as Peri from "../../src/index.ts"
import { fakeModels } from "./core.ts"
import { scratch } from "./scratch.ts"

export const inProcess = (script, use, place = scratch()) => {
  const requests = []
  const open = (options = {}) =>
    Effect.map(
      Peri.openSession({
        cwd: place.cwd,
        permissionMode: "bypassPermissions",
        models: fakeModels(script, requests),
        ...options,
      }),
      (session) => {
        const seen = []
        const next = (wanted) =>
          Effect.repeat(
            Effect.tap(Queue.take(session.events), (event) => seen.push(event)),
            { until: wanted },
          )
        return {
          ...session,
          seen,
          next,
          idle: next(({ _tag }) => _tag === "Idle"),
          say: (words) => session.send(Peri.Command.Prompt({ content: [Peri.text(words)] })),
        }
      },
    )
  return Effect.provide(
    Effect.scoped(use({ open, requests, place })),
    Peri.host({ env: { ...place.env, TZ: "Asia/Tokyo" } }),
  )
}
