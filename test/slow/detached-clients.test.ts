/** Several clients of one detached session attach, leave, answer and lose their connections, while it is killed. */
import { connect, createServer } from "node:net"
import { join } from "node:path"
import { Effect, Either, Exit, FastCheck as fc, Scope, Stream } from "effect"
import { expect, it, onTestFinished } from "vitest"
import { text, textOf } from "../../src/core/conversation/message.ts"
import { Command } from "../../src/core/protocol/client.ts"
import { remoteHandle } from "../../src/layers/detached/remote-handle.ts"
import { detachedProject } from "../support/detached.ts"
import { call, pause, until } from "../support/peri.ts"

/** For a long run: PERI_TEST_SEED=1 PERI_TEST_ROUNDS=2000. */
const SEED = Number(process.env.PERI_TEST_SEED ?? 20261227)
const ROUNDS = Number(process.env.PERI_TEST_ROUNDS ?? 120)

const WEIGHTS = { send: 6, resend: 2, answer: 8, answerOld: 2, attach: 3, leave: 2, cut: 3, kill: 1 }
const action = fc.oneof(...Object.entries(WEIGHTS).map(([name, weight]) => ({ arbitrary: fc.constant(name), weight })))
const plan = fc.sample(fc.tuple(action, fc.nat(), fc.nat(30)), { seed: SEED, numRuns: ROUNDS })

const attempt = (effect) => Effect.runPromise(Effect.either(effect))

/** Stands between clients and the session's socket, so that a connection can be cut while both ends live. */
const relayTo = (path, target) => {
  const sockets = new Set()
  const server = createServer((near) => {
    const far = connect(target())
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(from)
      from.on("error", () => {}).on("close", () => to.destroy())
      from.pipe(to)
    }
  }).listen(path)
  onTestFinished(() => void server.close())
  return () => sockets.forEach((socket) => socket.destroy())
}

/** Keeps its own copy of the conversation and of the open questions, from one snapshot and the events. */
const attachClient = async (id, status) => {
  const scope = Effect.runSync(Scope.make())
  const session = await Effect.runPromise(Scope.extend(remoteHandle(id, status), scope))
  const client = {
    session,
    messages: [],
    questions: new Map(),
    faults: [],
    leave: () => Effect.runPromise(Scope.close(scope, Exit.void)),
  }
  let last
  let readUpTo = 0
  const note = (event) => {
    if (event._tag === "Asked") client.questions.set(event.id, event.request.call.input.command)
    if (event._tag === "Settled") client.questions.delete(event.id)
  }
  const see = (event) =>
    Effect.gen(function* () {
      if (event._tag !== "Snapshot" && event.seq !== last + 1) client.faults.push(`${event.seq} came after ${last}`)
      last = event.seq
      note(event)
      if (event._tag === "MessageAdded" && event.seq > readUpTo) client.messages.push(event.message)
      if (event._tag !== "Snapshot") return
      client.questions.clear()
      event.events.forEach(note)
      const { messages, snapshot } = yield* session.replay
      client.messages = [...messages]
      readUpTo = snapshot.seq
    })
  await Effect.runPromise(Effect.forkIn(Effect.ignore(Stream.runForEach(session.subscribe(), see)), scope))
  return client
}

it("loses nothing and doubles nothing", { timeout: 120_000 + ROUNDS * 1000 }, async () => {
  let calls = 0
  const place = await detachedProject(({ results }) =>
    results.length > 0 ? { text: "Done." } : call("Bash", { command: `echo run-${++calls} >> runs` }),
  )
  place.write({ runs: "" })
  const id = await place.background([])
  const socket = join(place.root, "relay")
  const cut = relayTo(socket, () => place.status(id).address.socket)
  const attach = () => attachClient(id, { ...place.status(id), address: { ...place.status(id).address, socket } })

  let clients = [await attach(), await attach()]
  const everyClient = [...clients]
  const accepted = []
  const approved = []
  const answeredIds = []
  const prompt = (number) => Command.Prompt({ content: [text(`prompt-${number}`)], key: `key-${number}` })
  const approve = (client, id) =>
    attempt(client.session.submit(Command.Answer({ id, answer: { kind: "approval", scope: "once" } })))
  const addClient = async () => {
    clients.push(await attach())
    everyClient.push(clients.at(-1))
  }

  const actions = {
    send: async (client) => {
      expect(await attempt(client.session.submit(prompt(accepted.length)))).toMatchObject({ _tag: "Right" })
      accepted.push(accepted.length)
    },
    resend: (client, pick) => accepted.length > 0 && attempt(client.session.submit(prompt(pick % accepted.length))),
    answer: async (client) => {
      for (const [id, command] of new Map(client.questions)) {
        const winners = (await Promise.all(clients.map((rival) => approve(rival, id)))).filter(Either.isRight)
        expect(winners.length).toBeLessThanOrEqual(1)
        if (winners.length === 1) approved.push(command)
        answeredIds.push(id)
      }
    },
    answerOld: async (client, pick) => {
      if (answeredIds.length > 0)
        expect((await approve(client, answeredIds[pick % answeredIds.length])).left._tag).toBe("Rejected")
    },
    attach: () => clients.length < 5 && addClient(),
    leave: async (client) => {
      if (clients.length === 1) return
      clients = clients.filter((other) => other !== client)
      await client.leave()
    },
    cut,
    kill: async (client) => {
      answeredIds.push(...client.questions.keys())
      await place.kill(id)
      await Promise.all(clients.splice(0).map(({ leave }) => leave()))
      const number = accepted.length
      const { code } = await place.peri(["send", id, `prompt-${number}`, "--key", `key-${number}`])
      expect(code).toBe(0)
      accepted.push(number)
      await addClient()
      await addClient()
    },
  }
  for (const [name, pick, waitMs] of plan) {
    await actions[name](clients[pick % clients.length], pick)
    await pause(waitMs)
  }
  const answerAll = () =>
    until(async () => {
      await actions.answer(clients[0])
      const isTakenIn = clients[0].messages.map(textOf).includes(`prompt-${accepted.at(-1)}`)
      return isTakenIn && place.status(id).state === "idle"
    })
  const runsSoFar = () => place.read("runs").split("\n").filter(Boolean)
  await answerAll()
  // How many commands the plan got to run depends on the machine's speed.
  await until(async () => {
    if (runsSoFar().length > 3) return true
    await actions.send(clients[0])
    await answerAll()
    return false
  })

  const { messages } = await Effect.runPromise(clients[0].session.replay)
  const prompts = messages.filter(({ kind }) => kind === "prompt").map(textOf)
  expect(prompts).toEqual(accepted.map((number) => `prompt-${number}`))
  const runs = runsSoFar()
  expect(new Set(runs).size).toBe(runs.length)
  expect(approved).toEqual(expect.arrayContaining(runs.map((run) => `echo ${run} >> runs`)))
  await until(() => clients.every((client) => client.messages.length >= messages.length))
  for (const client of clients) expect(client.messages).toEqual(messages)
  for (const client of everyClient) {
    expect(client.faults).toEqual([])
    expect(client.messages).toEqual(messages.slice(0, client.messages.length))
  }
  await Promise.all(clients.map(({ leave }) => leave()))
})
