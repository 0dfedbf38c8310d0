/** What every ThreadStore must do. */
import { it } from "@effect/vitest"
import { Context, Effect, FastCheck as fc, Layer } from "effect"
import { expect } from "vitest"
import { prompt } from "../../src/core/conversation/message.ts"
import { messageEntry } from "../../src/core/conversation/transcript.ts"
import { OnLeaseLost, ThreadStore } from "../../src/core/thread/thread-store.ts"
import { revokeLeases } from "../../src/layers/stores/family.ts"
import * as Stores from "../../src/layers/stores/stores.ts"
import * as Environment from "../../src/layers/system/environment.ts"

export const said = (text) => messageEntry(prompt(text))
export const header = (id, more = {}) => ({ id, cwd: "/a", createdAt: 1, ...more })
export const open = (store) =>
  Effect.map(
    Layer.build(Layer.provide(Stores.layer({ store }), Environment.layer({ HOME: "/nonexistent" }))),
    Context.get(ThreadStore),
  )
export const reasonOf = Effect.match({ onFailure: ({ reason }) => reason, onSuccess: () => "ok" })

/** `newStore` gives an empty store, as `--store` takes it. */
export const storeContract = (newStore) => {
  const address = Effect.promise<string>(newStore)

  it.scopedLive("gives back what was stored, lists the latest first, and leases to one at a time", () =>
    Effect.gen(function* () {
      const where = yield* address
      const [one, two] = [yield* open(where), yield* open(where)]
      const odd = "../'\"%\n 好"
      for (const id of [odd, "b"]) yield* Effect.delay(one.create({ header: header(id), entries: [] }), 15)
      yield* Effect.delay(two.append(odd, 0, [said(`\0\ud800\u2028${odd}`)]), 15)
      expect(yield* one.read(odd)).toEqual({ header: header(odd), entries: [said(`\0\ud800\u2028${odd}`)] })
      expect((yield* one.list({})).map(({ id }) => id)).toEqual([odd, "b"])
      expect(yield* one.list({ limit: 1 })).toHaveLength(1)
      expect(yield* Effect.scoped(Effect.zipRight(one.lease("b"), reasonOf(two.lease("b"))))).toBe("busy")
      expect(yield* reasonOf(two.lease("b"))).toBe("ok")
    }),
  )

  it.scopedLive("behaves as a map of lists does, through two connections", () =>
    Effect.gen(function* () {
      const where = yield* address
      const stores = [yield* open(where), yield* open(where)]
      const step = fc.record({
        action: fc.constantFrom("create", "append", "append", "append", "delete"),
        name: fc.constantFrom("x", "y"),
        by: fc.nat(1),
        off: fc.constantFrom(0, 0, 0, 1, -1),
        isChild: fc.boolean(),
        texts: fc.array(fc.stringMatching(/^[a-z]{1,5}$/), { minLength: 1, maxLength: 3 }),
      })
      for (const [round, steps] of fc
        .sample(fc.array(step, { minLength: 5, maxLength: 15 }), { seed: 6, numRuns: 30 })
        .entries()) {
        const model = new Map()
        const cwd = `/${round}`
        for (const { action, name, by, off, isChild, texts } of steps) {
          const [id, store, entries] = [`${name}${round}`, stores[by], texts.map(said)]
          const known = model.get(id)
          const thread = { header: header(id, { cwd, ...(isChild && { parentId: "p" }) }), entries }
          const length = Math.max(0, (known?.entries.length ?? 0) + off)
          const [effect, outcome, after] = {
            create: [store.create(thread), known ? "conflict" : "ok", thread],
            append: [
              store.append(id, length, entries),
              !known ? "missing" : off ? "conflict" : "ok",
              known && { ...known, entries: [...known.entries, ...entries] },
            ],
            delete: [store.delete(id), known ? "ok" : "missing", undefined],
          }[action]
          expect(yield* reasonOf(effect)).toBe(outcome)
          if (outcome === "ok") model.set(id, after)
          expect(yield* Effect.orElseSucceed(stores[1 - by].read(id), () => undefined)).toEqual(model.get(id))
          for (const parentId of [undefined, "p"]) {
            const wanted = [...model.values()]
              .filter((one) => one && one.header.parentId === parentId)
              .map((one) => `${one.header.id} ${one.entries[0].message.content[0].text}`)
            expect((yield* store.list({ cwd, parentId })).map(({ id, title }) => `${id} ${title}`).sort()).toEqual(
              wanted.sort(),
            )
          }
        }
      }
    }),
  )

  it.scopedLive(
    "lets leases be ended by force, tells their holder once, and refuses it although the log has not grown",
    () =>
      Effect.gen(function* () {
        const where = yield* address
        const [old, next] = [yield* open(where), yield* open(where)]
        const lost = []
        for (const id of ["t", "child", "unstored"])
          yield* Effect.provideService(old.lease(id), OnLeaseLost, (id) => Effect.sync(() => void lost.push(id)))
        yield* old.create({ header: header("t"), entries: [] })
        yield* old.create({ header: header("child", { parentId: "t" }), entries: [] })
        for (const id of ["t", "unstored"]) yield* Effect.provideService(revokeLeases(id), ThreadStore, next)
        expect(yield* reasonOf(old.append("child", 0, [said("Late.")]))).toBe("conflict")
        expect(yield* reasonOf(old.create({ header: header("unstored"), entries: [] }))).toBe("conflict")
        yield* next.lease("t")
        expect(next.epochOf("t")).toBeGreaterThan(old.epochOf("t"))
        expect(yield* reasonOf(old.append("t", 0, [said("Late.")]))).toBe("conflict")
        expect(yield* reasonOf(old.delete("t"))).toBe("conflict")
        yield* next.append("t", 0, [said("Mine.")])
        expect((yield* old.read("t")).entries).toEqual([said("Mine.")])
        expect(lost.sort()).toEqual(["child", "t", "unstored"])
      }),
  )

  it.scopedLive("gives a lease to one alone of many that ask at once", () =>
    Effect.gen(function* () {
      const where = yield* address
      const stores = [yield* open(where), yield* open(where)]
      const asking = [...stores, ...stores].map((store) => reasonOf(store.lease("t")))
      expect((yield* Effect.all(asking, { concurrency: "unbounded" })).sort()).toEqual(["busy", "busy", "busy", "ok"])
    }),
  )
}
