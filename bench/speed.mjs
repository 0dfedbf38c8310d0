// Start-up and the cost of a step.
import { call, compare, median, peri, run, seedThreads, workspace } from "./rig.mjs"

const TASK = ["-p", "Go.", "--allowedTools", "Bash,Read"]
const FILE = "export const value = 1 // forty characters\n".repeat(20)

export const start = async () => {
  const place = workspace()
  const bare = `require("http").request(process.env.ANTHROPIC_BASE_URL + "/v1/messages", { method: "POST" }, (r) => r.resume()).end('{"max_tokens":1,"messages":[{"role":"user","content":"Go."}]}')`
  const figure = await compare(
    21,
    () => peri(place, TASK),
    () => run(place, ["-e", bare]),
  )
  return {
    firstRequestMs: figure("firstMs")[0],
    bareNodeMs: figure("firstMs")[1],
    oneTurnMb: figure("mb")[0],
    bareNodeMb: figure("mb")[1],
    firstRequestKb: figure("kb")[0],
  }
}

export const steps = async () => {
  const place = workspace(Object.fromEntries(Array.from({ length: 1001 }, (_, n) => [`f${n}.ts`, FILE])))
  const repeat = (count, step) => peri(place, TASK, (_, n) => (n <= count ? step(`f${n}.ts`) : { text: "Done." }))
  const read = await repeat(1000, (file_path) => call("Read", { file_path }))
  const shell = await repeat(100, (path) => call("Bash", { command: `cat ${path}` }))
  return {
    readStepMs: median(read.steps.slice(0, 100)),
    readStepMsNear1000: median(read.steps.slice(900)),
    shellStepMs: median(shell.steps),
    longRunMb: shell.mb,
  }
}

export const skills = async () => {
  const skill = `---\nname: some-skill\ndescription: ${"Does a useful thing. ".repeat(8)}\nallowed-tools: Read, Grep\n---\n${FILE.repeat(4)}`
  const places = [
    workspace(),
    workspace(Object.fromEntries(Array.from({ length: 500 }, (_, n) => [`.claude/skills/s${n}/SKILL.md`, skill]))),
  ]
  const [none, many] = (await compare(21, ...places.map((place) => () => peri(place, [...TASK, "--trust"]))))("firstMs")
  return { addedBy500SkillsMs: many - none }
}

export const threads = async () => {
  const [small, long, many] = [workspace(), workspace(), workspace()]
  for (const [place, count, length] of [
    [small, 1, 2],
    [long, 1, 10_000],
    [many, 10_000, 2],
  ])
    await seedThreads(place, count, length)
  const resumed = (await compare(21, ...[small, long].map((place) => () => peri(place, ["-c", ...TASK]))))("firstMs")
  const listed = (await compare(21, ...[small, many].map((place) => () => peri(place, ["threads", "list"]))))("wallMs")
  return {
    resumeMs: resumed[0],
    addedBy10000MessagesMs: resumed[1] - resumed[0],
    listMs: listed[0],
    addedBy10000ThreadsMs: listed[1] - listed[0],
  }
}
