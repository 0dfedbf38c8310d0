import { readFileSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { editor } from "../support/editor.ts"
import { sdkHttpServer, sdkStdioServer, serveOver } from "../support/mcp-sdk-server.mjs"
import { makeServer, stdioServer } from "../support/mcp-server.mjs"
import { call, play, project, until } from "../support/peri.ts"
import { serve } from "../support/servers.ts"

const config = (mcpServers) => ["--mcp-config", JSON.stringify({ mcpServers })]

/** An editor that provides the server itself, in the form of the tunnel that the ACP schema has today. */
const provider = () => {
  const waiting = new Map()
  let latestCall
  const transport = {
    start: async () => {},
    close: async () => {},
    send: async ({ id, method, params, result, error }) => {
      if (!method) return waiting.get(id)(error ? { error } : { result })
      const requestId = params?._meta?.["io.modelcontextprotocol/subscriptionId"] ?? latestCall
      self.editor.notify("mcp/message", { serverId: "one", requestId, method, params })
    },
  }
  serveOver(transport)
  const self = {
    handlers: {
      "mcp/connect": () => Promise.reject({ code: -32601, message: "Method not found" }),
      "mcp/message": ({ requestId, method, params }) =>
        new Promise((resolve) => {
          waiting.set(requestId, resolve)
          if (method === "tools/call") latestCall = requestId
          transport.onmessage({ jsonrpc: "2.0", id: requestId, method, params })
        }),
    },
  }
  return self
}

it.each(["stdio", "http", "acp"])("uses all of a server that speaks only 2026-07-28, over %s", async (type) => {
  const place = await project(({ results, userText }) => {
    const [, name, input] = /CALL (\S+) (.*)/.exec(userText) ?? []
    return name && results.length === 0 ? call(name, JSON.parse(input)) : { text: "Done." }
  })
  const tunnel = provider()
  const { url } = await serve(sdkHttpServer("reject"))
  const servers = { stdio: { s: sdkStdioServer("reject", place.path("starts")) }, http: { s: { url } }, acp: {} }
  const zed = await editor(
    place,
    { ...tunnel.handlers, "elicitation/create": () => ({ action: "accept", content: { name: "Quill" } }) },
    {
      args: [...config(servers[type]), "--dangerously-skip-permissions"],
      capabilities: { elicitation: { form: {} } },
      open: false,
    },
  )
  tunnel.editor = zed
  const mcpServers = type === "acp" ? [{ type, name: "s", serverId: "one" }] : []
  const { sessionId } = await zed.request("session/new", { cwd: place.cwd, mcpServers })
  const latest = () => place.model.requests.at(-1)
  const use = async (name, input = {}) => {
    await zed.say(sessionId, `CALL ${name} ${JSON.stringify(input)}`)
    return latest().results[0].text
  }

  expect(await use("mcp__s__add", { a: 2, b: 3 })).toBe("sum 5")
  expect(latest().raw).toContain("Adds and greets.")
  expect(await use("mcp__s__route", { region: "north" })).toBe("in north")
  expect(await use("mcp__s__greet")).toBe("hello Quill in my project")
  expect(await use("mcp__s__work")).toBe("worked")
  expect(JSON.stringify(zed.updates("tool_call_update"))).toContain("Progress 1/2")
  await use("mcp__s__grow")
  await until(async () => (await use("mcp__s__late")) === "I am new")
  expect(await use("ReadMcpResourceTool", { server: "s", uri: "note://today", subscribe: true })).toBe("Buy milk")
  await use("mcp__s__touch")
  await until(async () => (await use("mcp__s__late")) && latest().raw.includes("s:note://today has changed"))
  await zed.say(sessionId, "/mcp__s__plan")
  expect(latest().userText).toContain("Plan the day")

  expect(await zed.end()).toMatchObject({ code: 0, stderr: "" })
  if (type === "stdio") expect(place.read("starts")).toBe("started\n")
  if (type === "acp") {
    const sent = zed.sent("mcp/message")
    expect(sent[0]).toMatchObject({ serverId: "one", method: "server/discover", sessionId })
    expect(new Set(sent.map(({ requestId }) => requestId)).size).toBe(sent.length)
    expect(zed.sent("mcp/disconnect")).toEqual([])
  }
})

const oldOverHttp = (onProbe) => {
  const answer = makeServer({})
  return ({ method, body }) => {
    if (method !== "POST") return { status: 405 }
    const message = JSON.parse(body)
    if (message.method === "server/discover") return onProbe
    return message.id === undefined ? { status: 202 } : { body: { jsonrpc: "2.0", id: message.id, ...answer(message) } }
  }
}

it("finds each server's revision, and shows an old program nothing but what it knows", async () => {
  const { peri, path, read } = await project()
  const remote = async (answer) => ({ url: (await serve(answer)).url })
  const servers = {
    oldProgram: stdioServer({ log: path("log"), pids: path("pids") }),
    bothProgram: sdkStdioServer("serve", path("starts")),
    bothRemote: await remote(sdkHttpServer("stateless")),
    crashesOnProbe: await remote(oldOverHttp({ status: 500 })),
    garblesProbe: await remote(oldOverHttp({ body: "What?" })),
    ignoresProbe: await remote(oldOverHttp(undefined)),
    absent: await remote(() => ({ status: 404, body: "No such page" })),
  }
  const { json } = await peri(["mcp", "list", "--json", ...config(servers)])
  expect(json.servers.map(({ revision, problem }) => revision ?? problem)).toEqual([
    "2025-11-25",
    "2025-11-25",
    "2026-07-28",
    "2025-11-25",
    "2025-11-25",
    "2025-11-25",
    expect.stringMatching(/No such page \(HTTP 404\)/),
  ])
  expect(read("log")).toBe("initialize\nnotifications/initialized\ntools/list\n")
  expect([read("pids"), read("starts")]).toEqual([expect.stringMatching(/^\d+\n$/), "started\n"])
})

it("masks the tokens that a refresh brings, those that they replace, and a header that a helper gives", async () => {
  const mcp = sdkHttpServer("reject")
  const { url } = await serve((request, response) => {
    if (request.url.includes("protected-resource"))
      return { body: { resource: `${url}/mcp`, authorization_servers: [url] } }
    const endpoints = { authorization_endpoint: `${url}/authorize`, token_endpoint: `${url}/token` }
    if (request.url.includes("authorization-server"))
      return { body: { issuer: url, ...endpoints, response_types_supported: ["code"] } }
    if (request.url === "/token")
      return { body: { token_type: "Bearer", access_token: "second-access", refresh_token: "second-refresh" } }
    if (request.headers.authorization !== `Bearer ${refused}`) return mcp(request, response)
    return { status: 401, headers: { "www-authenticate": "Bearer" } }
  })
  let refused = ""
  const tokens = { token_type: "Bearer", access_token: "first-access", refresh_token: "first-refresh" }
  const stored = { version: 1, servers: { [`${url}/mcp`]: { tokens, client: { client_id: "c1" } } } }
  const place = await project([], { home: { ".peri/oauth.json": stored } })
  const headersHelper = `echo '{"Authorization": "Bearer of-a-helper"}'`
  const servers = { s: { url: `${url}/mcp` }, t: { url: `${url}/mcp`, headersHelper } }
  const expire = () => {
    refused = "first-access"
    return ["mcp__s__add", { a: 1, b: 2 }]
  }
  const show = ["Bash", { command: "echo {first,second}-{access,refresh} of-a-helper" }]
  const steps = [["mcp__s__add", { a: 1, b: 2 }], ["mcp__t__add", { a: 1, b: 2 }], expire, show]
  const { texts, failed } = await play(place, steps, ["--dangerously-skip-permissions", ...config(servers)])
  expect([failed.includes(true), texts[3]]).toEqual([false, Array(5).fill("[masked secret]").join(" ")])
})

it("refreshes the tokens that 0.1.0 stored, and only at the login server that gave them", async () => {
  const mcp = sdkHttpServer("reject")
  const { url, requests } = await serve((request, response) => {
    if (request.url.includes("protected-resource"))
      return { body: { resource: `${url}/mcp`, authorization_servers: [url] } }
    const endpoints = { authorization_endpoint: `${url}/authorize`, token_endpoint: `${url}/token` }
    if (request.url.includes("authorization-server"))
      return { body: { issuer: `${url}/tenant`, ...endpoints, response_types_supported: ["code"] } }
    if (request.url === "/token" && /refresh_token=kept.*client_id=c1/.test(request.body))
      return { body: { token_type: "Bearer", access_token: "fresh" } }
    if (request.headers.authorization === "Bearer fresh") return mcp(request, response)
    return { status: 401, headers: { "www-authenticate": "Bearer" } }
  })
  const listWith = async (issuer) => {
    const tokens = { token_type: "Bearer", access_token: "stale", refresh_token: "kept", issuer }
    const stored = { version: 1, servers: { [`${url}/mcp`]: { tokens, client: { client_id: "c1", issuer } } } }
    const { peri, home } = await project([], { home: { ".peri/oauth.json": stored } })
    const { stdout, stderr } = await peri(["mcp", "list", ...config({ s: { url: `${url}/mcp` } })])
    expect(stderr).toBe("")
    return stdout + readFileSync(join(home, ".peri/oauth.json"), "utf8")
  }
  expect(await listWith(`${url}/tenant`)).not.toContain("connected")
  expect(requests.filter(({ body }) => body.includes("kept"))).toEqual([])
  expect(await listWith(`${url}/`)).toMatch(/connected[^]*"fresh"/)
})
