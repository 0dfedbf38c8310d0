/** Writes the records of a session that runs in this process. */
import { Clock, Effect } from "effect"
import { messageEntry } from "../../core/conversation/transcript.ts"
import type { Failure, SessionHandle } from "../../core/protocol/sessions.ts"
import { hostSecrets } from "../settings/host-secrets.ts"
import { secretsIn } from "../stores/credentials.ts"
import { titleOf } from "../stores/title.ts"
import { Environment } from "../system/environment.ts"
import type { Launch } from "./launch-messages.ts"
import { type Address, type Definition, records, type Status } from "./records.ts"
import { keepStatus, type StatusKeeper, whenChanged } from "./status-keeper.ts"
import { optionsToKeep, storeToKeep } from "./store-password.ts"
import { keep } from "./variables.ts"

export const makeRecorder = (
  order: Launch,
  session: SessionHandle,
  address: Address,
): Effect.Effect<StatusKeeper, Failure, Environment> =>
  Effect.gen(function* () {
    const { id, cwd } = session
    const { readStatus, readDefinition, writeStatus, writeDefinition } = yield* records
    const earlier = yield* Effect.orElseSucceed(readStatus(id), () => undefined)
    const createdAt = earlier?.createdAt ?? (yield* Clock.currentTimeMillis)
    const title = earlier?.title || titleOf((yield* session.history).map(messageEntry))
    // One that is brought back without a secret still remembers that it had it.
    const revived = order.revives === undefined ? undefined : yield* readDefinition(id)
    const secrets = [...(yield* hostSecrets).values, ...secretsIn(order.store ?? "")]
    const variables = revived?.variables ?? keep((yield* Environment).variables, secrets)
    const unchanging = { ...storeToKeep(order.store), worktree: order.worktree, variables }

    const saveDefinition = whenChanged((definition: Definition) => writeDefinition(id, definition))
    const saveStatus = whenChanged((status: Status) => writeStatus(id, status))
    const status = { state: "idle", title, cwd, createdAt, costUsd: earlier?.costUsd ?? 0 } as const
    return yield* keepStatus(session, { options: optionsToKeep(order.options), status }, ({ options, status }) =>
      Effect.zipRight(
        saveDefinition({ version: 1, options, ...unchanging }),
        saveStatus({ version: 1, ...status, address }),
      ),
    )
  })
