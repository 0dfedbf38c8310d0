/** What the module of a subcommand is made with. */
import * as Args from "@effect/cli/Args"
import * as Command from "@effect/cli/Command"
import * as Options from "@effect/cli/Options"
import * as NodeFileSystem from "@effect/platform-node/NodeFileSystem"
import * as NodePath from "@effect/platform-node/NodePath"
import * as NodeTerminal from "@effect/platform-node/NodeTerminal"
import { Effect } from "effect"
import type { Failure } from "../../core/protocol/sessions.ts"
import { type CommandServices, runCommandLine } from "./run.ts"

/** `argv` starts with the subcommand's own name. */
export type Run = (argv: ReadonlyArray<string>) => Effect.Effect<void, Failure, CommandServices>

export const toggle = (name: string, description: string): Options.Options<boolean> =>
  Options.withDescription(Options.boolean(name), description)

export const json: Options.Options<boolean> = toggle("json", "Print JSON")

export const sessionId: Args.Args<string> = Args.text({ name: "id" }).pipe(
  Args.withDescription("A session's id, or as much of its start as is unique"),
)

export const described = <Name extends string, R, E, A>(
  description: string,
  command: Command.Command<Name, R, E, A>,
): Command.Command<Name, R, E, A> => Command.withDescription(command, description)

export const subcommand =
  <Name extends string, E extends Failure, A>(command: Command.Command<Name, CommandServices, E, A>): Run =>
  (argv) =>
    Effect.provide(runCommandLine(command, argv), [NodeFileSystem.layer, NodePath.layer, NodeTerminal.layer])
