/** Background tasks: a live list, and the output of each. */
import { Effect } from "effect"
import { shorten } from "../../core/conversation/unicode.ts"
import { shortId } from "../../core/protocol/short-id.ts"
import type { Attachment } from "./attachment.ts"
import { itemLines } from "./cards.ts"
import { type OwnedTask, stopTask } from "./cleared-sessions.ts"
import { pick } from "./screen.ts"
import { clean, wrap } from "./text.ts"
import type { RunningTask } from "./view.ts"
import type { Sheet } from "./widgets.ts"

export const labelOf = ({ id, description }: RunningTask): string =>
  `${shortId(id)}  ${shorten(description.replace(/\s+/g, " "), 100)}`

const runningIn = ({ screen, session, otherTasks }: Attachment): ReadonlyArray<OwnedTask> => [
  ...screen.view().tasks.map((task) => ({ ...task, session })),
  ...otherTasks(),
]

const isSameAs = (task: OwnedTask) => (other: OwnedTask) => other.id === task.id && other.session === task.session

const watchTask = (attachment: Attachment, task: OwnedTask) =>
  Effect.gen(function* () {
    const { screen } = attachment
    let latest = task
    const body: Sheet["body"] = (width, look) => {
      const now = runningIn(attachment).find(isSameAs(task))
      latest = now ?? latest
      // What an agent does is on the card of the call that started it.
      const card = screen.view().items.findLast((item) => item.kind === "tool" && item.call.id === task.callId)
      const steps =
        card?.kind === "tool" ? card.children.slice(-20).flatMap((item) => itemLines(item, width, look)) : []
      const lines = latest.tail ? wrap(clean(latest.tail), width) : steps
      return [
        ...(lines.length > 0 ? lines : [look.theme.dim("No output yet.")]),
        ...(now ? [] : [look.theme.warn("It has ended.")]),
      ]
    }
    const choices = [
      { value: false, label: "Back" },
      { value: true, label: "Stop it" },
    ]
    const stops = yield* pick(screen, { title: labelOf(task), body, follows: true }, choices)
    if (stops) yield* stopTask(task)
    return stops === false ? "list" : "close"
  })

export const showTasks = (attachment: Attachment): Effect.Effect<void> =>
  Effect.gen(function* () {
    // A task that ends keeps its place, so that the choice does not move to another under the user's finger.
    const listed: Array<OwnedTask> = []
    const choices = () => {
      const running = runningIn(attachment)
      listed.push(...running.filter((task) => !listed.some(isSameAs(task))))
      return listed.map((task) => {
        const now = running.find(isSameAs(task))
        return { label: labelOf(task), note: now ? task.kind : "ended", details: [now?.tail.split("\n").at(-1) ?? ""] }
      })
    }
    while (true) {
      const chosen = yield* attachment.screen.choose({
        title: "Background tasks",
        choices,
        whenEmpty: "None is running.",
      })
      const task = listed[chosen?.[0] ?? -1]
      if (!task || (yield* watchTask(attachment, task)) === "close") return
    }
  }).pipe(attachment.screen.oneDialog)
