/** `peri plugin`. */
import * as Args from "@effect/cli/Args"
import * as Command from "@effect/cli/Command"
import { Effect, Option } from "effect"
import * as Install from "../../layers/plugins/install.ts"
import { installedPlugins } from "../../layers/plugins/installed.ts"
import * as Registry from "../../layers/plugins/registry.ts"
import * as Processes from "../../layers/system/processes/processes.ts"
import { printJson, printLine } from "../stdio.ts"
import { optionsOf } from "./flag-options.ts"
import { sessionFlags } from "./flags.ts"
import { findingLines, inspect } from "./inspect.ts"
import { LaunchFolder } from "./launch.ts"
import { sessionOptions } from "./session-flags.ts"
import { described, json, subcommand } from "./subcommand.ts"

const plugin = Args.text({ name: "plugin[@marketplace]" })
const name = Args.text({ name: "name" })

/** The id of an installed plugin, from that id or its name alone. */
const idOf = (given: string) =>
  Effect.gen(function* () {
    const ids = [...(yield* installedPlugins(yield* LaunchFolder, [], {}, [])).keys()]
    const [id, other] = ids.filter((id) => id === given || id.startsWith(`${given}@`))
    if (id !== undefined && other === undefined) return id
    return yield* new Install.PluginError({
      message: id ? `Say which: ${id} or ${other}.` : `No plugin ${given} is installed. See peri plugin list.`,
    })
  })

const marketplace = Command.make("marketplace").pipe(
  Command.withSubcommands([
    described(
      "Add a marketplace from a folder, owner/repo or a git URL",
      Command.make("add", { source: Args.text({ name: "source" }) }, ({ source }) =>
        Effect.flatMap(LaunchFolder, (cwd) => Install.addMarketplace(source, cwd)).pipe(
          Effect.flatMap((name) => printLine(`Added the marketplace ${name}.`)),
        ),
      ),
    ),
    described(
      "List the marketplaces",
      Command.make("list", { json }, ({ json }) =>
        Effect.flatMap(Registry.read, ({ marketplaces }) => {
          const all = Object.entries(marketplaces).map(([name, rest]) => ({ name, ...rest }))
          return json
            ? printJson(all)
            : printLine(all.map(({ name, source }) => `${name}  ${source}`).join("\n") || "There are no marketplaces.")
        }),
      ),
    ),
    described(
      "Fetch a marketplace again, or all of them",
      Command.make("update", { name: Args.optional(name) }, ({ name }) =>
        Effect.flatMap(Registry.read, ({ marketplaces }) =>
          Effect.forEach(Option.isSome(name) ? [name.value] : Object.keys(marketplaces), (each) =>
            Effect.zipRight(Install.updateMarketplace(each), printLine(`Updated ${each}.`)),
          ),
        ),
      ),
    ),
    described(
      "Remove a marketplace, and its plugins",
      Command.make("remove", { name }, ({ name }) =>
        Effect.zipRight(Install.removeMarketplace(name), printLine(`Removed ${name}.`)),
      ),
    ),
  ]),
  Command.withDescription("Manage marketplaces"),
)

const toggle = (verb: "enable" | "disable") =>
  Command.make(verb, { plugin }, ({ plugin }) =>
    Effect.flatMap(idOf(plugin), (id) =>
      Effect.zipRight(Install.setEnabled(id, verb === "enable"), printLine(`${id} is ${verb}d.`)),
    ),
  )

const command = Command.make("plugin").pipe(
  Command.withSubcommands([
    described(
      "Install a plugin, and enable it",
      Command.make("install", { plugin }, ({ plugin }) =>
        Effect.flatMap(Install.install(plugin), (id) =>
          Effect.zipRight(Install.setEnabled(id, true), printLine(`Installed ${id}.`)),
        ),
      ),
    ),
    described(
      "List plugins, Claude Code's too",
      Command.make("list", { json, flags: optionsOf(sessionFlags) }, ({ json, flags }) =>
        Effect.gen(function* () {
          const findings = yield* inspect(yield* sessionOptions(flags, yield* LaunchFolder))
          const shown = findings.filter(
            ({ area, status, name }) =>
              area === "plugins" || (status === "error" && (area === "settings" || name.startsWith("plugin:"))),
          )
          yield* json ? printJson(shown) : printLine(findingLines(shown).join("\n") || "There are no plugins.")
        }),
      ),
    ),
    described("Switch a plugin on", toggle("enable")),
    described("Switch a plugin off", toggle("disable")),
    described(
      "Install the latest version",
      Command.make("update", { plugin }, ({ plugin }) =>
        Effect.gen(function* () {
          const id = yield* idOf(plugin)
          yield* Install.updateMarketplace(id.slice(id.indexOf("@") + 1))
          yield* printLine(`Updated ${yield* Install.install(id)}.`)
        }),
      ),
    ),
    described(
      "Remove a plugin",
      Command.make("uninstall", { plugin }, ({ plugin }) =>
        Effect.flatMap(idOf(plugin), (id) => Effect.zipRight(Install.uninstall(id), printLine(`Uninstalled ${id}.`))),
      ),
    ),
    marketplace,
  ]),
  Command.provide(Processes.layer),
)

export const run = subcommand(command)
