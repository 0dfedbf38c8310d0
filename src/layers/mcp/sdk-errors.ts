/** The SDK's errors as Peri's. */
import { ProtocolError, SdkError, SdkErrorCode, SdkHttpError } from "@modelcontextprotocol/client"
import { shorten } from "../../core/conversation/unicode.ts"
import { messageOf } from "../system/disk.ts"
import { McpError, METHOD_NOT_FOUND } from "./spec.ts"

/** The SDK would write its remarks to the terminal. What matters of them also comes as an error. */
export const SILENT = { debug: (): void => {}, info: (): void => {}, warn: (): void => {}, error: (): void => {} }

/** Peri's own `fetch` throws these, and the SDK may wrap them. */
export const ownErrorIn = (cause: unknown): McpError | undefined => {
  if (cause instanceof McpError) return cause
  return cause instanceof SdkError && cause.cause instanceof McpError ? cause.cause : undefined
}

export const errorOf = (cause: unknown): McpError => {
  const own = ownErrorIn(cause)
  if (own) return own
  const message = shorten(messageOf(cause), 2000)
  if (cause instanceof ProtocolError) {
    const reason = cause.code === METHOD_NOT_FOUND ? "unknown" : undefined
    return new McpError({ reason, message: `MCP error ${cause.code}: ${message}` })
  }
  if (cause instanceof SdkHttpError) {
    const isExpired = cause.status === 404 || (cause.status === 400 && /session/i.test(message))
    return new McpError({ reason: isExpired ? "expired" : undefined, message: `${message} (HTTP ${cause.status})` })
  }
  if (cause instanceof SdkError && cause.code === SdkErrorCode.RequestTimeout)
    return new McpError({ reason: "timeout", message: "it did not answer in time" })
  return new McpError({ message })
}
