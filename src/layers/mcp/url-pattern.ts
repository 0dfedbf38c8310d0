/** URLs with `*` in them. Each part is matched by itself, so a `*` in the host never reaches into the path. */
import { wildcard } from "../permissions/rule.ts"

const USUAL_PORTS: Readonly<Record<string, string>> = { "http:": "80", "https:": "443" }
const PARTS = /^(?:(?<scheme>[^/]*):\/\/)?(?:[^/@]*@)?(?<host>\[[^\]]*\]|[^/:?]*)(?::(?<port>[^/?]*))?(?<path>.*)$/s

const plainHost = (host: string) => host.toLowerCase().replace(/\.$/, "")

/** A server takes `%6D` for `m`, and `//` for `/`. */
const plainPath = (path: string) =>
  path
    .replace(/%[2-7][\da-f]/gi, (code) => decodeURIComponent(code))
    .replace(/\/+/g, "/")
    .replace(/\/$/, "")

/** A pattern without a scheme, a path or a query takes any. One without a port takes the usual one. */
export const matchesUrl = (pattern: string, address: string): boolean => {
  const url = URL.parse(address)
  if (!url) return false
  const { scheme = "*", host = "", port, path = "" } = PARTS.exec(pattern)?.groups ?? {}
  const takesPort =
    port === undefined
      ? url.port === "" || host.endsWith("*")
      : wildcard(port, url.port || (USUAL_PORTS[url.protocol] ?? ""))
  const ownPath = plainPath(path.includes("?") ? url.pathname + url.search : url.pathname)
  const takesPath = path === "" || [ownPath, `${ownPath}/`].some((text) => wildcard(plainPath(path), text))
  return (
    wildcard(`${scheme.toLowerCase()}:`, url.protocol) &&
    wildcard(plainHost(host), plainHost(url.hostname)) &&
    takesPort &&
    takesPath
  )
}
