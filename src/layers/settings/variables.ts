/** The settings that become variables of a session. */
import * as Schema from "effect/Schema"
import { KEEP_RUNNING_VARIABLE, type Variables } from "../system/environment.ts"
import * as Setting from "./setting.ts"

export const KeepRunning = Setting.make({
  key: "keepRunning",
  description: "Command lines of daemons that may outlive Peri. * is any text, and a leading ! makes an exception.",
  schema: () => Schema.Array(Schema.String),
})

const REFERENCE = /\$(?:([A-Za-z_]\w*)|\{([A-Za-z_]\w*)\})/g
const HOME_IN_LIST = /(?<=^|:)~(?=\/|:|$)/g

/** A name that is not set stays as it is written, since a password may hold a dollar sign. */
const expand = (name: string, value: string, known: Variables) => {
  const isPath = name.endsWith("PATH")
  const withHome = isPath ? value.replace(HOME_IN_LIST, (tilde) => known.HOME ?? tilde) : value
  // An empty entry in a list of folders would stand for the current one.
  const extendsNothing = isPath && known[name] === undefined
  const entries = withHome.split(":").filter((entry) => !extendsNothing || ![`$${name}`, `\${${name}}`].includes(entry))
  return entries.join(":").replace(REFERENCE, (written, bare: string | undefined, braced: string) => {
    const referred = bare ?? braced
    return (Object.hasOwn(known, referred) ? known[referred] : undefined) ?? written
  })
}

/** Applies each `env`, weakest first. A value may refer to the variables before it, as in `/opt/bin:$PATH`. */
export const sessionVariables = (
  inherited: Variables,
  envs: ReadonlyArray<Readonly<Record<string, string | number | boolean>>>,
  keepRunning: ReadonlyArray<string>,
): Variables => {
  const variables = { ...inherited }
  for (const [name, value] of envs.flatMap((env) => Object.entries(env))) {
    variables[name] = expand(name, String(value), variables)
  }
  if (keepRunning.length > 0) variables[KEEP_RUNNING_VARIABLE] = keepRunning.join("\n")
  return variables
}
