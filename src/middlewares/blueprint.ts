/** The order of the chain. It is a contract, and this is the only place that knows it. */

import { AskUser } from "./ask-user/index.ts"
import { ContextWindow } from "./context/index.ts"
import { Doctor } from "./doctor.ts"
import { Filesystem } from "./filesystem/index.ts"
import { GitAttribution } from "./git-attribution/index.ts"
import { UserHooks } from "./hooks/index.ts"
import { Memory } from "./memory/index.ts"
import { Mentions } from "./mentions/index.ts"
import { Permissions } from "./permissions/index.ts"
import { PluginSupport } from "./plugins/index.ts"
import { Skills } from "./skills/index.ts"
import { StructuredOutput } from "./structured-output/index.ts"
import { SystemPrompt } from "./system-prompt/index.ts"
import { BackgroundTasks } from "./tasks/index.ts"
import { Terminal } from "./terminal/index.ts"

export const blueprint = [
  { name: "system-prompt", layer: SystemPrompt },
  { name: "memory", layer: Memory },
  { name: "plugins", layer: PluginSupport },
  { name: "skills", layer: Skills },
  { name: "mentions", layer: Mentions },
  { name: "filesystem", layer: Filesystem },
  { name: "git-attribution", layer: GitAttribution },
  { name: "terminal", layer: Terminal },
  { name: "hooks", layer: UserHooks },
  { name: "permissions", layer: Permissions },
  { name: "ask-user", layer: AskUser },
  { name: "tasks", layer: BackgroundTasks },
  { name: "structured-output", layer: StructuredOutput },
  { name: "context", layer: ContextWindow },
  { name: "doctor", layer: Doctor },
] as const
