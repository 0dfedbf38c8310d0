/** Every key of the settings that Peri reads. `peri doctor` reports all others, and the JSON Schema is made from these. */

import { DefaultModel, ModelFacts, ModelTimeouts, Profiles, Providers } from "../layers/models/settings.ts"
import { Permissions } from "../layers/permissions/settings.ts"
import { EnabledPlugins, ExtraMarketplaces, PluginConfigs } from "../layers/plugins/plugins.ts"
import { Compact, EffortLevel, MaxRetries } from "../layers/policies.ts"
import { SandboxSetting } from "../layers/sandbox/settings.ts"
import type { Setting } from "../layers/settings/setting.ts"
import { Env } from "../layers/settings/settings.ts"
import { SkillOverrides, SkillsDir } from "../layers/skills/skills.ts"
import { Attribution, IncludeCoAuthoredBy } from "./git-attribution/index.ts"
import { DisableAllHooks, HooksSetting } from "./hooks/config.ts"
import { ClaudeMdExcludes } from "./memory/files.ts"
import { DisableSkillShell } from "./skills/invoke.ts"
import { Middlewares } from "./slots.ts"
import { Language } from "./system-prompt/index.ts"

export const knownSettings: ReadonlyArray<Setting<unknown>> = [
  Providers,
  DefaultModel,
  Profiles,
  ModelFacts,
  ModelTimeouts,
  Permissions,
  EnabledPlugins,
  ExtraMarketplaces,
  PluginConfigs,
  MaxRetries,
  EffortLevel,
  Compact,
  SandboxSetting,
  Env,
  SkillsDir,
  SkillOverrides,
  Attribution,
  IncludeCoAuthoredBy,
  HooksSetting,
  DisableAllHooks,
  ClaudeMdExcludes,
  DisableSkillShell,
  Middlewares,
  Language,
]
