/** The `sandbox` key of the settings. */
import * as Schema from "effect/Schema"
import * as Setting from "../../../layers/settings/setting.ts"

const Flag = () => Schema.optional(Schema.Boolean)
const List = () => Schema.optional(Schema.Array(Schema.String))

const SandboxFields = () =>
  Schema.Struct({
    enabled: Flag(),
    autoAllowBashIfSandboxed: Flag(),
    excludedCommands: List(),
    enableWeakerNestedSandbox: Flag(),
    filesystem: Schema.optional(
      Schema.Struct({ allowWrite: List(), denyWrite: List(), allowRead: List(), denyRead: List() }),
    ),
    network: Schema.optional(
      Schema.Struct({
        allowedDomains: List(),
        deniedDomains: List(),
        allowUnixSockets: List(),
        allowAllUnixSockets: Flag(),
        allowLocalBinding: Flag(),
      }),
    ),
  })
export type SandboxFields = ReturnType<typeof SandboxFields>["Type"]

export const SandboxSetting = Setting.make({
  key: "sandbox",
  description: "Runs commands in the OS sandbox, and says what they may reach there.",
  schema: SandboxFields,
})
