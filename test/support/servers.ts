/** Servers on loopback that last for one test. */
import { spawn } from "node:child_process"
import { once } from "node:events"
import { createServer } from "node:http"
import { buffer } from "node:stream/consumers"
import { onTestFinished } from "vitest"
import { end, until } from "./peri.ts"

/** `answer(request, response)` gives `{ status?, headers?, body? }`, or nothing to leave the request hanging. */
export const serve = async (answer) => {
  const requests = []
  const server = createServer(async (incoming, response) => {
    const bytes = await buffer(incoming)
    const request = {
      method: incoming.method,
      url: incoming.url,
      headers: incoming.headers,
      bytes,
      body: bytes.toString(),
    }
    requests.push(request)
    const reply = await answer(request, response)
    if (!reply) return
    const isRaw = reply.body === undefined || typeof reply.body === "string" || Buffer.isBuffer(reply.body)
    response.writeHead(reply.status ?? 200, {
      "content-type": isRaw ? "text/plain" : "application/json",
      ...reply.headers,
    })
    response.end(isRaw ? reply.body : JSON.stringify(reply.body))
  })
  // A client that a busy machine holds up could otherwise send on a connection that has just been closed.
  server.keepAliveTimeout = 0
  await once(server.listen(0, "127.0.0.1"), "listening")
  const { port } = server.address()
  const close = () => server.close().closeAllConnections()
  onTestFinished(close)
  return { url: `http://127.0.0.1:${port}`, port, requests, close }
}

/** A port that this test has just had, and on which nothing listens now. */
export const freePort = async () => {
  const { port, close } = await serve(() => ({}))
  close()
  return port
}

export const startProgram = async (program, args, ready, env = {}) => {
  const child = spawn(program, args, { env: { PATH: process.env.PATH, ...env } })
  onTestFinished(() => end(child, "SIGKILL"))
  let output = ""
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (data) => (output += data))
  await until(() => ready.test(output), `${program} to start`)
  return child
}

export const startRedis = async (port = undefined, more = ["--save", ""]) => {
  port ??= await freePort()
  const child = await startProgram(
    "redis-server",
    ["--bind", "127.0.0.1", "--port", String(port), ...more],
    /Ready to accept/,
  )
  return { url: `redis://127.0.0.1:${port}`, port, stop: () => child.kill("SIGKILL") && once(child, "exit") }
}
