import { expect, it } from "vitest"
import { call, play, project } from "../support/peri.ts"
import { scratch } from "../support/scratch.ts"

const deferred = (tool_name, params = {}) => ["ExecuteExtraTool", { tool_name, params }]

it("lets a Stop hook go on while the agent works, and overrules it after eight idle rounds", async () => {
  const working = Array.from({ length: 12 }, () => [call("Glob", { pattern: "*" }), { text: "Worked." }]).flat()
  const idle = Array.from({ length: 20 }, () => ({ text: "Idle." }))
  const hooks = { Stop: [{ hooks: [{ type: "command", command: "echo Again >&2; exit 2" }] }] }
  const { peri, model } = await project([...working, ...idle], { home: { ".claude/settings.json": { hooks } } })
  const { code, stderr } = await peri(["-p", "Go."])
  expect([code, model.requests.length, stderr]).toEqual([0, working.length + 8, expect.stringMatching(/overruled/)])
  await peri(["-p", "Go."], { env: { CLAUDE_CODE_STOP_HOOK_BLOCK_CAP: "10" } })
  expect(model.requests.length).toBe(working.length + 8 + 11)
})

it("keeps tasks by id, with what blocks them, across a resume", async () => {
  const place = scratch()
  const { failed, texts } = await play(place, [
    ...["Dig", "Plant", "Water"].map((subject) => deferred("TaskCreate", { subject, description: `${subject} it.` })),
    deferred("TaskUpdate", { taskId: "1", addBlocks: ["2"], owner: "me", status: "in_progress" }),
    deferred("TaskUpdate", { taskId: "2", addBlockedBy: ["3"] }),
    deferred("TaskUpdate", { taskId: "3", status: "deleted" }),
    deferred("TaskUpdate", { taskId: "2", addBlockedBy: ["9"] }),
    deferred("TaskGet", { taskId: "1" }),
  ])
  expect(failed.flatMap((isError, at) => (isError ? [texts[at]] : []))).toEqual([expect.stringContaining("no task 9")])
  expect(JSON.parse(texts.at(-1))).toMatchObject({ description: "Dig it.", blocks: ["2"] })
  const later = await play(
    place,
    [deferred("TaskCreate", { subject: "Reap", description: "" }), deferred("TaskList")],
    ["-c"],
  )
  expect(later.texts.at(-1)).toBe("#1 [in_progress] Dig (me)\n#2 [pending] Plant [blocked by #1]\n#4 [pending] Reap")
})
