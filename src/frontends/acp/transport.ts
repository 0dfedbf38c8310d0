/** JSON-RPC messages on any pair of streams, one on each line. A bad line is answered, and the connection goes on. */

import type { Readable, Writable } from "node:stream"
import type * as Acp from "@agentclientprotocol/sdk/unstable"
import { Effect, Either, Predicate, type Scope } from "effect"
import { lineSplitter } from "../../layers/system/lines.ts"
import { objectAt } from "../../layers/text/json.ts"

const MAX_LINE_BYTES = 64 * 1024 * 1024

const isMessage = (value: unknown): value is Acp.AnyMessage =>
  Predicate.isRecord(value) &&
  value.jsonrpc === "2.0" &&
  (typeof value.method === "string" || "result" in value || "error" in value)

export interface Transport {
  readonly stream: Acp.Stream
  /** Waits for the end of the input. */
  readonly ended: Effect.Effect<void>
}

/** The SDK's stream stays open when the input ends, so that the last answers can still be sent. */
export const openTransport = (input: Readable, output: Writable): Effect.Effect<Transport, never, Scope.Scope> =>
  Effect.gen(function* () {
    const ended = yield* Effect.makeLatch()
    const write = (message: unknown) =>
      new Promise<void>((resolve) => output.write(`${JSON.stringify(message)}\n`, () => resolve()))
    const refuse = (code: number, message: string, id: unknown = null) =>
      void write({ jsonrpc: "2.0", id, error: { code, message } })
    const readable = new ReadableStream<Acp.AnyMessage>({
      start: (controller) => {
        const onLine = (line: string) =>
          Either.match(
            Either.try((): unknown => JSON.parse(line)),
            {
              onLeft: () => refuse(-32700, "The line is not JSON."),
              onRight: (json) =>
                isMessage(json)
                  ? controller.enqueue(json)
                  : refuse(-32600, "The line is not a JSON-RPC 2.0 message.", objectAt(json).id),
            },
          )
        const feed = lineSplitter(MAX_LINE_BYTES, onLine, () =>
          refuse(-32600, "The line is longer than the limit of 64 MiB."),
        )
        input.on("data", feed).on("end", () => feed(Buffer.from("\n")))
      },
    })
    for (const event of ["end", "error"]) input.on(event, () => setImmediate(() => ended.unsafeOpen()))
    output.on("error", () => ended.unsafeOpen())
    yield* Effect.addFinalizer(() => Effect.sync(() => input.removeAllListeners("data").pause()))
    return { stream: { readable, writable: new WritableStream<Acp.AnyMessage>({ write }) }, ended: ended.await }
  })
