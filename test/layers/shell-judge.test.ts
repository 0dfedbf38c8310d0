import { linkSync, readFileSync, rmSync, symlinkSync } from "node:fs"
import { describe, expect, it } from "vitest"
import { allowedOf, everydayProject, judging } from "../support/judging.ts"
import { git } from "../support/peri.ts"
import { PLANTS, plant } from "../support/planted.ts"
import { scratch } from "../support/scratch.ts"

const lines = (text) =>
  text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean)

/** Each line of `runs` runs unasked, and none of `stops` does. */
const check = async (place, options, { runs = "", stops = "" }) =>
  expect(await allowedOf(judging(place, options), [...lines(runs), ...lines(stops)])).toEqual(lines(runs))

const EVERYDAY = readFileSync(new URL("../support/everyday-commands.txt", import.meta.url), "utf8")

describe("everyday commands run unasked", () => {
  it.each(["default", "plan"])("in the mode %s", (mode) => check(everydayProject(), { mode }, { runs: EVERYDAY }))

  it("beside denials that do not concern them", () =>
    check(everydayProject(), { deny: ["Read(.env)", "Edit(secrets/**)", "Bash(git push:*)"] }, { runs: EVERYDAY }))

  it("under the usual aliases", () => {
    const aliases = { ls: "ls --color=auto", grep: "grep --color=auto --exclude-dir={.bzr,.git}", egrep: "grep -E" }
    return check(everydayProject(), { aliases }, { runs: EVERYDAY })
  })
})

it("asks about a word that it cannot account for", () =>
  check(
    everydayProject({ "odd/--pre=x": "", "../outside": "" }),
    {},
    {
      runs: String.raw`
        for f in src/*.ts; do wc -l "$f"; done
        d=src; cat $d/{a,b}.ts
        diff <(sort data.csv) <(cat README.md)
        cd src && cat ../README.md
        rg x odd/*`,
      stops: String.raw`
        cat --unheard-of README.md
        ./cat README.md
        sort -o out data.csv
        sort --out=out data.csv
        sort --compress-program=sh data.csv
        sort --files0-from=data.csv
        uniq data.csv out
        md5sum -c data.csv
        strings @data.csv
        sed -n '1w out' data.csv
        sed -n '1e id' data.csv
        sed -n 1p -i data.csv
        jq -n env
        date 01010000
        find . -fprint out
        rg --pre sh x
        cd odd && rg x *
        git log --output=out
        git -c core.fsmonitor=x status
        git diff --ext-diff
        git grep -O x
        git branch new
        git tag -d v1
        git remote add a b
        git log --help
        cat ../outside
        grep -f ../outside README.md
        diff --from-file=../outside README.md
        jq --rawfile a ../outside . package.json
        git diff ../outside /dev/null
        git blame --contents ../outside README.md
        cd; ls
        f=../outside; cat $f
        f=README.md; true && f=../outside; cat $f
        f=../outside; (f=README.md); cat $f
        f=README.md; for i in 1 2; do cat $f; f=../outside; done
        cat {README.md,../outside}
        cat $(ls)`,
    },
  ))

it("takes a folder for all that it holds", async () => {
  const place = everydayProject({
    "secrets/key": "",
    "deep/er/secrets/key": "",
    "tpl/.claude/settings.json": "",
    "plain/a": "",
    "plain2/secrets/new": "",
    "vendor/lib/.git/HEAD": "",
  })
  symlinkSync("../.git/config", place.path("plain/door"))
  await check(
    place,
    { mode: "acceptEdits", deny: ["Edit(secrets/**)"] },
    {
      runs: `
        rm -rf node_modules plain
        cp -r src src2 && mv src2 docs
        cp -r src/. .
        cp secrets/key .claude/settings.json docs
        mkdir -p a/b && touch a/b/c && rm -r a
        cd src && rm -rf *`,
      stops: `
        rm -rf '${place.cwd}'
        rm -rf .
        rm -r src/..
        rm -rf secrets
        rm -rf deep
        rm -rf *
        rm -rf vendor
        mv deep other
        mv tpl other
        cp -r tpl/. .
        cp -a tpl/.claude docs
        cp -rT tpl .
        cp -r plain2/* .
        cp -t secrets README.md
        cp README.md secrets
        cp README.md plain/door
        cp -r plain copy && echo x > copy/door
        mv plain/door src/door && cp README.md src/door
        mkdir -p t/x && cp -r t/x .husky`,
    },
  )
})

it("keeps protected paths from commands that a rule allows, under every name", async () => {
  const place = everydayProject({ "scripts/hook": "", "shared/mcp.json": "", "tools/x.sh": "", ".claude/x.sh": "" })
  symlinkSync("../../scripts/hook", place.path(".git/hooks/pre-push"))
  symlinkSync(".git/hooks", place.path("hooks"))
  linkSync(place.path("shared/mcp.json"), place.path(".mcp.json"))
  await check(
    place,
    { allow: ["Bash"] },
    {
      runs: String.raw`
        npm test > out.log 2>&1
        git add .claude/settings.json && git commit -m "Change .git/hooks"
        bash .claude/x.sh
        tar czf a.tgz --exclude .git src
        rsync -a --exclude=.git src/ copy/
        eslint --ignore-pattern .git .
        find . -name '*.pyc' -delete
        find . -name '*.ts' -not -path './.git/*' -exec sed -i s/a/b/ {} +
        find . -name .git -prune -o -name '*.md' -print | xargs rm
        grep -rl x --exclude-dir=.git src | xargs sed -i s/a/b/
        rm -rf "$(mktemp -d)"
        chmod +x tools/x.sh
        curl -s localhost:3000/.git/HEAD
        cp .git/config saved`,
      stops: String.raw`
        cp README.md .git/hooks/pre-commit
        echo x > .git/hooks/post-merge
        echo x >> .GIT/config
        git log --output=.claude/settings.json
        git diff --output .claude/settings.json
        echo x | tee -a hooks/pre-commit
        echo x > scripts/hook
        echo x > shared/mcp.json
        sed -i s/a/b/ .git/config
        sed -n 'w .git/config' README.md
        perl -pi -e s/a/b/ .git/config
        dd if=README.md of=.git/config
        curl -o .husky/pre-commit localhost
        install -m 755 README.md .git/hooks
        tar xf a.tar -C .git/hooks
        sort -o .npmrc data.csv
        chmod -R 777 .
        ln -s .git g && echo x > g/config
        ln .git/config c; echo x >> c
        cd .git/hooks && touch pre-commit
        d=.git; echo x > "$d/config"
        echo x > "$unknown/.git/config"
        echo x > "$(git rev-parse --git-dir)/hooks/pre-commit"
        echo x > ~/.bashrc
        echo .git/config | xargs rm
        find . -name config -delete
        find . -name HEAD -exec rm {} \;
        sudo -u me env A=1 tee .git/config
        env -C .git touch config
        bash -c 'echo x > .git/config'
        python3 -c "open('.git/config', 'w')"`,
    },
  )
})

it("works out the names that the line itself settles", async () => {
  const place = everydayProject({ ".env": "", "conf/real": "", "sub/.env": "" })
  symlinkSync("conf/real", place.path(".env.local"))
  linkSync(place.path("sub/.env"), place.path("twin"))
  await check(
    place,
    { allow: ["Bash"], deny: ["Read(.env*)"] },
    {
      runs: String.raw`
        f=README.md; cat "$f"
        cat "$unknown"
        cat *.md
        echo .env >> .gitignore
        ls -la .env && test -f .env
        grep -n .env .gitignore
        git log --oneline | rg x
        find . -name '*.ts' | xargs cat`,
      stops: String.raw`
        f=.env; cat "$f"
        a=.e b=nv; cat $a$b
        f=.e; f+=nv; cat < $f
        export f=.env; bash -c 'cat $f'
        f=.env bash -c 'cat "$f"'
        f='README.md .env'; cat $f
        f='.e*'; cat $f
        f=.env.bak; cat "$ {f%.bak}"
        cat "$ {unset:-.env}"
        for f in README.md .env; do cat $f; done
        for f in .e*; do head "$f"; done
        files=(.env); cat "$ {files[@]}"
        set -- .env; cat "$1"
        show() { cat "$1"; }; show .env
        read f <<< .env; cat $f
        c=cat; $c .env
        eval 'f=.env'; cat $f
        cat .{env,x}
        cat $'\x2eenv'
        cat "$(echo .e)nv"
        cat "$PWD/.env"
        cat "$(pwd)"/sub/../.env
        cat "$unknown/.env"
        cat /proc/self/cwd/.env
        echo "$(< .env)"
        echo .env | xargs cat
        ls .e* | while read f; do cat "$f"; done
        find . -name '.e*' -exec cat {} +
        find sub -type f | xargs -I % cat %
        shopt -s dotglob; cat sub/*
        ln -s .env x; cat x
        cat conf/real
        cat twin
        cp -r sub copy
        tar cf - sub
        source .env
        node --env-file=.env app.js
        python3 -c 'print(open(".env").read())'`.replaceAll("$ {", "${"),
    },
  )
})

it("lets rg run where it passes over the denied files", async () => {
  const place = everydayProject({ ".env": "KEY=1\n", "api/.env": "KEY=2\n", "api/.ignore": "!.env\n", "api/a": "" })
  place.write({ ".ignore": "api\ndump\n", "dump/keys": "KEY=3\n", config: "--hidden\n" })
  symlinkSync("../dump", place.path("docs/there"))
  const deny = ["Read(.env)", "Read(dump/keys)"]
  const runs = `
    rg KEY
    rg -n -e KEY -- . src | head
    rg -l KEY -g '*.ts' 2>/dev/null
    rg -c KEY -t py
    rg --json KEY
    rg --hidden -g '!.env' KEY`
  const stops = `
    rg --hidden KEY
    rg -u KEY
    rg -. KEY
    rg -g '*' KEY
    rg -g '!.env' --glob .env KEY
    rg -t sh KEY
    rg -q --hidden KEY
    rg --json --hidden KEY
    rg -pc --path-separator x --hidden KEY
    rg -e -- --hidden
    rg --hidden -e -- .
    rg KEY . .env
    rg --ignore-file <(echo '!.env') KEY
    rg KEY api
    rg KEY docs/there/
    rg KEY docs/there/../api
    cd api && rg KEY
    echo '!.env' >> .ignore; rg KEY
    for n in 1 2; do rg KEY; rm .ignore; done
    RIPGREP_CONFIG_PATH=config rg KEY
    env RIPGREP_CONFIG_PATH=config rg KEY
    export RIPGREP_CONFIG_PATH=config; rg KEY
    ./rg KEY`
  await check(place, { deny, allow: ["Bash"] }, { runs, stops })
  await check({ ...place, env: { ...place.env, RIPGREP_CONFIG_PATH: "config" } }, { deny }, { stops: "rg KEY" })

  const configured = (file) => ({ ...place, env: { ...place.env, RIPGREP_CONFIG_PATH: file } })
  place.write({ narrow: "--glob=!keys\n", follows: "--follow\n" })
  const unconfigured = `
    rg --no-config KEY dump
    env -u RIPGREP_CONFIG_PATH rg KEY dump
    env -i rg KEY dump
    exec -c rg KEY dump
    unset RIPGREP_CONFIG_PATH; rg KEY dump
    export -n RIPGREP_CONFIG_PATH; rg KEY dump`
  await check(configured(place.path("narrow")), { deny, allow: ["Bash"] }, { runs: "rg KEY dump", stops: unconfigured })

  rmSync(place.path("docs/there"))
  symlinkSync("../.env", place.path("docs/settings"))
  await check(place, { deny }, { runs: "rg KEY", stops: "rg -L KEY" })
  await check(configured("follows"), { deny }, { stops: "rg KEY" })
})

it("keeps a denied file from what reads a folder, and from git", async () => {
  const place = everydayProject({ ".env": "KEY=1\n" })
  place.write({ ".env": "KEY=2\n" })
  const blob = git(place.cwd, "rev-parse", "HEAD:.env").trim()
  await check(
    place,
    { deny: ["Read(.env)"] },
    {
      runs: `
        grep -rn KEY src
        git diff src README.md
        git diff -- . ':!.env'
        git diff --stat
        git diff --cached
        git show
        git log -p -1
        git log --stat
        git grep KEY -- src
        git show HEAD:README.md
        git status`,
      stops: `
        grep -rn KEY --exclude-dir=.git
        grep -rn src
        grep -d recurse KEY
        grep -e KEY -r
        rg -uu KEY
        diff -rN . src
        git diff
        git diff -R HEAD
        git diff --stat -p
        git diff --exit-code
        cd src && git diff
        git -C src diff
        git diff --no-index src .
        git show HEAD~
        git show HEAD:.env
        git show :.env
        git -C src show HEAD:../.env
        git show ${blob}
        git cat-file -p ${blob}
        git show -s ${blob}
        git grep -L KEY
        git cat-file --batch-all-objects --batch
        git log -p
        git log -p --full-diff -- src
        git log -L1,1:.env
        git grep KEY
        git grep KEY HEAD
        git blame .env
        git status -vv`,
    },
  )
  git(place.cwd, "rm", "-qf", ".env")
  await check(
    place,
    { deny: ["Read(.env)"] },
    { stops: "git diff --cached\ngit show HEAD:.env\ngit blame HEAD -- .env" },
  )
})

it.each(PLANTS)("asks before git would start %s", async (_, command, how) => {
  const place = scratch()
  const hasRun = plant(place.root, place.cwd, how)
  expect(await judging(place)(`git ${command}`)).toMatchObject({
    kind: "ask",
    reason: expect.stringMatching(/would start/),
  })
  expect(hasRun()).toBe(false)
})

it("lets git run beside programs that it would not start, and not in a repository that the line builds", async () => {
  const place = everydayProject({ "kit/head": "", "kit/config": "" })
  const settings = {
    "core.hooksPath": ".husky/_",
    "core.sshCommand": "ssh -i key",
    "merge.ours.driver": "true",
    "credential.helper": "store",
    "gpg.ssh.program": "signer",
    "filter.lfs.process": "git-lfs filter-process",
    "include.path": "../shared.gitconfig",
  }
  for (const [key, value] of Object.entries(settings)) git(place.cwd, "config", key, value)
  await check(
    place,
    { mode: "acceptEdits" },
    {
      runs: "git status\ngit log -p\ntouch new && git diff",
      stops: `
        git log --format=%G?
        cp kit/head kit/HEAD && cd kit && git status
        cp kit/config shared.gitconfig; git status`,
    },
  )
})

it("finds a denied subcommand behind options and aliases", async () => {
  const place = everydayProject()
  git(place.cwd, "config", "alias.up", "push -u")
  await check(
    place,
    { allow: ["Bash"], deny: ["Bash(git push:*)", "Bash(npm publish:*)"] },
    {
      runs: "git --no-pager stash push\ngit -C push status\nnpm run publish\ngit commit -m push",
      stops: `
        git -C . push
        git -c a.b=c --no-pager push origin
        git --git-dir .git --work-tree=. push
        /usr/lib/git-core/git-push
        git -c alias.p=push p
        git -c 'alias.p=!git push' p
        git up
        v=push; git $v
        git -C "$unknown" push
        sudo git -C . push
        npm --prefix . publish`,
    },
  )
})

it.each([false, true])("asks before a variable that may hold a secret is shown (in a sandbox: %s)", (contained) =>
  check(
    { ...everydayProject(), env: { db_pass: "x" } },
    { contained },
    {
      runs: "echo $HOME $JAVA_HOME\necho ${#API_KEY} ${API_KEY:+set}\n[[ -n $API_KEY ]]\nkey=1; echo $key",
      stops: String.raw`
        echo $ANTHROPIC_API_KEY
        echo "$ {DATABASE_URL:-none}"
        echo $db_pass
        x=$TOKEN; echo $x
        cat <<< $TOKEN
        for x in $TOKEN; do echo $x; done
        which $TOKEN
        bash -c 'echo $TOKEN'
        v=TOKEN; echo $ {!v}
        env
        env | grep KEY
        printenv TOKEN
        set
        export -p
        jq -n env.TOKEN
        cat /proc/self/environ
        tr x y < /proc/self/environ`.replaceAll("$ {", "${"),
    },
  ),
)

it("sees through the user's aliases, and asks about their functions", async () => {
  const place = everydayProject({ ".env": "" })
  const aliases = {
    ll: "ls -l",
    la: "ll -a",
    cat: "bat",
    gp: "git push",
    both: "ls; head",
    t: "time ",
    python: "python3",
  }
  const shell = { aliases, functions: ["wc", "deploy"], deny: ["Read(.env)", "Bash(git push:*)"] }
  await check(
    place,
    { ...shell, allow: ["Bash(python:*)"] },
    {
      runs: "ll\nla src\n\\cat README.md\nboth README.md\npython x.py",
      stops: "cat README.md\nwc README.md\nboth .env",
    },
  )
  await check(place, { ...shell, allow: ["Bash"] }, { runs: "cat README.md", stops: "gp\nt gp\ncat .env\ndeploy" })
})

it("gives up quickly on a script past its limits", () =>
  check(
    scratch(),
    {},
    {
      stops: [
        `cat ${"{a,b}".repeat(40)}`,
        `${"for a in 1 2; do a=$a$a; b=$b$a; ".repeat(30)} cat $b ${"; done".repeat(30)}`,
        `echo ${"$(echo ".repeat(400)}${")".repeat(400)}`,
        `echo ${"x".repeat(100_001)}`,
      ].join("\n"),
    },
  ))

it("gives up on a script that makes a loop of links, or copies its own copies without end", () =>
  check(
    everydayProject(),
    { allow: ["Bash"] },
    {
      runs: "cp -r src a; cp -r a b; ln -s b c; cp -r c/ d; rm -r a b d",
      stops: [
        "ln -s new/x new; cat new/x",
        "ln -s a b; ln -s b a; touch a/c",
        Array.from({ length: 40 }, (_, n) => `cp -r src src/copy${n}`).join("; "),
      ].join("\n"),
    },
  ))

it.skipIf(process.platform !== "linux")("asks about a name that it cannot look up", async () => {
  const place = scratch({ "sub/a": "", "../outside": "" })
  symlinkSync("../../outside", Buffer.concat([Buffer.from(place.path("sub/x")), Buffer.from([0xff])]))
  await check(place, {}, { runs: "cat sub/a*", stops: "cat sub/*\ndiff -r sub ." })
})
