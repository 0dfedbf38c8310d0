/** What one process has once, for all of its sessions. */
import { Layer } from "effect"
import * as Http from "../layers/http/http.ts"
import * as McpPool from "../layers/mcp/host.ts"
import * as Processes from "../layers/processes/processes.ts"
import * as Stores from "../layers/stores/stores.ts"
import * as Sessions from "./sessions.ts"

export type HostOptions = Stores.StoreOptions

/** Each line may use those below it, and is released before them. */
export const layer = (options: HostOptions) =>
  Sessions.layer.pipe(
    Layer.provideMerge(McpPool.layer),
    Layer.provideMerge(Stores.layer(options)),
    Layer.provideMerge(Http.layer),
    Layer.provideMerge(Processes.layer),
  )
