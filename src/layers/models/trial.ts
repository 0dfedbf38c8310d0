/** Tries a provider before it is saved. */
import { Effect } from "effect"
import { prompt } from "../../core/conversation/message.ts"
import { ModelError } from "../../core/model/model.ts"
import type { ProviderModels } from "../../core/protocol/views.ts"
import * as Secrets from "../settings/secrets.ts"
import { SessionOptions } from "../settings/session-options.ts"
import * as Settings from "../settings/settings.ts"
import type { Environment } from "../system/environment.ts"
import type { Http } from "../system/http/http.ts"
import type { Processes } from "../system/processes/processes.ts"
import * as ConfiguredModels from "./models.ts"
import type { ProviderEntry } from "./settings.ts"

export interface Candidate {
  readonly provider: ProviderEntry
  /** The variables that it needs, such as a region. */
  readonly env: Readonly<Record<string, string>>
}

type Trial<A> = Effect.Effect<A, { readonly message: string }, Environment | Http | Processes>

const modelsWith = (cwd: string, { provider, env }: Candidate) =>
  ConfiguredModels.make.pipe(
    Effect.provideServiceEffect(Secrets.Secrets, Secrets.make),
    Effect.provideServiceEffect(Settings.Settings, Settings.make),
    Effect.provideService(SessionOptions, { cwd, settings: JSON.stringify({ providers: [provider], env }) }),
  )

export const listOf = (cwd: string, candidate: Candidate): Trial<ProviderModels | undefined> =>
  Effect.flatMap(modelsWith(cwd, candidate), ({ list }) => list?.(candidate.provider.id) ?? Effect.succeed([])).pipe(
    Effect.map(([models]) => models),
  )

/** One small request. */
export const tryModel = (cwd: string, candidate: Candidate, model: string): Trial<void> => {
  const request = {
    system: { static: "", session: "" },
    tools: [],
    messages: [prompt("Reply with OK.")],
    maxTokens: 64,
  }
  return Effect.flatMap(modelsWith(cwd, candidate), ({ get }) => get(`${candidate.provider.id}/${model}`)).pipe(
    Effect.flatMap(({ reply }) => reply(request, () => Effect.void)),
    // A local server may have to load the model first.
    Effect.timeoutFail({
      duration: "2 minutes",
      onTimeout: () => new ModelError({ reason: "transient", message: "The server did not answer." }),
    }),
    Effect.asVoid,
  )
}
