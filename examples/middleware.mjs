// Adds a middleware with a tool of its own, and supplies the model: a toy that calls the tool and repeats its result.
import { Effect, Layer, Schema } from "effect"
import * as Peri from "peri"

const Shouting = Layer.succeed(Peri.Middleware, {
  collectTools: Effect.succeed([
    Peri.Tool.make({
      name: "Shout",
      description: "Put a text in capitals.",
      input: Schema.Struct({ text: Schema.String }),
      access: () => ({ kind: "session" }),
      run: ({ text }) => Effect.succeed(text.toUpperCase()),
    }),
  ]),
})

const origin = { provider: "example", model: "toy" }

/** @type {Peri.Model} */
const toy = {
  origin,
  contextWindow: 100_000,
  maxOutputTokens: 1000,
  prices: undefined,
  reply: ({ messages }) => {
    const result = messages.find(({ role }) => role === "tool")
    return Effect.succeed({
      role: "assistant",
      id: "reply",
      origin,
      usage: Peri.noUsage,
      stop: result ? "end_turn" : "tool_use",
      content: [
        result
          ? Peri.text(Peri.textOf(result))
          : { type: "tool_call", id: "1", name: "Shout", input: { text: "hello" } },
      ],
    })
  },
}

const program = Effect.gen(function* () {
  const session = yield* Peri.openSession({
    cwd: ".",
    models: { get: () => Effect.succeed(toy), names: Effect.succeed(["toy"]) },
    slots: [{ name: "shouting", after: "filesystem", layer: Shouting }],
  })
  console.log((yield* Peri.ask(session, "Greet me.")).text)
})

await Effect.runPromise(program.pipe(Effect.scoped, Effect.provide(Peri.host({ persist: false }))))
