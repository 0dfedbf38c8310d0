import { readdirSync, symlinkSync } from "node:fs"
import { pathToFileURL } from "node:url"
import { describe, expect, it } from "vitest"
import { git, play, project } from "../support/peri.ts"
import { scratch, writeFiles } from "../support/scratch.ts"

const skill = (description, more = "", body = "Body.") => `---\ndescription: ${description}\n${more}\n---\n${body}`
const init = async (place, args = []) =>
  (await place.peri(["-p", "/cost", "--output-format", "stream-json", ...args])).lines[0]

describe("memory", () => {
  it("loads the user's, the walk up, imports and rules, and the rest when it is touched", async () => {
    const files = {
      "../CLAUDE.md": "Above.",
      "CLAUDE.md": "\ufeffProject 规则.\r\n@docs/more.md and `@not/this.md`\r\n",
      "AGENTS.md": "Unused.",
      "CLAUDE.local.md": "Local.",
      "docs/more.md": "Imported. @../CLAUDE.md",
      "not/this.md": "Unused.",
      ".claude/rules/a/all.md": "Always.",
      ".claude/rules/ts.md": '---\npaths:\n  - "src/**/*.{ts,tsx}"\n---\nTyped.',
      "src/CLAUDE.md": "Nested.",
      "src/a.ts": "",
    }
    const touch = ["Read", { file_path: "src/a.ts" }]
    const { requests } = await play(scratch(files, { ".claude/CLAUDE.md": "Mine." }), [touch, touch])
    expect(requests[0].system).toMatch(/Mine\.[^]*Above\.[^]*Project 规则\.[^]*Imported\.[^]*Local\./)
    expect([/Always\./.test(requests[0].system), /Unused|Typed|Nested/.test(requests[0].raw)]).toEqual([true, false])
    expect(requests[2].text.match(/Typed\.|Nested\./g).sort()).toEqual(["Nested.", "Typed."])
  })

  it("follows a link to AGENTS.md once, and outlives a file that it cannot read", async () => {
    const place = scratch({ "AGENTS.md": "Linked.", "CLAUDE.local.md": Buffer.from("\ufeffwide", "utf16le") })
    symlinkSync("AGENTS.md", place.path("CLAUDE.md"))
    const { requests, stderr } = await play(place, [])
    expect([requests[0].system.split("Linked.").length, stderr]).toEqual([
      2,
      expect.stringMatching(/CLAUDE\.local\.md: it is not UTF-8/),
    ])
  })
})

describe("skills and commands", () => {
  it("come from each root in order, through cycles, and stop at a leaf", async () => {
    const place = await project([], {
      home: {
        ".claude/skills/a/SKILL.md": skill("user"),
        ".peri/settings.json": { skillsDir: "extra" },
        ".peri/extra/a/SKILL.md": skill("extra"),
        ".peri/extra/b/SKILL.md": skill("extra"),
      },
      files: {
        ".claude/skills/b/SKILL.md": skill("project"),
        ".claude/skills/group/c/SKILL.md": skill("project"),
        ".claude/skills/group/c/inner/SKILL.md": skill("no"),
        ".claude/skills/loose.md": "no",
        ".claude/commands/git/tidy.md": "# Tidy",
      },
    })
    symlinkSync("..", place.path(".claude/skills/group/loop"))
    const { skills, slash_commands } = await init(place)
    expect([skills, slash_commands]).toEqual([["a", "b", "c"], expect.arrayContaining(["git:tidy", "init", "review"])])
    expect((await play(place, [])).requests[0].system).toContain("- a: user\n- b: extra\n- c: project")
    expect(
      (await place.peri(["doctor", "--json"])).json.findings.filter(({ status }) => status === "shadowed"),
    ).toHaveLength(2)
    expect((await init(place, ["--bare"])).skills).toEqual([])
  })

  it("fill in arguments, run checked commands, and grant tools for the turn", async () => {
    const body =
      "All: $ARGUMENTS. First: $0. Named: $city. Price: $40. In ${CLAUDE_SKILL_DIR}. `todo!` and `x`. Said: !`echo hi; touch made`\n```!\necho fenced\n```"
    const place = scratch({
      ".claude/skills/go/SKILL.md": skill(
        "d",
        "name: Go There\narguments: [who, city]\nallowed-tools: Bash(touch:*), Read",
        body,
      ),
      ".claude/commands/risky.md": "!`mkdir no`",
    })
    const { requests, failed } = await play(place, [["Bash", { command: "touch later" }]], ["--trust"], {
      prompt: '/go Ann "New !`touch evil` York"',
    })
    expect(requests[0].text).toContain(
      `First: Ann. Named: New !\`touch evil\` York. Price: $40. In ${place.path(".claude/skills/go")}. \`todo!\` and \`x\`. Said: hi\nfenced`,
    )
    expect([failed, readdirSync(place.cwd)]).toEqual([[false], [".claude", "later", "made"]])
    expect(await play(place, [], ["--trust"], { prompt: "/risky" })).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("needs approval"),
    })
  })

  it("are listed within a budget, searched, preloaded, hidden and denied", async () => {
    const files = Object.fromEntries(
      Array.from({ length: 500 }, (_, n) => [
        `.claude/skills/skill-${n}/SKILL.md`,
        skill(
          `${n === 321 ? "Bakes sourdough" : "Filler"}. ${"More words. ".repeat(20)}`,
          n === 7 ? "disable-model-invocation: true" : "",
          `Body ${n}.`,
        ),
      ]),
    )
    const steps = [{ query: "sourdough" }, { skill: "skill-321" }, { skill: "skill-7" }, { skill: "skill-8" }].map(
      (input) => ["Skill", input],
    )
    const { requests, texts } = await play(scratch(files), steps, ["--disallowedTools", "Skill(skill-8)"], {
      prompt: "Use /skill-5 here.",
    })
    expect([
      requests[0].system.length < 20_000,
      requests[0].system.includes("Body"),
      requests[0].text.includes("Body 5."),
    ]).toEqual([true, false, true])
    expect(texts).toEqual(
      [/^- skill-321/, /Body 321/, /no skill/, /denies/].map((pattern) => expect.stringMatching(pattern)),
    )
  })
})

describe("plugins", () => {
  const kit = (root) => ({
    [`${root}/.claude-plugin/plugin.json`]: { name: "kit", version: "1.0.0", commands: ["./extra/go.md"] },
    [`${root}/extra/go.md`]: "Go from ${CLAUDE_PLUGIN_ROOT}",
    [`${root}/commands/replaced.md`]: "No.",
    [`${root}/skills/tide/SKILL.md`]: skill("Tides"),
    [`${root}/agents/crew/mate.md`]: "No front matter.",
    [`${root}/hooks/hooks.json`]: {
      hooks: { SessionStart: [{ hooks: [{ type: "command", command: 'echo "Hook of $CLAUDE_PLUGIN_ROOT"' }] }] },
    },
  })
  const expectKit = ({ slash_commands, skills, agents, plugins }) => {
    expect([slash_commands.filter((name) => name.startsWith("kit:")).sort(), skills, agents[0], plugins]).toMatchObject(
      [["kit:go", "kit:tide"], ["kit:tide"], "kit:crew:mate", [{ name: "kit" }]],
    )
  }

  it("load from --plugin-dir and from Claude Code's installs", async () => {
    const place = await project([], { files: kit("kit") })
    expectKit(await init(place, ["--plugin-dir", "kit"]))
    writeFiles(place.home, {
      ".claude/settings.json": { enabledPlugins: { "kit@shop": true } },
      ".claude/plugins/installed_plugins.json": {
        version: 2,
        plugins: { "kit@shop": [{ scope: "user", installPath: place.path("kit") }] },
      },
    })
    expectKit(await init(place))
    expect((await play(place, [], [], { prompt: "/kit:go" })).requests[0].text).toMatch(
      /Go from .*kit[^]*Hook of .*kit/,
    )
  })

  it.each(["folder", "git"])("are installed from a marketplace in %s, and managed", async (kind) => {
    const plugins = [
      { name: "kit", source: "./kit" },
      {
        name: "zig-ls",
        source: "./zig",
        strict: false,
        lspServers: { zig: { command: "zls", extensionToLanguage: { ".zig": "zig" } } },
      },
    ]
    const place = await project([], {
      files: {
        ...kit("shop/kit"),
        "shop/zig/README.md": "",
        "shop/.claude-plugin/marketplace.json": { name: "shop", plugins },
      },
    })
    const commit = () =>
      ["init", "add .", "commit -m next"].forEach((line) => git(place.path("shop"), ...line.split(" ")))
    const plugin = async (...args) =>
      expect(await place.peri(["plugin", ...args])).toMatchObject({ code: 0, stderr: "" })
    commit()
    await plugin("marketplace", "add", kind === "git" ? pathToFileURL(place.path("shop")).href : "./shop")
    await plugin("install", "kit@shop")
    expectKit(await init(place))
    place.write({ "shop/kit/skills/moon/SKILL.md": skill("Moons") })
    commit()
    await plugin("update", "kit")
    expect((await init(place)).skills).toEqual(["kit:moon", "kit:tide"])
    await plugin("disable", "kit")
    expect((await init(place)).plugins).toEqual([])
    await plugin("install", "zig-ls")
    expect((await place.peri(["doctor"])).stdout).toMatch(/loaded +plugin:zig-ls:zig/)
    await plugin("uninstall", "kit")
    await plugin("marketplace", "remove", "shop")
    expect((await place.peri(["plugin", "list"])).stdout).toBe("There are no plugins.\n")
  })
})

it("attaches what a prompt mentions, and no e-mail address", async () => {
  const place = scratch({
    "a.txt": "row 1\nrow 2\nrow 3\nrow 4\n",
    "my notes.md": "Noted",
    "dir/inside": "",
    "example.invalid": "Mailed",
  })
  const { requests } = await play(place, [], [], {
    prompt: 'See @a.txt#L2-3, @"my notes.md" and @dir. Mail me@example.invalid or @nobody',
  })
  expect(requests[0].text.match(/row \d|Noted|inside|Mailed/g)).toEqual(["row 2", "row 3", "Noted", "inside"])
})

it("reports in peri doctor all that it does not support", async () => {
  const hooks = { TeammateIdle: [], PreToolUse: [{ matcher: "Bash(make:*)", hooks: [] }] }
  const place = await project([], {
    files: {
      ".claude/settings.json": { spinnerVerbs: "x", hooks, permissions: { allow: ["Write(src/**)"], novel: 1 } },
      ".claude/hooks.json": {},
      ".claude/agents/a.md": "---\nname: a\ndescription: d\nomitClaudeMd: true\n---",
    },
  })
  const { findings } = (await place.peri(["doctor", "--json", "--trust"])).json
  expect(
    findings
      .filter(({ status }) => status === "unsupported")
      .map(({ name }) => name)
      .sort(),
  ).toEqual([
    ".claude/hooks.json",
    "PreToolUse",
    "TeammateIdle",
    "a",
    "allow Write(src/**)",
    "permissions.novel",
    "spinnerVerbs",
  ])
})

it("imports beside CJK punctuation and emphasis, reads an unquoted list of paths, and describes each built-in agent", async () => {
  const files = {
    "CLAUDE.md": "请看@a.md。 **@b.md**",
    "a.md": "FIRST",
    "b.md": "SECOND",
    ".claude/rules/rust.md": "---\npaths: [**/*.rs, *.c]\n---\nTHIRD",
    "x.rs": "",
  }
  const { requests } = await play(scratch(files), [["Read", { file_path: "x.rs" }]])
  expect(JSON.stringify(requests[1].body)).toMatch(/FIRST.*SECOND.*THIRD/)
  expect(requests[0].body.system[1].text.match(/^- (?:general-purpose|explorer|plan|verification): \w/gm)).toHaveLength(
    4,
  )
})

it("has the doctor name every bad setting at once", async () => {
  const { peri } = await project()
  const { code, json } = await peri(["doctor", "--json", "--settings", '{"maxRetries":"many","language":7}'])
  expect([code, json.findings.map(({ detail }) => /maxRetries|language/.exec(detail)[0]).sort()]).toEqual([
    1,
    ["language", "maxRetries"],
  ])
})
