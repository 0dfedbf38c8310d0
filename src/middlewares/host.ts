/** What one process has once, for all of its sessions. */
import { Layer } from "effect"
import * as Stack from "../core/stack.ts"
import * as Http from "../layers/http/http.ts"
import * as McpPool from "../layers/mcp/host.ts"
import * as Processes from "../layers/processes/processes.ts"
import * as Stores from "../layers/stores/stores.ts"
import * as Sessions from "./sessions.ts"

export type HostOptions = Stores.StoreOptions

/** Each line may use those above it, and is released before them. */
export const layer = (options: HostOptions) =>
  Layer.scopedContext(
    Stack.start.pipe(
      Stack.add(Processes.layer),
      Stack.add(Http.layer),
      Stack.add(Stores.layer(options)),
      Stack.add(McpPool.layer),
      Stack.add(Sessions.layer),
    ),
  )
