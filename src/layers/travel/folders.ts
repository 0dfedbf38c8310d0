/** Where a machine keeps the trees that have come to it, within Peri's home. */

export const REPOSITORIES = "travel/v1/repositories"
export const CLONES = "travel/v1/trees"

/** Whether the folder is in a clone that was made for a session's arrival, on this machine or on another. */
export const isInClone = (folder: string): boolean => folder.includes(`/${CLONES}/`)
