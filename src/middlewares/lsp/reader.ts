/**
 * Reads a language server's messages, each a header with its length and then a JSON body. The library's own reader
 * has no limits: it keeps, and searches again, all that a server prints without a header.
 */
import type { Readable } from "node:stream"
import { Predicate } from "effect"
import { AbstractMessageReader, type DataCallback, Disposable, type Message } from "vscode-jsonrpc/node"
import { readPaced } from "../../layers/system/pace.ts"
import { jsonOrNothing } from "../../layers/text/json.ts"

const MAX_HEADER_BYTES = 8 * 1024
const MAX_BODY_BYTES = 64 * 1024 * 1024
const END_OF_HEADER = "\r\n\r\n"
const NOT_LSP = "does not speak the protocol."

const isMessage = (json: unknown): json is Message => Predicate.isRecord(json)

export class BoundedReader extends AbstractMessageReader {
  readonly #output: Readable
  readonly #onFault: (why: string) => void
  #pieces: Array<Buffer> = []
  #size = 0
  /** Absent while a header is awaited. */
  #bodyLength: number | undefined

  /** After a fault nothing more is read. */
  constructor(output: Readable, onFault: (why: string) => void) {
    super()
    this.#output = output
    this.#onFault = onFault
  }

  listen(onMessage: DataCallback): Disposable {
    this.#output.on("close", () => this.fireClose())
    readPaced(this.#output, "lines", (chunk) => {
      const fault = this.#take(chunk, onMessage)
      if (fault === undefined) return
      this.#onFault(fault)
      this.#output.destroy()
    })
    return Disposable.create(() => this.#output.destroy())
  }

  /** Gives what is wrong with the output, if anything. */
  #take(chunk: Buffer, onMessage: DataCallback): string | undefined {
    this.#pieces.push(chunk)
    this.#size += chunk.length
    if (this.#size < (this.#bodyLength ?? 0)) return undefined
    let rest = Buffer.concat(this.#pieces)
    while (true) {
      if (this.#bodyLength === undefined) {
        const end = rest.subarray(0, MAX_HEADER_BYTES).indexOf(END_OF_HEADER)
        if (end < 0 && rest.length >= MAX_HEADER_BYTES) return NOT_LSP
        if (end < 0) break
        const length = /^content-length: *(\d+)/im.exec(rest.toString("latin1", 0, end))?.[1]
        if (length === undefined) return NOT_LSP
        if (Number(length) > MAX_BODY_BYTES) return "sent a message larger than the limit of 64 MiB."
        this.#bodyLength = Number(length)
        rest = rest.subarray(end + END_OF_HEADER.length)
      }
      if (rest.length < this.#bodyLength) break
      const body = rest.toString("utf8", 0, this.#bodyLength)
      const json = jsonOrNothing(body)
      if (!isMessage(json)) return NOT_LSP
      onMessage(json)
      rest = rest.subarray(this.#bodyLength)
      this.#bodyLength = undefined
    }
    this.#pieces = [rest]
    this.#size = rest.length
    return undefined
  }
}
