/** The bound on every tool's result. */
import { Effect } from "effect"
import { type Content, text, textOf } from "../../../core/conversation/message.ts"
import { OutputLimiter } from "../../../core/tool/output-limiter.ts"
import { Environment } from "../environment.ts"
import { makeCapture, outputsFolder } from "./capture.ts"

export const MAX_RESULT_CHARACTERS = 50_000
const MAX_IMAGES = 20

export const make: Effect.Effect<OutputLimiter["Type"], never, Environment> = Effect.map(
  Environment,
  ({ periHome }) => ({
    limit: (content, characters = MAX_RESULT_CHARACTERS) =>
      Effect.sync((): ReadonlyArray<Content> => {
        const images = content.filter((block) => block.type === "image")
        const whole = textOf({ content })
        if (whole.length <= characters && images.length <= MAX_IMAGES) return content
        const capture = makeCapture(outputsFolder(periHome), characters - 1000)
        capture.write(whole)
        const dropped =
          images.length > MAX_IMAGES ? [text(`[${images.length - MAX_IMAGES} more images left out.]`)] : []
        return [text(capture.text()), ...images.slice(0, MAX_IMAGES), ...dropped]
      }),
  }),
)
