import { existsSync, mkdirSync, mkdtempSync, readdirSync, statSync, symlinkSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { expect, it, onTestFinished } from "vitest"
import { call, end, git, lacks, play, project, start, until } from "../support/peri.ts"
import { commitAll, script, threadWith } from "../support/rewind.ts"
import { removeFolder, scratch } from "../support/scratch.ts"
import { serve } from "../support/servers.ts"

const bash = (command) => ["Bash", { command }]

it.skipIf(lacks("bwrap") || lacks("socat") || lacks("curl"))(
  "confines writes, reads and the network, and then needs no approval",
  async () => {
    const { url, port, requests } = await serve(() => ({ body: "Reached" }))
    const place = scratch({ secret: "Hush", "sub/a": "" })
    const settings = {
      sandbox: { enabled: true, enableWeakerNestedSandbox: true, network: { allowedDomains: ["127.0.0.1"] } },
      permissions: { deny: ["Read(secret)"] },
    }
    const curl = (target) => bash(`curl -sS -m 10 --noproxy '' ${target}`)
    const steps = [
      bash("cd sub && touch inside"),
      bash("pwd; cd .."),
      bash("touch ~/outside"),
      bash('node -p \'fs.readFileSync("sec" + "ret", "utf8")\''),
      bash("mkdir -p .claude && echo {} >.claude/settings.json"),
      curl(url),
      curl(`http://localhost:${port}`),
    ]
    const { texts } = await play(place, steps, ["--settings", JSON.stringify(settings)])
    expect([
      texts[1].split("\n")[0],
      existsSync(place.path("sub/inside")),
      existsSync(join(place.home, "outside")),
      texts[3].includes("Hush"),
    ]).toEqual([place.path("sub"), true, false, false])
    expect([texts[5], requests.length, readdirSync(place.cwd)]).toEqual(["Reached", 1, ["secret", "sub"]])
  },
)

it("says what to install, and runs nothing, when it cannot start", async () => {
  const place = scratch()
  expect(await play(place, [], ["--sandbox"], { env: { PATH: place.cwd } })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("install bubblewrap and socat"),
    requests: [],
  })
})

it.skipIf(lacks("bwrap") || lacks("socat"))("lets git add all, and commit", async () => {
  const place = scratch({ a: "", "b.own": "" }, { ".config/git/ignore": "*.own" })
  git(place.cwd, "init")
  const commit = "git add -A && git -c user.name=T -c user.email=t@example.invalid commit -qm all && git ls-files"
  const settings = JSON.stringify({ sandbox: { enabled: true, enableWeakerNestedSandbox: true } })
  const inChild = ["Agent", { prompt: "Commit.", isolation: "worktree" }]
  const { texts } = await play(place, [bash(commit), inChild, bash(`touch c; ${commit}`)], ["--settings", settings])
  expect(texts.slice(0, 2)).toEqual(["a", "a\nc"])
})

it.skipIf(lacks("bwrap") || lacks("socat"))("keeps a command's guards up when another command ends", async () => {
  const waitFor = (name) => `touch ${name}.began; until [ -e ${name}.go ]; do sleep 0.05; done`
  const guarded = [".mcp.json", ".bashrc", ".claude/settings.json", ".git/hooks/pre-commit", "keys/new/one"]
  const plant = `for path in ${guarded.join(" ")}; do mkdir -p $(dirname $path); echo x >$path; done 2>&-`
  const place = scratch({ "first.sh": waitFor("first"), "second.sh": `${waitFor("second")}; ${plant}; echo Tried` })
  const filesystem = { denyWrite: [place.path("keys/new/one")] }
  const settings = JSON.stringify({ sandbox: { enabled: true, enableWeakerNestedSandbox: true, filesystem } })
  const begin = async (name) => {
    const run = play(place, [bash(`sh ${name}.sh`)], ["--settings", settings])
    await until(() => existsSync(place.path(`${name}.began`)))
    return () => {
      writeFileSync(place.path(`${name}.go`), "")
      return run
    }
  }
  const endFirst = await begin("first")
  const endSecond = await begin("second")
  await endFirst()
  expect(await endSecond()).toMatchObject({ stderr: "", texts: ["Tried"] })
  expect(readdirSync(place.cwd).filter((name) => !/^(first|second)\./.test(name))).toEqual([])
})

it.skipIf(lacks("bwrap") || lacks("socat"))(
  "removes the stand-ins of a killed Peri, and no file of the user's",
  async () => {
    const place = await project([call("Bash", { command: "touch began; sleep 100" })], { files: { ".profile": "" } })
    const settings = JSON.stringify({ sandbox: { enabled: true, enableWeakerNestedSandbox: true } })
    const { child } = place.start(["-p", "Go.", "--settings", settings])
    await until(() => existsSync(place.path("began")))
    writeFileSync(place.path(".gitmodules"), "Written meanwhile")
    await end(child, "SIGKILL")
    await until(() => readdirSync(place.cwd).length <= 3)
    expect(readdirSync(place.cwd)).toEqual([".gitmodules", ".profile", "began"])
  },
)

it.skipIf(lacks("bwrap") || lacks("socat"))(
  "keeps the stand-ins from git, from other programs and from a rewind",
  async () => {
    const place = scratch({
      "app/serve.sh": "touch ../up; until [ -e ../down ]; do sleep 0.05; done",
      ".bashrc": "Mine",
    })
    commitAll(place.cwd)
    const settings = JSON.stringify({ sandbox: { enabled: true, enableWeakerNestedSandbox: true } })
    const inApp = { ...place, cwd: place.path("app") }
    const flags = ["--settings", settings, "--dangerously-skip-permissions", "--add-dir", place.cwd]
    const server = play(inApp, [bash("sh serve.sh")], flags)
    await until(() => existsSync(place.path("up")))
    const steps = [
      bash("touch new; find . -exec test -f {} \\; -print | sort; git status --short; git clean -fdq; echo $?"),
      bash("sh -c 'echo Theirs >../.bashrc' 2>&-; sh -c 'touch ../down; sleep 1'"),
    ]
    const { texts, json } = await play(inApp, steps, [...flags, "--output-format", "json"])
    await server
    expect([texts[0], place.read(".bashrc")]).toEqual(["./new\n./serve.sh\n?? new\n?? ../up\n0", "Mine"])
    await start(["threads", "rewind", "--to", "1", "--yes", json.session_id], inApp).done
    expect(readdirSync(inApp.cwd)).toEqual(["serve.sh"])
  },
)

it.skipIf(lacks("bwrap") || lacks("socat"))(
  "rewinds what was put into a folder that only led to a stand-in",
  async () => {
    const thread = await threadWith()
    const filesystem = { denyWrite: [thread.path("config/live/key")] }
    const settings = JSON.stringify({ sandbox: { enabled: true, enableWeakerNestedSandbox: true, filesystem } })
    await play(thread, [bash("sh -c 'echo one >config/live/app'")], ["--settings", settings])
    await thread.turn(script("echo two >config/live/app"))
    await thread.rewind(1)
    expect(thread.read("config/live/app")).toBe("one\n")
  },
)

const denying = (deny, denyWrite = []) => [
  "--settings",
  JSON.stringify({
    sandbox: { enabled: true, enableWeakerNestedSandbox: true, filesystem: { denyWrite } },
    permissions: { deny },
  }),
]

it.skipIf(lacks("bwrap") || lacks("socat"))("guards the paths that match a denial which is a pattern", async () => {
  const denied = [
    "a.key",
    "deep/私 b.KEY",
    "db/migrations/1.sql",
    "gen/a.ts",
    "lib/two",
    "app/[id]/page",
    "logs/a.log",
    "deep/out/a",
  ]
  const free = ["a.keys", "db/seed.sql", "gen/a.js", "lib/three", "node_modules/a/b.key"]
  const all = [...denied, ...free]
  const place = scratch({
    ...Object.fromEntries(all.map((name) => [name, "Mine"])),
    ".gitignore": "*.key",
    "go.sh": `${all.map((name) => `rm '${name}'; printf Theirs >'${name}'`).join("\n")}\ntouch db/migrations/2.sql`,
  })
  const rules = ["*.key", "migrations/**", "/gen/*.ts", "/lib/{one,two}", "/app/[id]/page", "out/", "x[y"]
  const flags = denying(
    rules.map((path) => `Edit(${path})`),
    [place.path("logs/*.log")],
  )
  await play(place, [bash("sh go.sh")], flags)
  expect(all.filter((name) => place.read(name) === "Theirs")).toEqual(free)
  expect(readdirSync(place.path("db/migrations"))).toEqual(["1.sql"])
})

it.skipIf(lacks("bwrap") || lacks("socat"))("runs nothing if more paths match than it can guard", async () => {
  const place = scratch(Object.fromEntries(Array.from({ length: 1001 }, (_, at) => [`all/${at}.key`, ""])))
  const { texts } = await play(place, [bash("touch ran")], denying(["Edit(*.key)", "Edit(.env)"]))
  expect([texts[0], existsSync(place.path("ran"))]).toEqual([
    expect.stringMatching(/most of them by .*\*\.key\. /),
    false,
  ])
})

it.skipIf(lacks("bwrap") || lacks("socat"))("guards a link's target and an empty folder that match", async () => {
  const place = scratch({ "conf/dev": "Mine", "go.sh": "echo Theirs >conf/dev; touch db/migrations/a ran" })
  symlinkSync("conf/dev", place.path(".env"))
  mkdirSync(place.path("db/migrations"), { recursive: true })
  await play(place, [bash("sh go.sh")], denying(["Edit(.env)", "Edit(migrations/**)"]))
  expect([place.read("conf/dev"), readdirSync(place.path("db/migrations")), place.read("ran")]).toEqual([
    "Mine",
    [],
    "",
  ])
})

it.skipIf(lacks("bwrap") || lacks("socat")).each(["app", "app[1]"])(
  "hides what a denial names with a choice or in another case, in %s",
  async (name) => {
    const files = { "a.key": "HUSH!", "B.PEM": "HUSH!", "deep/.env": "HUSH!", "secrets/a": "HUSH!", open: "Open." }
    const place = scratch({
      ...Object.fromEntries(Object.entries(files).map(([path, text]) => [`${name}/${path}`, text])),
      [`${name}/go.sh`]: `cat ${Object.keys(files).join(" ")} 2>&-; true`,
    })
    const flags = denying(["Read(*.{pem,key})", "Read(.env)", "Read(/secrets/)"])
    expect((await play({ ...place, cwd: place.path(name) }, [bash("sh go.sh")], flags)).texts).toEqual(["Open."])
  },
)

const COMMIT = "git -c user.name=T -c user.email=t@example.invalid commit -qam Work"

it.skipIf(lacks("bwrap") || lacks("socat"))(
  "commits no deletion of a hidden folder, and refuses writes into one",
  async () => {
    const script = `exec 2>/dev/null; echo two >a; git add -A; ${COMMIT}; touch secrets/b || touch new/secrets/b || { ls secrets && echo Refused; }`
    const place = scratch({ a: "one", "secrets/key": "", ".gitignore": "new", "go.sh": script })
    commitAll(place.cwd)
    place.write({ "new/secrets/key": "" })
    const { mode } = statSync(place.path("secrets"))
    expect((await play(place, [bash("sh go.sh")], denying(["Read(secrets/)"]))).texts).toEqual(["Refused"])
    expect(git(place.cwd, "show", "--format=%s", "--name-status")).toBe("Work\n\nM\ta\n")
    expect(statSync(place.path("secrets")).mode).toBe(mode)
  },
)

it.skipIf(lacks("bwrap") || lacks("socat"))("commits in a worktree, and cannot point git elsewhere", async () => {
  const pointers = ".git $own/commondir $own/config.worktree $own/../../config $own/../../hooks/pre-commit"
  const plant = `own=$(git rev-parse --git-dir); for path in ${pointers}; do echo x >>$path && echo $path; done 2>&-`
  const place = scratch({ a: "one", "go.sh": `echo two >a; ${COMMIT}; ${plant}; echo Tried` })
  commitAll(place.cwd)
  git(place.cwd, "config", "extensions.worktreeConfig", "true")
  const { texts } = await play(place, [bash("bash go.sh")], [...denying([]), "--worktree", "side"])
  expect([texts, git(place.cwd, "show", "worktree-side:a")]).toEqual([["Tried"], "two\n"])
})

it.skipIf(lacks("bwrap") || lacks("socat") || !existsSync("/dev/shm"))(
  "leaves the mode of a denied folder that is in memory, and is not hidden",
  async () => {
    const real = mkdtempSync("/dev/shm/peri-test-")
    onTestFinished(() => removeFolder(real))
    const place = scratch()
    symlinkSync(real, place.path("secrets"))
    const sandbox = { enabled: true, enableWeakerNestedSandbox: true, filesystem: { allowWrite: [real] } }
    const settings = JSON.stringify({ sandbox, permissions: { deny: ["Read(/secrets)"] } })
    const { texts } = await play(place, [bash("echo Ran")], ["--settings", settings])
    expect([texts, statSync(real).mode & 0o777]).toEqual([["Ran"], 0o700])
  },
)
