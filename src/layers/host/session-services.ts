/** What all the agents of a session share. */

import { type Context, Effect, type Scope } from "effect"
import { CompactionPolicy } from "../../core/agent/compaction.ts"
import * as Events from "../../core/agent/events.ts"
import { RetryPolicy } from "../../core/model/inference.ts"
import * as Ledger from "../../core/model/ledger.ts"
import { Models } from "../../core/model/model.ts"
import type { Options } from "../../core/protocol/options.ts"
import type { Failure } from "../../core/protocol/sessions.ts"
import * as Broker from "../../core/session/broker.ts"
import * as Journal from "../../core/session/journal.ts"
import { SessionId } from "../../core/session/session-id.ts"
import * as Stack from "../../core/session/stack.ts"
import { Mask } from "../../core/tool/mask.ts"
import { OutputLimiter } from "../../core/tool/output-limiter.ts"
import * as SkillHooks from "../agents/added-hooks.ts"
import * as MainFolder from "../agents/main-folder.ts"
import * as Tasks from "../agents/tasks.ts"
import * as HookEvents from "../claude/hook-events.ts"
import * as Transcripts from "../claude/transcripts/transcripts.ts"
import * as ServerDirectory from "../mcp/directory.ts"
import * as ConfiguredModels from "../models/models.ts"
import * as Policy from "../permissions/policy.ts"
import * as Plugins from "../plugins/plugins.ts"
import * as Policies from "../settings/policies.ts"
import * as Secrets from "../settings/secrets.ts"
import { SessionOptions } from "../settings/session-options.ts"
import * as Settings from "../settings/settings.ts"
import * as Skills from "../skills/skills.ts"
import * as Limiter from "../system/output/limiter.ts"
import * as Scratch from "../system/scratch.ts"
import * as ShellSetup from "../system/shell-setup.ts"
import type { HostServices, SessionServices } from "./services.ts"
import { Additions } from "./slots.ts"

const models = Effect.flatMap(Additions, (added) =>
  added.models ? Effect.succeed(added.models) : ConfiguredModels.make,
)

/** Each line may use those above it, and is released before them. */
export const sessionServices = (
  id: string,
  options: Options,
): Effect.Effect<Context.Context<SessionServices>, Failure, HostServices | Scope.Scope> =>
  Stack.start
    .pipe(
      Stack.add(SessionId, Effect.succeed(id)),
      Stack.add(SessionOptions, Effect.succeed(options)),
      Stack.add(Settings.Settings, Settings.make),
      Stack.add(Secrets.Secrets, Secrets.make),
      Stack.add(Mask, Secrets.mask),
      Stack.add(Journal.Journal, Journal.make(id)),
      Stack.add(Events.SessionEvents, Events.make({ agentId: id })),
      Stack.add(Broker.Questions, Broker.makeQuestions(options.attended ?? false)),
      Stack.add(Broker.Broker, Broker.make),
      Stack.add(Ledger.Ledger, Ledger.make(options.maxBudgetUsd, options.spentUsd)),
      Stack.add(RetryPolicy, Policies.retry),
      Stack.add(CompactionPolicy, Policies.compaction),
      Stack.add(Models, models),
    )
    .pipe(
      Stack.add(OutputLimiter, Limiter.make),
      Stack.add(Policy.Policy, Policy.make),
      Stack.add(Scratch.Scratch, Scratch.make),
      Stack.add(Transcripts.Transcripts, Transcripts.make),
      Stack.add(ShellSetup.ShellSetup, ShellSetup.make),
      Stack.add(Tasks.Tasks, Tasks.make),
      Stack.add(Plugins.Plugins, Plugins.make),
      Stack.add(Skills.Skills, Skills.make),
      Stack.add(SkillHooks.SkillHooks, SkillHooks.make),
      Stack.add(HookEvents.HookEvents, HookEvents.make),
      Stack.add(ServerDirectory.ServerDirectory, ServerDirectory.make),
      Stack.add(MainFolder.MainFolder, MainFolder.make(options.cwd)),
    )
