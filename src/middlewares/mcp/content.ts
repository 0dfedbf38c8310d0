/** MCP's content blocks as Peri's. */

import { Effect } from "effect"
import { type Content, text } from "../../core/conversation/message.ts"
import type { ToolResult } from "../../core/protocol/views.ts"
import { toImage } from "../../layers/system/files/images.ts"
import { type JsonObject, objectAt } from "../../layers/text/json.ts"

const textIn = (value: unknown) => (typeof value === "string" ? value : "")

const binary = (data: string, mimeType: unknown, label: string): Effect.Effect<Content> =>
  textIn(mimeType).startsWith("image/")
    ? Effect.catchAll(toImage(label, Buffer.from(data, "base64")), ({ message }) =>
        Effect.succeed(text(`[${message}]`)),
      )
    : Effect.succeed(
        text(`[${label}: ${Math.floor(data.length * 0.75)} bytes of ${textIn(mimeType) || "binary data"}]`),
      )

export const ofResource = (resource: unknown): Effect.Effect<Content> => {
  const { uri, text: body, blob, mimeType } = objectAt(resource)
  return typeof blob === "string" ? binary(blob, mimeType, textIn(uri)) : Effect.succeed(text(textIn(body)))
}

export const ofBlock = (raw: unknown): Effect.Effect<Content> => {
  const block = objectAt(raw)
  if (block.type === "text") return Effect.succeed(text(textIn(block.text)))
  if (block.type === "resource") return ofResource(block.resource)
  if (typeof block.data === "string") return binary(block.data, block.mimeType, `The ${textIn(block.type)}`)
  return Effect.succeed(text(JSON.stringify(block)))
}

export const listIn = (value: unknown): ReadonlyArray<unknown> => (Array.isArray(value) ? value : [])

export const ofResult = ({ content, structuredContent, isError }: JsonObject): Effect.Effect<ToolResult> =>
  Effect.map(Effect.forEach(listIn(content), ofBlock), (blocks) => ({
    // A server that follows the protocol repeats its structured result as text.
    content:
      structuredContent === undefined || blocks.some(({ type }) => type === "text")
        ? blocks
        : [...blocks, text(JSON.stringify(structuredContent))],
    isError: isError === true,
    details: structuredContent,
  }))
