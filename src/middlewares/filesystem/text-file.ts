/** A file's bytes as text, in a way that gives the same bytes back. */
import { isUtf8 } from "node:buffer"

export interface TextFile {
  /** Without the BOM, and with its line ends as they are. */
  readonly text: string
  /** `latin1` stands for every other encoding: it maps each byte to a character and back. */
  readonly encoding: "utf8" | "utf16le" | "utf16be" | "latin1"
  readonly bom: boolean
}

export const EMPTY: TextFile = { text: "", encoding: "utf8", bom: false }

/** Absent for a binary file. */
export const decode = (bytes: Buffer): TextFile | undefined => {
  const mark = bytes.length >= 2 && bytes.length % 2 === 0 ? bytes.readUInt16BE(0) : 0
  if (mark === 0xfffe) return { text: bytes.toString("utf16le", 2), encoding: "utf16le", bom: true }
  if (mark === 0xfeff)
    return { text: Buffer.from(bytes).swap16().toString("utf16le", 2), encoding: "utf16be", bom: true }
  if (bytes.subarray(0, 8000).includes(0)) return undefined
  if (!isUtf8(bytes)) return { text: bytes.toString("latin1"), encoding: "latin1", bom: false }
  const bom = bytes.toString("latin1", 0, 3) === "\xef\xbb\xbf"
  return { text: bytes.toString("utf8", bom ? 3 : 0), encoding: "utf8", bom }
}

const BEYOND_ASCII = /[\x80-\uffff]+/g
/** Bytes that no Western text has, but Shift-JIS, GBK or Cyrillic does: whole words of them, or control codes. */
const NOT_WESTERN = /[\x80-\xff]{3}|[\x81-\x84\x86-\x90]/

/** In an encoding that is not known, the only bytes that surely mean what was meant are those copied from the file. */
const canHold = (before: string, text: string) => {
  if (!NOT_WESTERN.test(before)) return !/[\u0100-\uffff]/.test(text)
  const known = new Set(before.match(BEYOND_ASCII))
  return (text.match(BEYOND_ASCII) ?? []).every((run) => known.has(run))
}

/** The file's bytes with `text` in place of its own. Absent when its encoding may not hold that. */
export const encode = ({ text: before, encoding, bom }: TextFile, text: string): Buffer | undefined => {
  if (encoding === "latin1") return canHold(before, text) ? Buffer.from(text, encoding) : undefined
  const marked = bom ? `\ufeff${text}` : text
  return encoding === "utf16be" ? Buffer.from(marked, "utf16le").swap16() : Buffer.from(marked, encoding)
}
