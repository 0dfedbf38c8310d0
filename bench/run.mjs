// `npm run bench [names]`. It needs Linux. `kills` and `scale` take minutes, and run only when named.
import * as load from "./load.mjs"
import * as speed from "./speed.mjs"
import * as terminal from "./terminal.mjs"

const all = { ...speed, ...load, ...terminal }
const wanted =
  process.argv.length > 2
    ? process.argv.slice(2)
    : Object.keys(all).filter((name) => name !== "kills" && name !== "scale")
for (const name of wanted) {
  if (!all[name]) throw new Error(`The benchmarks are ${Object.keys(all).join(", ")}.`)
  const figures = Object.entries(await all[name]())
  console.log(
    [
      name,
      ...figures.map(([figure, value]) => `  ${figure.padEnd(26)}${Number(value.toFixed(value < 10 ? 2 : 0))}`),
    ].join("\n"),
  )
}
