/** The page of `peri web`, in Debian's Chromium. */
import { mkdirSync, mkdtempSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import axe from "axe-core"
import { afterAll, beforeAll, expect, onTestFinished } from "vitest"
import { launchChromium } from "./chromium.mjs"
import { webProject } from "./gateway.ts"
import { until } from "./peri.ts"
import { removeFolder } from "./scratch.ts"

const WIDE = { width: 1280, height: 820 }
const NARROW = { width: 360, height: 740 }
/** A folder in which to keep a picture of each screen that is checked. */
const PICTURES = process.env.PERI_TEST_PICTURES

const seriousFaults = async (page) => {
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source)
  const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ["violations"] }))
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`))
}

/** At both widths and in both themes: axe finds nothing serious, and nothing but a table or diff scrolls sideways. */
const checkScreen = async (page, name) => {
  for (const size of [NARROW, WIDE]) {
    for (const colorScheme of ["dark", "light"]) {
      await page.setViewportSize(size)
      await page.emulateMedia({ colorScheme })
      await page.locator(`html[data-theme=${colorScheme}]`).waitFor()
      const faults = await seriousFaults(page)
      const tooWide = await page
        .locator("html, main, .sidebar, .scroller, dialog")
        .evaluateAll((all) => all.filter((one) => one.scrollWidth > one.clientWidth).map(({ tagName }) => tagName))
      const shot = `${name}-${size.width}-${colorScheme}`
      if (PICTURES) await page.screenshot({ path: join(PICTURES, `${shot}.png`) })
      expect({ shot, faults, tooWide }).toEqual({ shot, faults: [], tooWide: [] })
    }
  }
}

const helpersFor = (page) => {
  const conversation = page.getByRole("region", { name: "Conversation" })
  const prompt = page.getByRole("textbox", { name: "Prompt" })
  return {
    page,
    conversation,
    prompt,
    sessions: page.getByRole("navigation", { name: "Sessions" }),
    click: (name, role = "button") => page.getByRole(role, { name, exact: true }).first().click(),
    sees: (text) => page.getByText(text).filter({ visible: true }).first().waitFor(),
    gone: (text) => page.getByText(text).first().waitFor({ state: "detached" }),
    /** How often the conversation holds the text. */
    count: async (text) => (await conversation.innerText()).split(text).length - 1,
    say: async (text) => {
      await prompt.fill(text)
      await prompt.press("Enter")
    },
    show: (id) => page.locator(`a.session-row[href$="${id}"]`).click(),
    check: (name) => checkScreen(page, name),
    /** Presses the key until the element with that label or text has the focus. */
    tabTo: (name, key = "Tab") =>
      until(async () => {
        await page.keyboard.press(key)
        const focused = await page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.innerText)
        return focused.trim().startsWith(name)
      }, `the focus on ${name}`),
  }
}

/** Starts one browser for a file of tests. Each test fails if its page throws, breaks its policy or asks another host. */
export const withChromium = () => {
  const home = mkdtempSync(join(tmpdir(), "peri-browser-"))
  let browser
  beforeAll(async () => {
    if (PICTURES) mkdirSync(PICTURES, { recursive: true })
    browser = await launchChromium(home)
  })
  afterAll(async () => {
    await browser?.close()
    await removeFolder(home)
  })

  const newTab = async (origin, options = {}) => {
    const context = await browser.newContext({ viewport: WIDE, ...options })
    const page = await context.newPage()
    const faults = []
    page.setDefaultTimeout(30_000)
    page.on("pageerror", (error) => faults.push(error.stack))
    page.on("console", (line) => /Content Security|Trusted/i.test(line.text()) && faults.push(line.text()))
    page.on("request", (request) => request.url().startsWith(origin) || faults.push(request.url()))
    onTestFinished(async () => {
      await context.close()
      expect(faults).toEqual([])
    })
    return { context, ...helpersFor(page) }
  }

  /** A project, its gateway, and a tab that has opened the link. */
  const openPage = async (script = [], options = {}, device = {}) => {
    const place = await webProject(script, options)
    const web = await place.serve()
    const tab = await newTab(web.origin, device)
    await tab.page.goto(web.link.href)
    /** Starts a session from a terminal, and shows it. */
    const begin = async (...args) => {
      const id = await place.background(args)
      await tab.show(id)
      await tab.conversation.waitFor()
      return id
    }
    return { ...place, ...tab, web, begin }
  }
  return { newTab, openPage }
}
