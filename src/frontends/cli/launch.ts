/** What a command knows of how it was started. */
import { Context } from "effect"

/** The folder that `peri` was started in: an absolute, real path. */
export class LaunchFolder extends Context.Tag("peri/LaunchFolder")<LaunchFolder, string>() {}
