/** The laws of the chain once more, on the real blueprint with its own aliases, proxy and rewrites. */
import { existsSync } from "node:fs"
import { expect, it } from "@effect/vitest"
import { Context, Effect, Layer } from "effect"
import * as Peri from "../../src/index.ts"
import { inProcess } from "../support/host.ts"
import { scratch } from "../support/scratch.ts"

const probe = (name, place, hooks) => ({ name, ...place, layer: Layer.succeed(Peri.Middleware, hooks) })
const calling = (calls) => calls.map(([name, input]) => ({ calls: [{ name, input }] }))

it.live("builds the chain in the blueprint's order", () => {
  const order = `system-prompt memory plugins skills mentions filesystem git-attribution terminal web todo cron
    hooks permissions checkpoints ask-user subagent mcp workflow tool-search artifact lsp goal tasks
    structured-output context doctor`.split(/\s+/)
  const seen = []
  // Added in another order, so that only their places in the chain can put them right.
  const slots = order
    .toSorted()
    .map((name) =>
      probe(`after ${name}`, { after: name }, { afterModel: () => Effect.sync(() => void seen.push(name)) }),
    )
  return inProcess([], ({ open }) =>
    Effect.map(
      Effect.flatMap(open({ slots }), (session) => Peri.ask(session, "go")),
      () => expect(seen).toEqual(order),
    ),
  )
})

it.live("builds one layer anew for each slot that gives it a session of its own", () => {
  const Name = Context.GenericTag("Name")
  const seen = []
  const layer = Layer.effect(
    Peri.Middleware,
    Effect.map(Name, (name) => ({ afterModel: () => Effect.sync(() => void seen.push(name)) })),
  )
  const slots = ["first", "second"].map((name) => ({
    ...Peri.makeSlot({ name, session: Layer.succeed(Name, name), layer }),
    before: "doctor",
  }))
  return inProcess([], ({ open }) =>
    Effect.map(
      Effect.flatMap(open({ slots }), (session) => Peri.ask(session, "go")),
      () => expect(seen).toEqual(["first", "second"]),
    ),
  )
})

it.live("lets no slot after the permission check see a call that it refused", () => {
  const seen = []
  const noting = (name) => ({ approveTool: () => Effect.sync(() => void seen.push(name)) })
  const slots = [
    probe("early", { after: "hooks" }, noting("hooks")),
    probe("late", { before: "checkpoints" }, noting("checkpoints")),
  ]
  return inProcess(calling([["Bash", { command: "touch made" }]]), ({ open }) =>
    Effect.map(
      Effect.flatMap(open({ slots, permissionMode: "default" }), (session) => Peri.ask(session, "go")),
      () => expect(seen).toEqual(["hooks"]),
    ),
  )
})

const rewritingHook = `grep -q by-hook && echo '${JSON.stringify({
  hookSpecificOutput: { hookEventName: "PreToolUse", updatedInput: { command: "touch hooked" } },
})}'; true`

/** Each way to a call of Bash, with the one file that it makes in the end. */
const WAYS = {
  plain: ["Bash", { command: "touch plain" }],
  aliased: ["Shell", { command: "touch aliased" }],
  cased: ["bash", { command: "touch cased" }],
  proxied: ["ExecuteExtraTool", { tool_name: "Shell", params: { command: "touch proxied" } }],
  nested: [
    "ExecuteExtraTool",
    { tool_name: "ExecuteExtraTool", params: { tool_name: "Bash", params: { command: "touch nested" } } },
  ],
  hooked: ["Bash", { command: "touch by-hook" }],
  late: ["Bash", { command: "touch by-last-slot" }],
  amended: ["Bash", { command: "touch by-user" }],
}

const lastSlot = probe(
  "last",
  { after: "doctor" },
  {
    beforeTool: (call) =>
      call.input.command === "touch by-last-slot"
        ? Peri.withInput(call, { command: "touch late" })
        : Effect.succeed(call),
  },
)

/** Makes each call of WAYS, with a user who approves all and amends one. Gives what was asked, and the files made. */
const approveAll = (disallowedTools) => {
  const place = scratch()
  const settings = JSON.stringify({ hooks: { PreToolUse: [{ hooks: [{ type: "command", command: rewritingHook }] }] } })
  const options = { permissionMode: "default", attended: true, settings, slots: [lastSlot], disallowedTools }
  const use = ({ open }) =>
    Effect.gen(function* () {
      const session = yield* open(options)
      const asked = []
      const onEvent = ({ _tag, id, request }) => {
        if (_tag !== "Asked") return Effect.void
        const { name, input } = request.call
        asked.push(`${name}: ${input.command}`)
        const amendment = input.command === "touch by-user" && { input: { command: "touch amended" } }
        return session.send(Peri.Command.Answer({ id, answer: { kind: "approval", scope: "once", ...amendment } }))
      }
      const receipt = yield* session.submit(Peri.Command.Prompt({ content: [Peri.text("go")] }))
      yield* Peri.follow(session.events.take, receipt, { until: "done", onEvent })
      const names = [...Object.keys(WAYS), "by-hook", "by-last-slot", "by-user"]
      return { asked, made: names.filter((name) => existsSync(place.path(name))) }
    })
  return inProcess(calling(Object.values(WAYS)), use, place)
}

it.live("runs the call that was approved, through aliases, the proxy, a hook's rewrite and a later slot's", () =>
  Effect.map(approveAll([]), ({ asked, made }) => {
    const shown = ["plain", "aliased", "cased", "proxied", "nested", "hooked", "late", "by-user", "amended"]
    expect(asked).toEqual(shown.map((name) => `Bash: touch ${name}`))
    expect(made).toEqual(Object.keys(WAYS))
  }),
)

it.live("holds a rule against the call that would run, by each of those ways", () =>
  Effect.map(approveAll(Object.keys(WAYS).map((name) => `Bash(touch ${name})`)), ({ asked, made }) =>
    expect({ asked, made }).toEqual({ asked: ["Bash: touch by-user"], made: [] }),
  ),
)
