/** What a real browser makes of the gateway's guards. test/e2e/web-gateway.test.ts tries them request by request. */
import { expect, it } from "vitest"
import { withChromium } from "../support/browser.ts"
import { certificateIn } from "../support/certificate.mjs"
import { webProject } from "../support/gateway.ts"
import { call, until } from "../support/peri.ts"

const { openPage, newTab } = withChromium()

it("turns away a browser with a used link, and another site's script", async () => {
  const ui = await openPage()
  await ui.sees("No sessions yet")
  const second = await newTab(ui.web.origin)
  await second.page.goto(ui.web.link.href)
  await second.sees("This link has been used")
  await second.check("signed-out")

  // The scripted model's port stands for another site, and it is even given the token.
  const token = await ui.page.evaluate(() => JSON.parse(localStorage.getItem("peri.1.token")))
  const { page: site } = await newTab("http://127.0.0.1")
  await site.goto(ui.model.url)
  const outcomes = await site.evaluate(
    async ([origin, token]) => {
      const socket = new WebSocket(`${origin.replace("http", "ws")}/api/socket`, ["peri", token])
      const connected = new Promise((resolve) => (socket.onopen = socket.onerror = ({ type }) => resolve(type)))
      const init = { method: "POST", headers: { authorization: `Bearer ${token}` }, body: '{"_tag":"Ping"}' }
      const asked = fetch(`${origin}/api`, init).catch(() => ({ status: "blocked" }))
      return [await connected, (await asked).status]
    },
    [ui.web.origin, token],
  )
  expect(outcomes).toEqual(["error", "blocked"])
})

it("cannot be framed, or reached under another name", async () => {
  const { model, serve } = await webProject()
  const web = await serve()
  const page = await (await newTab(web.origin)).context.newPage()
  await page.goto(model.url)
  const refusal = page.waitForEvent("console", (line) => line.text().includes("frame-ancestors"))
  await page.setContent(`<iframe src="${web.link.href}"></iframe>`)
  await refusal
  expect(web.links()).toHaveLength(1)

  // The browser takes any name under localhost for this machine, as it would one whose owner had pointed it here.
  expect((await page.goto(`http://other.localhost:${web.link.port}`)).status()).toBe(403)
})

it("refuses a prompt past its limits, keeps the draft, and shrinks a large image", async () => {
  const ui = await openPage([{ text: "All ten." }])
  await ui.begin()
  const drop = (count, side) =>
    ui.prompt.evaluate(
      async (field, [count, side]) => {
        const canvas = new OffscreenCanvas(side, side / 4)
        const noise = new ImageData(canvas.width, canvas.height)
        for (let at = 0; at < noise.data.length; at++) noise.data[at] = (Math.sin(at) * 1e6) & 255
        canvas.getContext("2d").putImageData(noise, 0, 0)
        const file = new File([await canvas.convertToBlob()], "shot.png", { type: "image/png" })
        const dataTransfer = new DataTransfer()
        for (let at = 0; at < count; at++) dataTransfer.items.add(file)
        field.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }))
      },
      [count, side],
    )
  await ui.page
    .locator("input[type=file]")
    .setInputFiles({ name: "a.png", mimeType: "image/png", buffer: Buffer.from("no") })
  await ui.sees("a.png is not an image")
  await drop(1, 2400)
  await until(async () => (await ui.page.getByAltText("Attachment 1").evaluate((img) => img.naturalWidth)) === 1568)
  await drop(10, 8)
  await ui.sees("A prompt takes 10 images at most.")

  // The field is hidden, since the browser takes long to lay out so much text.
  await ui.prompt.evaluate((field) => {
    field.style.display = "none"
    field.value = "x".repeat(1_000_001)
    field.dispatchEvent(new InputEvent("input"))
  })
  await ui.click("Send")
  await ui.sees("The limit is 1,000,000 characters.")
  await ui.page.locator("#prompt").evaluate((field) => {
    field.value = `It kept ${field.value.length}`
    field.dispatchEvent(new InputEvent("input"))
  })
  await ui.click("Send")
  await ui.sees("All ten.")
  const { raw, userText } = ui.model.requests[0]
  expect([raw.match(/"media_type"/g).length, userText]).toEqual([10, expect.stringContaining("It kept 1000001")])
})

it("speaks TLS under the name in its certificate", async () => {
  const place = await webProject()
  certificateIn(place.cwd, "peri", "DNS:localhost")
  const web = await place.serve(["--no-open", "--tls-cert", "cert.pem", "--tls-key", "key.pem"])
  expect(web.origin).toMatch(/^https:\/\/localhost:\d+$/)
  const tab = await newTab("https://", { ignoreHTTPSErrors: true })
  await tab.page.goto(web.link.href)
  await tab.sees("No sessions yet")
  expect((await tab.page.goto(`https://127.0.0.1:${web.link.port}`)).status()).toBe(403)
})

it("keeps text from models, tools and files as text", async () => {
  const markup = '<img src=x onerror="window.broken=1"><script>window.broken=1</script>'
  const ui = await openPage((request) => {
    if (request.userText) return call("Write", { file_path: "<b>\u202e.html", content: `${markup}\n\u202egnp.exe` })
    const text = [
      markup,
      `Inline ${markup}`,
      `![chart](${ui.model.url}/leak.png)`,
      "[one](javascript:window.broken=1) [two](JaVa&#115;cript:window.broken=1) <javascript:window.broken=1>",
      "[three](data:text/html,hello) [four](/api) [five](//example.com)",
      `\`\`\`html\n${markup}\n\`\`\``,
      `${"> ".repeat(5000)}deep`,
      "The end.",
    ]
    return { text: text.slice(0, -2).join("\n\n"), thinking: text.slice(-2).join("\n\n") }
  })
  await ui.begin(markup)
  await ui.sees("wants to create <b>\ufffd.html")
  expect(await ui.page.locator(".question").innerText()).toContain("\ufffdgnp.exe")
  await ui.click("Allow once")
  await ui.sees("Image: chart")
  await ui.click("Thinking")
  await ui.sees("The end.")
  await ui.conversation.getByText("one", { exact: true }).click()

  expect(await ui.count(markup)).toBe(5)
  expect(await ui.page.locator("main :is(img, script, b), .session-row img").count()).toBe(0)
  const links = await ui.conversation.locator("a").evaluateAll((all) => all.map(({ href, rel }) => [href, rel]))
  expect(links).toEqual([[`${ui.model.url}/leak.png`, "noopener noreferrer"]])
  expect(await ui.page.evaluate(() => window.broken)).toBeUndefined()
})
