/** A `SessionHandle` as remote procedures. */
import * as Rpc from "@effect/rpc/Rpc"
import * as RpcGroup from "@effect/rpc/RpcGroup"
import { ParseResult } from "effect"
import * as Schema from "effect/Schema"
import { Message } from "../../core/conversation/message.ts"
import { Command, Receipt } from "../../core/protocol/command.ts"
import { Published } from "../../core/protocol/event.ts"
import { Replay } from "../../core/protocol/replay.ts"
import { CallView, Finding, ProviderModels, SessionInfo } from "../../core/protocol/views.ts"
import { hasShapeOf } from "../stores/shape.ts"
import { PlainFailure } from "./launch-messages.ts"

const error = PlainFailure

/** A list of plain JSON goes as it is, and its reader checks its shape. Encoding and decoding thousands would be felt. */
const plainList = <A>(item: Schema.Schema<A>) => {
  const hasShape = hasShapeOf(Schema.Array(item))
  return Schema.declare<ReadonlyArray<A>, unknown, []>([], {
    decode: () => (value, _, ast) =>
      hasShape(value) ? ParseResult.succeed(value) : ParseResult.fail(new ParseResult.Type(ast, value)),
    encode: () => ParseResult.succeed,
  })
}

const Messages = plainList(Message)

// Without an identifier, the RPC library spells out the whole of a reply's Schema before its first use.
const Described = SessionInfo.annotations({ identifier: "SessionInfo" })
const Replayed = Schema.Struct({ ...Replay.fields, messages: Messages, calls: plainList(CallView) }).annotations({
  identifier: "Replay",
})

/** What only looks at a session. A runner serves these too. */
export const QueryRpcs = RpcGroup.make(
  Rpc.make("Describe", { success: Described, error }),
  Rpc.make("History", { success: Messages, error }),
  Rpc.make("Replay", { success: Replayed, error }),
  Rpc.make("Models", {
    payload: { provider: Schema.optional(Schema.String) },
    success: Schema.Array(ProviderModels),
    error,
  }),
  Rpc.make("Diagnose", { success: Schema.Array(Finding), error }),
)

export class SessionRpcs extends QueryRpcs.add(
  Rpc.make("Submit", { payload: { command: Command }, success: Receipt, error }),
  Rpc.make("Subscribe", {
    payload: { after: Schema.optional(Schema.Number) },
    success: Published,
    error,
    stream: true,
  }),
) {}
