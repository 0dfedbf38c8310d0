/**
 * A slash command that stands for a prompt takes two lines. The first has what was typed, in tags, and is what an editor
 * shows. The second has what the model got, and is hidden.
 */
import type { Message } from "../../../core/conversation/message.ts"
import { parseCommand } from "../../../core/conversation/typed-command.ts"

/** Absent for any other message. */
export const taggedCommand = (message: Message): string | undefined => {
  if (message.role !== "user" || message.kind !== "prompt") return undefined
  const command = parseCommand(message.typed ?? "")
  if (!command) return undefined
  const names = `<command-message>${command.name}</command-message>\n<command-name>/${command.name}</command-name>`
  return command.args === "" ? names : `${names}\n<command-args>${command.args}</command-args>`
}

const TAGGED =
  /^<command-message>[^<]*<\/command-message>\s*<command-name>([^<]+)<\/command-name>\s*(?:<command-args>(.*)<\/command-args>)?$/s

/** What was typed, if the text is that of such a first line. */
export const typedIn = (text: string): string | undefined => {
  const [, name, args = ""] = TAGGED.exec(text) ?? []
  return name === undefined ? undefined : `${name} ${args}`.trim()
}
