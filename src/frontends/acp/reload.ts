/** `/reload-plugins` for an editor. It opens the session anew, which no session can do for itself. */
import type { CommandInfo } from "../../core/protocol/views.ts"

export const RELOAD: CommandInfo = {
  name: "reload-plugins",
  description: "Read plugins, settings and instructions again",
}

export const READ_AGAIN = "Plugins, settings and instructions were read again."
