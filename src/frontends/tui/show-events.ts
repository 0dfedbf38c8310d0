/** Keeps the screen in step with a session. */
import { Effect, Queue, type Scope } from "effect"
import type { Published } from "../../core/protocol/event.ts"
import type { Outcome } from "../../core/protocol/outcome.ts"
import type { Replay } from "../../core/protocol/replay.ts"
import type { Request } from "../../core/protocol/request.ts"
import type { Failure } from "../../core/protocol/sessions.ts"
import { withTilde } from "../../layers/system/disk.ts"
import { Environment, VERSION } from "../../layers/system/environment.ts"
import { relayQuestions } from "../questions.ts"
import { makesInfoStale } from "../stale-info.ts"
import type { Attachment, Services } from "./attachment.ts"
import { answerTo } from "./requests.ts"
import type { Screen } from "./screen.ts"
import { customStatus, statusFactsOf } from "./status-facts.ts"
import * as View from "./view.ts"

const greeting = (cwd: string, home: string): View.Item => ({
  kind: "output",
  text: `**Peri** ${VERSION} in \`${withTilde(cwd, home)}\`\n\nDescribe a task. \`/\` lists commands, \`@\` adds a file, \`!\` runs a shell command.`,
})

/** What to call the user back with. Nothing for a picker, which they have just opened themselves. */
const callFor = (request: Request): string | undefined => {
  switch (request.kind) {
    case "approval":
      return `Allow ${request.call.name}?`
    case "plan":
      return "A plan is ready"
    case "questions":
      return request.questions.find(({ closed }) => !closed)?.question
    case "elicitation":
      return `${request.server} has a question`
  }
}

/** Whoever interrupted a turn is there already. */
const announceEnd = (screen: Screen, { reason, text, message }: Outcome) => {
  const { busySince = Infinity } = screen.view()
  const wasLong = Date.now() - busySince >= screen.settings().longTurnMs
  if (wasLong && reason !== "cancelled") screen.notify(message || text || "The turn has ended")
}

/** Starts the transcript anew, with the whole conversation. */
export const showHistory = ({
  screen,
  session,
}: Pick<Attachment, "screen" | "session">): Effect.Effect<Replay, Failure, Environment> =>
  Effect.gen(function* () {
    const { home } = yield* Environment
    const replay = yield* session.replay
    screen.begin([greeting(session.cwd, home), ...View.replayed(replay)])
    return replay
  })

/** Shows a session's events, and puts its questions to the user, until the session closes. */
export const showEvents = (
  attachment: Attachment,
  nextEvent: Effect.Effect<Published>,
  opening: string | undefined,
): Effect.Effect<void, Failure, Services | Scope.Scope> =>
  Effect.gen(function* () {
    const { screen, session, outbox, variables } = attachment
    const relay = yield* relayQuestions(session, ({ request, source }) =>
      Effect.suspend(() => {
        const call = callFor(request)
        if (call) screen.notify(call)
        return answerTo(attachment, request, source)
      }).pipe(screen.oneDialog, screen.whileAsking),
    )
    const refresh = (custom: string) => Effect.map(statusFactsOf(session, custom), screen.setStatusFacts)
    const custom = yield* customStatus(session, variables)
    const stale = yield* Queue.dropping<void>(1)
    if (custom) {
      const redraw = Effect.flatMap(custom.run, refresh)
      yield* Effect.forkScoped(
        Effect.forever(Effect.all([redraw, Effect.sleep(300), Effect.race(stale.take, custom.whenDue)])),
      )
    }

    /** The history that was read for a snapshot is newer than it, and holds the events up to this one. */
    let shownUpTo = 0
    const show = (event: Published) =>
      Effect.gen(function* () {
        if (event.seq <= shownUpTo && event._tag !== "Snapshot") return
        const latest = event._tag === "Snapshot" ? (yield* showHistory(attachment)).snapshot : event
        shownUpTo = latest.seq
        screen.update((view) => View.reduce(view, latest, Date.now()))
      })

    for (let event = yield* nextEvent; event._tag !== "Closed"; event = yield* nextEvent) {
      if (event._tag === "TurnEnded" && !event.source.parent) announceEnd(screen, event.outcome)
      const isFirst = shownUpTo === 0
      yield* show(event)
      custom?.see(event)
      if (event._tag === "CommandOutput") screen.showReport()
      if (isFirst && opening) yield* screen.say("info", opening)
      if (makesInfoStale(event)) {
        yield* refresh(screen.statusFacts()?.custom ?? "")
        yield* stale.offer()
      }
      yield* relay(event)
      if (event._tag === "Rewound") {
        yield* showHistory(attachment)
        if ((yield* outbox.openCommands).includes("rewind")) screen.giveBack([event.draft])
      }
      yield* outbox.see(event)
    }
  })
