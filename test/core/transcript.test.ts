import { expect, it } from "@effect/vitest"
import { FastCheck } from "effect"
import { prompt, text } from "../../src/core/conversation/message.ts"
import { conversation, fromLog, messageEntry } from "../../src/core/conversation/transcript.ts"

const image = { type: "image", mediaType: "image/png", data: "AA==" }
const entry = FastCheck.oneof(
  { weight: 4, arbitrary: FastCheck.string().map((words) => messageEntry(prompt([text(words), image]))) },
  FastCheck.constantFrom(
    messageEntry({ role: "tool", callId: "a", content: [text("long ".repeat(200))], isError: false }),
    { type: "state", key: "key", value: 1 },
    { type: "repair", drop: "images" },
    { type: "shorten", results: [0, 1, 2], tokens: 1 },
    { type: "summary", messages: [prompt("Summary.")], tokens: 1 },
  ),
  FastCheck.nat(6).map((length) => ({ type: "rewind", length })),
)

it.prop(
  "holds all that was said, unless it says that it was edited",
  [FastCheck.array(entry, { maxLength: 12 })],
  ([log]) => {
    const { isEdited, messages } = fromLog(log)
    const isWhole = JSON.stringify(messages) === JSON.stringify(conversation(log))
    expect(isWhole || isEdited).toBe(true)
  },
  { fastCheck: { seed: 1, numRuns: 500 } },
)
