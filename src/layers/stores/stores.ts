/** Chooses the host's ThreadStore. */
import { join } from "node:path"
import { Effect, Layer } from "effect"
import { ThreadStore } from "../../core/thread-store.ts"
import { Environment } from "../environment.ts"
import * as Ephemeral from "./ephemeral.ts"
import * as Sqlite from "./sqlite.ts"

export interface StoreOptions {
  /** `false` reads stored threads but writes nothing. */
  readonly persist?: boolean | undefined
}

export const layer = ({ persist = true }: StoreOptions) => {
  const stored = Layer.unwrapEffect(
    Effect.map(Environment, ({ periHome }) => Sqlite.layer(join(periHome, "sessions.sqlite"))),
  )
  return persist ? stored : Layer.provide(Layer.effect(ThreadStore, Effect.map(ThreadStore, Ephemeral.make)), stored)
}
