import { readdirSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { call, project } from "../support/peri.ts"
import { writeFiles } from "../support/scratch.ts"
import { serve } from "../support/servers.ts"

const KEYS = { LANGFUSE_PUBLIC_KEY: "pk-lf-dummy", LANGFUSE_SECRET_KEY: "sk-lf-dummy" }
const script = () => [
  call("Agent", { prompt: "Look." }),
  call("Bash", { command: "echo $ANTHROPIC_API_KEY $LANGFUSE_SECRET_KEY visible" }),
  { text: "Child." },
  { text: "Done." },
]
const run = async (env, args = []) => {
  const place = await project(script(), { env })
  return Object.assign(await place.peri(["-p", "Go, with scripted-key.", "--dangerously-skip-permissions", ...args]), {
    place,
  })
}
const spansIn = (requests) =>
  requests
    .flatMap(({ body }) => JSON.parse(body).resourceSpans[0].scopeSpans[0].spans)
    .map((span) => ({
      ...span,
      ...Object.fromEntries(
        span.attributes.map(({ key, value }) => [key.replace("langfuse.observation.", ""), Object.values(value)[0]]),
      ),
    }))

it("sends Langfuse one nested trace for a turn, with no key in it", async () => {
  const { url, requests } = await serve(() => ({ body: {} }))
  await run({ ...KEYS, LANGFUSE_BASE_URL: url })
  const spans = spansIn(requests)
  const pathOf = ({ name, parentSpanId }) =>
    parentSpanId ? `${pathOf(spans.find(({ spanId }) => spanId === parentSpanId))} > ${name}` : name
  expect(requests[0]).toMatchObject({
    url: "/api/public/otel/v1/traces",
    headers: { authorization: `Basic ${btoa("pk-lf-dummy:sk-lf-dummy")}` },
  })
  expect(spans.map(pathOf)).toContain("turn > Agent > subagent general-purpose > Bash")
  expect(new Set(spans.map((span) => span.traceId + span["session.id"])).size).toBe(1)
  const generation = spans.findLast(({ type }) => type === "generation")
  expect([
    generation["model.name"],
    JSON.parse(generation.usage_details).cache_read_input_tokens > 0,
    JSON.parse(generation.cost_details).total > 0,
    Date.parse(JSON.parse(generation.completion_start_time)) > 0,
  ]).toEqual(["claude-opus-5-6", true, true, true])
  expect(spans.find(({ name }) => name === "Bash").output).toBe("[masked secret] [masked secret] visible")
  const sent = requests.map(({ body }) => body).join()
  expect([sent.includes("Go, with [redacted]."), sent.includes("scripted-key")]).toEqual([true, false])
})

it("samples, leaves out content, and follows the standard variables", async () => {
  const { url, requests } = await serve(() => ({ body: {} }))
  const env = { OTEL_EXPORTER_OTLP_ENDPOINT: url, OTEL_EXPORTER_OTLP_HEADERS: "x-team=a%20b" }
  await run(env, ["--settings", '{"tracing":{"sampling":0}}'])
  expect(requests).toEqual([])
  await run(env, ["--settings", '{"tracing":{"content":false}}'])
  expect(requests).toMatchObject([
    {
      url: "/v1/traces",
      headers: { "x-team": "a b", "content-type": "application/x-protobuf" },
      body: expect.stringContaining("generation"),
    },
  ])
  expect(requests[0].body).not.toMatch(/visible|Look/)
})

it.each(["slow", "down", "nonsense"])("finishes as usual when the collector is %s", async (how) => {
  const collector = await serve(() => (how === "slow" ? undefined : { status: 500, body: "?" }))
  if (how === "down") collector.close()
  expect(await run({ ...KEYS, LANGFUSE_BASE_URL: collector.url })).toMatchObject({
    code: 0,
    stdout: "Done.\n",
    stderr: "",
  })
})

it("writes a redacted log with --debug", async () => {
  const { stderr } = await run({}, ["--debug"])
  const log = readFileSync(/log is (.*)/.exec(stderr)[1], "utf8")
  expect([log.includes("Go, with [redacted]."), log.includes("scripted-key")]).toEqual([true, false])
})

it("deletes the oldest of its own debug logs, and no other file", async () => {
  const place = await project([{ text: "Done." }])
  const logs = Array.from({ length: 21 }, (_, day) => `202001${day + 10}T000000000Z-0f0f0f0f.log`)
  const folder = join(place.home, ".peri/logs")
  writeFiles(folder, Object.fromEntries(["1 kept/a.log", "1 notes.txt", ...logs].map((name) => [name, ""])))
  expect(await place.peri(["-p", "Go.", "--debug"])).toMatchObject({ code: 0 })
  expect(readdirSync(folder).sort().slice(0, 3)).toEqual(["1 kept", "1 notes.txt", logs[1]])
})
