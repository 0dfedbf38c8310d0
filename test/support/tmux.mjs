// A real terminal: a tmux server of its own, with a shell in it.
import { execFileSync, spawnSync } from "node:child_process"
import { join } from "node:path"

export const openTerminal = ({ root, cwd, env }, { columns = 100, rows = 30 } = {}) => {
  const tmux = (...args) =>
    execFileSync("tmux", ["-u", "-f", "/dev/null", "-S", join(root, "tmux"), ...args.map(String)], {
      env,
      encoding: "utf8",
    })
  tmux("new-session", "-d", "-x", columns, "-y", rows, "-c", cwd, "PS1='$ ' exec bash --norc")
  const screen = (...flags) => tmux("capture-pane", "-p", ...flags)
  return {
    tmux,
    screen,
    press: (...keys) => tmux("send-keys", ...keys),
    type: (text) => tmux("send-keys", "-l", text),
    enter: (text) => tmux("send-keys", "-l", text) + tmux("send-keys", "Enter"),
    paste: (text, ...flags) => tmux("set-buffer", text) + tmux("paste-buffer", ...flags),
    fact: (name) => tmux("display-message", "-p", `#{${name}}`).trim(),
    /** Waits until the screen shows the text, and gives the screen. */
    sees: async (wanted, shown = true) => {
      for (const deadline = Date.now() + 20_000; ; await new Promise((resolve) => setTimeout(resolve, 40))) {
        const now = screen()
        if ((typeof wanted === "string" ? now.includes(wanted) : wanted.test(now)) === shown) return now
        if (Date.now() > deadline) throw new Error(`Waited for ${wanted} to ${shown ? "show" : "go"}:\n${now}`)
      }
    },
    /** What ran in the terminal gets a hang-up, and is given time to finish. */
    close: async () => {
      const session = tmux("display-message", "-p", "#{pane_pid}").trim()
      tmux("kill-server")
      while (/^[^Z]/m.test(spawnSync("ps", ["-o", "stat=", "-s", session]).stdout.toString().trim() || "Z"))
        await new Promise((resolve) => setTimeout(resolve, 40))
    },
  }
}
