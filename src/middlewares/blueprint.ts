/** The order of the chain. It is a contract, and this is the only place that knows it. */
import { AskUser } from "./ask-user/index.ts"
import { ContextWindow } from "./context/index.ts"
import { Filesystem } from "./filesystem/index.ts"
import { Memory } from "./memory/index.ts"
import { Permissions } from "./permissions/index.ts"
import { StructuredOutput } from "./structured-output/index.ts"
import { SystemPrompt } from "./system-prompt/index.ts"
import { BackgroundTasks } from "./tasks/index.ts"
import { Terminal } from "./terminal/index.ts"

export const blueprint = [
  { name: "system-prompt", layer: SystemPrompt },
  { name: "memory", layer: Memory },
  { name: "filesystem", layer: Filesystem },
  { name: "terminal", layer: Terminal },
  { name: "permissions", layer: Permissions },
  { name: "ask-user", layer: AskUser },
  { name: "tasks", layer: BackgroundTasks },
  { name: "structured-output", layer: StructuredOutput },
  { name: "context", layer: ContextWindow },
] as const
