import { readFileSync, renameSync } from "node:fs"
import { expect, it } from "vitest"
import { withChromium } from "../support/browser.ts"
import { until } from "../support/peri.ts"

const { openPage } = withChromium()

it("loses and doubles nothing through a reload or a dropped connection", async () => {
  const ui = await openPage(({ userText }) =>
    userText.includes("Stream")
      ? { text: "Half of a reply", end: "stall" }
      : { text: `Reply ${ui.model.requests.length}.` },
  )
  const id = await ui.begin("First")
  await ui.sees("Reply 1.")

  // The prompt arrives, and its receipt does not.
  let sent = 0
  await ui.page.route("**/api", async (route) => {
    if (route.request().postDataJSON()._tag !== "Prompt" || ++sent > 1) return route.continue()
    await route.fetch()
    await route.abort()
  })
  await ui.say("Second")
  await until(() => sent === 2)
  await ui.sees("Reply 2.")
  await ui.page.unrouteAll({ behavior: "wait" })

  await ui.context.setOffline(true)
  await ui.sees("The connection is lost")
  await ui.peri(["send", id, "Third", "--wait"])
  await ui.say("Fourth")
  await ui.sees("Will be sent when the connection is back")
  expect(await ui.count("Third")).toBe(0)
  await ui.context.setOffline(false)
  await ui.sees("Reply 4.")

  // The page is reloaded before the prompt has left.
  await ui.page.route("**/api", (route) => route.abort())
  await ui.say("Stream")
  await ui.prompt.fill("A draft")
  await ui.page.reload()
  await ui.sees("Sending…")
  await ui.page.unrouteAll({ behavior: "wait" })
  await ui.sees("Half of a reply")
  await ui.page.reload()
  await ui.sees("Half of a reply")

  expect(await ui.prompt.inputValue()).toBe("A draft")
  expect((await ui.conversation.innerText()).replace(/You:/g, "").replace(/\s+/g, " ").trim()).toBe(
    "First Reply 1. Second Reply 2. Third Reply 3. Fourth Reply 4. Stream Half of a reply Working…",
  )
  expect(ui.model.requests).toHaveLength(5)
})

it("shows what is stored while a session is slow to answer, and then follows it", async () => {
  const ui = await openPage([{ text: "Stored." }, { text: "Live." }])
  const id = await ui.background(["First"])
  await ui.reaches(id, "idle")
  process.kill(ui.pidOf(id), "SIGSTOP")
  await ui.show(id)
  await ui.sees("Connecting to the session")
  expect(await ui.count("Stored.")).toBe(1)
  await ui.say("Second")
  process.kill(ui.pidOf(id), "SIGCONT")
  await ui.sees("Live.")
  await ui.gone("Connecting to the session")
  expect([await ui.count("Stored."), await ui.count("Second")]).toEqual([1, 1])
})

it("shares a draft between two tabs, and runs a command once though both send it", async () => {
  const ui = await openPage([{ text: "Seen." }])
  await ui.begin()
  const other = await ui.context.newPage()
  await other.goto(ui.page.url())
  await ui.prompt.fill("!echo ran >> count")
  await until(async () => (await other.getByRole("textbox", { name: "Prompt" }).inputValue()).includes("count"))

  // Neither request goes on until both tabs have made theirs.
  const held = []
  await ui.context.route("**/api", (route) => void held.push(route))
  await ui.prompt.press("Enter")
  await until(() => held.length === 2)
  await ui.context.unrouteAll()
  await Promise.allSettled(held.map((route) => route.continue()))
  await ui.say("Look")
  await other.getByText("Seen.").waitFor()
  expect([ui.read("count"), await ui.count("!echo ran"), await ui.count("Look")]).toEqual(["ran\n", 1, 1])
})

it("sends a prompt even if another tab has stored its outbox over it", async () => {
  const ui = await openPage([{ text: "Seen." }])
  await ui.begin()
  const other = await ui.context.newPage()
  await other.goto(new URL("/icon.svg", ui.page.url()).href)
  const held = []
  await ui.context.route("**/api", (route) => void held.push(route))
  await ui.say("!true")
  await ui.say("Look")
  await until(() => other.evaluate(() => localStorage.getItem("peri.1.outbox")?.includes("Look")))
  await other.evaluate(() => localStorage.removeItem("peri.1.outbox"))
  await ui.gone("Look")
  await ui.context.unrouteAll()
  await Promise.allSettled(held.map((route) => route.continue()))
  await ui.sees("Seen.")
})

it("opens what version 1 of the page has kept in a browser", async () => {
  const kept = readFileSync(new URL("../formats/fixtures/web-v1/local-storage.json", import.meta.url), "utf8")
  const ui = await openPage([{ text: "It came." }, { text: "I will." }])
  await ui.begin("--session-id", "0f0f0f0f-0000-4000-8000-000000000020")
  await ui.page.evaluate((entries) => Object.assign(localStorage, entries), JSON.parse(kept))
  await ui.page.reload()
  await ui.sees("It came.")
  await ui.page.locator("html[data-theme=dark]").getByAltText("Attachment 1").waitFor()
  expect(await ui.prompt.inputValue()).toBe("A draft, 草稿")
  await ui.click("Changes", "link")
  await ui.click("Send 1 comment")
  await ui.sees("I will.")
  expect(ui.model.requests[1].text).toMatch(/Not sent yet[^]*a\.ts:1[^]*const limit = 25[^]*Why 25\?/)
})

it("offers a prompt that was refused for editing, or for sending again", async () => {
  const ui = await openPage([{ text: "Here." }], { files: { "sub/file": "" } })
  const id = await ui.background([], { cwd: ui.path("sub") })
  await ui.show(id)
  await ui.conversation.waitFor()
  await ui.page.getByLabel("Mode", { exact: true }).waitFor()
  await ui.kill(id)
  await ui.sees("This session is offline")
  renameSync(ui.path("sub"), ui.path("away"))
  await ui.say("Hello")
  await ui.sees(/Not sent.*no longer exists/)
  expect(await ui.page.getByText("no longer exists").count()).toBe(1)
  await ui.check("not-sent")
  await ui.click("Edit")
  await ui.click("Send")
  await ui.sees("Not sent")
  renameSync(ui.path("away"), ui.path("sub"))
  await ui.click("Send again")
  await ui.sees("Here.")
  expect(await ui.count("Hello")).toBe(1)
})

it("draws a window of a long thread, and keeps the reader's place", async () => {
  const ui = await openPage([{ text: "The newest." }])
  const reply = { role: "assistant", id: "r", origin: { provider: "anthropic", model: "m" }, stop: "end_turn" }
  const usage = { input: 10, output: 10, cacheRead: 0, cacheWrite: 0 }
  const messages = Array.from({ length: 5000 }, (_, at) => ({
    ...(at % 2 ? { ...reply, usage } : { role: "user", kind: "prompt" }),
    content: [{ type: "text", text: `Message ${at}.${"\n\nMore.".repeat(at % 4)}` }],
  }))
  const id = crypto.randomUUID()
  const header = { format: "peri-thread", version: 1, header: { id, cwd: ui.cwd, createdAt: 1 } }
  const lines = [header, ...messages.map((message) => ({ type: "message", message }))]
  ui.write({ "long.jsonl": lines.map((line) => JSON.stringify(line)).join("\n") })
  await ui.peri(["threads", "import", "long.jsonl"])
  await ui.begin("-r", id)

  /** The first row in sight, and how far it is from the top. */
  const place = () =>
    ui.conversation.evaluate((view) => {
      const { top, bottom } = view.getBoundingClientRect()
      const rows = [...view.querySelectorAll("[data-row]")].map((row) => [row, row.getBoundingClientRect()])
      const [row, box] = rows.find(([, box]) => box.bottom > top + 1 && box.top < bottom) ?? []
      return row && { row: Number(row.dataset.row), offset: Math.round(box.top - top) }
    })
  const scrollBy = (pixels) =>
    ui.conversation.evaluate(async (view, pixels) => {
      view.scrollTop += pixels
      for (const _ of [1, 2, 3]) await new Promise(requestAnimationFrame)
    }, pixels)

  await ui.gone("Connecting to the session")
  await ui.sees("Message 4999.")
  expect((await place()).row).toBeGreaterThan(4980)
  await until(async () => (await ui.conversation.evaluate((view) => view.scrollHeight)) > 300_000)
  expect(await ui.page.locator("[data-row]").count()).toBeLessThan(150)

  // There and back again, through several windows, ends where it began.
  await scrollBy(-500)
  const start = await place()
  for (const pixels of [-400, 400]) for (let step = 0; step < 20; step++) await scrollBy(pixels)
  expect((await place()).row).toBe(start.row)

  await scrollBy(-150_000)
  await scrollBy(-30)
  const middle = await place()
  expect(Math.abs(middle.row - 2600)).toBeLessThan(300)
  await ui.peri(["send", id, "One more", "--wait"])
  expect(await place()).toEqual(middle)
  await ui.page.reload()
  await ui.sees(`Message ${middle.row}.`)
  const { row, offset } = await place()
  expect([row, Math.abs(offset - middle.offset) <= 1]).toEqual([middle.row, true])

  await ui.conversation.press("Home")
  await ui.sees("Message 0.")
  await ui.click("Latest")
  await until(async () => (await place())?.row > 4980)
  await ui.sees("The newest.")
})
