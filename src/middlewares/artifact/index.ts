/** Publishes a page on a host that the user has configured. With none, there is no tool. */

import { basename } from "node:path"
import { Effect, Layer } from "effect"
import * as Schema from "effect/Schema"
import { Role } from "../../core/agent/role.ts"
import { Middleware } from "../../core/chain/middleware.ts"
import { shorten } from "../../core/conversation/unicode.ts"
import * as Tool from "../../core/tool/tool.ts"
import * as Slot from "../../layers/host/slot.ts"
import * as Setting from "../../layers/settings/setting.ts"
import { Settings } from "../../layers/settings/settings.ts"
import * as Disk from "../../layers/system/disk.ts"
import { Environment } from "../../layers/system/environment.ts"
import * as Http from "../../layers/system/http/http.ts"
import { objectAt } from "../../layers/text/json.ts"

const ArtifactHost = Setting.make({
  key: "artifacts",
  description: "Where the Artifact tool publishes. PERI_ARTIFACTS_URL and PERI_ARTIFACTS_TOKEN win over it.",
  schema: () => Schema.Struct({ url: Schema.optional(Schema.String), token: Schema.optional(Schema.String) }),
})

const MAX_BYTES = 10 * 1024 * 1024

const layer = Layer.effect(
  Middleware,
  Effect.gen(function* () {
    const settings = yield* Settings
    const configured = yield* settings.get(ArtifactHost)
    const base = settings.variables.PERI_ARTIFACTS_URL || configured?.url
    if (!base) return {}
    const token = settings.variables.PERI_ARTIFACTS_TOKEN || configured?.token
    const http = yield* Http.client
    const role = yield* Role
    const { home } = yield* Environment

    const htmlOf = (path: string) =>
      Effect.gen(function* () {
        if (!/\.(?:html?|md|markdown)$/i.test(path))
          return yield* new Tool.ToolError({ message: "Only .html and .md files can be published." })
        const text = yield* Disk.readExactText(path, MAX_BYTES)
        if (text === undefined) return yield* new Tool.ToolError({ message: `${path} does not exist.` })
        return /\.html?$/i.test(path)
          ? text
          : (yield* Effect.promise(() => import("./page.ts"))).pageOf(basename(path), text)
      })

    const tool = Tool.make({
      name: "Artifact",
      description: "Publish an HTML or Markdown file as a public web page, and get its link.",
      visibility: "deferred",
      input: () => Schema.Struct({ file_path: Schema.String, ttl: Schema.optional(Schema.Literal("7d", "30d")) }),
      access: ({ file_path }) => ({
        kind: "external",
        reads: Disk.absolute(file_path, role.cwd, home),
        warning: `The file becomes public: anyone with its link on ${URL.parse(base)?.host} can read it.`,
      }),
      title: ({ file_path }) => file_path,
      run: ({ file_path, ttl = "7d" }) =>
        Effect.gen(function* () {
          const body = yield* htmlOf(Disk.absolute(file_path, role.cwd, home))
          const headers = {
            "content-type": "text/html",
            "x-ttl": ttl,
            ...(token && { authorization: `Bearer ${token}` }),
          }
          const reply = yield* http.exchange(
            { url: `${base.replace(/\/+$/, "")}/upload`, method: "POST", headers, body },
            { timeout: "60 seconds", maxBytes: 1024 * 1024 },
          )
          const { url, expiresAt, error } = objectAt(
            yield* Effect.orElseSucceed(Disk.parseJson("", reply.body.toString()), () => ({})),
          )
          if (reply.status < 300 && !error && typeof url === "string")
            return `Published: ${url}\nExpires: ${String(expiresAt)}`
          return Tool.failure(
            `The upload failed (HTTP ${reply.status}): ${typeof error === "string" ? shorten(error, 300) : "the answer holds no link."}`,
          )
        }),
    })
    return { collectTools: Effect.succeed([tool]) }
  }),
)

export const Artifact: Slot.Slot = Slot.make({ name: "artifact", settings: [ArtifactHost], layer })
