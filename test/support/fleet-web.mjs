// `peri web` on the user's machine of a fleet, with what its page would send and hear.
import { WebSocket } from "ws"
import { until } from "./fleet.mjs"

export const openWeb = async (fleet, args = [], options = {}) => {
  const { output } = fleet.start(["web", "--no-open", ...args], options)
  const link = new URL(await until(() => /^.*\n/.exec(output.stdout)?.[0], "the link"))
  const post = async (path, body, headers = {}) => {
    const response = await fetch(new URL(path, link), { method: "POST", headers, body: JSON.stringify(body) })
    const text = await response.text()
    if (!response.ok) throw new Error(text)
    return text ? JSON.parse(text) : undefined
  }
  const { token } = await post("/api/sign-in", { secret: link.hash.replace("#secret=", "") })
  const ask = (_tag, fields) => post("/api", { _tag, ...fields }, { authorization: `Bearer ${token}` })

  /** What it gives keeps up with the session, until `peri web` ends. */
  const watch = (session, onUpdate = () => {}) => {
    const query = encodeURIComponent(JSON.stringify({ session }))
    const shown = { rows: [], problems: [], items: [], questions: [], activity: undefined, isMissing: false }
    const socket = new WebSocket(`ws://${link.host}/api/socket?watch=${query}`, ["peri", token])
    socket.on("error", () => {})
    socket.on("message", (data) => {
      const { _tag, listing, update } = JSON.parse(Buffer.from(data).toString())
      if (_tag === "Missing") shown.isMissing = true
      if (listing) Object.assign(shown, { rows: listing.rows, problems: listing.problems })
      if (!update) return
      for (const [at, item] of update.items) shown.items[at] = item
      shown.questions = update.questions ?? shown.questions
      shown.activity = update.activity ?? shown.activity
      onUpdate()
    })
    return shown
  }

  const prompt = (session, text) => ask("Prompt", { session, key: crypto.randomUUID(), text, images: [] })
  return { ask, prompt, watch }
}
