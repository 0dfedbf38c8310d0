/** A session on a runner, in a real browser. */
import { expect, it } from "vitest"
import { withChromium } from "../support/browser.ts"
import { until } from "../support/fleet.mjs"
import { bash, echoResult, withPostgres } from "../support/fleet-test.ts"
import { call } from "../support/peri.ts"

const newFleet = withPostgres()
const { newTab } = withChromium()

it("follows a session through a move and a stopped runner, and says what differs on a runner", async () => {
  const hooks = { Stop: [{ hooks: [{ type: "command", command: "true" }] }] }
  const fleet = await newFleet(
    [
      call("Write", { file_path: "first.txt", content: "made on a\n" }),
      { text: "Written." },
      bash("echo made on $RUNNER | tee second.txt"),
      echoResult,
      { text: "Back again." },
    ],
    { files: { "README.md": "A project.\n", ".claude/settings.json": { hooks } } },
  )
  const [, b] = await Promise.all([fleet.runner("a"), fleet.runner("b")])
  const id = await fleet.succeed(["--bg", "--on", "a"])
  const { output } = fleet.start(["web", "--no-open"])
  const link = new URL(await until(() => /^.*\n/.exec(output.stdout)?.[0], "the link"))
  const ui = await newTab(link.origin)
  await ui.page.goto(link.href)
  await ui.show(id)
  await ui.sees("on a · main")
  await ui.sees("start a session with --trust")

  await ui.say("Please write.")
  await ui.click("Allow once")
  await ui.sees("Written.")
  await ui.click("Changes", "link")
  await ui.sees("made on a")
  await ui.click("Conversation", "link")

  await ui.prompt.fill("Please go on.")
  await fleet.succeed(["move", id, "--to", "b"])
  await ui.sees("on b · main")
  await ui.prompt.press("Enter")
  await ui.click("Allow once")
  await ui.conversation.locator(".words.text").getByText("made on b").waitFor()
  expect([await ui.count("Please write."), await ui.count("Written.")]).toEqual([1, 1])
  await ui.check("remote")
  await ui.click("Changes", "link")
  await ui.sees("second.txt")
  await ui.sees("from before a move")
  await ui.check("remote-changes")
  await ui.click("Conversation", "link")

  b.signal("SIGTERM")
  await b.done
  await ui.page.getByRole("main").getByText("The runner b has stopped.").waitFor()
  await ui.say("Please come back.")
  await ui.sees("Not sent.")
  await ui.check("remote-down")
  await fleet.runner("b")
  await ui.click("Send again")
  await ui.sees("Back again.")

  await ui.click("Remove the session")
  await ui.page.getByRole("dialog").getByText("peri pull").waitFor()
  await ui.click("Remove")
  await ui.sees("holds work that was not pulled")
  await ui.sees("No sessions yet")
})
