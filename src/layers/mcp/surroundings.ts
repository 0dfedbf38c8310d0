import type { Effect } from "effect"
import type { Variables } from "../system/environment.ts"
import type { HttpClient } from "../system/http/http.ts"
import { type JsonObject } from "../text/json.ts"

/** What a server needs of the session that it serves. */
export interface Surroundings {
  readonly cwd: string
  readonly roots: ReadonlyArray<string>
  readonly variables: Variables
  readonly periHome: string
  readonly http: HttpClient
  /** Has a secret masked in the session's output from now on. */
  readonly holdSecret: (secret: string | undefined) => Effect.Effect<void>
  readonly elicit: (question: {
    readonly server: string
    readonly message: string
    readonly schema?: JsonObject
    readonly url?: string
  }) => Effect.Effect<JsonObject | undefined>
}
