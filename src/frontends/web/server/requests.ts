/** What each of the page's requests does. Nearly all are one command of the session protocol. */
import { Effect, RcMap, type Scope } from "effect"
import { text } from "../../../core/conversation/message.ts"
import { Command, callFeature } from "../../../core/protocol/client.ts"
import { type Failure, Rejected, type SessionHandle } from "../../../core/protocol/sessions.ts"
import type { ThreadStore } from "../../../core/thread/thread-store.ts"
import * as Directory from "../../../layers/detached/directory.ts"
import type { Environment } from "../../../layers/system/environment.ts"
import { toImage } from "../../../layers/system/files/images.ts"
import { removeSession } from "../../detached/forget.ts"
import type { Replies, Requests } from "../messages.ts"
import { Feeds, feedOf, knownId } from "./feeds.ts"
import { searchThreads } from "./listing.ts"
import { listModels, preview, resume, start } from "./starting.ts"
import { storedSteps } from "./stored.ts"
import type { Workplace } from "./workplace.ts"

export type Services = Environment | Feeds | ThreadStore | Workplace
type Handling<A> = Effect.Effect<A, Failure, Services | Scope.Scope>

const running = (id: string): Handling<SessionHandle> => Effect.flatMap(feedOf(id), (feed) => feed.running)
const revived = (id: string): Handling<SessionHandle> => Effect.flatMap(feedOf(id), (feed) => feed.revived)

const submit = (session: Handling<SessionHandle>, command: Command): Handling<void> =>
  Effect.asVoid(Effect.flatMap(session, (handle) => handle.submit(command)))

const prompt = ({ session: id, key, text: typed, images }: Requests["Prompt"]) =>
  Effect.gen(function* () {
    const attached = yield* Effect.forEach(images, ({ data }, at) =>
      toImage(`Image ${at + 1}`, Buffer.from(data, "base64")),
    )
    const words = typed.trim() ? [text(typed.replace(/^!\s*/, "/shell "))] : []
    const content = [...words, ...attached]
    if (content.length === 0) return yield* new Rejected({ message: "The prompt is empty." })

    const { view, change, inOrder, revived } = yield* feedOf(id)
    const session = yield* revived
    const dequeue = change(() => view.dequeue(key))
    const handOver = Effect.gen(function* () {
      yield* change(() => view.enqueue(key, typed))
      const receipt = yield* Effect.tapError(session.submit(Command.Prompt({ key, content })), () => dequeue)
      yield* receipt.outcome ? dequeue : change(() => view.accepted({ key, draft: { text: typed, images }, receipt }))
    })
    yield* inOrder(handOver)
  })

/** The prompts of terminals and scripts stay queued, since nothing could give them back. */
const interrupt = (id: string) =>
  Effect.gen(function* () {
    const { view, change, inOrder, running } = yield* feedOf(id)
    const session = yield* running
    const withdrawn = yield* inOrder(Effect.sync(() => view.waiting()))
    yield* session.submit(Command.Retract({ receipts: withdrawn.map(({ receipt }) => receipt.id) }))
    yield* change(() => withdrawn.forEach(({ key }) => view.dequeue(key)))
    yield* session.submit(Command.Cancel())
    return withdrawn.map(({ draft }) => draft)
  })

/** A model that cannot be used is refused, and the session keeps the one that it has. */
const setModel = (id: string, model: string) =>
  Effect.gen(function* () {
    const session = yield* revived(id)
    const { controls } = yield* session.describe
    yield* session.submit(Command.Configure({ change: { model } }))
    const { modelProblem } = yield* session.describe
    if (!modelProblem) return
    yield* session.submit(Command.Configure({ change: { model: controls.model } }))
    return yield* new Rejected({ message: modelProblem })
  })

const remove = (id: string) =>
  Effect.gen(function* () {
    const remarks = yield* removeSession(yield* knownId(id))
    yield* RcMap.invalidate(yield* Feeds, id)
    return remarks
  })

const handlers: { readonly [Tag in keyof Requests]: (request: Requests[Tag]) => Handling<Replies[Tag]> } = {
  Ping: () => Effect.void,
  Preview: preview,
  Start: start,
  SearchThreads: ({ query }) => searchThreads(query.trim()),
  Resume: ({ thread }) => resume(thread),
  Revive: ({ session }) => Effect.asVoid(revived(session)),
  Stop: ({ session }) => Effect.flatMap(knownId(session), Directory.stop),
  Remove: ({ session }) => remove(session),
  Prompt: prompt,
  Interrupt: ({ session }) => interrupt(session),
  Answer: ({ session, question, answer }) => submit(running(session), Command.Answer({ id: question, answer })),
  SetMode: ({ session, mode }) => submit(revived(session), Command.Configure({ change: { mode } })),
  SetModel: ({ session, model }) => setModel(session, model),
  SetEffort: ({ session, effort }) => submit(revived(session), Command.Configure({ change: { effort } })),
  ListModels: ({ session }) => Effect.flatMap(revived(session), listModels),
  FindFiles: ({ session, query }) =>
    revived(session).pipe(
      Effect.flatMap((handle) => callFeature(handle, { _tag: "FindFiles", query }, "Files")),
      Effect.map(({ paths }) => paths),
    ),
  ListChanges: ({ session }) =>
    Effect.flatMap(running(session), (handle) => callFeature(handle, { _tag: "ListChanges" }, "Changes")),
  ReadChange: ({ session, path }) =>
    running(session).pipe(
      Effect.flatMap((handle) => callFeature(handle, { _tag: "ReadChange", path }, "Change")),
      Effect.map(({ hunks }) => ({ path, hunks, isNumbered: true, linesLeftOut: 0 })),
    ),
  ReadSteps: ({ session, thread }) => Effect.flatMap(knownId(session), (id) => storedSteps(id, thread)),
  StopTask: ({ session, task }) => submit(running(session), Command.Call({ call: { _tag: "StopTask", id: task } })),
}

export const handle = <Tag extends keyof Requests>(
  tag: Tag,
  request: Requests[Tag],
): Effect.Effect<Replies[Tag], Failure, Services> => Effect.scoped(handlers[tag](request))
