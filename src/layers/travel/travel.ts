/** Carries a working tree from one machine to another through the project's git remote. */
export { bringHome } from "./home.ts"
export { notices } from "./notices.ts"
export { clear, list as listRefs, prune, takeBack } from "./refs.ts"
export { discard, restore } from "./restore.ts"
export { pack, push, send } from "./send.ts"
export { refOf, SentTree } from "./sent-tree.ts"
export { TravelRemote } from "./settings.ts"
