/** What one process has once, for all of its sessions. */
import { Layer } from "effect"
import type { Failure, Sessions } from "../../core/protocol/sessions.ts"
import * as Stack from "../../core/session/stack.ts"
import * as McpPool from "../mcp/host.ts"
import * as Stores from "../stores/stores.ts"
import type { Environment } from "../system/environment.ts"
import * as Http from "../system/http/http.ts"
import * as Processes from "../system/processes/processes.ts"
import * as Registry from "./registry.ts"
import type { HostServices } from "./services.ts"
import type { Blueprint } from "./slots.ts"

export type HostOptions = Stores.StoreOptions

export type HostLayer = Layer.Layer<Sessions | Exclude<HostServices, Environment>, Failure, Environment>

/** Each line may use those above it, and is released before them. */
export const layer = (blueprint: Blueprint, options: HostOptions): HostLayer =>
  Layer.scopedContext(
    Stack.start.pipe(
      Stack.addLayer(Processes.layer),
      Stack.addLayer(Http.layer),
      Stack.addLayer(Stores.layer(options)),
      Stack.addLayer(McpPool.layer),
      Stack.addLayer(Registry.layer(blueprint)),
    ),
  )
